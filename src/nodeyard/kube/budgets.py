"""Predicts, for the plan, which disruption budgets would make the API server refuse an eviction."""

from collections.abc import Iterable, Mapping

from nodeyard.kube.objects import Budget, PodObject, Selector, is_ready


def blocking(pod: PodObject, budgets: Iterable[Budget]) -> tuple[str, ...]:
    """Given the budgets of the pod's namespace, returns the namespace/name of each that blocks it."""
    if pod.status.phase == "Pending" or pod.metadata.deletion_timestamp:
        return ()
    covering = [budget for budget in budgets if _selects(budget.spec.selector, pod.metadata.labels)]
    # The Eviction API refuses a pod that has several budgets, whatever they allow.
    if len(covering) == 1 and _allows(covering[0], pod):
        return ()
    return tuple(sorted(f"{budget.metadata.namespace}/{budget.metadata.name}" for budget in covering))


def _allows(budget: Budget, pod: PodObject) -> bool:
    status = budget.status
    if not is_ready(pod) and (
        budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
        or status.current_healthy >= status.desired_healthy > 0
    ):
        return True
    return status.observed_generation >= budget.metadata.generation and status.disruptions_allowed > 0


def _selects(selector: Selector | None, labels: Mapping[str, str]) -> bool:
    """A missing selector matches no pod, and an empty selector matches every pod."""
    return (
        selector is not None
        and selector.match_labels.items() <= labels.items()
        and all(requirement.is_met_by(labels) for requirement in selector.match_expressions)
    )
