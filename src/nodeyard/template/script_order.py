"""cloud-init saves each script under its file name, and runs them in the order of those names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email.message import Message

from nodeyard.template.boot import Boot
from nodeyard.template.findings import Finding
from nodeyard.template.mime import SCRIPT, Part

_NUMBERED = r"part-\d{3}"
"""What cloud-init calls a part that has no name, by its place in the document."""
_RUNCMD = re.compile(r"""^["']?runcmd["']?\s*:""", re.MULTILINE)


def _names(part: Part) -> list[str]:
    """The names that a part gives to scripts, as cloud-init cleans them."""
    headers = Message()
    for name, value in part.headers:
        headers[name] = value
    if part.type == "text/cloud-config-archive":
        names = re.findall(r"""filename["']?\s*:\s*([^\n,}]+)""", part.body)
    else:
        names = [headers.get_filename("")] if part.type in (SCRIPT, "text/jinja2") else []
    return [re.sub(r"[^\w.()-]", "", name.replace("/", "_"), flags=re.ASCII) for name in names if name]


def _all_names(parts: Sequence[Part]) -> list[str]:
    return [name for part in parts for name in _names(part)]


def _named(part: Part, name: str) -> Part:
    return replace(part, headers=(("Content-Disposition", f'attachment; filename="{name}"'),))


def first(ours: Part, theirs: Sequence[Part]) -> Part:
    """Our script, named to run before the user's. Theirs keep their names, and so their own order."""
    names = _all_names(theirs)
    if not names:
        return ours
    name = "00-nodeyard.sh"  # Of the characters that cloud-init keeps, "(" sorts first.
    return _named(ours, name if name < min(names) else f"(({name}))")


def last(ours: Part, name: str, theirs: Sequence[Part]) -> Part:
    """Our script, named to run after the user's, and after the `runcmd` of their cloud-config."""
    latest = max(_all_names(theirs), default="")
    return _named(ours, name if name > latest else f"{latest}-{name}")


def has_names(parts: Sequence[Part]) -> bool:
    return bool(_all_names(parts))


def overwritten(boot: Boot, theirs: Sequence[Part]) -> Iterator[Finding]:
    seen: set[str] = set()
    has_numbered = any(part.type == SCRIPT and not _names(part) for part in theirs)
    for part in theirs:
        source = boot.user_source(part.place)
        for name in _names(part):
            subject, hint = f"the file name {source.quote(name)}", "choose another"
            if name in seen:
                yield source.finding(
                    subject, "is an earlier script's too, which will not run", hint, fatal=False
                )
            elif has_numbered and re.fullmatch(_NUMBERED, name):
                message = "may be what cloud-init calls another script, and then only one runs"
                yield source.finding(subject, message, hint, fatal=False)
            seen.add(name)


def after_eks_bootstrap(boot: Boot, theirs: Sequence[Part]) -> Iterator[Finding]:
    """EKS's call of bootstrap.sh is the last part and has no name, so any later name runs after it."""
    for part in theirs:
        source = boot.user_source(part.place)
        if part.type == "text/cloud-config" and _RUNCMD.search(part.body):
            message, hint = (
                "runs after EKS's bootstrap, once kubelet has started",
                "use preCommands to run before it",
            )
            yield source.finding("runcmd", message, hint, fatal=False)
        for name in _names(part):
            if name >= "part-":
                message = "may run after EKS's bootstrap, as cloud-init sorts scripts by name"
                hint = "remove its filename to run before it"
                yield source.finding(f"the script {source.quote(name)}", message, hint, fatal=False)
