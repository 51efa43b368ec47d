"""The HTTPS connection to an API server. Every request gets its credentials here."""

import re
import ssl
import tempfile
import threading
from dataclasses import dataclass, field
from typing import Protocol

import httpx2 as httpx

from nodeyard.errors import KubernetesError


@dataclass(frozen=True)
class Endpoint:
    server: str
    certificate: bytes | None
    """The certificate authority's PEM. Without one, the system's authorities are trusted."""
    insecure: bool = False
    tls_server_name: str = ""
    proxy: str = field(default="", repr=False)


@dataclass(frozen=True, repr=False)
class Credential:
    token: str = ""
    key_pair: bytes = b""
    """A client certificate and its key, as PEM."""


class CredentialProvider(Protocol):
    def __call__(self, rejected: Credential | None, /) -> Credential:
        """The credential to use now. `rejected` is one that the server has just turned down."""


class Connection(httpx.BaseTransport):
    """A thread-safe transport, which tries once more with a fresh credential after a 401."""

    def __init__(self, endpoint: Endpoint, get_credential: CredentialProvider) -> None:
        try:
            url = httpx.URL(endpoint.server)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise KubernetesError(
                "the Kubernetes API server's address is not of the form https://host[:port]"
            )
        self.endpoint = endpoint
        # Like kubectl, send no credential in the clear. Plain HTTP serves for `kubectl proxy`.
        self._get_credential: CredentialProvider = (
            get_credential if url.scheme == "https" else lambda _: Credential()
        )
        self._lock = threading.Lock()
        self._key_pair = b""
        self._client = self._open(b"")

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        credential = self._get_credential(None)
        response = self._send(request, credential)
        if response.status_code != httpx.codes.UNAUTHORIZED:
            return response
        response.close()
        return self._send(request, self._get_credential(credential))

    def close(self) -> None:
        self._client.close()

    def _send(self, request: httpx.Request, credential: Credential) -> httpx.Response:
        # The HTTP library would quote a malformed header, token and all, in its error.
        if not re.fullmatch(r"[!-~]*", credential.token):
            raise KubernetesError("the Kubernetes token has spaces or other characters that no token has")
        if credential.token:
            request.headers["Authorization"] = f"Bearer {credential.token}"
        if self.endpoint.tls_server_name:
            request.extensions["sni_hostname"] = self.endpoint.tls_server_name
        with self._lock:
            # A client certificate is shown once for each connection, so a new one needs new connections.
            if credential.key_pair != self._key_pair:
                self._client, self._key_pair = self._open(credential.key_pair), credential.key_pair
            client = self._client
        return client.send(request, stream=True)

    def _open(self, key_pair: bytes) -> httpx.Client:
        context = _tls_context(self.endpoint)
        if key_pair:
            _load_client_certificate(context, key_pair)
        try:
            return httpx.Client(verify=context, proxy=self.endpoint.proxy or None)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise KubernetesError("the proxy for Kubernetes is not an http:// or https:// address") from None


def _tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    # From Python 3.13, the default context rejects the certificate authorities of older clusters.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if endpoint.certificate is not None:
        try:
            context.load_verify_locations(cadata=endpoint.certificate.decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError) as error:
            raise KubernetesError(f"the certificate authority of {endpoint.server} is not PEM") from error
    elif endpoint.insecure:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    else:
        context.load_default_certs()
    return context


def _load_client_certificate(context: ssl.SSLContext, key_pair: bytes) -> None:
    try:
        with tempfile.NamedTemporaryFile() as file:  # ssl needs a file, which only this user can read.
            file.write(key_pair)
            file.flush()
            context.load_cert_chain(file.name, password="")
    except OSError as error:
        raise KubernetesError(f"could not load the Kubernetes client certificate and key: {error}") from error
