"""Kubernetes worker nodes on AWS, from one spec. The names in `__all__` are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nodeyard.api import apply, load, plan
    from nodeyard.errors import (
        AccessDenied,
        AwsError,
        CredentialsError,
        KubernetesError,
        NoCapacity,
        NodeyardError,
        Problem,
        QuotaExceeded,
        Refused,
        RetryLater,
        SpecError,
        Unfinished,
    )
    from nodeyard.spec import NodeTemplate, Spec, TargetCluster, WorkerPool

__all__ = [
    "AccessDenied",
    "AwsError",
    "CredentialsError",
    "KubernetesError",
    "NoCapacity",
    "NodeTemplate",
    "NodeyardError",
    "Problem",
    "QuotaExceeded",
    "Refused",
    "RetryLater",
    "Spec",
    "SpecError",
    "TargetCluster",
    "Unfinished",
    "WorkerPool",
    "apply",
    "load",
    "plan",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Loaded at first use, so that the command line starts without boto3.
    if name not in __all__:
        raise AttributeError(f"module 'nodeyard' has no attribute {name!r}")
    modules = (
        import_module(f"nodeyard.{each}") for each in (["api"] if name.islower() else ["errors", "spec"])
    )
    return next(getattr(module, name) for module in modules if hasattr(module, name))
