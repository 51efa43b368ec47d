"""Amazon Linux 2023: NodeConfig documents for nodeadm, and scripts for cloud-init."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import yaml

from nodeyard.template import shell
from nodeyard.template.boot import Boot, Format, asked_max_pods, kubelet_config
from nodeyard.template.mime import NODE_CONFIG, SCRIPT, Part, compose
from nodeyard.template.trees import at, conflicts, present

if TYPE_CHECKING or yaml.__with_libyaml__:
    from yaml import CSafeDumper as SafeDumper
else:
    from yaml import SafeDumper

_HEAD = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}
_POST_SCRIPT = "/var/lib/nodeyard/post-commands.sh"


class _Dumper(SafeDumper):
    """Quotes whatever nodeadm's parser might not take for text: unlike PyYAML, it reads y and 1e3."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        bare = re.fullmatch(r"(--)?[A-Za-z][\w./:=,+-]+", text, re.ASCII)
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style=None if bare else '"')

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def _render(boot: Boot) -> bytes:
    before = shell.parts_before_joining(boot)
    for part in before:
        if part.type == NODE_CONFIG:
            _check_node_config(boot, part)
    # nodeadm lets later documents win, so the user's come after ours, as ours does after EKS's.
    return compose([*_node_config(boot), *before, *_post_commands(boot)])


def _node_config(boot: Boot) -> list[Part]:
    config = {**kubelet_config(boot.pool), **present({"maxPods": boot.max_pods})}
    spec = present({"kubelet": present({"config": config, "flags": boot.kubelet_flags})})
    if cluster := boot.cluster:
        spec["cluster"] = {
            "name": cluster.name,
            "apiServerEndpoint": cluster.endpoint,
            "certificateAuthority": cluster.certificate,
            "cidr": cluster.service_cidr,
        }
    if not spec:
        return []
    return [Part(NODE_CONFIG, yaml.dump({**_HEAD, "spec": spec}, Dumper=_Dumper, width=2**30))]


def _post_commands(boot: Boot) -> list[Part]:
    """kubelet starts only after cloud-init has run every part, so these wait in a unit of their own."""
    if not boot.options.post_commands:
        return []
    lines = [
        *shell.write_file(_POST_SCRIPT, shell.script(boot.options.post_commands), "0700"),
        "systemd-run --no-block --unit=nodeyard-post-commands --property=Type=oneshot "
        f"--property=After=nodeadm-run.service /bin/bash {_POST_SCRIPT}",
    ]
    return [Part(SCRIPT, shell.script(lines))]


@lru_cache(maxsize=32)  # pools tend to share their user data
def _parse(text: str) -> Any:
    return yaml.safe_load(text)  # not the C loader, which deep nesting crashes


def _check_node_config(boot: Boot, part: Part) -> None:
    try:
        document = _parse(part.body)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", at its line {mark.line + 1}" if mark else ""
        raise boot.refusal(
            f"{part.place}is not one valid YAML document{line}", "give each NodeConfig its own MIME part"
        ) from None
    if any(at(document, key) != value for key, value in _HEAD.items()):
        raise boot.refusal(f"{part.place}needs apiVersion {_HEAD['apiVersion']} and kind NodeConfig")
    asked = {**kubelet_config(boot.pool), **present({"maxPods": asked_max_pods(boot.pool)})}
    kubelet = at(document, "spec", "kubelet")
    for path in conflicts({"config": asked}, kubelet if isinstance(kubelet, dict) else {}):
        raise boot.refusal(
            f"{part.place}would undo the spec's own value for kubelet.{path}", "set it in one place"
        )
    flags = at(kubelet, "flags")
    names = (
        {flag.partition("=")[0] for flag in flags if isinstance(flag, str)} if isinstance(flags, list) else ()
    )
    for flag, asked_too in (("--max-pods", "maxPods" in asked), ("--register-with-taints", boot.taints)):
        if asked_too and flag in names:
            raise boot.refusal(f"{part.place}would undo the spec with {flag}", "set it in one place")
    if boot.max_pods and at(kubelet, "maxPodsExpression"):
        raise boot.refusal(
            f"{part.place}sets maxPodsExpression, which loses to the number that nodeyard writes",
            "use bootstrap.maxPods",
        )


FORMAT = Format(
    render=_render,
    check=shell.problems,
    refuses={"bootstrapExtraArgs": "it has no bootstrap.sh; use kubeletConfig, or a NodeConfig in userData"},
    merges=frozenset(
        {"preCommands", "postCommands", "files", "kubeletExtraArgs", "kubeletConfig", "maxPods"}
    ),
    root_device="/dev/xvda",
)
