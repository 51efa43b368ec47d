"""The `yard` fixture: the real command line, run in this process against the sandbox on a fake clock."""

import io
import itertools
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

import pytest

from nodeyard.cli import main
from nodeyard.kube.connection import Connection
from tests.support.claims import is_for_claim
from tests.support.clock import UntimedThreads
from tests.support.sessions import shared_session
from tests.support.specs import merged, small_pool, write_spec

POOL_TYPES = ("Managed", "AutoScaling", "Machines")

_TALKS_TO_KUBERNETES = (
    "plan",
    "apply",
    "roll",
    "rollback",
    "replace",
    "pause",
    "resume",
    "abort",
    "destroy",
    "detach",
    "scale",
    "status",
    "history",
    "render",
    "explain",
)
_ASKS = ("apply", "resume", "abort", "scale", "roll", "rollback", "replace", "destroy", "detach")


class Killed(BaseException):
    """Stands for SIGKILL: no handler of ours catches it.

    The run still gives up its claims as it unwinds, so a rerun starts at once, while listings may still lag.
    The simulation's `leaves_claims` kills a run that cannot do so.
    """


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def tags_of(item):
    return {tag["Key"]: tag["Value"] for tag in item.get("Tags", ())}


class Yard:
    def __init__(self, folder, sandbox, aws, clock):
        self.sandbox, self.aws, self.clock = sandbox, aws, clock
        self.file = folder / "spec.yaml"
        self.cluster_name = "demo"
        self.cluster = {"region": "us-east-1"}
        self.pools = {}
        self.access = ["--no-kubernetes"]

    def pool(self, type="AutoScaling", name="web", *, nodes=2, **spec):
        """Add a small pool to the spec."""
        self.pools[name] = small_pool(type, self.cluster_name, nodes, **spec)

    def sized_from_outside(self, type, nodes=2, **spec):
        """Make pool `web`, with `min: 0` and the nodes that an autoscaler gave it."""
        self.pool(type, nodes=nodes, **spec)
        self.apply()
        self.edit(size={"desired": None})

    def edit(self, name="web", **changes):
        self.pools[name] = merged(self.pools[name], changes)

    def write(self):
        return str(write_spec(self.file, self.cluster_name, self.cluster, self.pools))

    def cli(self, *args, status=0, **environment):
        """Run exactly these arguments. `status=None` accepts any. `on_call` is not told of claims."""
        if on_call := environment.get("on_call"):
            environment["on_call"] = lambda operation, error: operation.for_claim or on_call(operation, error)
        out, err = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
        environment = {
            "clock": self.clock,
            "threads": UntimedThreads(),
            "session": shared_session(),
            **environment,
        }
        with redirect_stdout(out), redirect_stderr(err):
            code = main(list(map(str, args)), **environment)
        outcome = Outcome(code, out.buffer.getvalue().decode(errors="replace"), err.getvalue())
        assert "error: unexpected" not in outcome.err, outcome.text
        assert status in (None, code), f"exit status {code}, not {status}:\n{outcome.text}"
        return outcome

    def run(self, command, *args, **options):
        """Run a command on the spec, with --yes and this yard's access to Kubernetes."""
        extra = self.access if command in _TALKS_TO_KUBERNETES else []
        if command in _ASKS and "--plan" not in args:
            extra = [*extra, "--yes"]
        return self.cli(command, self.write(), *extra, *args, **options)

    def apply(self, *args, **options):
        """Apply, and check the promise that the next plan is empty."""
        outcome = self.run("apply", *args, **options)
        if outcome.status == 0:
            self.run("plan", "--check")
        return outcome

    def killed_after(self, writes, command="apply", *args, **options):
        """Kill a command after this many writes to AWS or Kubernetes. False if it finished first."""
        made = itertools.count(1)
        send = Connection.handle_request

        def after_aws_call(operation, error):
            if operation.writes and next(made) >= writes:
                raise Killed

        def send_to_kubernetes(connection, request):
            response = send(connection, request)
            if request.method != "GET" and next(made) >= writes:
                response.close()
                raise Killed
            return response

        try:
            with mock.patch.object(Connection, "handle_request", send_to_kubernetes):
                self.run(command, *args, on_call=after_aws_call, **options)
        except Killed:
            return True
        return False

    def changes(self, *args, pool="web"):
        pools = self.run("plan", "-o", "json", *args).json["clusters"][0]["pools"]
        return next(each["changes"] for each in pools if each["name"] == pool)

    def status(self, pool="web"):
        return self.run("status", "--pool", pool, "-o", "json").json["pools"][0]

    def writes(self, operation=None):
        """All that were asked for, or those of one operation that were not for a claim."""
        if operation:
            return [call for call in self.pool_writes() if call.operation == operation]
        return [call for call in self.sandbox.calls if call.writes]

    def pool_writes(self):
        return [call for call in self.writes() if not is_for_claim(self.sandbox, call)]

    def _filters(self, pool):
        wanted = {"tag:nodeyard:cluster": self.cluster_name, "tag:nodeyard:pool": pool}
        return [{"Name": name, "Values": [value]} for name, value in wanted.items()]

    def _listed(self, client, operation, expression, **params):
        return list(client.get_paginator(operation).paginate(**params).search(expression))

    def instances(self, pool="web"):
        """The live ones, oldest first."""
        live = {"Name": "instance-state-name", "Values": ["pending", "running"]}
        filters = [*self._filters(pool), live]
        found = self._listed(
            self.aws.ec2, "describe_instances", "Reservations[].Instances[]", Filters=filters
        )
        return sorted(found, key=lambda each: (each["LaunchTime"], each["InstanceId"]))

    def instance_ids(self, pool="web"):
        return {each["InstanceId"] for each in self.instances(pool)}

    def templates(self, pool="web"):
        """Without those that EKS derives."""
        found = self._listed(
            self.aws.ec2, "describe_launch_templates", "LaunchTemplates", Filters=self._filters(pool)
        )
        own = (each for each in found if not each["LaunchTemplateName"].startswith("eks-"))
        return sorted(own, key=lambda each: each["LaunchTemplateName"])

    def versions(self, pool="web"):
        template = self.templates(pool)[0]["LaunchTemplateId"]
        found = self._listed(
            self.aws.ec2,
            "describe_launch_template_versions",
            "LaunchTemplateVersions",
            LaunchTemplateId=template,
        )
        return sorted(found, key=lambda each: each["VersionNumber"])

    def scaling_groups(self, pool="web"):
        """Backing groups included."""
        return self._listed(
            self.aws.autoscaling,
            "describe_auto_scaling_groups",
            "AutoScalingGroups",
            Filters=self._filters(pool),
        )

    def nodegroups(self, pool="web"):
        names = self._listed(self.aws.eks, "list_nodegroups", "nodegroups", clusterName=self.cluster_name)
        found = (
            self.aws.eks.describe_nodegroup(clusterName=self.cluster_name, nodegroupName=name)["nodegroup"]
            for name in names
        )
        return [each for each in found if each.get("tags", {}).get("nodeyard:pool") == pool]

    def is_gone(self, pool="web"):
        kinds = (self.instances, self.templates, self.scaling_groups, self.nodegroups)
        return not any(found(pool) for found in kinds)


@pytest.fixture
def yard(request, tmp_path, sandbox, aws, clock, monkeypatch):
    if not request.node.get_closest_marker("wire"):
        monkeypatch.setattr(shared_session(), "direct", sandbox)
    return Yard(tmp_path, sandbox, aws, clock)


@pytest.fixture
def kube_yard(yard, kubernetes):
    """A yard whose commands talk to the real API server."""
    yard.access = ["--kubeconfig", str(kubernetes.kubeconfig)]
    return yard
