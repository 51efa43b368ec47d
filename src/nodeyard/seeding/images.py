"""A pool's images, the SSM parameters that name them, and the Kubernetes version that suits them."""

import hashlib
import re
from collections.abc import Iterator

from nodeyard import template
from nodeyard.errors import AwsError, NodeyardError, SpecError
from nodeyard.seeding import instance_types
from nodeyard.seeding.client import ID_TAG, filters, tag_list, tag_specifications
from nodeyard.seeding.site import Site
from nodeyard.spec import Cluster, Pool
from nodeyard.template import ImageSource, Variant

# In order of preference. The first is not the newest, so that an upgrade can be rehearsed.
_VERSIONS = ("1.33", "1.32", "1.34", "1.35", *(f"1.{minor}" for minor in range(31, 22, -1)))
_PUBLIC_TAG = "sandbox:public"
_SNAPSHOT_GIB = 1  # No pool's disk can be smaller than this.


def minor(version: str) -> int:
    return int(version.split(".")[1])


def newest_named_version(cluster: Cluster) -> str | None:
    named = {cluster.spec.kubernetes_version, *(pool.kubernetes_version for pool in cluster.pools)}
    return max(filter(None, named), key=minor, default=None)


def fitting_version(site: Site) -> str:
    """The newest version that the spec names, or else one that has an image for every pool."""
    if named := newest_named_version(site.cluster):
        return named
    pools = site.cluster.pools
    return max(_VERSIONS, key=lambda version: sum(_has_image(site, pool, version) for pool in pools))


def _has_image(site: Site, pool: Pool, version: str) -> bool:
    try:
        list(sources(site, pool, version))
    except SpecError:
        return False
    # AWS's own parameters show the version of their image, which may not be newer than the cluster.
    shown = re.search(r"^/aws/.*[/-](1\.\d\d)[/-]", pool.node.ami.ssm_parameter or "")
    return not shown or shown[1] == version


def sources(site: Site, pool: Pool, cluster_version: str | None) -> Iterator[tuple[Variant, ImageSource]]:
    for variant in template.variants(pool, instance_types.of(site, pool)):
        yield variant, template.image_source(pool, variant, pool.kubernetes_version or cluster_version)


def image(site: Site, pool: Pool, variant: Variant, source: ImageSource) -> str:
    """The id of the source's image. The image and its parameter are created if they are missing."""
    if source.image_id:
        if not _find_image(site, "image-id", source.image_id):
            _register(site, pool, variant, f"seeded-{source.image_id}", {ID_TAG: source.image_id})
        return source.image_id
    name = source.parameter or ""
    if value := parameter(site, name):
        return value
    if not (name.startswith("/aws/") and _publish(site, name)):
        if not pool.node.ami.ssm_parameter:
            raise NodeyardError(f"AWS publishes no image at {name}")
        image_name = f"seeded-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
        _put(
            site,
            name,
            _find_image(site, "name", image_name) or _register(site, pool, variant, image_name, {}),
        )
    if value := parameter(site, name):
        return value
    raise NodeyardError(f"{name} cannot be read from {site.aws.region}")


def parameter(site: Site, name: str) -> str | None:
    found = site.aws.read("ssm", "get_parameter", Name=name)
    return found["Parameter"]["Value"] if found else None


def _find_image(site: Site, by: str, value: str) -> str | None:
    found = site.aws.items("ec2", "describe_images", "Images", Filters=filters({by: [value]}))
    return next((each["ImageId"] for each in found), None)


def _register(site: Site, pool: Pool, variant: Variant, name: str, tags: dict[str, str]) -> str:
    windows = pool.is_windows
    devices = {"AL2023": ["/dev/xvda"], "AL2": ["/dev/xvda"], "Bottlerocket": ["/dev/xvda", "/dev/xvdb"]}.get(
        pool.family, ["/dev/sda1"]
    )
    tags = {"Name": name, **tags, **({"sandbox:platform": "windows"} if windows else {})}
    image_id: str = site.aws.write(
        "ec2",
        "register_image",
        Name=name,
        Architecture=variant.architecture,
        RootDeviceName=devices[0],
        BlockDeviceMappings=[{"DeviceName": each, "Ebs": {"VolumeSize": _SNAPSHOT_GIB}} for each in devices],
        TagSpecifications=tag_specifications("image", tags),
    )["ImageId"]
    site.record("image", image_id, f"{pool.family}, {variant.architecture}")
    return image_id


def _publish(site: Site, name: str) -> bool:
    """Have the sandbox publish the release that a public parameter names. False if it knows of none."""
    try:
        site.aws.write("ssm", "put_parameter", Name=name, Value="-", Tags=tag_list({_PUBLIC_TAG: "release"}))
    except AwsError as error:
        if error.code == "ParameterNotFound":
            return False
        raise
    site.record("public image", name)
    return True


def _put(site: Site, reference: str, image_id: str) -> None:
    """Create the parameter that a name or an ARN refers to, with the version or label at its end."""
    aws = site.client_for(reference)
    name, _, selector = re.sub(r"^arn:([^:]*:){4}parameter", "", reference).partition(":")
    if selector.isdigit() and not 1 <= int(selector) <= 100:
        raise NodeyardError(f"only versions 1 to 100 of a parameter can be seeded, not {selector}")
    request = {"Name": name, "Value": image_id, "Type": "String", "Overwrite": True}
    if name.startswith("/aws/"):
        request["Tags"] = tag_list({_PUBLIC_TAG: "value"})
    version = 0
    while version < (int(selector) if selector.isdigit() else 1):
        version = aws.write("ssm", "put_parameter", **request)["Version"]
    if selector and not selector.isdigit():
        aws.write("ssm", "label_parameter_version", Name=name, Labels=[selector])
    site.record("SSM parameter", reference, image_id, by=aws)
