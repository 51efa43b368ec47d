"""Carrying out a migration: a group at a time, and each write read back before the next."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

from nodeyard.aws import unmanaged
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Event, Listener
from nodeyard.engine.lock.groups import GroupClaims
from nodeyard.engine.names import named_migration
from nodeyard.errors import NodeyardError, Refused, Unfinished
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.migration import Deletion, MigrationPlan, Move, Request, Unmanaged
from nodeyard.model.plan import Step
from nodeyard.model.resources import ScalingGroup, TemplateRef
from nodeyard.planning.migration import conversion, moves

Found = TypeVar("Found")
Source = str | TemplateRef | None
"""What a group launches from: a launch configuration's name, or a template."""
Take = Callable[[Step], None]
Say = Callable[[str], None]

_READS_BACK = 10  # A read may lag behind a write.
_PAUSE = 2.0


class Migrator:
    def __init__(self, environment: Environment, region: str, request: Request) -> None:
        self._aws = environment.aws(region)
        self._environment = environment
        self._clock = environment.clock
        self._request = request
        self.account: str = self._aws.call(operations.GET_CALLER_IDENTITY)["Account"]

    def plan(self) -> MigrationPlan:
        aws = self._aws
        groups = unmanaged.groups(aws)
        chosen = moves.select(self._request, groups, aws.region)
        templates = unmanaged.migrated_templates(aws)
        refs = {group.template for group in chosen if group.template and group.template.id in templates}
        names = {group.launch_configuration for group in chosen if group.launch_configuration}
        configurations = unmanaged.configurations(
            aws, names | {templates[ref.id].configuration for ref in refs}
        )
        by_name = any(
            not each.startswith("sg-")
            for configuration in configurations.values()
            for each in configuration.get("SecurityGroups", ())
        )
        subnets = [subnet for group in chosen for subnet in group.subnet_ids[:1]]
        open_ended = {name for name, each in configurations.items() if conversion.leaves_metadata_open(each)}
        sampled = [group for group in chosen if group.launch_configuration in open_ended]
        refs |= {TemplateRef(ref.id, "1") for ref in refs}
        seen = Unmanaged(
            groups=groups | unmanaged.with_instances(aws, sampled),
            configurations=configurations,
            templates=templates,
            versions=unmanaged.versions(aws, refs) if self._request.revert else {},
            security_groups=unmanaged.security_groups(aws, subnets) if by_name else {},
        )
        return moves.plan(self._request, chosen, seen)

    def plan_to_show(self) -> MigrationPlan:
        return named_migration(self._aws, self.plan())

    def apply(self, plan: MigrationPlan, listen: Listener) -> dict[str, NodeyardError | None]:
        """How it went for each group and each deleted configuration. One's failure stops no other."""
        outcomes: dict[str, NodeyardError | None] = {}
        claims = GroupClaims(self._aws, self._environment, [move.group for move in plan.moves], listen)

        def attempt(key: str, groups: Collection[str], work: Callable[[Take, Say], None]) -> None:
            try:
                with claims.holding(groups) as check:
                    work(partial(self._take, check), lambda text: listen(Event("step", key, text)))
                outcomes[key] = None
            except NodeyardError as error:
                listen(Event("failed", key, str(error)))
                outcomes[key] = error

        for move in plan.moves:
            if move.refusal:
                outcomes[move.group.name] = move.refusal
            elif move.repoint:
                attempt(move.group.name, [move.group.name], partial(self._move, move, move.repoint))
        failed = {name for name, error in outcomes.items() if error}
        for deletion in plan.deletions:
            # A revert of one of these groups would need the configuration.
            users = [move.group.name for move in plan.moves if move.configuration == deletion.configuration]
            attempt(deletion.step.change.subject, users, partial(self._delete, deletion, failed))
        claims.sweep()
        return outcomes

    def _move(self, move: Move, repoint: Step, take: Take, say: Say) -> None:
        group = move.group
        found = unmanaged.groups(self._aws, AutoScalingGroupNames=[group.name]).get(group.name)
        if not found or found.stored.pool or _source_of(found) != _source_of(group):
            raise Unfinished("the group has changed since the plan was made; run this again")
        if move.create:
            take(move.create)
            say(move.create.text)
        target = self._checked_template(move) if move.template else move.configuration
        take(repoint)
        self._read_back("the group's new source", lambda: self._source(group.name) == target)
        say(repoint.text)

    def _delete(self, deletion: Deletion, failed: set[str], take: Take, say: Say) -> None:
        if stayed := deletion.after & failed:
            raise Unfinished(f"kept, since {min(stayed)} was not migrated")
        take(deletion.step)
        say(deletion.step.text)

    def _checked_template(self, move: Move) -> TemplateRef:
        """The template is read back and compared before any group is pointed at it."""
        what = f"launch template {move.template}"
        (found,) = self._read_back(what, lambda: unmanaged.migrated_templates(self._aws, move.template))
        ref = TemplateRef(found, "1")
        version = self._read_back(f"version 1 of {what}", lambda: unmanaged.versions(self._aws, [ref]))[ref]
        if fields := moves.unlike_configuration(move.source, move.data, version.data):
            raise Refused(
                f"{what} differs from the launch configuration in {', '.join(fields)}, "
                "so the group was left as it was; delete that template, and run this again",
                reason="ConversionDiffers",
            )
        return ref

    def _source(self, name: str) -> Source:
        group = unmanaged.groups(self._aws, AutoScalingGroupNames=[name]).get(name)
        return _source_of(group) if group else None

    def _read_back(self, what: str, read: Callable[[], Found]) -> Found:
        for _ in range(_READS_BACK):
            if found := read():
                return found
            self._clock.sleep(_PAUSE)
        raise Unfinished(f"AWS does not show {what}; run this again")

    def _take(self, check: Callable[[], None], step: Step) -> None:
        assert isinstance(step.action, Call)
        self._aws.send(step.action, check)


def _source_of(group: ScalingGroup) -> Source:
    return group.launch_configuration or group.template
