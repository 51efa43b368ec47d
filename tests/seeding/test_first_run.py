"""A newcomer's way, with `--sandbox` and its state folder: import, the hint, seed, apply."""

import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from nodeyard.cli import main
from nodeyard.sandbox import Sandbox
from tests.support.yard import Outcome, Yard

MANIFESTS = Path(__file__).parent.parent / "importers" / "manifests"
HINT = "nodeyard sandbox seed"


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command with a session of its own, as a new process would."""
    monkeypatch.setenv("NODEYARD_PACING", "off")

    def run(*args, status=0):
        outcome = Outcome(main(list(map(str, args))), *capsys.readouterr())
        assert outcome.status == status, outcome.text
        return outcome

    return run


@pytest.fixture
def spec(tmp_path):
    """A yard that only writes specs."""
    return Yard(tmp_path, None, None, None)


@pytest.mark.parametrize(
    ("manifest", "flags"),
    [
        ("eksctl.yaml", ""),
        pytest.param("karpenter.yaml", "", marks=pytest.mark.slow),
        pytest.param("capa.yaml", "", marks=pytest.mark.slow),
        pytest.param("kops.yaml", "--user-data join.sh", marks=pytest.mark.slow),
    ],
)
def test_another_tools_manifest_reaches_an_empty_plan(run, tmp_path, monkeypatch, manifest, flags):
    monkeypatch.chdir(tmp_path)
    Path("join.sh").write_text("#!/bin/sh\n")
    facts = "--cluster shop --region eu-west-1 --role node --max 3 --instance-type m5.large"
    Path("my nodes.yaml").write_text(run("import", MANIFESTS / manifest, *facts.split(), *flags.split()).out)

    hint = run("plan", "my nodes.yaml", "--sandbox", status=2).err.splitlines()[-1]
    assert "Created in account" in run(*shlex.split(hint.partition("run: nodeyard ")[2])).out

    run("apply", "my nodes.yaml", "--sandbox", "--yes")
    run("plan", "my nodes.yaml", "--sandbox", "--check")


@pytest.mark.parametrize(
    ("cluster", "role"),
    [({"accountId": "111122223333"}, "node"), ({}, "arn:aws:iam::111122223333:role/node")],
    ids=["accountId", "ARN"],
)
def test_the_sandbox_is_used_in_the_account_that_the_spec_shows(run, spec, cluster, role):
    spec.cluster |= cluster
    spec.pool(template={"role": role})
    assert "Created in account 111122223333, us-east-1" in run("sandbox", "seed", spec.write()).out
    plan = run("plan", spec.write(), "--sandbox", "-o", "json").json
    assert plan["clusters"][0]["account"] == "111122223333"


def test_choosing_one_pool_does_not_change_the_account(run, spec):
    spec.pool(template={"role": "arn:aws:iam::111122223333:role/node"})
    spec.pool(name="other", template={"role": "node"})
    assert "Created in account 111122223333" in run("sandbox", "seed", spec.write(), "--pool", "other").out
    plan = run("plan", spec.write(), "--sandbox", "--pool", "other", "-o", "json").json
    assert plan["clusters"][0]["account"] == "111122223333"


@pytest.mark.slow
@pytest.mark.parametrize("pool_type", ["Managed", "AutoScaling", "Machines"])
def test_a_launch_that_aws_refuses_for_a_missing_resource_gets_the_hint(run, spec, pool_type):
    spec.pool(pool_type, template={"keyName": "mine"})
    assert HINT in run("apply", spec.write(), "--sandbox", "--yes", status=1).err


def test_other_failures_get_no_hint_and_the_check_leaves_no_trace(run, spec, sandbox_dir):
    spec.pool()
    run("sandbox", "fault", "error", "--operation", "DescribeSubnets", "--code", "UnauthorizedOperation")
    assert HINT not in run("plan", spec.write(), "--sandbox", status=1).err
    assert "DescribeAvailabilityZones" not in [
        call.operation for call in Sandbox(state_dir=sandbox_dir).calls
    ]
    assert "GetCallerIdentity" not in [call.operation for call in Sandbox(state_dir=sandbox_dir).calls]


def test_changes_found_are_not_a_failure(run, spec):
    spec.pool(template={"keyName": "mine"})
    assert HINT not in run("plan", spec.write(), "--sandbox", "--check", status=3).err


def test_there_is_no_hint_without_the_flag(yard):
    yard.pool(template={"role": "missing"})
    assert HINT not in yard.run("plan", status=2).err


@pytest.fixture
def stranger():
    """A loopback server that is no sandbox, and the paths that were asked of it."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            paths.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


def test_seed_sends_no_aws_call_to_an_endpoint_that_is_no_sandbox(run, spec, stranger, monkeypatch):
    url, paths = stranger
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    spec.pool(template={"keyName": "mine"})
    assert "is not a nodeyard sandbox" in run("sandbox", "seed", spec.write(), status=1).err
    assert paths == ["/_sandbox/list_faults"]


def test_seed_ignores_the_users_profile_endpoints_and_proxy(run, spec, sandbox, stranger, monkeypatch):
    url, paths = stranger
    for name in ("AWS_ENDPOINT_URL_EC2", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "production")
    spec.pool(template={"placement": {"groupName": "racks"}})
    assert "placement group racks" in run("sandbox", "seed", spec.write()).out
    assert paths == []
