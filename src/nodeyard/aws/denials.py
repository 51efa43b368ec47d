"""What to say when IAM refuses a call: the action, the resource, and the statement that would allow it."""

import re
from collections.abc import Mapping
from typing import Any

from nodeyard.model.operations import Operation
from nodeyard.model.permissions import Permission, Scope, Use
from nodeyard.model.words import some

_NAMED = re.compile(r"perform:? ([\w-]+:\w+)(?: on resource:? \"?([^\s\"]+?)[\".,]*(?:\s|$))?")
_DRY_RUN_LAUNCH = re.compile(r"not authorized to (use|launch)[^.]*launch template", re.IGNORECASE)
_RESOURCE_PARAMETERS = re.compile(
    r"(AutoScalingGroup|LaunchConfiguration|LaunchTemplate|Role|InstanceProfile|Queue|nodegroup|cluster)Name"
    r"|(LaunchTemplate|Instance|Key)Ids?|(Role|resource|TargetGroup)Arn|Resources|Names|QueueUrl|name"
)
# A launch is authorised resource by resource, and AWS names the one that failed.
_LAUNCH_SCOPES = {
    "instance": Scope.NewMachines,
    "volume": Scope.NewMachines,
    "network-interface": Scope.NewMachines,
    "subnet": Scope.LaunchInputs,
    "image": Scope.LaunchInputs,
    "snapshot": Scope.LaunchInputs,
    "launch-template": Scope.OwnTemplates,
    "security-group": Scope.SecurityGroups,
    "spot-instances-request": Scope.SpotRequests,
}
_FLAGS = {Use.DOCTOR: " --doctor", Use.OPERATOR: " --operator", Use.MIGRATE: " --migrate GROUP"}


def explain(operation: Operation, message: str, params: Mapping[str, Any]) -> str:
    """Takes the action and the resource from AWS's message if it names them, or else from the call."""
    named = _NAMED.search(message)
    action = (
        named[1] if named else "ec2:RunInstances" if _DRY_RUN_LAUNCH.search(message) else operation.action
    )
    resource = (named and named[2]) or _resource(params)
    needs = f"It needs {action} on {resource}"
    found = _granting(operation, action, resource)
    if not found:
        return f"{needs}, which `nodeyard iam-policy` does not grant for this call."
    statements = dict.fromkeys(f"{each.statement} ({each.scope.value})" for each in found)
    command = f"nodeyard iam-policy{_FLAGS.get(found[0].uses, '')}"
    return f"{needs}. The missing statement of `{command}` is {' or '.join(statements)}."


def _granting(operation: Operation, action: str, resource: str) -> list[Permission]:
    found = [each for each in operation.permissions if each.action == action and each.uses]
    if action == "ec2:RunInstances" and resource.startswith("arn:"):
        scope = _LAUNCH_SCOPES.get(resource.split(":")[-1].partition("/")[0], Scope.LaunchExtras)
        return [each for each in found if each.scope in (scope, Scope.MigratedLaunches)]
    return found


def _resource(params: Mapping[str, Any]) -> str:
    tags = params.get("Tags")
    names = [tag["ResourceId"] for tag in tags if "ResourceId" in tag] if isinstance(tags, list) else []
    for key, value in {**params.get("LaunchTemplate", {}), **params}.items():
        if _RESOURCE_PARAMETERS.fullmatch(key):
            names += [value] if isinstance(value, str) else value
    return some(dict.fromkeys(names)) or "*"
