"""The chart, rendered without a cluster."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from tests.support.programs import program
from tests.support.specs import merged

CHART = Path(__file__).resolve().parents[2] / "charts" / "nodeyard"


class Refused(Exception):
    pass


def rendered(release="nodeyard", **values):
    """Its objects, as lists by kind."""
    result = subprocess.run(
        [program("helm"), "template", release, CHART, "--namespace=ops", "--kube-version=1.34.0", "-f", "-"],
        input=json.dumps(merged({"image": {"repository": "nodeyard"}}, values)),
        env={"KUBECONFIG": os.devnull},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise Refused(result.stderr)
    found = {}
    for item in filter(None, yaml.load_all(result.stdout, yaml.CSafeLoader)):
        found.setdefault(item["kind"], []).append(item)
    return found


def pod(**values):
    return rendered(**values)["Deployment"][0]["spec"]["template"]
