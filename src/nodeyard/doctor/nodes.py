"""The check of the nodes that a pool has. The verdict is the one that `status` gives."""

from dataclasses import replace

from nodeyard.doctor.findings import Findings, failed, warning
from nodeyard.doctor.site import Site
from nodeyard.errors import SpecError
from nodeyard.model.verdict import judge
from nodeyard.model.words import some
from nodeyard.planning.pools.drivers import drivers_of
from nodeyard.spec import Pool


def well(site: Site, pool: Pool) -> Findings:
    if not site.state(pool).resources:
        return
    plan = site.plan(pool)
    # A policy from before this check may lack a read of the plan's, and no other check needs Kubernetes.
    if unread := plan.unchecked or (None if isinstance(plan.error, SpecError) else plan.error):
        yield warning(f"whether its nodes are Ready is not checked: {unread}", "`nodeyard status` says more")
        return
    # A size that is yet to be applied is no shortfall, and the check of the spec reports its mistakes.
    asked = site.as_planned(pool, lambda draft: [each.target for each in drivers_of(draft, pool)])
    target = min(plan.target or 0, max(asked, default=0))
    verdict = judge(replace(plan, target=target, error=None))
    not_ready = [
        f"{each.node or each.instance.id}: {each.why_not_ready}" for each in plan.nodes if not each.ready
    ]
    causes = [
        some(not_ready, 2),
        *(f"waiting for {wait.reason}" for wait in plan.waits),
        *(notice.message for notice in plan.notices if notice.warning),
    ]
    if not (message := "; ".join(map(str, verdict.ailments))):
        return
    why = next(filter(None, causes), "")
    message = message if why in message else f"{message}; {why}"
    # Every instance is there and none is overdue, since a late one is an ailment of its own.
    only_short = [each.reason for each in verdict.ailments] == ["WaitingForNodes"]
    if only_short and plan.waits and len(plan.nodes) >= target:
        yield warning(message, "its nodes may still be starting, so look again in a few minutes")
    else:
        yield failed(message, "mend the cause, then run `nodeyard apply`")
