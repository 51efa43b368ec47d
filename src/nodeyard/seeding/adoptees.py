"""The running group that a pool adopts, made as another tool would have made it from the pool's settings."""

from dataclasses import dataclass

from nodeyard import template
from nodeyard.model.resources import EKS_EFFECTS
from nodeyard.seeding import images
from nodeyard.seeding.client import Json, filters, tag_list
from nodeyard.seeding.site import Site
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.template import ImageSource


@dataclass(frozen=True)
class Launch:
    """What a pool's names resolved to in the sandbox."""

    role_arn: str
    profile_arn: str | None
    subnet_ids: list[str]
    security_group_ids: list[str]
    source: ImageSource
    image_id: str


def adoptee(site: Site, pool: Pool, name: str, launch: Launch) -> None:
    if _was_applied(site, pool):
        return
    if pool.type == "Machines":
        _launch_template(site, name, {"ImageId": launch.image_id})
    elif not _group_exists(site, name):
        (_node_group if pool.type == "Managed" else _scaling_group)(site, pool, name, launch)


def _was_applied(site: Site, pool: Pool) -> bool:
    """Whether the pool has a group of its own, which may have replaced the one that it adopted."""
    owned = filters({f"tag:{tags.CLUSTER}": [pool.cluster_name], f"tag:{tags.POOL}": [pool.name]})
    return any(
        site.aws.items("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", Filters=owned)
    )


def _group_exists(site: Site, name: str) -> bool:
    groups = site.aws.items(
        "autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", AutoScalingGroupNames=[name]
    )
    return any(groups) or bool(not site.cluster.spec.self_managed and _find_node_group(site, name))


def _find_node_group(site: Site, name: str) -> Json:
    found = site.aws.read("eks", "describe_nodegroup", clusterName=site.cluster.name, nodegroupName=name)
    return dict(found.get("nodegroup", {}))


def _launch_template(site: Site, name: str, data: Json) -> str:
    found = site.aws.read("ec2", "describe_launch_templates", LaunchTemplateNames=[name])
    if found:
        return str(found["LaunchTemplates"][0]["LaunchTemplateId"])
    created = site.aws.write(
        "ec2", "create_launch_template", LaunchTemplateName=name, LaunchTemplateData=data
    )
    site.record("launch template", name, "to be adopted")
    return str(created["LaunchTemplate"]["LaunchTemplateId"])


def _template_name(pool: Pool) -> str:
    return f"seeded-{pool.cluster_name}-{pool.name}"[:128]


def _initial_size(pool: Pool) -> int:
    size = pool.spec.size
    return size.min if size.desired is None else size.desired


def _node_group(site: Site, pool: Pool, name: str, launch: Launch) -> None:
    spec, source = pool.spec, launch.source
    data: Json = {"SecurityGroupIds": launch.security_group_ids}
    image: Json = {}
    if template.eks_supplies_image(pool):
        release = images.parameter(site, source.release_parameter) if source.release_parameter else None
        image = {"amiType": source.ami_type} | ({"releaseVersion": release} if release else {})
    else:
        data["ImageId"] = launch.image_id
    site.aws.write(
        "eks",
        "create_nodegroup",
        clusterName=site.cluster.name,
        nodegroupName=name,
        nodeRole=launch.role_arn,
        subnets=launch.subnet_ids,
        instanceTypes=list(pool.instance_types),
        capacityType="SPOT" if spec.capacity_type == "Spot" else "ON_DEMAND",
        scalingConfig={
            "minSize": spec.size.min,
            "maxSize": spec.size.max,
            "desiredSize": _initial_size(pool),
        },
        labels=dict(spec.labels),
        taints=[{"key": t.key, "value": t.value, "effect": EKS_EFFECTS[t.effect]} for t in spec.taints],
        launchTemplate={"id": _launch_template(site, _template_name(pool), data), "version": "1"},
        **image,
    )
    site.record("node group", name, "to be adopted")
    site.wait_until(
        lambda: _find_node_group(site, name)["status"] != "CREATING", f"creating node group {name}"
    )


def _scaling_group(site: Site, pool: Pool, name: str, launch: Launch) -> None:
    data = {
        "ImageId": launch.image_id,
        "InstanceType": pool.instance_types[0],
        "IamInstanceProfile": {"Arn": launch.profile_arn},
        "SecurityGroupIds": launch.security_group_ids,
    }
    site.aws.write(
        "autoscaling",
        "create_auto_scaling_group",
        AutoScalingGroupName=name,
        LaunchTemplate={
            "LaunchTemplateId": _launch_template(site, _template_name(pool), data),
            "Version": "1",
        },
        MinSize=pool.spec.size.min,
        MaxSize=pool.spec.size.max,
        DesiredCapacity=_initial_size(pool),
        VPCZoneIdentifier=",".join(launch.subnet_ids),
        TargetGroupARNs=list(pool.spec.target_group_arns),
        Tags=tag_list({f"kubernetes.io/cluster/{pool.cluster_name}": "owned"}),
    )
    site.record("Auto Scaling group", name, "to be adopted")
