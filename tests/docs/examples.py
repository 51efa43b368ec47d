"""The commands on a page, and the output that it shows for them.

An `sh` block is for the sandbox, and a `text` block after it is part of what it prints. A `console` block is
a command on a cluster with pods, after `$ `, and its output. In output, `...` stands for any part of a line,
or on a line of its own for any lines. With REFRESH_DOCS=1, the tests rewrite output that no longer matches.
"""

import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from tests.docs.markdown import tokens_of

_VARYING = re.compile(r"\b((?:i|lt|ami|subnet|sg)-)[0-9a-f]{17}\b")


@dataclass
class Example:
    page: Path
    commands: str
    shown: str = ""

    def check(self, shell):
        printed = "".join(f"{line.rstrip()}\n" for line in shell.run(self.commands).splitlines())
        if not self.shown or _matches(self.shown, printed):
            return
        assert os.environ.get("REFRESH_DOCS"), f"{self.page.name} shows:\n{self.shown}\nPrinted:\n{printed}"
        fresh = _refreshed(self.shown, printed)
        self.page.write_text(self.page.read_text().replace(f"\n{self.shown}```", f"\n{fresh}```", 1))


def examples_on(page, language="sh"):
    found = []
    for block in (token for token in tokens_of(page) if token.type == "fence"):
        if block.info == language == "sh":
            found.append(Example(page, block.content))
        elif block.info == "text" and language == "sh":
            assert not found[-1].shown, f"{page.name} shows two outputs for {found[-1].commands}"
            found[-1].shown = block.content
        elif block.info == language:
            found.append(Example(page, *block.content.removeprefix("$ ").split("\n", 1)))
    return found


def follow(page, shell, until=None):
    """Runs the page's `sh` blocks, or those before the first that holds the text `until`."""
    for example in examples_on(page):
        if until and until in example.commands:
            return
        example.check(shell)


def _matches(shown, printed):
    patterns = (
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(patterns), printed)


def _refreshed(shown, printed):
    """An excerpt gets the nearest printed line for each of its own. Failing that, all is shown."""
    lines = re.sub(r"(?m)^```.*", "...", _VARYING.sub(r"\1...", printed)).splitlines()

    def nearest(line):
        if line.strip() == "..." or _matches(f"...\n{line}\n...", printed):
            return line
        by_words = {tuple(each.split()): each for each in lines}  # A table's padding is no likeness.
        return next((by_words[each] for each in get_close_matches(line.split(), by_words, 1, 0.4)), line)

    excerpt = "".join(f"{nearest(line)}\n" for line in shown.splitlines())
    return excerpt if _matches(excerpt, printed) else "".join(f"{line}\n" for line in lines)
