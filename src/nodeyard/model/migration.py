"""Moving groups between launch configurations and launch templates: what is asked, seen and planned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nodeyard.errors import NodeyardError
from nodeyard.model.facts import SecurityGroup
from nodeyard.model.plan import Change, Notice, Step
from nodeyard.model.resources import ScalingGroup, TemplateRef, Version

Configuration = Mapping[str, Any]
"""A launch configuration, as AWS describes it."""


@dataclass(frozen=True, kw_only=True)
class Request:
    groups: tuple[str, ...] = ()
    cluster: str | None = None
    revert: bool = False
    delete_configurations: bool = False


@dataclass(frozen=True)
class MigratedTemplate:
    id: str
    name: str
    configuration: str


@dataclass(frozen=True, kw_only=True)
class Unmanaged:
    """What a Region has. Every group is here, since any of them may share a configuration."""

    groups: Mapping[str, ScalingGroup]
    configurations: Mapping[str, Configuration] = field(repr=False)
    templates: Mapping[str, MigratedTemplate]  # By id.
    versions: Mapping[TemplateRef, Version]  # The first, and those in use; read only for a revert.
    security_groups: Mapping[str, tuple[SecurityGroup, ...]]  # Of each subnet's VPC, where names are used.


@dataclass(frozen=True, kw_only=True)
class Move:
    """The plan for one group. With no steps, there is nothing to do."""

    group: ScalingGroup
    configuration: str = ""
    template: str = ""
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)  # What both of them launch.
    source: Configuration = field(default_factory=dict, repr=False)
    create: Step | None = None
    repoint: Step | None = None
    notices: tuple[Notice, ...] = ()
    skipped: str | None = None
    refusal: NodeyardError | None = None

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(step.change for step in (self.create, self.repoint) if step)


@dataclass(frozen=True)
class Deletion:
    configuration: str
    step: Step
    after: frozenset[str]  # The groups that must have left it first.


@dataclass(frozen=True)
class MigrationPlan:
    moves: tuple[Move, ...]
    deletions: tuple[Deletion, ...] = ()
    notices: tuple[Notice, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)  # What its ids stand for, only to be shown.

    @property
    def changes(self) -> tuple[Change, ...]:
        moving = (change for move in self.moves for change in move.changes)
        return (*moving, *(deletion.step.change for deletion in self.deletions))
