"""Removing all that a run made, and nothing else. It depends on neither nodeyard nor Kubernetes."""

import hashlib
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError

from acceptance.site import LIVE, Site, tags_of

PATIENCE = 45 * 60
_POLL = 20


def new_run(site: Site) -> str:
    """An id that starts the name of each of the run's pools. It is tied to the cluster and the role."""
    chance = secrets.token_hex(4)
    return chance + _check_digits(site, chance)


def is_run_of(site: Site, run: str) -> bool:
    """With another role, a clean-up would delete an access entry that the run did not make."""
    return run[8:] == _check_digits(site, run[:8])


def prefix_of(run: str) -> str:
    return f"acceptance-{run}-"


def _check_digits(site: Site, chance: str) -> str:
    parts = (chance, site.account, site.region, site.cluster, site.role)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:6]


@dataclass(frozen=True)
class _Leftover:
    kind: str
    name: str
    delete: Callable[[], object] | None  # None if it is on its way out already.


class Cleanup:
    def __init__(self, site: Site, run: str, log: Callable[[str], None]) -> None:
        self._site, self._prefix, self._log = site, prefix_of(run), log

    def run(self) -> list[str]:
        """Returns the kinds of things that may be left. Listings lag, so it takes two empty ones in a row."""
        clock, empty_rounds = self._site.clock, 0
        deadline = clock.now() + PATIENCE
        while True:
            left = self._delete(self._node_groups, self._scaling_groups, self._instances)
            # A group that outlived its template or its access entry could no longer be deleted cleanly.
            left = left or self._delete(self._templates, self._configurations, self._access_entries)
            empty_rounds = 0 if left else empty_rounds + 1
            if empty_rounds == 2 or (left and clock.now() >= deadline):
                return sorted(left)
            clock.sleep(_POLL)

    def _delete(self, *finders: Callable[[], Iterator[_Leftover]]) -> set[str]:
        """One failure stops nothing else, and a listing that fails never means that nothing is there."""
        left = set()
        for find in finders:
            try:
                found = list(find())
            except (BotoCoreError, ClientError) as error:
                self._log(f"clean-up: {error}")
                left.add("what could not be listed")
                continue
            for each in found:
                left.add(each.kind)
                try:
                    if each.delete:
                        self._log(f"clean-up: deleting {each.name}")
                        each.delete()
                except (BotoCoreError, ClientError) as error:
                    self._log(f"clean-up: {error}")
        return left

    def _is_ours(self, tags: Mapping[str, str]) -> bool:
        ours = tags.get("nodeyard:pool", "").startswith(self._prefix)
        return ours and tags.get("nodeyard:cluster") == self._site.cluster

    @property
    def _filter(self) -> dict[str, object]:
        return {"Name": "tag:nodeyard:cluster", "Values": [self._site.cluster]}

    def _node_groups(self) -> Iterator[_Leftover]:
        site = self._site
        for group in site.node_groups(self._prefix):
            name = group["nodegroupName"]
            delete = partial(
                site.client("eks").delete_nodegroup, clusterName=site.cluster, nodegroupName=name
            )
            yield _Leftover("node groups", name, None if group["status"] == "DELETING" else delete)

    def _scaling_groups(self) -> Iterator[_Leftover]:
        site, client = self._site, self._site.client("autoscaling")
        for group in site.listed(
            "autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", Filters=[self._filter]
        ):
            if self._is_ours(tags := tags_of(group)):
                name, going = group["AutoScalingGroupName"], "Status" in group or "eks:nodegroup-name" in tags
                delete = partial(
                    client.delete_auto_scaling_group, AutoScalingGroupName=name, ForceDelete=True
                )
                yield _Leftover("Auto Scaling groups", name, None if going else delete)

    def _instances(self) -> Iterator[_Leftover]:
        states = {**LIVE, "Values": [*LIVE["Values"], "shutting-down"]}
        for instance in self._site.instances(self._filter, states):
            if self._is_ours(tags := tags_of(instance)):
                # A group's instances go with it. Until then it would replace them, and EKS wait for that.
                going = "aws:autoscaling:groupName" in tags or instance["State"]["Name"] == "shutting-down"
                name = instance["InstanceId"]
                delete = partial(self._site.client("ec2").terminate_instances, InstanceIds=[name])
                yield _Leftover("instances", name, None if going else delete)

    def _templates(self) -> Iterator[_Leftover]:
        site = self._site
        for each in site.listed("ec2", "describe_launch_templates", "LaunchTemplates"):
            if self._is_ours(tags_of(each)) or self._prefix in each["LaunchTemplateName"]:
                name = each["LaunchTemplateId"]
                delete = partial(site.client("ec2").delete_launch_template, LaunchTemplateId=name)
                yield _Leftover("launch templates", name, delete)

    def _configurations(self) -> Iterator[_Leftover]:
        """They carry no tags, so the name has to tell."""
        site, client = self._site, self._site.client("autoscaling")
        path = "LaunchConfigurations[].LaunchConfigurationName"
        for name in site.listed("autoscaling", "describe_launch_configurations", path):
            if name.startswith(self._prefix):
                delete = partial(client.delete_launch_configuration, LaunchConfigurationName=name)
                yield _Leftover("launch configurations", name, delete)

    def _access_entries(self) -> Iterator[_Leftover]:
        """The role had none when the run began. If somebody has taken to the role since, it stays theirs."""
        site = self._site
        for arn in site.access_entries():
            if not site.role_is_in_use():
                delete = partial(
                    site.client("eks").delete_access_entry, clusterName=site.cluster, principalArn=arn
                )
                yield _Leftover("the role's access entry", arn, delete)
