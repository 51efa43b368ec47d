"""What is wrong with the settings that a node is given, and where the user wrote them."""

import re
from dataclasses import dataclass, replace

from nodeyard.errors import Problem
from nodeyard.spec import Pool
from nodeyard.spec.places import shorten


@dataclass(frozen=True)
class Finding:
    field: str
    message: str
    hint: str = ""
    fatal: bool = True
    """The node would certainly not join. Anything less only warns, since such a pool may be running."""

    def problem(self, pool: Pool) -> Problem:
        return pool.problem(self.field, self.message, self.hint)

    def unless(self, doubt: str) -> "Finding":
        """Only a warning, if there is a reason to doubt it."""
        if not doubt or not self.fatal:
            return self
        return replace(self, message=f"{self.message}, unless {doubt}", fatal=False)

    def __str__(self) -> str:
        return str(Problem(self.message, self.field, self.hint))


@dataclass(frozen=True)
class Source:
    """A field of `bootstrap`, or a place in the user's own user data."""

    field: str
    document: str = ""
    """Which document of the user data, such as "userData MIME part 2". Empty for any other field."""
    path: str = ""
    """What leads to the settings in that document, such as "spec.kubelet.config."."""
    secret: bool = False

    def quote(self, text: object) -> str:
        """The user's own words, where they may be shown."""
        return "(hidden)" if self.secret else shorten(re.sub(r"[^ -~]", "?", str(text)))

    def finding(self, subject: str, message: str, hint: str = "", *, fatal: bool = True) -> Finding:
        """`subject` is a flag, or the path of a setting."""
        field = f"template.bootstrap.{self.field}"
        if self.document:
            return Finding(field, f"in {self.document}, {self.path}{subject} {message}", hint, fatal)
        if self.field == "kubeletConfig":
            field += f".{subject}"
        return Finding(field, f"{subject} {message}", hint, fatal)
