"""SSM parameters: the public ones that name node images, and the account's own."""

import re

from . import tags
from .base import Json, Refusal, operation, pick, refuse_if
from .ec2.catalog import catalog, public, release_named_by
from .state import Region
from .wire.listing import page, refuse_unsupported

PUBLIC_TAG = "sandbox:public"
"""With this tag, PutParameter may write under /aws/, as only AWS itself can."""


def find(region: Region, asked: str) -> Json | None:
    """A parameter by its name or ARN, either of which may end in `:version` or `:label`."""
    found = re.fullmatch(r"(?:arn:[\w-]+:ssm:([\w-]+):(\d*):parameter)?([^:]+)(:[^:]+)?", asked)
    if not found or found[1] not in (None, region.name):
        return None
    owner, name, selector = region.world.region(found[2] or region.account, region.name), found[3], found[4]
    if value := public(region).parameters.get(name):
        arn = f"arn:{region.partition}:ssm:{region.name}::parameter{name}"
        known = {"Value": value, "Type": "String", "DataType": "text", "Version": 1, "ARN": arn}
        parameter = known if selector in (None, ":1") else None
    else:
        # An ARN has a slash before the name, even if the name has none.
        names = (name, name.removeprefix("/")) if found[1] else (name,)
        held = owner.parameter_versions if selector else owner.parameters
        parameter = next(filter(None, (held.get(each + (selector or "")) for each in names)), None)
    shown = {"Name": asked.removesuffix(selector or "")} | ({"Selector": selector} if selector else {})
    return parameter and parameter | shown


@operation("ssm")
def get_parameter(region: Region, params: Json) -> Json:
    parameter = find(region, params["Name"])
    refuse_if(not parameter, "ParameterNotFound", f"Parameter {params['Name']} not found.")
    return {"Parameter": parameter}


@operation("ssm")
def get_parameters(region: Region, params: Json) -> Json:
    found = {name: find(region, name) for name in sorted(params["Names"])}
    return {
        "Parameters": [parameter for parameter in found.values() if parameter],
        "InvalidParameters": [name for name, parameter in found.items() if not parameter],
    }


@operation("ssm")
def get_parameters_by_path(region: Region, params: Json) -> Json:
    refuse_unsupported(params, "ParameterFilters")
    prefix = params["Path"].rstrip("/") + "/"
    names = [
        name
        for name in (*public(region).parameters, *region.parameters)
        if name.startswith(prefix) and (params.get("Recursive") or "/" not in name[len(prefix) :])
    ]
    return page(
        region,
        params,
        "Parameters",
        names,
        str,
        lambda name: find(region, name),
        sizes=(1, 10),
        default=10,
        code="ValidationException",
    )


def _publish_release(region: Region, name: str) -> Json:
    """Publish the images of the Kubernetes version and release that a public parameter's name stands for."""
    release = release_named_by(name)
    more = frozenset({*region.more_releases, release} if release else ())
    if not release or name not in catalog(region.name, region.world.releases, more).parameters:
        raise Refusal("ParameterNotFound", f"No node image is published at {name}.")
    region.more_releases.add(release)
    return {"Version": 1, "Tier": "Standard"}


@operation("ssm")
def put_parameter(region: Region, params: Json) -> Json:
    name, as_aws = params["Name"], tags.of(params).get(PUBLIC_TAG)
    if as_aws == "release":
        return _publish_release(region, name)
    reserved = name.lstrip("/").lower().startswith(("aws", "ssm")) and not as_aws
    refuse_if(reserved, "AccessDeniedException", f"No access to reserved parameter name: {name}.")
    version = region.parameters.get(name, {}).get("Version", 0) + 1
    refuse_if(
        version > 1 and not params.get("Overwrite"), "ParameterAlreadyExists", "The parameter already exists."
    )
    region.parameters[name] = {
        "Type": "String",
        "DataType": "text",
        "Version": version,
        "LastModifiedDate": region.now,
        "ARN": region.arn("ssm", f"parameter/{name.lstrip('/')}"),
    } | pick(params, "Name", "Value", "Type", "DataType")
    region.parameter_versions[f"{name}:{version}"] = region.parameters[name]
    return {"Version": version, "Tier": "Standard"}


@operation("ssm")
def label_parameter_version(region: Region, params: Json) -> Json:
    name = params["Name"]
    refuse_if(name not in region.parameters, "ParameterNotFound", f"{name} not found.")
    version = params.get("ParameterVersion")
    parameter = region.parameter_versions.get(f"{name}:{version}") if version else region.parameters[name]
    if parameter is None:
        raise Refusal("ParameterVersionNotFound", f"{name} has no version {version}.")
    valid = [label for label in params["Labels"] if re.fullmatch(r"(?i)(?!aws|ssm|\d)[\w.-]+", label)]
    region.parameter_versions |= {f"{name}:{label}": parameter for label in valid}
    invalid = [label for label in params["Labels"] if label not in valid]
    return {"InvalidLabels": invalid, "ParameterVersion": parameter["Version"]}


@operation("ssm")
def delete_parameter(region: Region, params: Json) -> Json:
    refuse_if(params["Name"] not in region.parameters, "ParameterNotFound", f"{params['Name']} not found.")
    del region.parameters[params["Name"]]
    for key in [key for key in region.parameter_versions if key.startswith(f"{params['Name']}:")]:
        del region.parameter_versions[key]
    return {}
