"""Telling an edit of the spec from a change in what the same spec resolves to.

Only an edit ends a hold or an adoption's baseline. Both store the pool's intent, which also changes when a
selector matches one more subnet, so they store a digest of the spec's own text beside it.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice, product

from nodeyard.errors import SpecError
from nodeyard.model.questions import Subnets
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve import discovery, identities, images
from nodeyard.planning.resolve.desired import Desired, resolve
from nodeyard.spec import Pool, Selector, canonical_json
from nodeyard.state.digest import digest
from nodeyard.state.records import Baseline, Hold, ImageChoice

# These fields do not decide what a new node is like. Any other counts, and a test asks about each new one.
_NOT_ABOUT_NODES = (
    "cluster size autoscale tags rollout spot return_to_preferred scale_in_order target_group_arns adopt "
    "repair max_node_age warm_pool drain_on_terminate renamed_from deletion_protection template template_ref"
)
_MOST_GUESSES = 2000


def spec_digest(pool: Pool) -> str:
    """A digest of what the spec says about new nodes. It is stored, so its inputs must never change."""
    for_nodes = pool.node.model_copy(update={"ami": pool.node.ami.without_timing()})
    spec, node = json.loads(canonical_json(pool.spec)), json.loads(canonical_json(for_nodes))
    for name in _NOT_ABOUT_NODES.split():
        spec.pop(name, None)
    spec["instance_types"].sort()
    spec["fallback"] = sorted((each.asks_for, each.capacity_type) for each in pool.spec.fallback)
    del node["keep_versions"]
    source = pool.node.bootstrap.user_data_from
    file = (pool.sourced_user_data or b"").hex() if source and source.file else ""
    if pool.keeps_user_data:
        node["bootstrap"]["user_data"] = file = ""
    tag, network = pool.cluster.discovery_tag, pool.cluster.network
    cluster = tag.key, tag.value, network.prefix_delegation, network.custom_networking
    return digest(spec, node, file, pool.kubernetes_version, cluster, length=8)


def spec_and_image_digest(desired: Desired) -> str:
    """What a hold stores, since a newer image that the spec follows may be the cure."""
    return digest(spec_digest(desired.pool), [each.image.image for each in desired.templates], length=8)


def asks_for_rejected(draft: Draft, desired: Desired, hold: Hold) -> bool:
    """Whether the spec still asks for what this hold keeps from the pool."""
    if hold.rejected_release not in ("", desired.main.image.release):
        return False
    if hold.rejected == desired.intent:
        return True
    if hold.spec:
        return hold.spec == spec_and_image_digest(desired)
    return _once_resolved_to(draft, desired, hold.rejected)


def asks_for_adopted(draft: Draft, desired: Desired, baseline: Baseline) -> bool:
    """Whether the spec still asks for what it did at the adoption."""
    if baseline.intent == desired.intent:
        return True
    if draft.options.upgrade_images and not baseline.is_same_image(desired.main.image):
        return False
    if baseline.spec:
        return baseline.spec == spec_digest(desired.pool)
    return _once_resolved_to(draft, desired, baseline.intent, image=baseline)


def _once_resolved_to(draft: Draft, desired: Desired, intent: str, image: ImageChoice | None = None) -> bool:
    """Whether the spec gave this intent with the subnets and security groups that matched it earlier.

    A record from an older nodeyard has only the intent, so those matches have to be guessed.
    """
    known = [*filter(None, [image]), *(each.image for each in desired.templates)]
    subnets = list(islice(_earlier_subnets(draft, desired), _MOST_GUESSES))
    # An older nodeyard took Karpenter's instance profile like any other.
    identity = draft.ask(identities.question(desired.pool))
    profiles = (None, *(identity.karpenter_profile_arns if identity else ()))
    for groups, profile in product(_earlier_security_groups(draft, desired.pool), profiles):
        with suppress(SpecError):  # The earlier image may be gone.
            then = resolve(
                draft, desired.pool, known, security_group_ids=groups, profile_arn=profile, keep_images=True
            )
            if any(then.intent_in(each) == intent for each in subnets):
                return True
    return False


def _earlier_subnets(draft: Draft, desired: Desired) -> Iterator[tuple[str, ...]]:
    """Today's, then each group's own, then those that differ from today's in ever more subnets."""
    yield desired.subnet_ids
    if not _match_may_change(desired.pool.spec.subnets):
        return
    yield from (tuple(sorted(group.subnet_ids)) for group in draft.state.groups)
    every = [subnet.id for subnet in draft.ask(Subnets())]
    for toggled in chain.from_iterable(combinations(every, n + 1) for n in range(len(every))):
        yield tuple(sorted(set(desired.subnet_ids).symmetric_difference(toggled)))


def _earlier_security_groups(draft: Draft, pool: Pool) -> Iterator[tuple[str, ...]]:
    """Today's, then those of the last version, then today's without each in turn."""
    now = discovery.security_groups(draft, pool)
    yield now
    if not _match_may_change(pool.node.security_groups):
        return
    earlier = [set(now) - {each} for each in now]
    if draft.state_template and (last := images.last_written(draft, draft.state_template)):
        interface = (last.data.get("NetworkInterfaces") or [{}])[0]
        earlier.insert(0, {*last.data.get("SecurityGroupIds", ()), *interface.get("Groups", ())})
    own = draft.snapshot.control_plane.security_group_id  # A field of the spec decides on this one.
    yield from (tuple(sorted(ids)) for ids in earlier if ids and (own in ids) == (own in now))


def _match_may_change(selectors: Sequence[Selector]) -> bool:
    return not selectors or any(each.tags for each in selectors)
