"""Signing in through a kubeconfig's exec plugin, such as `aws eks get-token`."""

import os
import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from nodeyard.clock import Clock
from nodeyard.errors import KubernetesError
from nodeyard.kube.connection import Credential
from nodeyard.kube.kubeconfig import Cluster, ExecConfig
from nodeyard.kube.objects import ApiModel

_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_RENEW_EARLY = 30
_TIME_LIMIT = 120  # This leaves time to sign in with a browser.


class _ExecCredentialStatus(ApiModel, frozen=True):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _ExecCredential(ApiModel, frozen=True):
    status: _ExecCredentialStatus


class ExecCredentialProvider:
    """Runs the plugin at first use, and again when its credential expires or is rejected."""

    def __init__(self, plugin: ExecConfig, cluster: Cluster, folder: Path, clock: Clock) -> None:
        if plugin.api_version not in _VERSIONS:
            raise KubernetesError(
                f"exec plugin {plugin.command} has apiVersion {plugin.api_version}; use v1 or v1beta1"
            )
        self._plugin, self._cluster, self._clock = plugin, cluster, clock
        # A bare name is looked for on PATH, and a relative path starts at the kubeconfig.
        self._command = str(folder / plugin.command) if os.sep in plugin.command else plugin.command
        self._lock = threading.Lock()
        self._credential: Credential | None = None
        self._renew_at = 0.0

    def __call__(self, rejected: Credential | None) -> Credential:
        with self._lock:
            if (
                self._credential is None
                or self._credential is rejected
                or self._clock.now() >= self._renew_at
            ):
                issued = self._parse(self._run())
                expiry = issued.expiration_timestamp
                self._renew_at = expiry.timestamp() - _RENEW_EARLY if expiry else float("inf")
                key_pair = f"{issued.client_certificate_data}\n{issued.client_key_data}".strip()
                self._credential = Credential(issued.token, key_pair.encode())
            return self._credential

    def _run(self) -> bytes:
        plugin = self._plugin
        interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
        if plugin.interactive_mode == "Always" and not interactive:
            raise self._failure("needs a terminal")
        spec: dict[str, Any] = {"interactive": interactive}
        if plugin.provide_cluster_info:
            spec["cluster"] = self._cluster
        request = msgspec.json.encode(
            {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
        )
        variables = {variable.name: variable.value for variable in plugin.env or ()}
        try:
            result = subprocess.run(
                [self._command, *(plugin.args or ())],
                env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": request.decode()},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if interactive else subprocess.PIPE,
                timeout=_TIME_LIMIT,
                check=False,
            )
        except OSError as error:
            raise self._failure(f"could not be started: {error.strerror}. {plugin.install_hint}") from error
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not finish in {_TIME_LIMIT} seconds") from None
        if result.returncode:
            # Only the last line is shown, because earlier ones may be a debug log that holds secrets.
            last_line = (result.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2]
            raise self._failure(f"exited with status {result.returncode}. {last_line}")
        return result.stdout

    def _parse(self, output: bytes) -> _ExecCredentialStatus:
        try:
            issued = msgspec.json.decode(output, type=_ExecCredential).status
        except msgspec.DecodeError as error:
            raise self._failure(f"did not print an ExecCredential: {error}") from None
        if not issued.token and not issued.client_certificate_data:
            raise self._failure("printed neither a token nor a client certificate")
        return issued

    def _failure(self, what: str) -> KubernetesError:
        message = f"exec plugin {self._plugin.command} {what}".strip()
        return KubernetesError(message, reason="KubernetesAccessDenied")
