"""What the wheel and the image need. A checkout has everything, so no other test would miss it."""

import re
import tomllib
from importlib import metadata
from pathlib import Path
from unittest import mock

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nodeyard.aws.cache import default_folder
from nodeyard.cli import main

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT, EXTRAS = PYPROJECT["project"], PYPROJECT["project"]["optional-dependencies"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def installed_with(requirements):
    """The names of the distributions that pip would install."""
    names = set()
    for each in requirements:
        needs = map(Requirement, metadata.requires(each.name) or ())
        extras = [{"extra": extra} for extra in ("", *each.extras)]
        needed = [need for need in needs if not need.marker or any(map(need.marker.evaluate, extras))]
        names |= {canonicalize_name(each.name), *installed_with(needed)}
    return names


def test_each_module_imports_only_what_its_extra_installs():
    providers = metadata.packages_distributions() | {"nodeyard": []}
    available = {
        extra: installed_with(map(Requirement, PROJECT["dependencies"] + EXTRAS.get(extra, [])))
        for extra in (None, *EXTRAS)
    }
    package = ROOT / "src" / "nodeyard"
    for path in package.rglob("*.py"):
        names = available.get(path.relative_to(package).parts[0], available[None])
        for module in re.findall(
            r"^ *(?:from|import) (\w+)[\w.]*(?: import | as |$)", path.read_text(), re.M
        ):
            needed = set(map(canonicalize_name, providers.get(module, ())))
            assert not needed or needed & names, f"{path} imports {module}"


def test_the_lock_file_pins_every_dependency_and_names_no_registry():
    text = (ROOT / "requirements.lock").read_text()
    pins = {each.name: str(each.specifier).removeprefix("==") for each in map(Requirement, text.splitlines())}
    groups = (PROJECT["dependencies"], *EXTRAS.values(), PYPROJECT["dependency-groups"]["dev"])
    for each in (Requirement(line) for group in groups for line in group):
        assert each.name in pins and pins[each.name] in each.specifier, f"run `make lock` for {each}"
    assert "://" not in text


def test_the_image_is_built_from_every_file_that_the_wheel_needs():
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.M)
    copied = set(" ".join(copies).split())
    assert copied >= {
        "pyproject.toml",
        "requirements.lock",
        "src",
        PROJECT["readme"],
        *PROJECT["license-files"],
    }
    assert copied <= set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M))


def test_the_charts_default_tag_is_the_packages_version():
    assert (
        yaml.safe_load((ROOT / "charts/nodeyard/Chart.yaml").read_text())["appVersion"] == PROJECT["version"]
    )


@pytest.fixture
def no_home(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "NODEYARD_CACHE_DIR", "NODEYARD_SANDBOX_DIR"):
        monkeypatch.delenv(name, raising=False)
    with mock.patch("pwd.getpwuid", side_effect=KeyError):
        yield


def test_a_user_with_no_home_does_without_a_cache(no_home):
    assert default_folder() is None


def test_a_user_with_no_home_is_told_how_to_keep_a_sandbox(no_home, capsys):
    assert main(["plan", str(ROOT / "examples/quickstart.yaml"), "--sandbox"]) == 1
    assert "set NODEYARD_SANDBOX_DIR" in capsys.readouterr().err
