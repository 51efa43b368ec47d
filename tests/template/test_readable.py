"""User data is compared as text, however it is encoded for the node."""

import base64
import difflib
import gzip
import quopri

import pytest

from nodeyard.planning.differences import in_launch_data
from nodeyard.template.readable import decoded

LONG = "echo " + "x" * 300


def changed_lines(old, new):
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), n=0)
    return [line for line in list(lines)[2:] if line[0] in "+-"]


def multipart(body, encoding="base64", boundary="b.(1"):
    part = f"Content-Type: text/x-shellscript\nContent-Transfer-Encoding: {encoding}\n\n{body}"
    return f'Content-Type: multipart/mixed;\n boundary="{boundary}"\n\n--{boundary}\n{part}\n--{boundary}--\n'


def in_base64(content):
    return base64.encodebytes(content).decode()


def difference(old, new, **options):
    data = ({"UserData": base64.b64encode(each.encode()).decode()} for each in (old, new))
    (found,) = in_launch_data(*data, **options)
    return found


@pytest.mark.parametrize("family", ["AL2023", "Ubuntu", "Windows2022"])
def test_one_accent_is_one_changed_line(yard, family):
    path = "C:\\motd" if family.startswith("Windows") else "/etc/motd"

    def bootstrap(word):
        files = [{"path": path, "content": f"{LONG}\n{word}\nlast"}]
        return {"files": files, "preCommands": [LONG]}

    yard.pool(nodes=0, template={"ami": {"family": family}, "bootstrap": bootstrap("cafe")})
    yard.apply()
    yard.edit(template={"bootstrap": bootstrap("café 日本")})
    (field,) = yard.changes()[0]["fields"]
    assert changed_lines(**field["shown"]) == ["-cafe", "+café 日本"]
    assert "café" not in field["new"]  # A saved plan holds what the node gets, as it always has.
    assert "+café 日本" in yard.run("plan").out


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: multipart(in_base64(text)),
        lambda text: multipart(in_base64(gzip.compress(text))),
        lambda text: multipart(in_base64(text)).replace("\n", "\r\n"),
        lambda text: multipart(quopri.encodestring(text).decode(), "Quoted-Printable"),
        lambda text: (
            f"Content-Type: multipart/mixed; boundary=o\n\n--o\n{multipart(in_base64(text))}\n--o--\n"
        ),
        lambda text: f"MIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\n{in_base64(text)}",
    ],
)
def test_a_users_own_encoding_is_undone_unless_it_is_secret(encode):
    old, new = (encode(f"#!/bin/sh\n{LONG}\necho {word}\n".encode()) for word in ("thé", "café"))
    found = difference(old, new, secret=False)
    assert changed_lines(found.shown_old, found.shown_new) == ["-echo thé", "+echo café"]
    assert (found.old, found.new) == (old, new)
    hidden = difference(old, new)
    assert "bytes, sha256" in hidden.shown_old and "bytes, sha256" in hidden.shown_new


@pytest.mark.parametrize(
    "body",
    [
        in_base64(b"\xff\xfe"),
        "not base64 é!",
        in_base64(gzip.compress(b"cut short" * 50)[:-12]),
        in_base64(gzip.compress(b"one") + gzip.compress(b"two")),
        in_base64(gzip.compress(bytes(1 << 20))),
    ],
    ids=["binary", "malformed", "truncated", "two members", "huge"],
)
def test_what_is_not_wholly_text_stays_as_it_is(body):
    assert decoded(multipart(body)) == multipart(body)


def test_a_change_of_encoding_alone_is_not_hidden():
    found = difference(multipart(in_base64(b"a")), multipart("a", "quoted-printable"), secret=False)
    assert found.shown_old != found.shown_new
