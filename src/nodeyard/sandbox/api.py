"""The public interface: serve the sandbox, inject faults into it, and read its call log."""

import json
import pickle
import time
import traceback
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from botocore.exceptions import ConnectionClosedError

from . import account, controls, direct, dispatch, faults, moto_backend
from .base import Json, Refusal
from .eks import replacement
from .eks.replacement import DrainOrder
from .nodes.machines import Machine, groups_let_in, machine
from .state import DEFAULT_REGION, Call, Request, World
from .store import FolderStore, StateError, Store
from .wire import protocols, server

CONTROL_PATH = "/_sandbox/"
_CONTROLS = ("inject", "clear_faults", "list_faults", "list_calls", "clear_calls", "publish_images", "reset")


class Sandbox:
    """A local AWS. Its time is whatever `now` says; with `state_dir` it outlives the process."""

    def __init__(self, now: Callable[[], float] = time.time, state_dir: Path | str | None = None) -> None:
        self.now = now
        self.url = ""
        """The URL at which it is being served."""
        self.watchers: list[Callable[[], object]] = []
        """Each is called after every request, outside the lock and before the reply is sent."""
        self.on_terminate: list[Callable[[str], object]] = []
        """Each is called with the id of an instance that starts to terminate, before the watchers are."""
        self._store = Store() if state_dir is None else FolderStore(Path(state_dir))

    @contextmanager
    def serve(self, port: int = 0) -> Iterator[str]:
        # Load the state now, so that a failure is raised to the caller and not in a request.
        self._change(controls.pass_time)
        try:
            with server.serving(port, self._respond) as self.url:
                yield self.url
        finally:
            self._store.compact()

    def reset(self) -> None:
        """Return to the seeded account, with no faults and an empty call log."""
        self._store.reset()

    def copy(self) -> "Sandbox":
        """A sandbox in memory with the same resources and no faults. Using it leaves this one as it is."""
        with self._store.locked() as world:
            twin = pickle.loads(pickle.dumps(world))
        copied = Sandbox(self.now)
        copied._store = Store(twin)
        copied.clear_faults()
        for cluster in twin.region().clusters:
            copied.detach(cluster)
        return copied

    def inject(self, kind: str, **options: Any) -> None:
        self._change(controls.inject, kind, faults.checked_options(kind, options))

    def clear_faults(self) -> None:
        self._change(controls.clear_faults)

    def list_faults(self) -> list[Json]:
        with self._store.locked() as world:
            return [{"kind": fault.kind, **fault.options} for fault in world.faults.injected]

    @property
    def calls(self) -> list[Call]:
        """The live call log, oldest first. With a state folder, only `clear_calls` empties it for good."""
        with self._store.locked() as world:
            return world.calls

    def list_calls(self) -> list[Json]:
        return [asdict(call) | {"writes": call.writes} for call in list(self.calls)]

    def clear_calls(self) -> None:
        self._change(controls.clear_calls)

    def publish_images(self) -> None:
        """Publish a newer release of every image, dated a month after the last."""
        self._change(controls.publish_images)

    def withhold_instance_types(self, *patterns: str) -> None:
        """Go back to before AWS published these types, such as "m8a.*". They keep their true figures."""
        self._change(controls.withhold_instance_types, patterns)

    def publish_instance_types(self) -> None:
        """Publish the types that were withheld."""
        self.withhold_instance_types()

    def set_cluster(
        self,
        name: str,
        *,
        version: str | None = None,
        endpoint: str | None = None,
        certificate: str | None = None,
        authentication_mode: str | None = None,
    ) -> None:
        """Change what DescribeCluster reports. The certificate is PEM, or PEM in base64 as EKS gives it."""
        self._change(controls.set_cluster, name, version, endpoint, certificate, authentication_mode)

    def attach(self, cluster: str) -> None:
        """From now on this cluster's version updates drain. The caller must carry out `drain_orders`."""
        self._change(replacement.set_attached, cluster, True)

    def detach(self, cluster: str) -> None:
        self._change(replacement.set_attached, cluster, False)

    def drain_orders(self, cluster: str) -> list[DrainOrder]:
        """What the updates under way need done in the attached cluster. Each waits for `report_drain`."""
        with self._current() as world:
            return replacement.orders(world.region(), cluster)

    def report_drain(
        self, cluster: str, order: DrainOrder, ready: Iterable[str], empty: Iterable[str]
    ) -> None:
        """Say which instances are Ready nodes, and which of the order's have no pod left to move."""
        self._change(replacement.report, cluster, order, frozenset(ready), frozenset(empty))

    def machines(self, without: Container[str] = ()) -> list[Machine]:
        """Every instance that EC2 knows of, including terminated ones and those that a fault hides.

        `without` holds the ids of those that are not worth describing.
        """
        with self._current() as world:
            return [
                machine(region, each)
                for region in world.regions.values()
                for each in region.instances.values()
                if each.id not in without
            ]

    def call(
        self,
        service: str,
        operation: str,
        params: Json,
        *,
        region: str = DEFAULT_REGION,
        access_key: str = "",
        aside: bool = False,
    ) -> Json:
        """Answer and raise as a boto3 client would, at a fraction of the cost, since nothing is serialised.

        A call made `aside` meets no fault and is not logged. No call waits, and the watchers are not run.
        """
        request = Request(service, operation, direct.received(service, operation, params), region, access_key)
        execute = dispatch.execute_aside if aside else dispatch.execute
        with self._locked() as world:
            answer = self._store.apply(world, self.now(), execute, request).answer
            result = direct.returned(service, operation, answer) if isinstance(answer, dict) else {}
        if answer is None:
            raise ConnectionClosedError(endpoint_url="the sandbox")
        if isinstance(answer, Refusal):
            raise direct.client_error(operation, answer)
        return result

    def groups_let_in(self, cluster: str) -> set[str]:
        """The ids of the security groups that may reach a cluster's API server."""
        with self._store.locked() as world:
            return groups_let_in(world.region(), cluster)

    @contextmanager
    def _locked(self) -> Iterator[World]:
        with self._store.locked() as world:
            yield world
            terminating, world.terminating = world.terminating, []
        for instance_id in terminating:
            for listener in list(self.on_terminate):
                listener(instance_id)

    @contextmanager
    def _current(self) -> Iterator[World]:
        """The world as it is now. Reading it adds to the journal only if a timer was due."""
        with self._locked() as world:
            if world.due(now := self.now()):
                self._store.apply(world, now, controls.pass_time)
            yield world

    def _change(self, change: Callable[..., None], *args: Any) -> None:
        with self._locked() as world:
            self._store.apply(world, self.now(), change, *args)

    def _respond(
        self, method: str, target: str, headers: dict[str, str], body: bytes
    ) -> protocols.Reply | None:
        service = ""
        try:
            if target.startswith(CONTROL_PATH):
                return self._control(target.removeprefix(CONTROL_PATH), headers, body)
            _, _, service = protocols.credential_scope(headers)
            return self._answer(protocols.decode(method, target, headers, body))
        except Refusal as refusal:
            return protocols.encode_refusal(service, refusal)
        except StateError as error:
            return protocols.encode_refusal(service, Refusal("SandboxError", str(error)))
        # A bug in a watcher or in the sandbox goes to the client, as an error that it will not retry.
        except Exception:
            return protocols.encode_refusal(service, Refusal("SandboxError", traceback.format_exc(limit=-3)))

    def _answer(self, request: Request) -> protocols.Reply | None:
        if request.operation == "ReceiveMessage":
            self._await_message(request)
        reply = None
        with self._locked() as world:
            outcome = self._store.apply(world, self.now(), dispatch.execute, request)
            if isinstance(outcome.answer, Refusal):
                reply = protocols.encode_refusal(request.service, outcome.answer)
            elif outcome.answer is not None:
                # The answer refers to live state, so it is encoded under the lock.
                reply = protocols.encode(request, outcome.answer)
        for watcher in list(self.watchers):
            watcher()
        if outcome.delay:
            time.sleep(outcome.delay)
        return reply

    def _await_message(self, request: Request) -> None:
        """Wait out an SQS long poll in real time, without holding the lock."""
        deadline = time.monotonic() + min(request.params.get("WaitTimeSeconds", 0), 20)
        count = "ApproximateNumberOfMessages"
        asked = {"QueueUrl": request.params.get("QueueUrl"), "AttributeNames": [count]}
        while time.monotonic() < deadline:
            with self._store.locked() as world:
                region = world.region(account.caller(world, request)["Account"], request.region)
                if moto_backend.ask(region, "sqs", "GetQueueAttributes", **asked)["Attributes"][count] != "0":
                    return
            time.sleep(0.1)

    def _control(self, name: str, headers: dict[str, str], body: bytes) -> protocols.Reply:
        """Let the command line act on a sandbox that another process serves."""
        # Requiring this content type keeps web pages out, since a browser would need CORS to send it.
        if name not in _CONTROLS or headers.get("content-type") != "application/json":
            raise Refusal("UnknownControl", f"POST a JSON object to one of: {', '.join(_CONTROLS)}", 404)
        try:
            result = getattr(self, name)(**json.loads(body))
        except (ValueError, TypeError) as error:
            raise Refusal("InvalidControl", str(error)) from None
        return protocols.Reply(
            200, {"Content-Type": "application/json"}, json.dumps(result, default=repr).encode()
        )
