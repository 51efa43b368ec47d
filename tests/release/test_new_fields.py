"""A copy of nodeyard whose every spec model has gained fields, run on what the release left."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import nodeyard
from tests.release.world import read

# Every model of the spec inherits these.
GAINED = """
class Part(BaseModel):
    size: int = 1


class Gained(BaseModel):
    added: int = 1
    added_option: str | None = None
    added_switch: bool = True
    added_list: tuple[str, ...] = ()
    added_map: Mapping[str, str] = Field(default_factory=dict)
    added_part: Part = Part()


class Model(Gained):"""

# For a pool of `settled`, the place where a new field is set.
LEVELS = {
    "managed": "size: {",
    "managed-gpu": "taints: [{",
    "managed-bottlerocket": "template: {",
    "managed-ubuntu": "ami: {",
    "mixed": "files: [{",
    "al2": "placement: {",
    "fallback": "rollout: {",
    "custom": "userDataFrom: {",
}


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    folder = tmp_path_factory.mktemp("later")
    package = shutil.copytree(Path(nodeyard.__file__).parent, folder / "nodeyard")
    base = package / "spec" / "base.py"
    before, found, after = base.read_text().partition("class Model(BaseModel):")
    assert found
    base.write_text(before + GAINED + after)

    def run(*arguments):
        command = [sys.executable, "-m", "nodeyard", *arguments, "--no-kubernetes", "-o", "json"]
        environment = {**os.environ, "PYTHONPATH": str(folder), "NODEYARD_PACING": "off"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def goals(plan):
    return {pool["name"]: pool["goal"] for pool in plan["clusters"][0]["pools"]}


def with_field(world, text):
    """The spec, with this at each of the levels."""
    spec = (world.folder / "spec.yaml").read_text("utf-8")
    for pool, place in LEVELS.items():
        at = spec.index(place, spec.index(f"metadata: {{name: {pool}}}")) + len(place)
        spec = f"{spec[:at]}{text}, {spec[at:]}"
    world.yard.file.write_text(spec, "utf-8")
    shutil.copy(world.folder / "join.sh", world.yard.file.parent)
    return world.yard.file


def test_a_new_field_counts_only_once_it_leaves_its_default(world, later):
    world.restore("settled")
    released = read("settled/goals.yaml")
    assert goals(later("plan", world.folder / "spec.yaml", "--check")) == released
    assert goals(later("plan", with_field(world, "added: 1, addedPart: {size: 1}"), "--check")) == released
    changed = goals(later("plan", with_field(world, "added: 2")))
    assert {pool for pool in released if changed[pool] != released[pool]} == LEVELS.keys()


@pytest.mark.slow
def test_a_saved_plan_still_applies(world, later):
    world.restore("edited")
    world.sandbox.now = time.time  # the copy is another process
    later("apply", world.folder / "spec.yaml", "--plan", world.saved_plan())
    assert len(world.yard.instances("machines")) == 3 and not world.yard.instances("pruned")
