"""MIME multipart user data, as cloud-init, nodeadm and EKS read it: one flat list of parts."""

import base64
import email
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from email.message import Message
from itertools import count

from nodeyard.template.boot import Boot

SCRIPT = "text/x-shellscript"
NODE_CONFIG = "application/node.eks.aws"

_TYPES = {
    "#!": SCRIPT,
    "#cloud-config-archive": "text/cloud-config-archive",
    "#cloud-config": "text/cloud-config",
    "#cloud-boothook": "text/cloud-boothook",
    "#include-once": "text/x-include-once-url",
    "#include": "text/x-include-url",
    "## template: jinja": "text/jinja2",
}
_STARTS_AS_MIME = re.compile(r"\s*(MIME-Version|Content-Type):", re.IGNORECASE)
_NODE_CONFIG = re.compile(r"""apiVersion["']?\s*:\s*["']?node\.eks\.aws/""")
_REWRITTEN_HEADERS = {"content-type", "content-transfer-encoding", "mime-version"}
_OTHER_HEADERS = re.compile(r"(content|x)-.*|merge-type|launch-index|number-attachments")
_DEFECTS = {
    "MissingHeaderBodySeparatorDefect": "has no blank line after its headers",
    "FirstHeaderLineIsContinuationDefect": "has an indented first header",
    "NoBoundaryInMultipartDefect": "names no boundary",
    "StartBoundaryNotFoundDefect": "has no line that starts a part with its boundary",
    "CloseBoundaryNotFoundDefect": "lacks the closing boundary, which ends in --",
}


@dataclass(frozen=True)
class Part:
    type: str
    body: str = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    place: str = ""
    """For messages: which part of the user's document it was."""


def compose(parts: Sequence[Part]) -> bytes:
    """The same parts always give the same bytes, and no parts give none."""
    if not parts:
        return b""
    texts = [_part_text(part) for part in parts]
    boundaries = (f"==NODEYARD{number or ''}==" for number in count())
    boundary = next(each for each in boundaries if not any(each in text for text in texts))
    head = f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="{boundary}"\n\n'
    # The line break before a boundary belongs to the boundary, so each body arrives as it is.
    return (head + "".join(f"--{boundary}\n{text}\n" for text in texts) + f"--{boundary}--\n").encode()


def _part_text(part: Part) -> str:
    kind, body, headers = part.type, part.body, list(part.headers)
    # cloud-init garbles raw text that is not ASCII. nodeadm does not, and ignores this header.
    if kind != NODE_CONFIG and (not body.isascii() or "\r" in body):
        kind += '; charset="utf-8"'
        headers.append(("Content-Transfer-Encoding", "base64"))
        body = base64.encodebytes(body.encode()).decode()
    return "".join(f"{name}: {value}\n" for name, value in [("Content-Type", kind), *headers]) + f"\n{body}"


def user_parts(boot: Boot) -> list[Part]:
    """The user's own user data as parts. Those of a multipart are lifted out: nodeadm skips nested ones."""
    text = boot.user_text()
    if not text:
        return []
    if not _STARTS_AS_MIME.match(text):
        return [_part(boot, "text/plain", text, (), "")]
    return list(_lift(boot, email.message_from_bytes(text.lstrip().encode()), ""))


def _lift(boot: Boot, message: Message, number: str) -> Iterator[Part]:
    place = f"MIME part {number} " if number else ""
    payload = message.get_payload() if message.is_multipart() else message.get_payload(decode=True)
    if flaw := _flaw(message):
        raise boot.refusal(place + flaw if number else f"is MIME that {flaw}")
    if isinstance(payload, list):
        for index, inner in enumerate(payload, 1):
            assert isinstance(inner, Message)
            yield from _lift(boot, inner, f"{number}.{index}" if number else str(index))
        return
    assert isinstance(payload, bytes)
    try:
        body = payload.decode()
    except UnicodeDecodeError:
        raise boot.refusal(f"{place}is not UTF-8 text") from None
    headers = tuple(
        (name, re.sub(r"\r?\n", "", value))
        for name, value in message.items()
        if name.lower() not in _REWRITTEN_HEADERS
    )
    yield _part(boot, message.get_content_type(), body, headers, place)


def _flaw(message: Message) -> str | None:
    if message.defects:
        return _DEFECTS.get(type(message.defects[0]).__name__, "is malformed")
    for name, value in message.items():
        # YAML straight after the headers would pass for more headers, and be lost.
        if name.lower() not in _REWRITTEN_HEADERS and not _OTHER_HEADERS.fullmatch(name.lower()):
            return "has an unknown header, or no blank line after its headers"
        if not isinstance(value, str):
            return "has a header that is not ASCII"
    encoding = message.get("Content-Transfer-Encoding", "7bit").lower()
    if encoding not in ("7bit", "8bit", "binary", "base64", "quoted-printable"):
        return "has an unknown Content-Transfer-Encoding"
    if (message.epilogue or "").strip():
        return "has text after the closing boundary, which a node would ignore"
    return None


def _part(boot: Boot, kind: str, body: str, headers: tuple[tuple[str, str], ...], place: str) -> Part:
    if kind == "text/plain":
        known = (known for start, known in _TYPES.items() if body.startswith(start))
        kind = next(known, NODE_CONFIG if _NODE_CONFIG.search(body) else "")
    if not kind:
        raise boot.refusal(
            f"{place}is not a script, cloud-config, NodeConfig or MIME document",
            "start a script with #!/bin/bash",
        )
    if kind == SCRIPT and not body.startswith("#!"):
        raise boot.refusal(f"{place}is a script whose first line is not #!", "start it with #!/bin/bash")
    if kind == SCRIPT and body.partition("\n")[0].endswith("\r"):
        raise boot.refusal(
            f"{place}is a script with Windows line endings, which Linux cannot run", "save it with LF"
        )
    return Part(kind, body, headers, place)
