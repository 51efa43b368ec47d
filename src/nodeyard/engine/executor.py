"""Taking the steps of a plan."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import assert_never

from nodeyard.aws.client import Json
from nodeyard.engine import group_guard, join_guard
from nodeyard.engine.decisions import Decisions
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Event, Listener
from nodeyard.engine.launcher import Launcher
from nodeyard.engine.lock.pools import PoolClaims
from nodeyard.engine.observer import Observer
from nodeyard.engine.shortages import Shortages
from nodeyard.errors import AwsError, RetryLater, Unfinished
from nodeyard.kube.interface import ClusterApi
from nodeyard.model.actions import Call, Evict, ForPods, LabelNode, Launch, MarkNode, NoteUnderuse
from nodeyard.model.plan import PoolPlan, Step
from nodeyard.model.words import some
from nodeyard.model.workloads import Pod
from nodeyard.state.digest import digest
from nodeyard.state.records import Ledger


class Executor:
    def __init__(
        self, observer: Observer, environment: Environment, shortages: Shortages, claims: PoolClaims
    ) -> None:
        self._claims = claims
        self._observer = observer
        self._environment = environment
        self._shortages = shortages
        self._made_once: defaultdict[str, set[str]] = defaultdict(set)
        self._updated: defaultdict[str, set[str]] = defaultdict(set)
        self._sending: dict[str, AbstractContextManager[object]] = {}
        self._sent_by: dict[str, str] = {}
        self.ledgers: dict[str, Ledger] = {}
        self.decisions = Decisions(environment.threads)

    def begin_pass(self) -> None:
        self._sending, self._sent_by = {}, {}

    def run(self, plan: PoolPlan, listen: Listener, stopped: Callable[[], bool] = lambda: False) -> None:
        """In order, up to the first failure, and only under the pool's claim. Pools may run at once."""

        def check() -> None:
            self._check_may_write(stopped=stopped())
            self._claims.check(plan.name)
            self._check_may_write(stopped=stopped())  # Renewing the claim may have taken a while.
            if self._environment.clock.now() >= plan.expires_at:
                raise RetryLater("the rollout window closed before the next step", reason="Stopped")

        with self._claims.writing(plan.name):
            for step in plan.steps:
                check()
                if self._take(plan, step, listen, check) and step.text:
                    listen(Event("step", plan.key, step.text, step.milestone))

    def write(self, call: Call) -> None:
        """Make a write that cannot wait for a pass, such as the mark on an interrupted instance."""
        self._check_may_write()
        self._observer.aws.send(call)

    def forget(self, pool: str) -> None:
        self._made_once.pop(pool, None)
        for name in self._updated.pop(pool, ()):
            if self._observer.nodegroups:
                self._observer.nodegroups.forget(name)

    def _check_may_write(self, *, stopped: bool = False) -> None:
        if stopped or not self._environment.may_write():
            raise Unfinished("stopped before the next write", reason="Stopped")

    def _take(self, plan: PoolPlan, step: Step, listen: Listener, check: Callable[[], None]) -> bool:
        """Whether there was anything to do."""
        action, kubernetes = step.action, self._observer.kubernetes
        match action:
            case Call():
                return self._call_for_all(plan, action, listen, check)
            case MarkNode(name):
                marks = {key: value for key, value in vars(action).items() if key != "name"}
                kubernetes.use(lambda cluster: cluster.mark(name, **marks))
            case LabelNode(name, instance_id, labels):
                kubernetes.use(lambda cluster: cluster.label(name, instance_id, labels))
            case NoteUnderuse(name, instance_id, record):
                kubernetes.use(lambda cluster: cluster.note_underuse(name, instance_id, record))
            case Evict(pods, force):

                def is_refused(cluster: ClusterApi, pod: Pod) -> bool:
                    check()
                    return (cluster.delete if force else cluster.evict)(pod) is False

                return not all(kubernetes.use(lambda cluster: [is_refused(cluster, pod) for pod in pods]))
            case Launch(method=ForPods(read=read)):
                with self.decisions.acting_on(read) as still_holds:
                    if still_holds:
                        self._launch(plan, action, listen, check)
            case Launch():
                self._launch(plan, action, listen, check)
            case _:
                assert_never(action)
        return True

    def _launch(self, plan: PoolPlan, launch: Launch, listen: Listener, check: Callable[[], None]) -> None:
        def say(text: str, milestone: str) -> None:
            listen(Event("step", plan.key, text, milestone))

        launcher = Launcher(self._observer.aws, self._environment.clock, self._shortages, launch, check, say)
        try:
            launcher.run()
        finally:
            self.ledgers[launch.state_template_id] = launcher.ledger

    def _call_for_all(self, plan: PoolPlan, call: Call, listen: Listener, check: Callable[[], None]) -> bool:
        """Pools that plan the same call in one pass, such as their role's access entry, send it once."""
        key = identity(call)
        with self._sending.setdefault(key, self._environment.threads.lock()):
            if self._sent_by.get(key, plan.name) != plan.name:
                return False
            acted = self._call(plan, call, listen, check)
            self._sent_by[key] = plan.name
            return acted

    def _call(self, plan: PoolPlan, call: Call, listen: Listener, check: Callable[[], None]) -> bool:
        if not call.operation.repeatable and identity(call) in self._made_once[plan.name]:
            return False  # It was planned again from a read that does not show it yet.

        def before_attempt() -> None:
            group_guard.check(self._observer.aws, call)
            join_guard.check(self._observer.kubernetes, call)
            check()

        reply = self._observer.aws.send(call, before_attempt)
        if not call.operation.repeatable:
            self._made_once[plan.name].add(identity(call))
        if "update" in reply and self._observer.nodegroups:
            self._observer.nodegroups.watch(call.params["nodegroupName"], reply["update"]["id"])
            self._updated[plan.name].add(call.params["nodegroupName"])
        for warning in reply.get("Warning", {}).get("Errors", ()):
            listen(
                Event(
                    "warning", plan.key, f"EC2 warns of the template: {warning['Code']}: {warning['Message']}"
                )
            )
        _check_deleted_versions(reply)
        return bool(reply)


def identity(call: Call) -> str:
    """The same for two calls that ask for the same thing."""
    params = {
        key: value for key, value in call.params.items() if key not in ("ClientToken", "clientRequestToken")
    }
    return digest(str(call.operation), repr(params))


def _check_deleted_versions(reply: Json) -> None:
    failed = [
        f"{each['VersionNumber']} ({each['ResponseError']['Code']})"
        for each in reply.get("UnsuccessfullyDeletedLaunchTemplateVersions", ())
        if each["ResponseError"]["Code"] != "launchTemplateVersionDoesNotExist"
    ]
    if failed:
        raise AwsError(f"could not delete launch template version {some(failed, 20)}", reason="PruneFailed")
