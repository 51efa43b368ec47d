"""Retiring a group: keep it from growing, drain its nodes, then delete it whole.

Drained nodes stay until the end, so backing out costs no more than an uncordon.
"""

from collections.abc import Sequence
from typing import Any

from nodeyard.errors import NodeyardError, Refused
from nodeyard.model.plan import Change, Difference, Verb
from nodeyard.model.resources import NodeGroup
from nodeyard.model.words import count, some
from nodeyard.planning import members
from nodeyard.planning.disruption import gate
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.members import Member
from nodeyard.planning.ownership import access
from nodeyard.planning.pools.base import Driver
from nodeyard.spec import Rollout


class Retirement:
    def __init__(self, draft: Draft, driver: Driver[Any], rollout: Rollout) -> None:
        self._draft = draft
        self._rollout = rollout
        self.driver = driver
        self.members = members.of(draft, driver.group)

    def announce(
        self, verb: Verb, differences: Sequence[Difference] = (), details: Sequence[str] = ()
    ) -> Change:
        group = self.driver.group
        if group.standby:
            message = f"{self.driver} has {some(group.standby)} in Standby, which would go with it undrained"
            self._draft.refuse(
                Refused(f"{message}; take them out of Standby first", reason="InstancesInStandby")
            )
        cost = gate.cost(self._draft, self.members if group.state != "deleting" else ())
        shared = (
            access.check_shared_role(self._draft, group)
            if isinstance(group, NodeGroup) and group.state != "deleting"
            else ()
        )
        if shared:
            details = (
                *details,
                f"its role is shared with {some(shared)}: if EKS removes its access entry, that is put back",
            )
        cost["details"] = (*details, *cost["details"])
        word = "delete" if verb == "remove" else verb
        summary = f"{word} {self.driver} and its {count(len(self.members), 'node')}"
        return self._draft.change(verb, "group", summary, differences, **cost)

    def hold_back(self, change: Change) -> None:
        """While nothing can take its pods, its nodes stay in service."""
        gate.mark(self._draft, self.members, {}, (), change)

    def proceed(self, change: Change, pace: int | None) -> None:
        """Drain `pace` nodes at a time, or all at once."""
        draft, group = self._draft, self.driver.group
        deleting = f"delete {group.name}"
        if group.state == "deleting" or draft.elapsed(deleting) is not None:
            draft.timer(deleting)
            if isinstance(group, NodeGroup) and group.state == "failed":
                message = (
                    f"EKS could not delete {self.driver}: {'; '.join(group.issues) or 'it gives no reason'}"
                )
                draft.give_up(NodeyardError(message, reason="DeleteFailed"))
                return
        if group.state in ("creating", "updating", "deleting"):
            draft.wait(f"AWS to finish {group.state} {self.driver}", 5 if group.state == "deleting" else SLOW)
            return
        skipped = gate.skipped(draft, self._rollout, self.members)
        empty = [member for member in self.members if gate.is_drained(draft, self._rollout, member)]
        left = [member for member in self.members if member not in empty and member not in skipped]
        chosen = sorted(left, key=_first)[:pace]
        gate.mark(
            draft,
            self.members,
            dict.fromkeys((member.id for member in (*empty, *chosen)), change),
            (),
            change,
        )
        gate.drain(draft, self._rollout, change, chosen)
        if left:
            self.driver.freeze(change)
        elif skipped:
            gate.report_skipped(draft, skipped)
        else:
            self.driver.delete(change)


def _first(member: Member) -> tuple[bool, bool, float, str]:
    return not member.draining, member.available, member.instance.launched_at, member.id
