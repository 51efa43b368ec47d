"""The commands for running in a cluster."""

import ipaddress
import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from nodeyard.cli.target import Basics
from nodeyard.errors import NodeyardError, Problem, SpecError


def operator(
    basics: Basics,
    kubeconfig: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Instead of the pod's service account."),
    ] = None,
    kube_context: Annotated[str | None, typer.Option("--context", help="The kubeconfig's context.")] = None,
    namespace: Annotated[
        str | None, typer.Option(help="Where the Lease is. Default: the pod's, or the context's.")
    ] = None,
    http_address: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to serve /healthz, /readyz and /metrics.")
    ] = "127.0.0.1:8080",
    period: Annotated[str, typer.Option(help="The time between passes over every pool.")] = "1m",
    retry: Annotated[str, typer.Option(help="The first back-off. All others are multiples of it.")] = "5s",
    lease_duration: Annotated[str, typer.Option(help="How long a silent leader keeps the Lease.")] = "15s",
    autoscaler_address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to serve Cluster Autoscaler. Default: off.")
    ] = None,
    autoscaler_tls: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Holds tls.crt, tls.key, and ca.crt for the autoscaler's clients."
        ),
    ] = None,
) -> None:
    """Keep this cluster's WorkerPools true, until stopped."""
    timing = _seconds(period, "--period"), _seconds(retry, "--retry")
    lease_seconds = _seconds(lease_duration, "--lease-duration")
    address = _address(http_address, "--http-address")
    if kube_context and not kubeconfig:
        raise SpecError(Problem("needs --kubeconfig", "--context"))
    grpc_address = _autoscaler_address(autoscaler_address, autoscaler_tls)
    if not all(map(find_spec, ("prometheus_client", "opentelemetry", "grpc"))):
        raise NodeyardError("the operator needs more packages: install nodeyard with its `operator` extra")

    from nodeyard.engine.requeue import Timing
    from nodeyard.kube import access
    from nodeyard.operator import process, telemetry

    services = []
    if grpc_address:
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines are not JSON
        from nodeyard.operator.autoscaler.server import Server

        services.append(Server(grpc_address, autoscaler_tls).serving)
    kubernetes = access.from_kubeconfig(kubeconfig, kube_context) if kubeconfig else access.in_cluster()
    settings = process.Settings(namespace or kubernetes.namespace, address, lease_seconds, Timing(*timing))
    telemetry.log_as_json(debug=basics.context.obj["debug"])
    with basics.environment() as environment:
        writer = f"the operator in namespace {settings.namespace}"
        lease = f"{settings.namespace}/{process.LEASE}"
        process.run(kubernetes, replace(environment, writer=writer, lease=lease), settings, services)


def crds(_: Basics) -> None:
    """Print the operator's CustomResourceDefinitions."""
    from nodeyard.spec.crds import as_yaml

    print(as_yaml(), end="")


def _seconds(text: str, flag: str) -> float:
    from nodeyard.spec import Duration

    try:
        if seconds := Duration(text).seconds:
            return seconds
    except ValueError:
        pass
    raise SpecError(Problem("must be a duration above 0", flag, "such as 30s or 5m"))


def _address(text: str, flag: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 2**16):
        raise SpecError(
            Problem("must be HOST:PORT", flag, "such as 127.0.0.1:8080, or :8080 for every address")
        )
    return host.strip("[]"), int(port)


def _autoscaler_address(text: str | None, certificates: Path | None) -> tuple[str, int] | None:
    if text is None:
        if certificates:
            raise SpecError(Problem("needs --autoscaler-address", "--autoscaler-tls"))
        return None
    host, port = _address(text, "--autoscaler-address")
    if not certificates and not _is_loopback(host):
        message = "needs --autoscaler-tls, since whoever can call it can add and remove nodes"
        raise SpecError(Problem(message, "--autoscaler-address", "or bind it to 127.0.0.1"))
    return host, port


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


COMMANDS = (operator, crds)
