import pytest

from tests.docs.shell import Shell


@pytest.fixture
def shell(tmp_path, sandbox, clock, monkeypatch):
    return Shell(tmp_path, sandbox, clock, monkeypatch)
