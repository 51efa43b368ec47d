import pytest

from nodeyard.kube.access import from_kubeconfig


@pytest.fixture
def cluster(bare_kubernetes):
    return bare_kubernetes


@pytest.fixture
def kube(cluster):
    kubernetes = from_kubeconfig(cluster.kubeconfig)
    yield kubernetes
    kubernetes.close()
