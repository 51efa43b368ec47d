"""The three ways to connect to a cluster. None sends a request, so a bad credential fails at first use."""

import base64
import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from nodeyard.clock import Clock
from nodeyard.errors import KubernetesError, NodeyardError
from nodeyard.kube import kubeconfig
from nodeyard.kube.cluster import Kubernetes
from nodeyard.kube.connection import Connection, Credential, CredentialProvider, Endpoint
from nodeyard.kube.plugins import ExecCredentialProvider

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def from_eks(endpoint: str, certificate_base64: str, token: Callable[[], str]) -> Kubernetes:
    """`token` is called for every request, and must renew the token itself."""

    def get_credential(_rejected: Credential | None) -> Credential:
        try:
            return Credential(token())
        except NodeyardError:
            raise
        except Exception as error:
            raise KubernetesError(
                f"could not get a token for {endpoint}: {error}", reason="KubernetesAccessDenied"
            ) from error

    try:
        certificate = base64.b64decode(certificate_base64)
    except ValueError as error:
        raise KubernetesError(f"the certificate authority of {endpoint} is not base64") from error
    return Kubernetes(Connection(Endpoint(endpoint, certificate), get_credential))


def from_kubeconfig(
    path: str | Path, context: str | None = None, *, clock: Clock | None = None
) -> Kubernetes:
    """Reads this file and no other, whatever KUBECONFIG says."""
    file = Path(path).expanduser().absolute()
    folder = file.parent
    cluster, user, namespace = kubeconfig.read(file, context)
    authority = cluster.certificate_authority_data or _contents(folder, cluster.certificate_authority)
    endpoint = Endpoint(
        cluster.server,
        authority if authority or cluster.certificate_authority else None,
        insecure=cluster.insecure_skip_tls_verify,
        tls_server_name=cluster.tls_server_name,
        proxy=cluster.proxy_url,
    )
    get_credential = _static_credentials(user, folder)
    if user.exec and not (user.token or user.token_file):
        cluster_info = replace(cluster, certificate_authority="", certificate_authority_data=authority)
        get_credential = ExecCredentialProvider(user.exec, cluster_info, folder, clock or Clock())
    return Kubernetes(Connection(endpoint, get_credential), namespace)


def in_cluster(service_account: Path = SERVICE_ACCOUNT) -> Kubernetes:
    """Signs in as the pod's service account."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port:
        raise KubernetesError("not running in a pod (KUBERNETES_SERVICE_HOST is not set); pass --kubeconfig")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    endpoint = Endpoint(server, _contents(service_account, "ca.crt"))
    get_credential = _static_credentials(kubeconfig.User(token_file="token"), service_account)
    return Kubernetes(
        Connection(endpoint, get_credential), _contents(service_account, "namespace").decode().strip()
    )


def _static_credentials(user: kubeconfig.User, folder: Path) -> CredentialProvider:
    def get_credential(_rejected: Credential | None) -> Credential:
        # Files are read at every request, because tokens and certificates are rotated in place.
        token = _contents(folder, user.token_file).decode(errors="replace") or user.token
        certificate = user.client_certificate_data or _contents(folder, user.client_certificate)
        key = user.client_key_data or _contents(folder, user.client_key)
        return Credential(token.strip(), (certificate + b"\n" + key).strip())

    return get_credential


def _contents(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes() if name else b""
    except OSError as error:
        raise KubernetesError(f"could not read {folder / name}: {error.strerror}") from error
