"""The `run_import` fixture: imports a manifest through the command line."""

from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.support.yard import merged

MANIFESTS = Path(__file__).parent / "manifests"


@dataclass
class Imported:
    out: str
    err: str
    file: Path

    def documents(self, kind):
        return {
            each["metadata"]["name"]: each["spec"]
            for each in yaml.safe_load_all(self.out)
            if each["kind"] == kind
        }

    @property
    def cluster(self):
        [spec] = self.documents("TargetCluster").values()
        return spec

    def pool(self, name):
        """With its NodeTemplate laid in."""
        spec = self.documents("WorkerPool")[name]
        shared = self.documents("NodeTemplate").get(spec.pop("templateRef", None), {})
        return merged({"template": shared}, spec)

    def noted(self, text):
        """Whom each note with this text is about."""
        lines = (line for line in self.err.splitlines() if line.startswith("note") and text in line)
        return [line.split(": ")[1] for line in lines]

    @property
    def left(self):
        return [line.split(": ")[2] for line in self.err.splitlines() if line.startswith("left behind")]


@pytest.fixture
def run_import(yard, tmp_path):
    def run(name, *flags, edits=None, status=0):
        """`edits` replaces text in the manifest."""
        text = (MANIFESTS / f"{name}.yaml").read_text()
        for old, new in (edits or {}).items():
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "in.yaml").write_text(text)
        outcome = yard.cli("import", tmp_path / "in.yaml", *flags, status=status)
        (tmp_path / "out.yaml").write_text(outcome.out)
        return Imported(outcome.out, outcome.err, tmp_path / "out.yaml")

    return run
