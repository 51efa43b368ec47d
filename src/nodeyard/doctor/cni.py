"""The check that the cluster has a CNI. Without one, nodes register and never become Ready."""

import re

from nodeyard.doctor.findings import Findings, failed, warning
from nodeyard.doctor.site import Site
from nodeyard.errors import KubernetesError, RetryLater
from nodeyard.model.questions import DaemonSets, Nodes

_KNOWN = re.compile(
    r"aws-node|calico-node|canal|cilium|antrea-agent|(kube-)?flannel(-ds)?|kindnet|kube-router|weave-net"
)
_SURELY_NO_CNI = re.compile(r"kube-proxy|eks-pod-identity-agent|e[bf]s-csi-node(-windows)?")
# These nodes have a network of AWS's own, which serves no other node.
_COMPUTE_TYPE, _OWN_NETWORK = "eks.amazonaws.com/compute-type", ("auto", "fargate")


def installed(site: Site) -> Findings:
    try:
        nodes = [
            each for each in site.ask(Nodes()).values() if each.labels.get(_COMPUTE_TYPE) not in _OWN_NETWORK
        ]
        if any(each.ready for each in nodes):
            return
        names = [key.partition("/")[2] for key in site.ask(DaemonSets())]
    except (KubernetesError, RetryLater) as error:
        # No other check needs Kubernetes, so a caller who cannot reach it still gets a verdict.
        yield warning(
            f"whether the cluster has a CNI is not checked: {error}",
            "give access that may list nodes and daemonsets, or pass --no-kubernetes",
        )
        return
    if any(map(_KNOWN.fullmatch, names)):
        return
    fix = "install a CNI"
    if not site.cluster.spec.self_managed:
        fix += f", such as: aws eks create-addon --cluster-name {site.cluster.name} --addon-name vpc-cni"
    if stuck := next((each for each in nodes if "NetworkPluginNotReady" in each.why_not_ready), None):
        yield failed(f"no DaemonSet is a known CNI, and node {stuck.name} says: {stuck.why_not_ready}", fix)
    elif all(map(_SURELY_NO_CNI.fullmatch, names)) and not site.cluster.spec.self_managed:
        yield failed("the cluster has no CNI, so nodes will stay NotReady", fix)
    else:
        yield warning(
            "no node is Ready, and no DaemonSet is a known CNI; without one, nodes stay NotReady", fix
        )
