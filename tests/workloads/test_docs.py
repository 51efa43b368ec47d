"""What the README and the guides say of a cluster with pods."""

import pytest

from tests.docs.conftest import shell
from tests.docs.examples import examples_on
from tests.docs.markdown import GUIDES, README

__all__ = ["shell"]

SPEC = """
apiVersion: nodeyard.dev/v1alpha1
kind: TargetCluster
metadata: {name: demo}
spec: {region: us-east-1}
---
apiVersion: nodeyard.dev/v1alpha1
kind: WorkerPool
metadata: {name: web}
spec:
  type: AutoScaling
  size: {min: 3, max: 3, desired: 3}
  instanceTypes: [m6a.2xlarge]
  rollout: {drainTimeout: 20s}
  template: {role: demo-node}
"""


@pytest.fixture
def terminal(shell, cluster):
    shell.flags = ["--kubeconfig", str(cluster.kubeconfig)]
    (shell.folder / "nodes.yaml").write_text(SPEC)
    shell.run("nodeyard apply nodes.yaml --yes")
    return shell


def test_the_readmes_plan(terminal, cluster, clock):
    cluster.deployment("shop", 9, cpu="500m")
    cluster.deployment("search", 2, cpu="4")
    clock.sleep(60)
    terminal.run("sed -i.bak s/2xlarge/xlarge/ nodes.yaml")
    (plan,) = examples_on(README, "console")
    plan.check(terminal)


@pytest.mark.slow
def test_a_blocked_drain_names_its_budget(terminal, cluster, clock):
    cluster.deployment("shop", 3, cpu="5")
    cluster.budget("shop", {"app": "shop"}, min_available=3)
    clock.sleep(60)
    terminal.run("sed -i.bak s/m6a/m5/ nodes.yaml")
    (apply,) = examples_on(GUIDES / "troubleshooting.md", "console")
    apply.check(terminal)
