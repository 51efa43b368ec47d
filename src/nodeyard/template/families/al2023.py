"""Amazon Linux 2023: NodeConfig documents for nodeadm, and scripts for cloud-init."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import yaml

from nodeyard.template import labels, script_order, shell
from nodeyard.template.boot import Boot, Format, asked_max_pods, kubelet_config
from nodeyard.template.families import nodeadm
from nodeyard.template.findings import Finding, Source
from nodeyard.template.mime import NODE_CONFIG, SCRIPT, Part, compose, user_parts
from nodeyard.template.trees import at, conflicts, present

if TYPE_CHECKING or yaml.__with_libyaml__:
    from yaml import CSafeDumper as SafeDumper
else:
    from yaml import SafeDumper

_HEAD = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}
_DROP_INS = "/etc/eks/nodeadm.d"
_POST_SCRIPT = "/var/lib/nodeyard/post-commands.sh"
_BARE = re.compile(r"(--)?[A-Za-z][\w./:=,+-]+", re.ASCII)
_RUNS_NODEADM = re.compile(shell.COMMAND_START + r"(/[\w/]+/)?nodeadm +init\b", re.MULTILINE)
_ONLY_CONFIGURES = re.compile(r"nodeadm +init\b.* (--skip|-s)[ =]run\b")
# A here-document, or the write_files of a cloud-config up to its next key.
_FILE_CONTENT = re.compile(
    r"""<<-? *["']?(\w+)\b.*?^[ \t]*\1$|^write_files *:.*?(?=^\w|\Z)""", re.MULTILINE | re.DOTALL
)


class _Dumper(SafeDumper):
    """Quotes whatever nodeadm's parser might not take for text: unlike PyYAML, it reads y and 1e3."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        bare = _BARE.fullmatch(text)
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
    return compose(
        [*_node_config(boot), *before, *_post_commands(boot, before), *_market_label(boot, before)]
    )


def _node_config(boot: Boot) -> list[Part]:
    unset = _defaults_to_unset(boot) if boot.safeguards else {}
    config = {**unset, **kubelet_config(boot.pool), **present({"maxPods": boot.max_pods})}
    kubelet = {"config": config, "flags": boot.kubelet_flags, "maxPodsExpression": boot.max_pods_expression}
    spec = present({"kubelet": present(kubelet)})
    if strategy := boot.pool.node.instance_store:
        spec["instance"] = {"localStorage": {"strategy": strategy}}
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


def _post_commands(boot: Boot, earlier: list[Part]) -> list[Part]:
    """kubelet starts only after cloud-init has run every part, so these wait in a unit of their own."""
    if not boot.options.post_commands:
        return []
    lines = [
        *shell.write_file(_POST_SCRIPT, shell.script(boot.options.post_commands), "0700"),
        "systemd-run --no-block --unit=nodeyard-post-commands --property=Type=oneshot "
        f"--property=After=nodeadm-run.service /bin/bash {_POST_SCRIPT}",
    ]
    ours = Part(SCRIPT, shell.script(lines))
    if boot.safeguards and script_order.has_names(earlier):
        return [script_order.last(ours, "zz-nodeyard.sh", earlier)]
    return [ours]


def _market_label(boot: Boot, earlier: list[Part]) -> list[Part]:
    """nodeadm merges its drop-ins just before it starts kubelet. An image too old for that ignores them."""
    if not boot.asks_for_market:
        return []
    document = json.dumps({**_HEAD, "spec": {"kubelet": {"flags": ["%s"]}}})
    lines = [
        *labels.ASK_IN_SHELL,
        '[ -n "$nodeyard_label" ] || exit 0',
        f"mkdir -p {_DROP_INS}",
        f"printf '{document}' \"$nodeyard_label\" > {_DROP_INS}/nodeyard-labels.yaml",
    ]
    return [script_order.last(Part(SCRIPT, shell.script(lines)), "zz-nodeyard-labels.sh", earlier)]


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
    ours, theirs = boot.pool.node.instance_store, at(document, "spec", "instance", "localStorage", "strategy")
    if ours and theirs and str(theirs).upper() != ours:
        raise boot.refusal(f"{part.place}would undo instanceStore", "set it in one place")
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


def _documents(boot: Boot) -> nodeadm.Documents:
    parts = (part for part in user_parts(boot) if part.type == NODE_CONFIG)
    return [(boot.user_source(part.place), _parse(part.body)) for part in parts]


def _defaults_to_unset(boot: Boot) -> dict[str, str]:
    """For any version, because a node group keeps its user data when it moves to the next."""
    recent = replace(boot, minor=nodeadm.GRACEFUL_SHUTDOWN_SINCE) if boot.published_image else boot
    return nodeadm.defaults_to_unset(recent, _documents(boot))


def _rescues(boot: Boot) -> bool:
    return bool(nodeadm.defaults_to_unset(boot, _documents(boot)))


def _review(boot: Boot) -> Iterator[Finding]:
    yield from nodeadm.review(boot, _documents(boot))
    yield from script_order.overwritten(boot, user_parts(boot))
    yield from _second_bootstraps(boot)


def _second_bootstraps(boot: Boot) -> Iterator[Finding]:
    """The image runs nodeadm by itself, unless it is the user's own and was built not to."""
    early = [
        *((Source(f"preCommands[{index}]"), line) for index, line in enumerate(boot.options.pre_commands)),
        *((boot.user_source(part.place), part.body) for part in user_parts(boot) if part.type != NODE_CONFIG),
    ]
    message = "would bootstrap the node a second time"
    for source, text in early:
        finding = source.finding("nodeadm init", message, shell.ALREADY_JOINS)
        commands = _FILE_CONTENT.sub("", text)
        if _RUNS_NODEADM.search(_ONLY_CONFIGURES.sub("", commands)):
            yield finding.unless(boot.doubt_about_image)
        elif _RUNS_NODEADM.search(commands):
            replaces = "replaces the configuration that nodeadm wrote, with one that nodeyard cannot check"
            yield source.finding("nodeadm init", replaces, fatal=False)
        elif _RUNS_NODEADM.search(text):
            yield finding.unless("it is only written to a file")
    for index, line in enumerate(boot.options.post_commands):
        if _RUNS_NODEADM.search(line):  # By then the node has joined.
            yield Source(f"postCommands[{index}]").finding("nodeadm init", message, fatal=False)


FORMAT = Format(
    render=_render,
    check=shell.problems,
    review=_review,
    rescues=_rescues,
    refuses={"bootstrapExtraArgs": "it has no bootstrap.sh; use kubeletConfig, or a NodeConfig in userData"},
    merges=frozenset(
        {
            "preCommands",
            "postCommands",
            "files",
            "kubeletExtraArgs",
            "kubeletConfig",
            "maxPods",
            "instanceStore",
        }
    ),
    root_device="/dev/xvda",
    waits_while_warm=True,
)
