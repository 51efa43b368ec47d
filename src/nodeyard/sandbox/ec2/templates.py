"""EC2 launch templates and their versions."""

import base64
import re

from .. import tags
from ..base import Json, Refusal, omit, operation, pick, refuse_if, stop_if_dry_run
from ..state import Region, Tags, Template
from ..wire.listing import Fields, filtered, page
from ..wire.protocols import iso_time
from . import images

MAX_TEMPLATES = 5_000
MAX_VERSIONS = 10_000
MAX_USER_DATA = 16_384
LAUNCHED_TYPES = ("instance", "volume", "network-interface", "spot-instances-request")

_TEMPLATE_FILTERS: Fields[Template] = {
    "launch-template-name": lambda template: template.name,
    "create-time": lambda template: iso_time(template.created),
}
_VERSION_FILTERS: Fields[Json] = {
    "create-time": lambda version: iso_time(version["CreateTime"]),
    "is-default-version": lambda version: version["DefaultVersion"],
    "image-id": lambda version: version["LaunchTemplateData"].get("ImageId"),
    "instance-type": lambda version: version["LaunchTemplateData"].get("InstanceType"),
    "http-tokens": lambda version: version["LaunchTemplateData"].get("MetadataOptions", {}).get("HttpTokens"),
}
_DEFAULTS = {
    "EbsOptimized": False,
    "DisableApiStop": False,
    "DisableApiTermination": False,
    "Monitoring": {"Enabled": False},
}


def find(region: Region, reference: Json, *, listing: bool = False) -> Template:
    """The template that a request names by LaunchTemplateId or LaunchTemplateName."""
    by_id, by_name = reference.get("LaunchTemplateId"), reference.get("LaunchTemplateName")
    either = "a launch template ID or a launch template name"
    refuse_if(by_id and by_name, "InvalidParameterCombination", f"Specify either {either}, not both.")
    refuse_if(not by_id and not by_name, "MissingParameter", f"The request must contain {either}.")
    template = region.templates.get(by_id) if by_id else region.template_names.get(str(by_name))
    if template and not (listing and region.faults.lagging(template.created, region.now)):
        return template
    if by_id:
        code = "NotFound" if re.fullmatch(r"lt-[0-9a-f]{17}", by_id) else "Malformed"
        message = f"The specified launch template, with template ID {by_id}, does not exist."
        raise Refusal(f"InvalidLaunchTemplateId.{code}", message)
    message = f"The specified launch template, with template name {by_name}, does not exist."
    raise Refusal("InvalidLaunchTemplateName.NotFoundException", message)


def number_of(template: Template, version: str | None) -> int:
    version = version or "$Default"
    aliases = {"$Latest": template.latest, "$Default": template.default}
    number = int(version) if version.isdecimal() else aliases.get(version, 0)
    refuse_if(
        number not in template.versions,
        "InvalidLaunchTemplateId.VersionNotFound",
        f"Could not find launch template version {version} for template {template.id}.",
    )
    return number


def resolve(region: Region, reference: Json) -> tuple[Template, int, Json]:
    """The template, version number and data that a launch would use now."""
    template = find(region, reference)
    number = number_of(template, reference.get("Version"))
    return template, number, template.versions[number]["LaunchTemplateData"]


def check_user_data(encoded: str) -> None:
    try:
        size = len(base64.b64decode(encoded, validate=True))
    except ValueError:
        raise Refusal("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
    refuse_if(
        size > MAX_USER_DATA, "InvalidUserData.Malformed", f"User data is limited to {MAX_USER_DATA} bytes"
    )


def _check_data(data: Json) -> None:
    """Check only what EC2 checks when a version is created. Other mistakes fail at launch."""
    refuse_if(not data, "MissingParameter", "The request must contain the parameter LaunchTemplateData")
    check_user_data(data.get("UserData", ""))
    tags.specified(data.get("TagSpecifications"), *LAUNCHED_TYPES)
    refuse_if(
        "InstanceType" in data and "InstanceRequirements" in data,
        "InvalidParameterCombination",
        "Specify either InstanceType or InstanceRequirements, not both.",
    )
    hops = data.get("MetadataOptions", {}).get("HttpPutResponseHopLimit", 1)
    refuse_if(
        not 1 <= hops <= 64, "InvalidParameterValue", "HttpPutResponseHopLimit must be between 1 and 64."
    )


def _warning(data: Json) -> Json:
    if not (data.get("NetworkInterfaces") and (data.get("SecurityGroupIds") or data.get("SecurityGroups"))):
        return {}
    message = "Network interfaces and instance-level security groups may not be specified on the same request"
    return {"Warning": {"Errors": [{"Code": "InvalidParameterCombination", "Message": message}]}}


def add(region: Region, name: str, data: Json, own_tags: Tags, description: str | None = None) -> Template:
    template = Template(region.new_id("lt"), name, region.now, dict(own_tags))
    region.templates[template.id] = region.template_names[name] = template
    add_version(region, template, data, description)
    return template


def add_version(region: Region, template: Template, data: Json, description: str | None = None) -> int:
    template.issued += 1
    template.versions[template.issued] = {
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "VersionNumber": template.issued,
        "VersionDescription": description or None,
        "CreateTime": region.now,
        "CreatedBy": _creator(region),
        "LaunchTemplateData": data,
    }
    return template.issued


def remove(region: Region, template: Template) -> None:
    if region.templates.pop(template.id, None):
        del region.template_names[template.name]


def _creator(region: Region) -> str:
    return f"arn:{region.partition}:iam::{region.account}:user/sandbox"


def _show(region: Region, template: Template) -> Json:
    return {
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "CreateTime": template.created,
        "CreatedBy": _creator(region),
        "DefaultVersionNumber": template.default,
        "LatestVersionNumber": template.latest,
        "Tags": tags.as_list(template.tags) or None,
    }


def _show_version(region: Region, template: Template, number: int, resolve_alias: bool = False) -> Json:
    version = template.versions[number]
    data = version["LaunchTemplateData"]
    if resolve_alias and "ImageId" in data:
        data = data | {"ImageId": images.resolve_alias(region, data["ImageId"])}
    if region.faults.active("shuffle"):
        data = _DEFAULTS | data
        if "MetadataOptions" in data:
            data["MetadataOptions"] = {"HttpProtocolIpv6": "disabled"} | data["MetadataOptions"]
    return version | {"DefaultVersion": number == template.default, "LaunchTemplateData": data}


@operation("ec2")
def create_launch_template(region: Region, params: Json) -> Json:
    name, data = params["LaunchTemplateName"], params["LaunchTemplateData"]

    def create() -> Json:
        refuse_if(
            not re.fullmatch(r"[a-zA-Z0-9().\-/_]{3,128}", name),
            "InvalidLaunchTemplateName.MalformedException",
            "A launch template name must be between 3 and 128 characters, and may contain letters, numbers, "
            "and the following characters: - ( ) . / _.",
        )
        refuse_if(
            name in region.template_names,
            "InvalidLaunchTemplateName.AlreadyExistsException",
            "Launch template name already in use.",
        )
        full = len(region.templates) >= MAX_TEMPLATES
        refuse_if(
            full, "LaunchTemplateLimitExceeded", f"You can have at most {MAX_TEMPLATES} launch templates."
        )
        _check_data(data)
        given = tags.specified(params.get("TagSpecifications"), "launch-template")
        stop_if_dry_run(params)
        template = add(region, name, data, given.get("launch-template", {}), params.get("VersionDescription"))
        return {"LaunchTemplate": _show(region, template), **_warning(data)}

    return region.once("CreateLaunchTemplate", params.get("ClientToken"), params, create)


def _inherited(template: Template, version: str) -> Json:
    data = dict(template.versions[number_of(template, version)]["LaunchTemplateData"])
    if mappings := data.get("BlockDeviceMappings"):
        data["BlockDeviceMappings"] = [
            m | {"Ebs": omit(m["Ebs"], "SnapshotId")} if "Ebs" in m else m for m in mappings
        ]
    return data


@operation("ec2")
def create_launch_template_version(region: Region, params: Json) -> Json:
    def create() -> Json:
        template, data = find(region, params), params["LaunchTemplateData"]
        if source := params.get("SourceVersion"):
            data = _inherited(template, source) | data
        _check_data(data)
        full = len(template.versions) >= MAX_VERSIONS
        refuse_if(
            full, "VersionLimitExceeded", f"A launch template can have at most {MAX_VERSIONS} versions."
        )
        stop_if_dry_run(params)
        number = add_version(region, template, data, params.get("VersionDescription"))
        return {"LaunchTemplateVersion": _show_version(region, template, number), **_warning(data)}

    return region.once("CreateLaunchTemplateVersion", params.get("ClientToken"), params, create)


@operation("ec2")
def modify_launch_template(region: Region, params: Json) -> Json:
    def modify() -> Json:
        template = find(region, params)
        number = number_of(template, params.get("DefaultVersion"))
        stop_if_dry_run(params)
        template.default = number
        return {"LaunchTemplate": omit(_show(region, template), "Tags")}

    return region.once("ModifyLaunchTemplate", params.get("ClientToken"), params, modify)


@operation("ec2")
def delete_launch_template(region: Region, params: Json) -> Json:
    """EC2 deletes a template even if an Auto Scaling group still uses it."""
    template = find(region, params)
    stop_if_dry_run(params)
    remove(region, template)
    return {"LaunchTemplate": omit(_show(region, template), "Tags")}


@operation("ec2")
def delete_launch_template_versions(region: Region, params: Json) -> Json:
    template, versions = find(region, params), params["Versions"]
    refuse_if(len(versions) > 200, "InvalidParameterValue", "You can delete at most 200 versions at a time.")
    refuse_if(not all(v.isdecimal() for v in versions), "InvalidParameterValue", "Versions must be numbers.")
    stop_if_dry_run(params)
    deleted, kept = [], []
    for number in map(int, versions):
        item = {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name, "VersionNumber": number}
        if number not in template.versions:
            code, message = "launchTemplateVersionDoesNotExist", "The launch template version does not exist."
        elif number == template.default:
            code, message = "unexpectedError", "The default version cannot be deleted."
        elif region.faults.trigger("fail-version-delete"):
            code, message = "unexpectedError", "An unexpected error occurred."
        else:
            del template.versions[number]
            deleted.append(item)
            continue
        kept.append(item | {"ResponseError": {"Code": code, "Message": message}})
    return {
        "SuccessfullyDeletedLaunchTemplateVersions": deleted,
        "UnsuccessfullyDeletedLaunchTemplateVersions": kept,
    }


def _listed(region: Region) -> list[Template]:
    return [t for t in region.templates.values() if not region.faults.lagging(t.created, region.now)]


@operation("ec2")
def describe_launch_templates(region: Region, params: Json) -> Json:
    references = [
        {key: value}
        for key in ("LaunchTemplateId", "LaunchTemplateName")
        for value in params.get(f"{key}s", ())
    ]
    refuse_if(
        params.get("LaunchTemplateIds") and params.get("LaunchTemplateNames"),
        "InvalidParameterCombination",
        "Specify either launch template IDs or launch template names, not both.",
    )
    found = [find(region, reference, listing=True) for reference in references] or _listed(region)
    found = filtered(dict.fromkeys(found), params, _TEMPLATE_FILTERS, lambda template: template.tags)
    return page(
        region,
        params,
        "LaunchTemplates",
        found,
        lambda t: t.id,
        lambda t: _show(region, t),
        sizes=(1, 200),
        default=200,
    )


@operation("ec2")
def describe_launch_template_versions(region: Region, params: Json) -> Json:
    asked = list(dict.fromkeys(params.get("Versions", ())))
    if pick(params, "LaunchTemplateId", "LaunchTemplateName"):
        templates = [find(region, params, listing=True)]
    else:
        refuse_if(
            not asked or not set(asked) <= {"$Latest", "$Default"},
            "MissingParameter",
            "Without a launch template ID or name, Versions must hold only $Latest, $Default or both.",
        )
        templates = _listed(region)
    low, high = str(params.get("MinVersion", 1)), str(params.get("MaxVersion", 10**9))
    refuse_if(
        not (low + high).isdecimal(), "InvalidParameterValue", "MinVersion and MaxVersion must be numbers."
    )
    # Versions are listed newest first. One that is both $Latest and $Default is listed twice.
    found = [
        _show_version(region, template, number, params.get("ResolveAlias", False))
        | {"order": f"{template.id} {10**9 - number} {index}"}
        for template in templates
        for index, number in enumerate(
            [number_of(template, version) for version in asked] or template.versions
        )
        if int(low) <= number <= int(high)
    ]
    found = filtered(found, params, _VERSION_FILTERS)
    return page(
        region, params, "LaunchTemplateVersions", found, lambda v: v["order"], sizes=(1, 200), default=200
    )
