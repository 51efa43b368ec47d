"""One simulation: the real command line between the sandbox and a cluster, with every step checked."""

import copy
import math
import re
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from botocore.exceptions import BotoCoreError, ClientError

from nodeyard.cli import main
from nodeyard.engine.environment import Environment
from nodeyard.errors import KubernetesError
from nodeyard.sandbox import Sandbox
from tests.simulation import (  # noqa: F401 (they add rules)
    approval_rules,
    autoscaling_rules,
    control_rules,
    known_faults,
    repair_rules,
    rules,
    shape_rules,
    spread_rules,
    verdict_rules,
    writer_rules,
)
from tests.simulation.account import Account, pool_of
from tests.simulation.cluster import MemoryCluster
from tests.simulation.cluster_api import MemoryApi
from tests.simulation.control import needs_no_claim
from tests.simulation.events import Exited, FaultsStopped, Terminated, Wrote
from tests.simulation.runs import Connection, Killed, Run, Session, Stream
from tests.simulation.scheduler import START, Scheduler
from tests.simulation.specs import Spec, outdated
from tests.support.claims import holds, is_for_claim, is_renewal
from tests.support.passes import Passes

_MOST_CALLS = 50_000
_AWS_REACTS_WITHIN = 3  # seconds, in the sandbox


@dataclass(frozen=True)
class Finding:
    rule: str
    message: str
    known_fault: str | None

    def __str__(self):
        return f"{self.rule}: {self.message}" + (f" [known: {self.known_fault}]" if self.known_fault else "")


def in_memory(world):
    cluster = MemoryCluster(world.sandbox, world.clock, world.seed)
    endpoint = world.account.ask("eks", "DescribeCluster", name="demo")["cluster"]["endpoint"]
    return cluster, MemoryApi(cluster, endpoint)


@contextmanager
def simulation(seed=0, cluster=in_memory, sandbox=None, send_to_aws=None):
    with TemporaryDirectory() as folder:
        world = World(seed, Path(folder), cluster, sandbox or Sandbox())
        world.send_to_aws = send_to_aws or world.send_to_aws
        with world.capturing():
            yield world


class World:
    def __init__(self, seed, folder, make_cluster, sandbox):
        self.seed, self._folder, self.sandbox = seed, folder, sandbox
        self.clock = Scheduler(self.dice("threads"), self._next_change, self._observe)
        self.history, self.findings, self.runs = [], [], []
        self.spec = Spec()
        self.writes = []
        """Who wrote to which pool, oldest first: a run, or the name of an outsider."""
        self.overtaken_calls = []
        """The writes that straight followed a read of their group, and still came after an outsider's."""
        self.growth_within_surge = []
        """For each node that others added within a recorded surge: the writes until then, and its pool."""
        self.at_rest = {}
        """By pool: its instances when an apply last left none of them outdated, and that run."""
        self.bad_nights = {}
        """By pool: its spec when some of its nodes died, and the last run before that."""
        self.launches_failed_at = -math.inf
        """Until when a fault could make a launch fail."""
        self.uses_kubernetes = True
        self.has_faults = False
        self.slow_calls = self.kubernetes_failures = 0
        """The share of calls that are held up, and of those to Kubernetes that fail."""
        self.send_to_aws = lambda call: sandbox.call(call.service, call.operation, call.params)
        self._network = self.dice("network")
        self._busy_until = 0
        self._terminating = []
        sandbox.now = self.clock.now
        sandbox.on_terminate.append(self._terminating.append)
        self.account = Account(sandbox, self.clock)
        self.cluster, self.api = make_cluster(self)

    def dice(self, purpose):
        """Each purpose has its own, so that one more API call does not change a seed's edits and faults."""
        return Random(f"{self.seed} {purpose}")

    def log(self, actor, text):
        self.history.append(f"{self.clock.now() - START:9.2f} {actor:<10} {text}")

    def start(self, command, *flags, **options):
        """Begins a command on the spec as it is now. `options` are fields of Run."""
        run = self._new_run(command, flags, options)
        name = run.name
        args = [command, str(self.spec.write(self._folder / f"{name}.yaml")), *flags, "-o", "json"]
        if command == "plan":
            args += ["--out", str(self._folder / f"{name}.json")]
        elif run.saved_plan:
            args += ["--plan", str(self._folder / f"{run.saved_plan.name}.json")]
        elif command != "status":
            args += ["--yes"]
        args += [] if self.uses_kubernetes else ["--no-kubernetes"]
        run.task = self.clock.spawn(lambda: self._execute(run, partial(main, args)), run)
        return run

    def operate(self, seconds, until=lambda: False, **options):
        """Begins passes with the operator's options, in a process of their own."""
        run = self._new_run("operator", (), options)
        spec_file = self.spec.write(self._folder / f"{run.name}.yaml")

        def work(**environment):
            run.passes = Passes(
                spec_file, Environment(**environment), lambda it: self.log(run.name, f"| {it.text}")
            )
            try:
                run.passes.run(seconds, until)
            finally:
                run.passes.close()

        run.task = self.clock.spawn(lambda: self._execute(run, work), run)
        return run

    def _new_run(self, command, flags, options):
        name, nodes = f"run{len(self.runs) + 1}", frozenset(self.cluster.view())
        run = Run(name, command, flags, copy.deepcopy(self.spec.pools), len(self.writes), nodes, **options)
        self.runs.append(run)
        self.log(name, " ".join(["$ nodeyard", command, *flags]))
        return run

    def finish(self, run):
        self.clock.join(run.task)
        return run

    def run(self, command, *flags, **options):
        """Runs a command to its end, and gives AWS the time to react."""
        run = self.finish(self.start(command, *flags, **options))
        self.clock.sleep(_AWS_REACTS_WITHIN)
        return run

    def inject(self, kind, **options):
        self.log("fault", f"{kind} {options}")
        self.sandbox.inject(kind, **options)
        self.has_faults = True
        if kind in ("capacity", "die-pending"):
            self.launches_failed_at = math.inf

    def stop_faults(self):
        self.log("fault", "none")
        self.sandbox.clear_faults()
        self.has_faults = False
        self.launches_failed_at = min(self.launches_failed_at, self.clock.now())
        self._watch_aws()
        self.slow_calls = self.kubernetes_failures = 0

    def converge(self):
        apply = self.run("apply", "--prune", "--allow-undrained", "--timeout", "2h")
        check = self.run("plan", "--check", "--prune")
        self.check(FaultsStopped(apply, check, self.run("status", "--check")))

    def outsider_calls(self, actor, pool, service, operation, **params):
        """A write by somebody else, who answers for what it terminates."""
        self.log(actor, f"{operation} {params}")
        self.writes.append((actor, pool))
        self.account.ask(service, operation, **params)
        self._terminating.clear()
        self._watch_aws()
        self._observe()

    def writers_since(self, run, pool):
        """Who has written to a pool since a run began, in order."""
        return [actor for actor, name in self.writes[run.first_write :] if name == pool]

    def check(self, event):
        for rule, violation in rules.violations(self, event):
            finding = Finding(rule, violation.message, known_faults.diagnose(self, event, violation))
            if finding not in self.findings:
                self.findings.append(finding)
                self.log("VIOLATION", finding)

    @contextmanager
    def capturing(self):
        with redirect_stdout(Stream(self.print_out)), redirect_stderr(Stream(self.print_err)):
            yield

    def print_out(self, text):
        self.clock.current.owner.out += text

    def print_err(self, text):
        run = self.clock.current.owner
        run.err += text
        for line in text.replace(f"{self._folder}/", "").splitlines():
            self.log(run.name, f"| {line}")

    def _execute(self, run, work):
        environment = {
            "clock": self.clock,
            "threads": self.clock,
            "random": self.dice(run.name),
            "paced": True,
            "cache_folder": None,
            "writer": run.name,
            "session": Session(lambda call: self._send(run, call, lambda: self.send_to_aws(call))),
            "kubernetes": Connection(self.api, lambda call, answer: self._send(run, call, answer)),
        }
        try:
            run.status = work(**environment)
        except Killed:
            run.killed = True
        run.ended_at = self.clock.now()
        self.log(run.name, "killed" if run.killed else f"exit status {run.status}")
        self.check(Exited(run))

    def _send(self, run, call, answer):
        """Every call of every run passes here: another task may go first, and the rules follow a write."""
        writes = call.writes and not is_for_claim(self.sandbox, call) and not needs_no_claim(call)
        sent_after, failed_renewals = len(self.writes), run.failed_renewals
        if writes and run.before_write:
            run.before_write(run, call)
        if self._network.random() < self.slow_calls:
            self.clock.sleep(self._network.choice([0.5, 2, 10]))
        self.clock.maybe_switch()
        run.calls += 1
        releasing = call.operation == "DeleteLaunchTemplate" and not (writes or run.leaves_claims)
        if (run.killed and not releasing) or run.calls > _MOST_CALLS:
            raise Killed
        if not writes:
            reply = self._answer(run, call, answer)
            if call.operation == "CreateLaunchTemplate":
                run.writes_at_last_claim = len(self.writes)
            elif call.operation == "DescribeInstances" and "tag:nodeyard:cluster" in str(call.params):
                run.writes_at_last_look = len(self.writes)
            elif len(names := call.params.get("AutoScalingGroupNames", ())) == 1:
                run.groups_read[names[0]] = len(self.writes)
            return reply
        nodes, margins = self.cluster.view(), self.cluster.margins()
        pool, instance_id = self.account.target_of(call)
        cut_off = run.failed_renewals > failed_renewals and not holds(self.sandbox, run.name, pool)
        reply, overtaken = False, self._is_overtaken(run, pool)
        try:
            return (reply := self._answer(run, call, answer))
        finally:
            granted, since = reply is not False, sent_after if cut_off else None
            wrote = Wrote(run, call, pool, instance_id, nodes, margins, self.clock.now(), granted, since)
            run.writes.append(wrote)
            self.overtaken_calls += [wrote] * (overtaken and wrote.granted)
            self.writes.append((run, pool))
            if call.service != "kubernetes":
                self._watch_aws()
            self._observe(run)
            self.check(wrote)
            if len(run.writes) == run.kill_after:
                run.killed = True
                raise Killed
            if call.service != "kubernetes":
                self.clock.sleep(self._network.uniform(0.02, 0.5))  # AWS may react before the reply arrives

    def _is_overtaken(self, run, pool):
        """Whether outsiders, and no run, have written to the pool since this run read one of its groups."""
        groups = self.account.scaling_groups(pool) if run.groups_read else ()
        reads = (run.groups_read.get(each["AutoScalingGroupName"]) for each in groups)
        since = max(filter(None, reads), default=len(self.writes))
        writers = [actor for actor, name in self.writes[since:] if name == pool]
        return bool(writers) and all(isinstance(actor, str) for actor in writers)

    def _answer(self, run, call, answer):
        failing = call.service == "kubernetes" and self._network.random() < self.kubernetes_failures
        text = f"{call.service}:{call.operation}" + (f" {_brief(call.params)}" if call.writes else "")
        if call.service == "kubernetes" and run.reached_kubernetes is None:
            run.reached_kubernetes = not failing
        try:
            if not failing:
                reply = answer()
                if call.operation == "nodes":
                    run.nodes_seen = set(reply)
                elif call.operation == "view" and run.passes:
                    joined = self.cluster.view()
                    coming = [each for each in self.account.machines.values() if each.id not in joined]
                    run.demand_seen = self.cluster.demand(), coming
                return reply
            if self._network.random() < 0.5:
                answer()  # only the reply is lost
            raise KubernetesError("no answer from the cluster", reason="KubernetesUnavailable")
        except (ClientError, BotoCoreError, KubernetesError) as error:
            text += f" -> {error.response['Error']['Code'] if isinstance(error, ClientError) else 'no reply'}"
            run.failed_renewals += is_renewal(call) and not text.endswith("NotFound")
            raise
        finally:
            self.log(run.name, text)

    def _watch_aws(self):
        """AWS may do something by itself now, so for a while the clock moves only a second at a time."""
        self._busy_until = self.clock.now() + _AWS_REACTS_WITHIN

    def _next_change(self):
        now = self.clock.now()
        return min(self.cluster.next_change(), now + 1 if now < self._busy_until else math.inf)

    def _observe(self, run=None):
        """Brings the cluster up to date with AWS, after a write or after time has passed."""
        before = self.account.machines
        if (changes := self.account.refresh()) or self._terminating:
            self._watch_aws()
        for text in changes:
            self.log("aws", text)
        while self._terminating:
            instance_id = self._terminating.pop(0)
            if machine := before.get(instance_id) or self.account.foreign_machines.get(instance_id):
                node = self.cluster.view().get(instance_id)
                if run:
                    run.removed[pool_of(machine)].append(instance_id)
                    run.removed_nodes.update([instance_id] if node else ())
                    pool = run.pools.get(pool_of(machine))
                    if pool and outdated(pool, machine, node or self.account.node_to_be(machine)):
                        run.outdated.add(instance_id)
                cause = self.account.why_terminated(machine) if node and not run else ""
                self.check(Terminated(machine, pool_of(machine), node, run, cause))
        self.cluster.sync(self.account.machines)


def _brief(params):
    """Long values, such as user data, are cut short."""
    return re.sub(r"([\w+/]{60})[\w+/=]+", r"\1...", " ".join(f"{key}={params[key]}" for key in params))
