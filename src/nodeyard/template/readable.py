"""User data as people read it: what was encoded only for its way to the node is decoded again.

It is for display alone. The parts are split here, because `email` would also rewrite those that are plain.
"""

import base64
import email
import re
import zlib
from contextlib import suppress

from nodeyard.template.userdata import LIMIT

_MOST_UNPACKED = 16 * LIMIT
_BOUNDARY = re.compile(r"""^(?:content-type:|[ \t]).*?\bboundary=(?:"([^"\n]+)"|([^\s;]+))""", re.I | re.M)
_HEADERS = re.compile(r"\s*(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)+\r?\n")
_ENCODING = re.compile(r"^content-transfer-encoding:[ \t]*(base64|quoted-printable)[ \t\r]*\n", re.I | re.M)
_WINDOWS_FILE = re.compile(
    r"^(\[IO\.File\]::WriteAllBytes\(.*, )\[Convert\]::FromBase64String\('([A-Za-z0-9+/=]*)'\)\)$", re.M
)


def decoded(text: str) -> str:
    """Whatever cannot be decoded to text stays as it is."""
    boundaries = "|".join(re.escape(quoted or bare) for quoted, bare in _BOUNDARY.findall(text))
    delimiter = rf"(\r?\n--(?:{boundaries})(?:--)?[ \t\r]*$)"
    pieces = re.split(delimiter, text, flags=re.M) if boundaries else [text]
    return _WINDOWS_FILE.sub(_windows_file, "".join(map(_part, pieces)))


def _part(text: str) -> str:
    headers = _HEADERS.match(text)
    if not (headers and _ENCODING.search(headers[0])):
        return text
    message = email.message_from_bytes(text.lstrip().encode())
    content = message.get_payload(decode=True)
    body = _as_text(content) if isinstance(content, bytes) and not message.defects else None
    if body is None:
        return text
    # Without these, a part that gains its first accent differs only in that line.
    return _ENCODING.sub("", headers[0]).replace('; charset="utf-8"', "") + body


def _windows_file(found: re.Match[str]) -> str:
    with suppress(ValueError):
        if (content := _as_text(base64.b64decode(found[2], validate=True))) is not None:
            return f"{found[1]}@'\n{content}\n'@)"
    return found[0]


def _as_text(content: bytes) -> str | None:
    try:
        if content.startswith(b"\x1f\x8b"):
            gzip = zlib.decompressobj(zlib.MAX_WBITS | 16)
            content = gzip.decompress(content, _MOST_UNPACKED)
            if not gzip.eof or gzip.unused_data:  # A difference could hide in the rest.
                return None
        return content.decode()
    except (zlib.error, UnicodeDecodeError):
        return None
