"""Help, usage errors and tables, as a user reads them."""

import os
import re

import pytest

from nodeyard.cli import terminal
from nodeyard.cli.app import root_command


def test_no_help_speaks_of_python_types_or_is_wider_than_the_terminal(yard, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = root_command().commands
    for words in (
        [],
        *([name] for name in commands),
        *(["sandbox", each] for each in commands["sandbox"].commands),
    ):
        shown = yard.cli(*words, "-h").out
        assert not re.search(r"<\w|\[\]|\{\w+\}|\.\.\.\]\.\.\.|…|\x1b", shown), shown
        assert max(map(len, shown.splitlines())) <= 80
    assert "One of: text, json, markdown." in re.sub(r"[│\s]+", " ", yard.cli("plan", "--help").out)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plna", "no such command 'plna'. Did you mean 'plan'? (see `nodeyard --help`)"),
        ("--nope", "--nope"),
        ("validate", "missing argument 'SPEC' (see `nodeyard validate --help`)"),
        ("doctor -o yaml", "'-o': 'yaml' is not one of"),
        (
            "import --from-aws --cluster a --cluster=b",
            "'--cluster': it takes one value, and was given 'a' and",
        ),
        ("migrate --region us-east-1 --cluster a --cluster b", "'--cluster': it takes one value"),
        ("sandbox calls --port x", "`nodeyard sandbox calls --help`"),
    ],
)
def test_a_usage_error_is_one_line_like_any_other(yard, words, message):
    (line,) = yard.cli(*words.split(), status=2).text.splitlines()
    assert line.startswith("error: ") and message in line


def test_a_later_setting_overrides_an_earlier_one(yard):
    yard.pool(nodes=0)
    assert yard.run("apply", "--timeout", "never", "--timeout", "1h", "-o", "text", "-o", "json").json
    yard.cli("status", "--cluster", "demo", "--region", "us-west-2", "--region", "us-east-1")


def test_a_bare_command_still_shows_its_help(yard):
    assert "Write a spec" in yard.cli(status=2).text
    assert "publish-images" in yard.cli("sandbox", status=2).text


def test_only_a_narrow_terminal_has_equal_columns_folded(monkeypatch):
    def shown(columns, is_terminal=True):
        monkeypatch.setattr(
            terminal, "screen", lambda: os.terminal_size((columns, 24)) if is_terminal else None
        )
        rows = [["i-1", "m5.large", "Spot", "3"], ["i-2", "c5.large", "Spot", "3"]]
        lines = terminal.fitted_table(
            ["ID", "TYPE", "MARKET", "ENTRY"], rows, ["TYPE", "ENTRY", "MARKET"], ""
        )
        return [text for text, _ in lines]

    assert shown(21) == [
        "ID   TYPE      MARKET",
        "i-1  m5.large  Spot",
        "i-2  c5.large  Spot",
        "in every row, entry: 3",
    ]
    assert shown(80) == shown(21, is_terminal=False) != shown(21)


def test_only_a_terminal_has_lines_broken_between_words(monkeypatch, capsys):
    lines = [("  waiting for a-very-long-name-of-a-group to launch", "dim")]
    assert list(terminal.wrapped(lines)) == lines
    monkeypatch.setattr(terminal, "screen", lambda: os.terminal_size((20, 24)))
    assert [text for text, _ in terminal.wrapped(lines)] == [
        "  waiting for",
        "    a-very-long-name-of-a-group",
        "    to launch",
    ]


def test_status_says_that_a_pool_does_not_exist_yet(yard):
    yard.pool(nodes=0)
    assert "not created yet" in yard.run("status").out
    yard.run("apply")
    yard.edit(size={"max": 9})
    assert "not created yet" not in yard.run("status").out
