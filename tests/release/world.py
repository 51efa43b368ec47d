"""Rebuilds in the sandbox what the release left in AWS, by sending the release's requests again.

The release stored digests of some ids, such as those of subnets, and a digest cannot be rewritten. So
nodeyard talks to the sandbox through a proxy that shows those resources under their recorded ids. Other
ids, such as those of instances, are rewritten in the recording instead.
"""

import base64
import http.client
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import jmespath
import pytest
import yaml
from botocore.exceptions import ClientError

from nodeyard.sandbox.kubelet import Kubelet
from tests.support.clock import FakeClock

RECORDED = Path(__file__).resolve().parent / "recorded"
CLUSTER = "prod"
START = 1768435200  # 15 January 2026. Tags hold times, so a replay runs at the time of its recording.
DISGUISED = re.compile(r"(?:vpc|subnet|sg|lt|rtb|igw|ami)-[0-9a-f]{8,17}\b")


def read(name):
    return yaml.load((RECORDED / name).read_text(encoding="utf-8"), yaml.CSafeLoader)


class Proxy(ThreadingHTTPServer):
    """`actual` holds the sandbox's id for each recorded one."""

    def __init__(self, sandbox):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.sandbox, self.url, self.actual = sandbox, f"http://127.0.0.1:{self.server_port}", {}

    def inward(self, text):
        return DISGUISED.sub(lambda found: self.actual.get(found[0], found[0]), text)

    def outward(self, text):
        recorded = {actual: recorded for recorded, actual in self.actual.items()}
        return DISGUISED.sub(lambda found: recorded.get(found[0], found[0]), text)

    @contextmanager
    def serving(self):
        thread = threading.Thread(target=self.serve_forever, args=[0.05], daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self.shutdown()
            self.server_close()


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = proxy.inward(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()).encode()
        headers = {key: value for key, value in self.headers.items() if key.lower() != "content-length"}
        connection = http.client.HTTPConnection(urlsplit(proxy.sandbox.url).netloc)
        try:
            connection.request(self.command, proxy.inward(self.path), body, headers)
            reply = connection.getresponse()
            body = proxy.outward(reply.read().decode()).encode()
        finally:
            connection.close()
        self.send_response_only(reply.status)
        for key, value in {**dict(reply.getheaders()), "Content-Length": len(body)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = relay


class World:
    """The yard's commands go through the proxy. Its own look-ups, such as `yard.instances`, do not."""

    def __init__(self, yard, proxy, monkeypatch):
        self.yard, self.sandbox, self.proxy = yard, yard.sandbox, proxy
        self.clock = yard.clock = FakeClock(START)
        self.sandbox.now = self.clock.now
        self.kubernetes = self.folder = None
        self.access = ["--no-kubernetes"]
        self.seeded = self.running()
        self._renamed = {}
        yard.cluster_name = CLUSTER
        proxy.actual.clear()
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)

    def restore(self, name=None):
        """With no name, only the account: a network, roles, the cluster, and two groups to adopt."""
        self.replay(read("account.yaml"))
        self.pin_cluster()
        if name:
            self.folder = RECORDED / name
            self.replay(read(f"{name}/requests.yaml"))
        self.sandbox.clear_calls()

    def pin_cluster(self):
        """Fingerprints hold the endpoint and the certificate."""
        self.sandbox.set_cluster(CLUSTER, **read("cluster.yaml"))

    def join(self, kubernetes):
        """Let the instances register as Nodes, and drain them from now on."""
        kubernetes.kubelet.close()
        kubelet = Kubelet(self.sandbox, kubeconfig=kubernetes.kubeconfig, cluster=CLUSTER)
        kubelet.ignored = set(self.seeded)
        self.pin_cluster()
        kubernetes.kubelet = kubelet
        kubernetes.sync()
        self.kubernetes, self.access = kubernetes, ["--kubeconfig", kubernetes.kubeconfig]

    def run(self, command, *args, spec="spec.yaml", **options):
        return self.yard.cli(command, self.folder / spec, *self.access, *args, **options)

    def saved_plan(self):
        """The path of a copy of the folder's plan, which may name instances."""
        path = self.yard.file.with_name("plan.json")
        path.write_text(json.dumps(self.renamed(json.loads((self.folder / "plan.json").read_bytes()))))
        return path

    def running(self):
        return {each.id for each in self.sandbox.machines() if each.state in ("pending", "running")}

    def nodes(self):
        """By instance id."""
        items = self.kubernetes.request("GET", "/api/v1/nodes")["items"]
        return {node["spec"]["providerID"].rpartition("/")[2]: node for node in items}

    def renamed(self, data):
        """Recorded data, with the ids that today's nodeyard sees."""
        text = json.dumps(data)
        if self._renamed:
            names = "|".join(map(re.escape, sorted(self._renamed, key=len, reverse=True)))
            text = re.sub(names, lambda found: self._renamed[found[0]], text)
        # A Machines pool's ledger holds the last four characters of the ids of its dead instances.
        ends = {old[-4:]: new[-4:] for old, new in self._renamed.items() if old.startswith("i-")}
        return json.loads(re.sub(r"(?<= ids=)\w+", lambda ids: _replace_ends(ids[0], ends), text))

    def actual(self, data):
        """Recorded data, with the sandbox's own ids."""
        return json.loads(self.proxy.inward(json.dumps(self.renamed(data))))

    def replay(self, steps):
        for step in steps:
            self.clock.sleep(step.get("after", 0))
            for recorded, actual in self._send(step).items():
                (self.proxy.actual if DISGUISED.fullmatch(recorded) else self._renamed)[recorded] = actual

    def _send(self, step):
        """The ids that the step finds. It is retried, since the sandbox may have become slower."""
        service, method = step["call"].split(".")
        call = getattr(self.yard.aws.client(service), method)
        for _ in range(60):
            try:
                reply = call(**_encoded(self.actual(step["with"])))
            except ClientError as error:
                failure = error
            else:
                found = {name: jmespath.search(path, reply) for name, path in step.get("finds", {}).items()}
                if all(found.values()):
                    return found
                failure = f"it found {found}"
            self.clock.sleep(15)
        pytest.fail(f"the sandbox no longer takes the recorded {step['call']}: {failure}")


def _replace_ends(text, ends):
    return "".join(ends.get(end, end) for end in re.findall("....", text))


def _encoded(params):
    """A recording holds user data as text, so that it can be read."""
    if text := params.get("LaunchTemplateData", {}).get("UserData"):
        params["LaunchTemplateData"]["UserData"] = base64.b64encode(text.encode()).decode()
    return params


@pytest.fixture(scope="session")
def proxy(served_sandbox):
    with Proxy(served_sandbox).serving() as served:
        yield served


@pytest.fixture
def world(yard, proxy, monkeypatch):
    return World(yard, proxy, monkeypatch)
