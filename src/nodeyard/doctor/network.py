"""Checks that nodes can reach AWS and the control plane, and be reached by it. Network ACLs are not read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from ipaddress import ip_network

from nodeyard.aws.client import Json
from nodeyard.doctor.findings import Findings, failed, unchecked
from nodeyard.doctor.site import Site
from nodeyard.model import operations
from nodeyard.spec import Pool

_ENDPOINTS = ("ec2", "ecr.api", "ecr.dkr", "s3")
_API_PORT, _KUBELET_PORT = 443, 10250


def routes(site: Site, pool: Pool) -> Findings:
    tables = site.in_vpc(operations.DESCRIBE_ROUTE_TABLES, "RouteTables")
    for subnet in site.subnets(pool):
        table = _table_of(subnet.id, tables)
        public = site.subnet_items()[subnet.id].get("MapPublicIpOnLaunch", False)
        if pool.capabilities.run_by_eks and not public and _leads_to_internet_gateway(_default_route(table)):
            yield failed(
                f"{subnet.id} is public and lacks MapPublicIpOnLaunch, so EKS fails a node group in it",
                f"aws ec2 modify-subnet-attribute --subnet-id {subnet.id} --map-public-ip-on-launch",
            )
            continue
        why = _why_no_way_out(table, public if pool.node.public_ip is None else pool.node.public_ip)
        if not why:
            continue
        if missing := _missing_endpoints(site, table):
            yield failed(
                f"{subnet.id} {why}, and the VPC has no endpoint for {', '.join(missing)}",
                "route 0.0.0.0/0 through a NAT gateway, or add those VPC endpoints",
            )
        elif not (
            pool.cluster.self_managed or site.eks_cluster()["resourcesVpcConfig"]["endpointPrivateAccess"]
        ):
            yield failed(
                f"{subnet.id} {why}, and the API server is only public", "turn on its private access"
            )


def _table_of(subnet: str, tables: Sequence[Json]) -> Json:
    """A subnet with no table of its own uses the VPC's main one."""
    associations = [(each, table) for table in tables for each in table.get("Associations", ())]
    own = [table for each, table in associations if each.get("SubnetId") == subnet]
    return next(iter(own or [table for each, table in associations if each.get("Main")]), {})


def _default_route(table: Json) -> Json:
    return next(
        (each for each in table.get("Routes", ()) if each.get("DestinationCidrBlock") == "0.0.0.0/0"), {}
    )


def _leads_to_internet_gateway(route: Json) -> bool:
    return str(route.get("GatewayId", "")).startswith("igw-")


def _why_no_way_out(table: Json, public_address: bool) -> str | None:
    if not (route := _default_route(table)):
        return "has no default route"
    if route.get("State") == "blackhole":
        return "has a default route whose target is gone"
    if _leads_to_internet_gateway(route) and not public_address:
        return "routes to an internet gateway, but its nodes get no public address"
    return None


def _missing_endpoints(site: Site, table: Json) -> list[str]:
    serving = [
        each["ServiceName"]
        for each in site.in_vpc(operations.DESCRIBE_ENDPOINTS, "VpcEndpoints")
        if each["State"].lower() == "available"
        and (
            table.get("RouteTableId") in each.get("RouteTableIds", ())
            if each["VpcEndpointType"] == "Gateway"
            else each.get("PrivateDnsEnabled")
        )
    ]
    region = site.cluster.region
    return [name for name in _ENDPOINTS if not any(each.endswith(f".{region}.{name}") for each in serving)]


@dataclass(frozen=True)
class _End:
    """One end of a connection."""

    name: str
    groups: Sequence[str]
    places: Sequence[Sequence[str]]  # the address ranges of each subnet that it may be in


def security_groups(site: Site, pool: Pool) -> Findings:
    config, subnets = site.eks_cluster()["resourcesVpcConfig"], site.subnet_items()
    nodes = _End(
        "nodes",
        site.security_group_ids(pool),
        [_ranges(site, subnets[each.id]) for each in site.subnets(pool)],
    )
    control_plane = _End(
        "the control plane",
        [*filter(None, [config.get("clusterSecurityGroupId")]), *config.get("securityGroupIds", ())],
        [_ranges(site, subnets[each]) for each in config["subnetIds"] if each in subnets],
    )
    api = control_plane if config["endpointPrivateAccess"] else _End("the internet", [], [["0.0.0.0/0"]])
    flows = [(nodes, api, _API_PORT, "the API server"), (control_plane, nodes, _KUBELET_PORT, "kubelet")]
    flows += [(control_plane, nodes, port, "webhooks") for port in pool.cluster.network.webhook_ports]
    groups = {
        each["GroupId"]: each for each in site.in_vpc(operations.DESCRIBE_SECURITY_GROUPS, "SecurityGroups")
    }
    for source, target, port, purpose in flows:
        sides = (
            ("egress", "IpPermissionsEgress", source, target),
            ("ingress", "IpPermissions", target, source),
        )
        for direction, key, holder, peer in sides:
            rules = [
                rule
                for each in holder.groups
                for rule in groups.get(each, {}).get(key, ())
                if _covers(rule, port)
            ]
            if not holder.groups or _admit(rules, peer):
                continue
            flow = f"{source.name} to {purpose} on port {port}"
            other = f"--source-group {peer.groups[0]}" if peer.groups else "--cidr 0.0.0.0/0"
            fix = (
                f"aws ec2 authorize-security-group-{direction} --group-id {holder.groups[0]} "
                f"--protocol tcp --port {port} {other}"
            )
            if any(rule.get("PrefixListIds") for rule in rules):
                yield unchecked(f"only a prefix list, which is not read, might allow {flow}", fix)
            else:
                yield failed(f"no {direction} rule of {', '.join(holder.groups)} allows {flow}", fix)


def _ranges(site: Site, subnet: Json) -> list[str]:
    ipv6 = [each["Ipv6CidrBlock"] for each in subnet.get("Ipv6CidrBlockAssociationSet", ())]
    return [
        *filter(None, [subnet.get("CidrBlock")]),
        *(ipv6 if site.control_plane.ip_family == "ipv6" else ()),
    ]


def _covers(rule: Json, port: int) -> bool:
    protocol = rule["IpProtocol"]
    return protocol == "-1" or (protocol in ("tcp", "6") and rule["FromPort"] <= port <= rule["ToPort"])


def _admit(rules: Sequence[Json], peer: _End) -> bool:
    if any(pair.get("GroupId") in peer.groups for rule in rules for pair in rule.get("UserIdGroupPairs", ())):
        return True
    allowed = [each for rule in rules for each in _rule_ranges(rule)]
    return all(any(_within(inner, outer) for inner in place for outer in allowed) for place in peer.places)


def _rule_ranges(rule: Json) -> Iterator[str]:
    yield from (each["CidrIp"] for each in rule.get("IpRanges", ()))
    yield from (each["CidrIpv6"] for each in rule.get("Ipv6Ranges", ()))


def _within(inner: str, outer: str) -> bool:
    small, large = ip_network(inner, strict=False), ip_network(outer, strict=False)
    return small[0] in large and small[-1] in large
