"""Elastic Load Balancing: the targets of target groups, and their health. moto holds the groups."""

from collections.abc import Iterable

from .base import Json, Refusal, operation, refuse_if
from .moto_backend import ask
from .state import OPERATION_SECONDS, Group, Instance, Region


def _target_group(region: Region, arn: str) -> Json:
    found: Json = ask(region, "elbv2", "DescribeTargetGroups", TargetGroupArns=[arn])["TargetGroups"][0]
    return found


def register(region: Region, arn: str, instances: Iterable[str]) -> None:
    targets = region.targets.setdefault(arn, {})
    for each in instances:
        if each not in targets or "until" in targets[each]:
            targets[each] = {"since": region.now}


def deregister(region: Region, arn: str, instances: Iterable[str]) -> None:
    targets = region.targets.get(arn, {})
    for each in instances:
        if each in targets:
            targets[each].setdefault("until", region.now + OPERATION_SECONDS)


def attach(region: Region, group: Group, arns: list[str]) -> None:
    try:
        kinds = {_target_group(region, arn).get("TargetType", "instance") for arn in arns}
    except Refusal:
        message = "Provided Target Groups may not be valid. Please ensure they exist and try again."
        raise Refusal("ValidationError", message) from None
    refuse_if(
        kinds - {"instance"}, "ValidationError", "Provided Target Groups must have the target type instance."
    )
    group.target_groups = list(dict.fromkeys(group.target_groups + arns))
    for arn in arns:
        register(region, arn, (instance.id for instance in group.live))


def detach(region: Region, group: Group, arns: list[str]) -> None:
    not_attached = [arn for arn in arns if arn not in group.target_groups]
    refuse_if(
        not_attached,
        "ValidationError",
        f"Trying to remove Target Groups that are not part of the group: {not_attached}",
    )
    group.target_groups = [arn for arn in group.target_groups if arn not in arns]
    for arn in arns:
        deregister(region, arn, group.members)


def _health(region: Region, instance: Instance | None, target: Json | None) -> Json:
    if not instance or not target or target.get("until", region.now + 1) <= region.now:
        return {"State": "unused", "Reason": "Target.NotRegistered"}
    if "until" in target or not instance.alive:
        return {"State": "draining", "Reason": "Target.DeregistrationInProgress"}
    if region.now < target["since"] + OPERATION_SECONDS:
        return {"State": "initial", "Reason": "Elb.InitialHealthChecking"}
    if region.faults.active("unhealthy-targets", instance_id=instance.id):
        return {"State": "unhealthy", "Reason": "Target.FailedHealthChecks"}
    return {"State": "healthy"}


@operation("elbv2")
def describe_target_health(region: Region, params: Json) -> Json:
    port = _target_group(region, params["TargetGroupArn"]).get("Port")
    targets = region.targets.get(params["TargetGroupArn"], {})
    asked = [target["Id"] for target in params.get("Targets", ())]
    health = {
        each: _health(region, region.instances.get(each), targets.get(each)) for each in asked or targets
    }
    return {
        "TargetHealthDescriptions": [
            {"Target": {"Id": each, "Port": port}, "TargetHealth": state}
            for each, state in health.items()
            if asked or state["State"] != "unused"
        ]
    }


@operation("elbv2")
def register_targets(region: Region, params: Json) -> Json:
    _target_group(region, params["TargetGroupArn"])
    ids = [target["Id"] for target in params["Targets"]]
    not_running = [
        each for each in ids if each not in region.instances or region.instances[each].state != "running"
    ]
    refuse_if(
        not_running, "InvalidTarget", f"The following targets are not in a running state: {not_running}"
    )
    register(region, params["TargetGroupArn"], ids)
    return {}


@operation("elbv2")
def deregister_targets(region: Region, params: Json) -> Json:
    _target_group(region, params["TargetGroupArn"])
    deregister(region, params["TargetGroupArn"], (target["Id"] for target in params["Targets"]))
    return {}
