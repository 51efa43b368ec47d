"""A pool of one test: nodeyard's real commands change it, and plain AWS calls show what came of that."""

import io
import json
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

import boto3
import yaml

from acceptance.site import LIVE, Json, Site
from nodeyard import cli
from nodeyard.spec import API_VERSION

Found = TypeVar("Found")

_TAINT = {"key": "nodeyard.dev/acceptance-test", "value": "true", "effect": "NoSchedule"}
_COMMAND_MINUTES = 45
_POLL = 10


class Failed(Exception):
    """Its text goes into the report, so it holds only our own words, numbers and error codes."""


class NotProbed(Exception):
    """Why this run cannot answer a question. Its text goes into the report too."""


class CommandFailed(Failed):
    def __init__(self, command: str, status: int, reasons: list[str]) -> None:
        because = f" ({', '.join(reasons)})" if reasons else ""
        super().__init__(f"`nodeyard {command}` exited with {status}{because}")
        self.denied = "AccessDenied" in reasons


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Trial:
    """What one test works with."""

    site: Site
    prefix: str  # The clean-up finds whatever is named or tagged with this.
    folder: Path
    log: TextIO
    begin: Callable[[str], None]  # Names the step that follows, for the progress and for a failure.

    def pool(self, pool_type: str, nodes: int, name: str = "pool", **template: Any) -> "Pool":
        return Pool(self, f"{self.prefix}-{name}", pool_type, nodes, template)

    def watch(self, look: Callable[[], Found], minutes: float) -> Found:
        """Look until something is found or the time is up, and return what was seen last."""
        clock = self.site.clock
        deadline = clock.now() + minutes * 60
        while not (found := look()) and clock.now() < deadline:
            clock.sleep(_POLL)
        return found

    def until(self, look: Callable[[], Found | None], what: str, minutes: float = 10) -> Found:
        if found := self.watch(look, minutes):
            return found
        raise Failed(f"waited {minutes:g} minutes for {what}")


@dataclass
class Pool:
    trial: Trial
    name: str
    type: str
    nodes: int
    template: Json

    minimum: int | None = None
    """By default its size, so that a Cluster Autoscaler in the cluster leaves the empty nodes alone."""

    def run(self, command: str, *flags: str, session: boto3.Session | None = None) -> Json:
        """Another `session` may have no access to Kubernetes, so it does without."""
        site, log, out = self.trial.site, self.trial.log, io.StringIO()
        arguments = [command, str(self._write_spec()), "--output=json", *flags]
        if command not in ("plan", "status"):
            arguments += ["--yes", f"--timeout={_COMMAND_MINUTES}m"]
        if session:
            arguments.append("--no-kubernetes")
        elif site.kubeconfig:
            arguments.append(f"--kubeconfig={site.kubeconfig}")
        print("$ nodeyard", *arguments, file=log)
        with redirect_stdout(out), redirect_stderr(log):
            status = cli.main(arguments, clock=site.clock, session=session or site.session)
        log.write(out.getvalue())
        if status == cli.INTERRUPTED:
            raise KeyboardInterrupt
        document: Json = json.loads(out.getvalue() or "{}")
        if status:
            reasons = {each["error"]["reason"] for each in document.get("results", ()) if each["error"]}
            raise CommandFailed(command, status, sorted(reasons))
        return document

    def instances(self) -> list[Json]:
        return self.trial.site.instances(*self._filters, LIVE)

    def await_instances(self, number: int) -> list[Json]:
        self.trial.until(lambda: len(self.instances()) == number, f"EC2 to list {number} instances", 5)
        return self.instances()

    def templates(self) -> list[Json]:
        return self.trial.site.listed(
            "ec2", "describe_launch_templates", "LaunchTemplates", Filters=self._filters
        )

    def scaling_groups(self) -> list[Json]:
        """A node group's backing group is among them."""
        return self.trial.site.listed(
            "autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", Filters=self._filters
        )

    def scaling_group(self) -> Json:
        return self.trial.until(self.scaling_groups, "the pool's Auto Scaling group")[0]

    def node_groups(self) -> list[Json]:
        return list(self.trial.site.node_groups(f"{self.name}-"))

    def node_group(self) -> Json:
        return self.trial.until(self.node_groups, "the pool's node group")[0]

    @property
    def _filters(self) -> list[Json]:
        wanted = {"tag:nodeyard:cluster": self.trial.site.cluster, "tag:nodeyard:pool": self.name}
        return [{"Name": name, "Values": [value]} for name, value in wanted.items()]

    def _write_spec(self) -> Path:
        site = self.trial.site
        least = self.nodes if self.minimum is None else self.minimum
        pool: Json = {
            "type": self.type,
            "size": {"min": least, "max": 2, "desired": self.nodes},
            "instanceTypes": [site.instance_type],
            "taints": [_TAINT],
            "template": {"role": site.role, **self.template},
        }
        if site.subnets:
            pool["subnets"] = [{"id": each} for each in site.subnets]
        cluster = {"region": site.region, "accountId": site.account, "eksName": site.cluster}
        documents = [
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            for kind, name, spec in (
                ("TargetCluster", "acceptance", cluster),
                ("WorkerPool", self.name, pool),
            )
        ]
        path = self.trial.folder / f"{self.name}.yaml"
        path.write_text(yaml.safe_dump_all(documents))
        return path
