"""`nodeyard sandbox`: serve the local AWS, inject faults into it, and see what was asked of it."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import StrEnum
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import platformdirs
import typer

from nodeyard.errors import NodeyardError, Problem, SpecError

if TYPE_CHECKING:
    from nodeyard.sandbox import Sandbox

app = typer.Typer(help="A local AWS, for trying nodeyard without an account.", no_args_is_help=True)


class Format(StrEnum):
    text = "text"
    json = "json"


Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Act on the sandbox served on this port.")]
Output = Annotated[Format, typer.Option("--output", "-o", help="How to report.")]


def state_folder() -> Path:
    chosen = os.environ.get("NODEYARD_SANDBOX_DIR")
    try:
        return Path(chosen) if chosen else platformdirs.user_state_path("nodeyard") / "sandbox"
    except RuntimeError as error:
        raise NodeyardError(
            "this user has no home to keep the sandbox in: set NODEYARD_SANDBOX_DIR"
        ) from error


def cache_folder() -> Path:
    """What commands read from the sandbox is cached beside its state, and never with what AWS has said."""
    return state_folder() / "cache"


@contextmanager
def _persistent() -> Iterator["Sandbox"]:
    if not all(map(find_spec, ("moto", "flask", "flask_cors"))):
        raise NodeyardError("the sandbox needs more packages: install nodeyard with its `sandbox` extra")
    from nodeyard.sandbox import Sandbox, StateError

    try:
        yield Sandbox(state_dir=state_folder())
    except StateError as error:
        raise NodeyardError(str(error)) from error


@contextmanager
def local_sandbox() -> Iterator[str]:
    """Serve the persistent sandbox for as long as a command runs, and give its URL."""
    with _persistent() as sandbox, sandbox.serve() as url:
        yield url


@contextmanager
def served_copy() -> Iterator[int]:
    """Serve a copy of the persistent sandbox, which has no faults and its own log, and give its port."""
    with _persistent() as sandbox, sandbox.copy().serve() as url:
        yield port_of(url)


def port_of(url: str) -> int:
    return int(url.rpartition(":")[2])


def _endpoint_port() -> int | None:
    try:
        url = urlsplit(os.environ.get("AWS_ENDPOINT_URL", ""))
        return url.port if url.scheme == "http" and url.hostname in ("127.0.0.1", "localhost") else None
    except ValueError:
        return None


def _remote(port: int, control: str, arguments: dict[str, Any]) -> Any:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            "POST", f"/_sandbox/{control}", json.dumps(arguments), {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        status, body = response.status, response.read()
    try:
        document = json.loads(body)
        if status == 200:
            return document
        code, message = document["__type"], document["message"]
    except (ValueError, KeyError, TypeError):
        raise NodeyardError(f"what answers on port {port} is not a nodeyard sandbox") from None
    raise SpecError(Problem(message)) if code == "InvalidControl" else NodeyardError(message)


def served_port(port: int | None) -> int | None:
    """`--port`, or that of a loopback AWS_ENDPOINT_URL, once a sandbox has answered there.

    None stands for the persistent sandbox.
    """
    if served := port or _endpoint_port():
        try:
            _remote(served, "list_faults", {})
        except (OSError, HTTPException) as error:
            if not port and isinstance(error, ConnectionRefusedError):
                return None
            raise NodeyardError(f"no sandbox answers on port {served}: {error}") from error
    return served


def _control(port: int | None, control: str, **arguments: Any) -> Any:
    if served := served_port(port):
        try:
            return _remote(served, control, arguments)
        except (OSError, HTTPException) as error:
            raise NodeyardError(f"the sandbox on port {served} stopped answering: {error}") from error
    with _persistent() as sandbox:
        try:
            return getattr(sandbox, control)(**arguments)
        except ValueError as error:
            raise SpecError(Problem(str(error))) from error


def _print_json(**content: Any) -> None:
    typer.echo(json.dumps({"formatVersion": 1, **content}, indent=2, default=repr))


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = 4566,
    kubeconfig: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="Make this API server cluster demo, and play its kubelets."
        ),
    ] = None,
) -> None:
    """Serve the sandbox to any AWS client until interrupted, and print its URL."""
    with _persistent() as sandbox, ExitStack() as stack:
        if kubeconfig:
            from nodeyard.sandbox.kubelet import Kubelet

            kubelet = Kubelet(sandbox, kubeconfig=kubeconfig, cluster="demo")
            stack.callback(kubelet.close)
            stack.enter_context(kubelet.running())
        try:
            url = stack.enter_context(sandbox.serve(port))
        except OSError as error:
            raise NodeyardError(f"cannot listen on port {port}: {error.strerror}") from error
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        typer.echo(url)
        typer.echo(f"State is kept in {state_folder()}. Point a client at the sandbox with:", err=True)
        keys = "AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox"
        typer.echo(f"  export AWS_ENDPOINT_URL={url} AWS_DEFAULT_REGION=us-east-1 {keys}", err=True)
        stop.wait()


def _option(help_text: str) -> Any:
    return typer.Option(help=help_text, show_default=False)


@app.command()
def fault(
    context: typer.Context,
    kind: Annotated[
        str,
        typer.Argument(
            help="list, clear, or one of: capacity, degrade, die-pending, error, fail-create, fail-update, "
            "fail-version-delete, hide, lag, latency, lost-reply, rate-limits, short-pages, shuffle, "
            "throttle, unhealthy-targets."
        ),
    ],
    operation: Annotated[str | None, _option("Such as RunInstances, 'Describe*' or 'eks:*'.")] = None,
    times: Annotated[int | None, _option("Strike this often. Default: until cleared.")] = None,
    rate: Annotated[float | None, _option("The chance of striking, from 0 to 1.")] = None,
    seed: Annotated[int | None, _option("Seeds the fault's chance.")] = None,
    code: Annotated[str | None, _option("The error or health issue code.")] = None,
    message: Annotated[str | None, _option("error: the message.")] = None,
    status: Annotated[int | None, _option("error: the HTTP status.")] = None,
    instance_type: Annotated[str | None, _option("capacity, die-pending: only this type.")] = None,
    zone: Annotated[str | None, _option("capacity: only this zone.")] = None,
    subnet: Annotated[str | None, _option("capacity: only this subnet.")] = None,
    market: Annotated[str | None, _option("capacity: spot or on-demand.")] = None,
    available: Annotated[int | None, _option("capacity: how many more may launch.")] = None,
    how: Annotated[str | None, _option("lost-reply: error or drop. Default: either.")] = None,
    seconds: Annotated[float | None, _option("lag, latency: how long.")] = None,
    instance_id: Annotated[str | None, _option("hide, unhealthy-targets: only this instance.")] = None,
    reason: Annotated[str | None, _option("die-pending: the state reason, as 'Code: text'.")] = None,
    nodegroup: Annotated[str | None, _option("degrade, fail-create, fail-update: only this group.")] = None,
    port: Port = None,
    output: Output = Format.text,
) -> None:
    """Inject a fault, or list or clear those in force."""
    options = {
        name: value
        for name, value in context.params.items()
        if value is not None and name not in ("kind", "port", "output")
    }
    if kind in ("list", "clear") and options:
        raise SpecError(Problem(f"`fault {kind}` takes no fault options"))
    if kind == "clear":
        _control(port, "clear_faults")
    elif kind != "list":
        _control(port, "inject", kind=kind, **options)
    faults = _control(port, "list_faults")
    if output is Format.json:
        _print_json(faults=faults)
        return
    for each in faults:
        shown = (
            f"{k.replace('_', '-')}={v}"
            for k, v in each.items()
            if k not in ("kind", "seed") and v is not None
        )
        typer.echo(" ".join([each["kind"], *shown]))
    if not faults:
        typer.echo("No faults.")


@app.command()
def calls(
    writes: Annotated[bool, typer.Option("--writes", help="Only calls that asked for a change.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the log after printing it.")] = False,
    port: Port = None,
    output: Output = Format.text,
) -> None:
    """Print the calls that the sandbox has received, oldest first. JSON includes their parameters."""
    logged = [call for call in _control(port, "list_calls") if call["writes"] or not writes]
    if output is Format.json:
        _print_json(calls=logged)
    else:
        for call in logged:
            typer.echo(f"{call['service']}:{call['operation']} {call['error'] or 'ok'}")
    if clear:
        _control(port, "clear_calls")


@app.command()
def publish_images(port: Port = None) -> None:
    """Publish a newer release of every node image."""
    _control(port, "publish_images")
    typer.echo("Published a newer release of every image.")


@app.command()
def reset(port: Port = None) -> None:
    """Forget everything, and start again from the seeded account."""
    _control(port, "reset")
    shutil.rmtree(cache_folder(), ignore_errors=True)
    typer.echo("The sandbox is reset.")
