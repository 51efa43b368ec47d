"""The EKS cluster: its creation, and its upgrade to the next minor version."""

from nodeyard.errors import NodeyardError
from nodeyard.seeding import images, network, roles
from nodeyard.seeding.client import Json
from nodeyard.seeding.network import Network
from nodeyard.seeding.site import Site


def find(site: Site) -> Json:
    return dict(site.aws.read("eks", "describe_cluster", name=site.cluster.name).get("cluster", {}))


def find_or_create(site: Site) -> Json:
    if not find(site):
        vpc = Network(site, network.find_or_create_vpc(site))
        subnets = vpc.subnets(network.discovery(site.cluster))
        role = roles.role(site, "eks-cluster", {"Service": "eks.amazonaws.com"}, ("AmazonEKSClusterPolicy",))
        version = images.fitting_version(site)
        site.aws.write(
            "eks",
            "create_cluster",
            name=site.cluster.name,
            version=version,
            roleArn=role["Arn"],
            resourcesVpcConfig={"subnetIds": [s["SubnetId"] for s in subnets], "endpointPrivateAccess": True},
            accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"},
        )
        site.record("EKS cluster", site.cluster.name, f"Kubernetes {version}")
    return _when_active(site)


def upgrade(site: Site) -> tuple[str, str]:
    """Move the control plane to the next minor version, and give the old and the new one."""
    name = site.cluster.name
    if not find(site):
        raise NodeyardError(f"the sandbox has no EKS cluster {name} in {site.cluster.region}")
    old = _when_active(site)["version"]
    site.aws.write("eks", "update_cluster_version", name=name, version=f"1.{images.minor(old) + 1}")
    return old, _when_active(site)["version"]


def _when_active(site: Site) -> Json:
    site.wait_until(lambda: find(site).get("status") == "ACTIVE", f"its work on cluster {site.cluster.name}")
    return find(site)
