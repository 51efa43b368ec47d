"""Small specs for the tests, as text and as API objects."""

import io

import pytest
import yaml

from nodeyard.errors import SpecError
from nodeyard.spec import API_VERSION, load

CLUSTER = f"""\
apiVersion: {API_VERSION}
kind: TargetCluster
metadata: {{name: demo}}
spec: {{region: us-east-1}}
"""
POOL = f"""\
---
apiVersion: {API_VERSION}
kind: WorkerPool
metadata: {{name: general}}
spec:
  type: AutoScaling
  size: {{min: 1, max: 3}}
  instanceTypes: [m5.large]
  template:
    role: demo-node
"""
BASE = CLUSTER + POOL
"""Fourteen lines. Text that is added goes on the pool's spec, or on its template if indented further."""


def document(kind, name, spec):
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def cluster(name="demo", **spec):
    return document("TargetCluster", name, {"region": "us-east-1", **spec})


def template(name="base", **spec):
    return document("NodeTemplate", name, {"role": "demo-node", **spec})


def pool(name="general", node=None, **spec):
    required = {"type": "AutoScaling", "size": {"min": 1, "max": 3}, "instanceTypes": ["m5.large"]}
    return document(
        "WorkerPool", name, {**required, "template": {"role": "demo-node", **(node or {})}, **spec}
    )


def loaded(*parts, checks=()):
    """Load one text, or any number of objects."""
    content = parts[0] if isinstance(parts[0], str | bytes) else yaml.safe_dump_all(parts, sort_keys=False)
    return load(
        "-", stdin=io.BytesIO(content if isinstance(content, bytes) else content.encode()), checks=checks
    )


def problems(*parts, checks=()):
    with pytest.raises(SpecError) as caught:
        loaded(*parts, checks=checks)
    return caught.value.problems


def problem(*parts):
    (only,) = problems(*parts)
    return only
