"""Reads the pickles of a state folder, which an earlier version may have written.

A pickle names each class and function by its module. That includes the functions that timers will run, so
a module or a timer's function that moves or is renamed needs an entry here.
"""

import io
import pickle
from typing import Any

_PACKAGE = "nodeyard.sandbox."
_MOVED_MODULES = {
    "clusters": "eks.clusters",
    "group_extras": "autoscaling.group_extras",
    "launch": "ec2.launch",
    "nodegroup_updates": "eks.nodegroup_updates",
    "nodegroups": "eks.nodegroups",
    "scaling": "autoscaling.scaling",
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_PACKAGE) and (moved := _MOVED_MODULES.get(module.removeprefix(_PACKAGE))):
            module = _PACKAGE + moved
        return super().find_class(module, name)


def loads(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()
