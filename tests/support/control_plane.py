"""A real etcd, API server, controller manager and, on request, scheduler on loopback. No container runs."""

import base64
import contextlib
import datetime
import ipaddress
import secrets
import socket
import ssl
import subprocess
import time

import httpx2 as httpx
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.eks_tokens import token_webhook
from tests.support.programs import program

# Runs a program until our end of its standard input closes, so that even a killed test run leaves none.
TETHER = ("sh", "-c", 'exec 3<&0; (read -r _ <&3; kill -9 $$ 2>&-) & exec "$@"', "sh")

_CONTROLLERS = "disruption,namespace,serviceaccount"
# These would delete or disown the stand-in pods of most tests, which name owners that do not exist.
_WORKLOAD_CONTROLLERS = "deployment,replicaset,statefulset,daemonset,job,garbagecollector"


def wait_for(condition, what, seconds=60):
    """Polls a real process until the condition holds."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return result


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def write_kubeconfig(path, cluster, user):
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    }
    path.write_text(yaml.safe_dump(config))
    return path


class Authority:
    """A certificate authority. `certificate` is its PEM."""

    def __init__(self):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string("CN=test authority")
        self.certificate = self._sign(
            self._name,
            self._key,
            x509.BasicConstraints(ca=True, path_length=None),
            x509.KeyUsage(True, False, False, False, False, True, False, False, False),  # Signs certificates.
        )

    def issue(self, subject):
        """A certificate for a client or a loopback server, and its key, as PEM."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        return self._sign(x509.Name.from_rfc4514_string(subject), key, names), key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )

    def _sign(self, subject, key, *extensions):
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


class ControlPlane:
    """`kubeconfig`, `token` and `http` (plain JSON requests) are an administrator's.

    With `workloads`, the scheduler and the controllers of workloads run too.
    """

    def __init__(self, folder, *, workloads=False):
        self._folder, self._workloads = folder, workloads
        self._processes = {}
        self._cleanup = contextlib.ExitStack()
        self._port, etcd_port, peer_port = free_ports(3)
        self._etcd, self._peer = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
        self.url = f"https://127.0.0.1:{self._port}"
        self.token = secrets.token_hex(16)
        self.authority = Authority()
        self.certificate_base64 = base64.b64encode(self.authority.certificate).decode()
        self.kubeconfig = self.write_kubeconfig(folder / "admin.kubeconfig", {"token": self.token})
        self.http = httpx.Client(
            base_url=self.url,
            verify=ssl.create_default_context(cadata=self.authority.certificate.decode()),
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=30,
            trust_env=False,
        )

    def write_kubeconfig(self, path, user):
        """A kubeconfig for this cluster, with the given `user` entry."""
        cluster = {"server": self.url, "certificate-authority-data": self.certificate_base64}
        return write_kubeconfig(path, cluster, user)

    @contextlib.contextmanager
    def running(self):
        try:
            self._start()
            yield self
        finally:
            self._stop()

    def _start(self):
        certificate, key = self.authority.issue("CN=kube-apiserver")
        (self._folder / "server.crt").write_bytes(certificate)
        (self._folder / "server.key").write_bytes(key)
        (self._folder / "ca.crt").write_bytes(self.authority.certificate)
        (self._folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        webhook = self._cleanup.enter_context(token_webhook(cluster="demo"))
        write_kubeconfig(self._folder / "webhook.kubeconfig", {"server": webhook}, {})
        self._run(
            "etcd",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--initial-cluster=default={self._peer}",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={self._peer}",
            f"--initial-advertise-peer-urls={self._peer}",
        )
        self.start_api_server()

    def _stop(self):
        for name in reversed(list(self._processes)):
            self._end(name)
        self.http.close()
        self._cleanup.close()

    def restart_api_server(self):
        """Breaks every connection and watch. The objects and the address stay."""
        self.stop_api_server()
        self.start_api_server()

    def stop_api_server(self):
        # A fresh controller manager is at work sooner than one that is backing off.
        if self._workloads:
            self._end("kube-scheduler")
        self._end("kube-controller-manager")
        self._end("kube-apiserver")

    def start_api_server(self):
        self._run(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=ca.crt",
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
            f"--service-account-issuer={self.url}",
            "--token-auth-file=tokens.csv",
            "--authentication-token-webhook-config-file=webhook.kubeconfig",
            "--authentication-token-webhook-version=v1",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
        )
        wait_for(lambda: self._serves("/readyz") and self._serves("/api/v1/namespaces/default"), "the API")
        client = (
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
        )
        controllers = f"{_CONTROLLERS},{_WORKLOAD_CONTROLLERS}" if self._workloads else _CONTROLLERS
        self._run("kube-controller-manager", *client, f"--controllers={controllers}")
        if self._workloads:
            self._run("kube-scheduler", *client)

    def _serves(self, path):
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{(self._folder / f'{name}.log').read_text()[-2000:]}")
        try:
            return self.http.get(path).is_success
        except httpx.TransportError:
            return False

    def _run(self, name, *arguments):
        with (self._folder / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                [*TETHER, program(name), *arguments],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )

    def _end(self, name):
        process = self._processes.pop(name)
        process.kill()  # A graceful stop takes many seconds.
        process.stdin.close()
        process.wait()
