"""Amazon Linux 2: shell scripts, one of which calls bootstrap.sh."""

import re
import shlex
from collections.abc import Iterator

from nodeyard.errors import Problem
from nodeyard.model.facts import ControlPlane
from nodeyard.spec import Pool
from nodeyard.template import shell
from nodeyard.template.boot import Boot, Format, cluster_dns
from nodeyard.template.mime import NODE_CONFIG, SCRIPT, Part, compose

_SET_BY_NODEYARD = {
    "--apiserver-endpoint": "it comes from EKS",
    "--b64-cluster-ca": "it comes from EKS",
    "--ip-family": "it comes from EKS",
    "--service-ipv6-cidr": "it comes from EKS",
    "--kubelet-extra-args": "use kubeletExtraArgs",
    "--use-max-pods": "use maxPods",
}


def _render(boot: Boot) -> bytes:
    parts = shell.parts_before_joining(boot)
    for part in parts:
        if part.type == NODE_CONFIG:
            raise boot.refusal(f"{part.place}is a NodeConfig, which only AL2023 reads")
    if boot.cluster:
        lines = [_bootstrap_call(boot, boot.cluster), *boot.options.post_commands]
        # cloud-init runs scripts in order of file name, and its own `runcmd` is one of them.
        last = ("Content-Disposition", 'attachment; filename="zz-nodeyard-bootstrap.sh"')
        parts.append(Part(SCRIPT, shell.script(lines), (last,)))
    return compose(parts)


def _bootstrap_call(boot: Boot, cluster: ControlPlane) -> str:
    theirs = boot.options.bootstrap_extra_args
    options = {
        "--apiserver-endpoint": cluster.endpoint,
        "--b64-cluster-ca": cluster.certificate,
        "--dns-cluster-ip": cluster_dns(cluster),  # the script would guess
        "--use-max-pods": "false",
        "--kubelet-extra-args": " ".join([*boot.kubelet_flags, f"--max-pods={boot.max_pods}"]),
    }
    if cluster.ip_family == "ipv6":
        options |= {"--ip-family": "ipv6", "--service-ipv6-cidr": cluster.service_cidr}
    lines = [(shell.BOOTSTRAP_SH, cluster.name), *(pair for pair in options.items() if pair[0] not in theirs)]
    return " \\\n  ".join(shlex.join(words) for words in (*lines, theirs) if words)


def _check(pool: Pool) -> Iterator[Problem]:
    yield from shell.problems(pool)
    options = pool.node.bootstrap
    for index, argument in enumerate(options.kubelet_extra_args):
        if re.search(r"%[%A-Za-z]", argument):
            yield pool.problem(
                f"template.bootstrap.kubeletExtraArgs[{index}]",
                "goes into a systemd unit, which would expand a % before a letter or another %",
            )
    for index, argument in enumerate(options.bootstrap_extra_args):
        field = f"template.bootstrap.bootstrapExtraArgs[{index}]"
        name, *value = re.split(r"[=\s]", argument, maxsplit=1)
        if name in _SET_BY_NODEYARD:
            yield pool.problem(field, f"nodeyard sets {name} itself", _SET_BY_NODEYARD[name])
        elif name.startswith("--") and value:
            yield pool.problem(
                field,
                "bootstrap.sh takes an option and its value only as separate words",
                "make them two items of the list",
            )


FORMAT = Format(
    render=_render,
    check=_check,
    refuses={"kubeletConfig": "its bootstrap.sh overwrites parts of that file; use kubeletExtraArgs"},
    # EKS's call of bootstrap.sh comes last, and takes no arguments from us.
    merges=frozenset({"preCommands", "files"}),
    root_device="/dev/xvda",
)
