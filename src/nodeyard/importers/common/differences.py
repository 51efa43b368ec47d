"""Notes on what nodeyard does differently from every other tool when a manifest says nothing."""

from collections.abc import Iterator

from nodeyard.importers.common.draft import Draft
from nodeyard.importers.common.instance_types import has_over_110_addresses
from nodeyard.template.families import FORMATS

ONE_MAX_PODS = "every node gets the max pods of the listed type that holds the fewest, and not its own type's"
DRAIN_LIMIT = "a drain that is blocked for 15m stops the rollout; before, a drain had no time limit"


def common_differences(draft: Draft) -> Iterator[str]:
    yield from _max_pods(draft)
    if draft.spec["type"] == "AutoScaling":
        yield "zone rebalancing is suspended, because it terminates nodes without a drain"
    commands = draft.get("template.bootstrap.preCommands") or ()
    if "\n" in "\n".join(commands).strip():
        yield "preCommands run as one script, which stops at the first command that fails"
    if draft.family == "AL2" and not draft.get("template.ami.id"):
        yield "EKS has no AL2 image after Kubernetes 1.32"


def _max_pods(draft: Draft) -> Iterator[str]:
    """The other tools let each node work out its own max pods, unless EKS bootstraps it."""
    options = draft.get("template.bootstrap") or {}
    if draft.family == "Custom" or draft.bootstrapped_by_eks or "maxPods" in options:
        return
    if len(draft.instance_types) > 1:
        yield ONE_MAX_PODS
    merges = FORMATS[draft.family].merges
    eks_supplies_image = (
        draft.spec["type"] == "Managed"
        and not draft.get("template.ami.id")
        and merges is not None
        and options.keys() - {"userData"} <= merges
    )
    if eks_supplies_image and any(map(has_over_110_addresses, draft.instance_types)):
        yield "EKS caps max pods at 110, or 250 above 30 vCPUs, and the old nodes had no cap: set maxPods"
