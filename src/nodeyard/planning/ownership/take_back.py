"""Taking back the launch templates and machines that `detach` left behind."""

from collections.abc import Sequence
from dataclasses import replace

from nodeyard.errors import SpecError
from nodeyard.model import questions
from nodeyard.model.plan import Change
from nodeyard.model.resources import LaunchTemplate
from nodeyard.model.words import count
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import outdated
from nodeyard.planning.resolve import instance_types
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.records import Ledger
from nodeyard.state.stored import Stored

_SUBJECT = "detached pool"


def template_of_group(draft: Draft, pool: Pool) -> None:
    if detached := _detached(draft, pool, [tags.resource_name(pool.cluster_name, pool.name)]):
        change = draft.change("update", _SUBJECT, f"take back launch template {detached[0].name}")
        _take_back(draft, pool, change, detached, {})


def machines(draft: Draft, pool: Pool, name: str) -> None:
    first = tags.resource_name(pool.cluster_name, pool.name)
    if draft.state.template(first) or draft.state.groups:
        return
    variants = instance_types.variants(draft, pool)
    templates = _detached(draft, pool, [first, *(f"{first}-{each.name}" for each in variants[1:])])
    if name != first or not templates or templates[0].name != first:
        message = (
            f"a Machines pool can adopt only its own detached launch template, which would be called {first}"
        )
        raise SpecError(pool.problem("adopt.name", message))
    instances = [
        each
        for own in (*templates, *draft.state.templates)
        for each in draft.ask(questions.InstancesOfTemplate(own.id))
        if tags.SCALING_GROUP not in each.tags
    ]
    summary = f"take back launch template {first} and its {count(len(instances), 'machine')}"
    change = draft.change("update", _SUBJECT, summary)
    tagging.write_instances(draft, change, instances, tags.ownership(pool.cluster_name, pool.name), ())
    # The sequence starts beyond any that was used before, whose client tokens are spent.
    ledger = Ledger(seq=int(draft.now), expected=len(instances))
    _take_back(draft, pool, change, templates, Stored(size=len(instances), ledger=ledger).encode())
    draft.defer_remaining_steps()
    draft.state = replace(draft.state, single=tuple(instances))


def check_machines(draft: Draft, desired: Desired) -> None:
    """Machines have no group to hold a baseline, so they must match the spec when they are taken back."""
    if all(change.subject != _SUBJECT for change in draft.changes):
        return
    reasons = (outdated.why(draft, desired, each) for each in draft.state.single)
    if (why := next(filter(None, reasons), None)) and desired.pool.spec.rollout.mode == "Automatic":
        hint = "adopt them with the spec that they had, or with rollout.mode: Manual"
        raise SpecError(desired.pool.problem("adopt", f"this would replace the machines: {why.text}", hint))


def _detached(draft: Draft, pool: Pool, names: Sequence[str]) -> list[LaunchTemplate]:
    """The pool's templates that `detach` left behind. Any other template stays its maker's."""
    found = (draft.ask(questions.TemplateNamed(name)) for name in names if not draft.state.template(name))
    templates = [each for each in found if each]
    for each in templates:
        if each.stored.cluster and tags.owner(each.tags, pool.cluster_name) != pool.name:
            owner = f"pool {each.stored.pool} of cluster {each.stored.cluster}"
            raise SpecError(pool.problem("adopt.name", f"launch template {each.name} belongs to {owner}"))
    return templates


def _take_back(
    draft: Draft, pool: Pool, change: Change, templates: Sequence[LaunchTemplate], records: tags.Tags
) -> None:
    """The first template is tagged last, with the records. Later planning sees them all as the pool's."""
    taken = []
    for own in reversed(templates):
        add = {**tagging.for_resource(draft, pool), **(records if own is templates[0] else {})}
        tagging.write(draft, change, own, add, text=f"took back launch template {own.name}")
        taken.append(replace(own, tags={**own.tags, **add}))
    every = sorted((*draft.state.templates, *taken), key=lambda own: own.name)
    draft.state = replace(draft.state, templates=tuple(every))
