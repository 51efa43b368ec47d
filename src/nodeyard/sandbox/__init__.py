"""A strict local AWS, written from AWS's rules and sharing no code with the rest of nodeyard."""

from .api import Sandbox
from .nodes.joining import CannotJoin, admit
from .nodes.machines import Machine, NodeGroup
from .state import Call
from .store import StateError

__all__ = ["Call", "CannotJoin", "Machine", "NodeGroup", "Sandbox", "StateError", "admit"]
