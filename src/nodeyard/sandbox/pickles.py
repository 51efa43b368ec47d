"""Reads the pickles of a state folder, which an earlier version may have written.

A pickle names each class and function by its module. That includes the functions that timers will run, so
a module or a timer's function that moves or is renamed needs an entry here.
"""

import io
import pickle
from typing import Any

_PACKAGE = "nodeyard.sandbox."
_MOVED_MODULES = {
    "cluster_updates": "eks.cluster_updates",
    "clusters": "eks.clusters",
    "group_extras": "autoscaling.refreshes",
    "launch": "ec2.launch",
    "nodegroup_updates": "eks.nodegroup_updates",
    "nodegroups": "eks.nodegroups",
    "scaling": "autoscaling.scaling",
}
_RENAMED_FUNCTIONS = {"_gone": "_finish_deletion", "_woken": "_scale_if_due"}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_PACKAGE):
            inner = module.removeprefix(_PACKAGE)
            module, name = _PACKAGE + _MOVED_MODULES.get(inner, inner), _RENAMED_FUNCTIONS.get(name, name)
        return super().find_class(module, name)


def loads(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()
