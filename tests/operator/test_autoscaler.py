"""Cluster Autoscaler's side of the conversation, over a real gRPC connection."""

import contextlib
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, message_factory, unknown_fields
from grpc import StatusCode
from grpc_tools import protoc

from nodeyard.engine.executor import Executor
from nodeyard.operator.autoscaler import server
from nodeyard.operator.autoscaler.batches import Batches
from tests.support.control_plane import Authority, free_ports
from tests.support.operator import eventually, one_pass, one_pass_with_steps, settle
from tests.support.yard import tags_of

FOLDER = Path(server.__file__).parent
SERVICE = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider"
FALLBACK = [{"instanceType": "m5.large", "capacityType": "Spot"}, {"instanceType": "m6a.large"}]
RUNNING, CREATING, DELETING = 1, 2, 3
OUT_OF_RESOURCES, OTHER_ERROR = 1, 99


@cache
def compiled_proto():
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "set")
        assert protoc.main(["protoc", f"-I{FOLDER}", f"--descriptor_set_out={out}", "provider.proto"]) == 0
        return descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file[0]


class Autoscaler:
    """A client made from the .proto itself. Each call has a connection of its own."""

    def __init__(self, port, credentials=None):
        self._address, self._credentials = f"127.0.0.1:{port}", credentials
        self._pool = descriptor_pool.DescriptorPool()
        self._pool.Add(compiled_proto())

    def send(self, method, request=b""):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        with (
            grpc.secure_channel(self._address, self._credentials, options)
            if self._credentials
            else grpc.insecure_channel(self._address, options)
        ) as channel:
            return channel.unary_unary(f"/{SERVICE}/{method}")(request, timeout=30)

    def call(self, name, **fields):
        method = self._pool.FindMethodByName(f"{SERVICE}.{name}")
        request, reply = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        return reply.FromString(self.send(name, request(**fields).SerializeToString()))

    def groups(self):
        return {each.id: (each.min_size, each.max_size) for each in self.call("NodeGroups").groups}

    def await_groups(self):
        def offered():
            with contextlib.suppress(grpc.RpcError):
                return self.groups()

        return eventually(offered, "a leader that offers groups")

    def group_of(self, provider_id):
        return self.call("NodeGroupForNode", node={"provider_id": provider_id}).group.id

    def target(self):
        return self.call("NodeGroupTargetSize", id="web").size

    def nodes(self, state=None):
        found = self.call("NodeGroupNodes", id="web").instances
        return {each.id: each.status for each in found if state in (None, each.status.state)}

    def failed(self):
        return {key: each.error for key, each in self.nodes(CREATING).items() if each.error.code}

    def increase(self, delta, pool="web"):
        self.call("NodeGroupIncreaseSize", id=pool, delta=delta)

    def decrease(self, delta):
        self.call("NodeGroupDecreaseTargetSize", id="web", delta=delta)

    def delete(self, *provider_ids):
        self.call("NodeGroupDeleteNodes", id="web", nodes=[{"provider_id": each} for each in provider_ids])


@contextlib.contextmanager
def refused(code, text=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code() == code
    assert text in caught.value.details()


def provider_ids(yard, pool="web"):
    return [
        f"aws:///{each['Placement']['AvailabilityZone']}/{each['InstanceId']}"
        for each in yard.instances(pool)
    ]


def stored_size(yard):
    return int(tags_of(yard.templates()[0])["nodeyard:size"])


def write_certificates(folder, authority):
    certificate, key = authority.issue("CN=nodeyard")
    for name, content in {"tls.crt": certificate, "tls.key": key, "ca.crt": authority.certificate}.items():
        (folder / name).write_bytes(content)


def credentials(trusted, issuer=None):
    certificate, key = issuer.issue("CN=cluster-autoscaler") if issuer else (None, None)
    return grpc.ssl_channel_credentials(trusted.certificate, key, certificate)


@pytest.fixture
def autoscaler(controller):
    """Of an operator in this process, whose passes the test runs."""
    (port,) = free_ports(1)
    with server.Server(("127.0.0.1", port), None).serving(controller):
        yield Autoscaler(port)


@pytest.fixture
def start(operator, controller, yard):
    def with_pool(size=None, **spec):
        yard.pool("Machines", size={"desired": None, **(size or {})}, **spec)
        operator.apply()
        settle(controller)

    return with_pool


@pytest.mark.slow
def test_the_autoscalers_loop(operator, yard, sandbox, kubernetes, tmp_path):
    authority = Authority()
    write_certificates(tmp_path, authority)
    ports = free_ports(2)
    first, second = (Autoscaler(port, credentials(authority, authority)) for port in ports)

    def replica(port):
        return operator.start(
            f"--autoscaler-address=127.0.0.1:{port}", f"--autoscaler-tls={tmp_path}", lease="7s"
        )

    yard.pool("Machines", size={"desired": None, "max": 5}, fallback=FALLBACK, labels={"team": "a"})
    yard.pool("Machines", "fixed", nodes=0)
    yard.pool("AutoScaling", "group", size={"desired": None})
    operator.apply()
    leader = replica(ports[0])
    assert first.await_groups() == {"web": (0, 5)}
    standby = replica(ports[1])
    with refused(StatusCode.UNAVAILABLE):
        Autoscaler(ports[0], credentials(authority)).increase(1)

    # From zero, with the first choice short.
    first.call("Refresh")
    assert (first.target(), first.nodes()) == (0, {})
    assert first.call("NodeGroupTemplateNodeInfo", id="web").node.metadata.labels["team"] == "a"
    sandbox.inject("capacity", market="spot")
    first.increase(2)
    assert first.target() == stored_size(yard) == 2
    eventually(lambda: len(first.nodes(RUNNING)) == len(kubernetes.nodes()) == 2)
    assert [each["InstanceType"] for each in yard.instances()] == ["m6a.large"] * 2
    assert {node.spec.providerID for node in kubernetes.nodes().values()} == first.nodes().keys()
    kept, unneeded = provider_ids(yard)
    assert first.group_of(kept) == "web"

    # The list runs out, and the request outlives the leader.
    sandbox.inject("capacity")
    first.increase(2)
    eventually(lambda: len(first.failed()) == 2)
    eventually(lambda: standby.get("/readyz").is_success)
    with refused(StatusCode.UNAVAILABLE):
        second.groups()
    assert leader.terminate() == 0
    second.await_groups()
    assert second.target() == 4
    failed = eventually(second.failed)
    assert [(each.code, each.error_class) for each in failed.values()] == [
        ("NoCapacity", OUT_OF_RESOURCES)
    ] * 2
    assert all("m6a.large" in each.message and second.group_of(key) == "web" for key, each in failed.items())
    second.delete(*failed)
    assert second.target() == stored_size(yard) == 2

    # A scale-down, repeated to a new process while the node is still draining.
    sandbox.clear_faults()
    kubernetes.run_pod("app", yard.instances()[1]["PrivateDnsName"], finalizers=["example.com/hold"])
    second.delete(unneeded)
    assert (second.target(), list(second.nodes(DELETING))) == (1, [unneeded])
    assert standby.metric("nodeyard_autoscaler_calls_total", method="NodeGroupDeleteNodes", code="OK") == 2
    assert standby.terminate() == 0
    replica(ports[0])
    first.await_groups()
    first.delete(unneeded, *failed)
    kubernetes.request("PATCH", "/api/v1/namespaces/default/pods/app", {"metadata": {"finalizers": None}})
    eventually(lambda: list(first.nodes()) == [kept])
    first.delete(unneeded)
    assert (first.target(), provider_ids(yard)) == (1, [kept])
    assert len([each for each in sandbox.machines() if each.id not in kubernetes.kubelet.ignored]) == 2

    operator.kubectl("scale", "workerpool", "web", "--replicas=1")
    eventually(lambda: "LeftAutoscaler" in operator.events())
    assert first.groups() == {}
    with refused(StatusCode.NOT_FOUND):
        first.increase(1)


def test_only_a_certificate_from_the_present_authority_is_let_in(controller, tmp_path):
    old, new = Authority(), Authority()
    write_certificates(tmp_path, old)
    (port,) = free_ports(1)
    controller.round()
    with server.Server(("127.0.0.1", port), tmp_path).serving(controller):
        Autoscaler(port, credentials(old, old)).call("Refresh")
        for unfit in (None, credentials(old), credentials(old, new)):
            with refused(StatusCode.UNAVAILABLE):
                Autoscaler(port, unfit).call("Refresh")
        (tmp_path / "tls.key").write_text("half written")
        Autoscaler(port, credentials(old, old)).call("Refresh")
        write_certificates(tmp_path, new)
        Autoscaler(port, credentials(new, new)).call("Refresh")
        with refused(StatusCode.UNAVAILABLE):
            Autoscaler(port, credentials(new, old)).call("Refresh")


def test_reads_make_no_call_and_requests_stay_within_bounds(
    autoscaler, start, operator, controller, yard, sandbox
):
    with refused(StatusCode.UNAVAILABLE, "still reading"):
        autoscaler.groups()
    yard.pool("Machines", "other", nodes=1)
    start({"min": 1, "max": 3})
    (ours,), (foreign,) = provider_ids(yard), provider_ids(yard, "other")
    sandbox.clear_calls()

    assert (autoscaler.groups(), autoscaler.target(), list(autoscaler.nodes())) == (
        {"web": (1, 3)},
        1,
        [ours],
    )
    assert [autoscaler.group_of(each) for each in (ours, foreign, "")] == ["web", "", ""]
    assert autoscaler.call("GPULabel").label
    for method in ("GetAvailableGPUTypes", "Cleanup"):
        assert autoscaler.send(method) == b""
    for method in ("PricingNodePrice", "PricingPodPrice", "NodeGroupGetOptions"):
        with refused(StatusCode.UNIMPLEMENTED):
            autoscaler.send(method)
    for code, text, request in (
        (StatusCode.FAILED_PRECONDITION, "max is 3", lambda: autoscaler.increase(3)),
        (StatusCode.FAILED_PRECONDITION, "min is 1", lambda: autoscaler.delete(ours)),
        (StatusCode.FAILED_PRECONDITION, "has 1 machine", lambda: autoscaler.decrease(-1)),
        (StatusCode.INVALID_ARGUMENT, "above 0", lambda: autoscaler.increase(-1)),
        (StatusCode.INVALID_ARGUMENT, "below 0", lambda: autoscaler.decrease(1)),
        (StatusCode.INVALID_ARGUMENT, "not in pool web", lambda: autoscaler.delete(ours, foreign)),
        (StatusCode.NOT_FOUND, "other", lambda: autoscaler.increase(1, "other")),
    ):
        with refused(code, text):
            request()
    assert not sandbox.calls

    operator.annotate("web", "paused", "true")
    controller.round()
    with refused(StatusCode.NOT_FOUND):
        autoscaler.increase(1)


def test_a_pending_scale_up_shows_as_placeholders_that_can_be_withdrawn(autoscaler, start, controller, yard):
    start()
    autoscaler.increase(3)
    pending = list(autoscaler.nodes(CREATING))
    assert (len(pending), autoscaler.failed()) == (3, {})
    for _ in range(2):
        autoscaler.delete(pending[0])
        assert autoscaler.target() == 2
    autoscaler.decrease(-1)
    settle(controller)
    assert len(yard.instances()) == stored_size(yard) == 1


@pytest.mark.parametrize("listed", [True, False])
def test_a_machine_that_was_just_launched_is_neither_failed_nor_withdrawn(
    autoscaler, start, controller, yard, sandbox, listed
):
    start()
    sandbox.inject("capacity", available=1)
    sandbox.inject("hide", times=0 if listed else None)
    autoscaler.increase(3)
    for _ in range(2):  # straight after the launch, and as the next pass sees it
        one_pass_with_steps(controller)
        assert (len(autoscaler.nodes()), len(autoscaler.failed())) == (3, 2)
        with refused(StatusCode.FAILED_PRECONDITION):
            autoscaler.decrease(-3)
    autoscaler.delete(*(key for key in autoscaler.nodes() if key.startswith("nodeyard:")))
    assert autoscaler.target() == 1

    autoscaler.increase(1)
    assert not autoscaler.failed(), "the last failure was taken for the answer to a new request"


def test_a_pool_short_of_its_min_counts_only_what_the_autoscaler_can_wait_for(
    autoscaler, operator, controller, yard, sandbox
):
    sandbox.inject("capacity", available=1)
    yard.pool("Machines", size={"desired": None, "min": 3, "max": 4})
    operator.apply()
    eventually(lambda: one_pass(controller) or (yard.instances() and controller.pools["web"].view.step_error))
    one_pass(controller)
    assert (autoscaler.target(), list(autoscaler.nodes())) == (1, provider_ids(yard))

    for delta, size in ((1, 3), (3, 4)):  # Within `min`, and past it.
        autoscaler.increase(delta)
        assert (autoscaler.target(), stored_size(yard)) == (1 + delta, size)
        eventually(lambda: one_pass(controller) or autoscaler.failed())
        assert len(autoscaler.failed()) == delta
        autoscaler.delete(*autoscaler.failed())
        assert (autoscaler.target(), len(autoscaler.nodes()), stored_size(yard)) == (1, 1, 3)

    autoscaler.increase(3)
    autoscaler.decrease(-3)
    assert (autoscaler.target(), stored_size(yard)) == (1, 3)
    with refused(StatusCode.FAILED_PRECONDITION, "min is 3"):
        autoscaler.delete(*provider_ids(yard))

    sandbox.clear_faults()
    yard.edit(fallback=[{"instanceType": "m5.large"}, FALLBACK[1]])  # The shortage is still remembered.
    operator.apply()
    settle(controller)
    assert autoscaler.target() == len(yard.instances()) == 3


def test_deletions_that_arrive_together_share_their_writes(
    autoscaler, start, controller, yard, sandbox, monkeypatch
):
    start({"min": 1, "max": 10})
    autoscaler.increase(9)
    settle(controller)
    kept, *unneeded = provider_ids(yard)
    calls = [*unneeded, "aws:///us-east-1a/i-0123456789abcdef0"]
    arrivals, submit, write = threading.Semaphore(0), Batches.submit, Executor.write

    def arrive(*arguments):
        arrivals.release()
        submit(*arguments)

    def slow_write(*arguments):
        """The first write lasts until every call has arrived."""
        monkeypatch.setattr(Executor, "write", write)
        assert all(arrivals.acquire(timeout=20) for _ in calls)
        write(*arguments)

    monkeypatch.setattr(Batches, "submit", arrive)
    monkeypatch.setattr(Executor, "write", slow_write)
    sandbox.clear_calls()
    with ThreadPoolExecutor(len(calls)) as threads:
        *errors, foreign = [
            each.exception() for each in [threads.submit(autoscaler.delete, n) for n in calls]
        ]
    assert (errors, foreign.code()) == ([None] * 9, StatusCode.INVALID_ARGUMENT)
    assert len(yard.writes("CreateTags")) <= 4
    assert (autoscaler.target(), stored_size(yard), set(autoscaler.nodes(DELETING))) == (1, 1, set(unneeded))
    settle(controller)
    assert provider_ids(yard) == [kept]


def test_a_refused_launch_is_an_error_of_another_class(autoscaler, start, controller, sandbox):
    start()
    sandbox.inject("error", operation="RunInstances", code="UnauthorizedOperation", status=403)
    autoscaler.increase(1)
    one_pass_with_steps(controller)
    assert [(each.code, each.error_class) for each in autoscaler.failed().values()] == [
        ("AccessDenied", OTHER_ERROR)
    ]


def test_tags_that_read_stale_neither_drain_nor_replace_a_machine(autoscaler, start, controller, yard, aws):
    def reads_as(size):
        book = yard.templates()[0]["LaunchTemplateId"]
        aws.ec2.create_tags(Resources=[book], Tags=[{"Key": "nodeyard:size", "Value": str(size)}])

    start()
    autoscaler.increase(3)
    settle(controller)
    machines = provider_ids(yard)
    reads_as(0)
    settle(controller)
    assert provider_ids(yard) == machines

    autoscaler.delete(machines.pop())  # not the oldest, which a pass would pick
    reads_as(3)
    aws.ec2.delete_tags(Resources=list(yard.instance_ids()), Tags=[{"Key": "nodeyard:doomed"}])
    yard.sandbox.clear_calls()
    settle(controller)
    assert (provider_ids(yard), stored_size(yard)) == (machines, 2)
    assert not yard.writes("RunInstances")


def test_a_write_that_fails_changes_no_target(autoscaler, start, sandbox):
    start()
    sandbox.inject("error", operation="CreateTags", code="UnauthorizedOperation", status=403)
    with refused(StatusCode.INTERNAL, "ec2:CreateTags"):
        autoscaler.increase(1)
    assert autoscaler.target() == 0


def test_a_size_from_the_spec_is_kept_when_the_pool_goes_back(autoscaler, start, controller, yard):
    start()
    autoscaler.increase(3)
    start({"max": 2})
    start()
    assert autoscaler.target() == 2
    start({"desired": 1})
    start()
    assert autoscaler.target() == len(yard.instances()) == 1


def test_the_surge_of_a_rollout_is_not_part_of_the_target(
    autoscaler, start, operator, controller, yard, kubernetes
):
    start({"min": 1})
    kubernetes.kubelet.never_join = lambda _: True
    yard.edit(template={"disk": {"sizeGiB": 77}})
    operator.apply()
    eventually(lambda: one_pass(controller) or len(autoscaler.nodes()) == 2)
    assert autoscaler.target() == 1


def test_the_template_node_has_the_least_of_each_resource(autoscaler, start):
    def template(*types):
        taints = [{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}]
        start(fallback=[{"instanceType": each} for each in types], labels={"team": "a"}, taints=taints)
        node = autoscaler.call("NodeGroupTemplateNodeInfo", id="web").node
        amounts = (node.status.capacity, node.status.allocatable)
        return node, *({name: amount.text for name, amount in each.items()} for each in amounts)

    node, capacity, allocatable = template("c5.xlarge", "r6g.large", "g4dn.xlarge")
    assert capacity == {"cpu": "2000m", "memory": "8192Mi", "pods": "29", "ephemeral-storage": "20480Mi"}
    assert (allocatable["cpu"], allocatable["memory"]) == ("1930m", "6584Mi")
    assert node.metadata.labels["team"] == "a"
    assert node.metadata.labels["nodeyard.dev/pool"] == "web"
    assert node.metadata.labels["nodeyard.dev/capacity-type"] == "on-demand"
    assert "kubernetes.io/arch" not in node.metadata.labels

    node, capacity, allocatable = template("g4dn.12xlarge", "g4dn.xlarge")
    assert capacity["nvidia.com/gpu"] == allocatable["nvidia.com/gpu"] == "1"
    assert node.metadata.labels["kubernetes.io/arch"] == "amd64"


def test_a_pool_with_requirements_promises_what_every_match_has_and_grows_by_the_cheapest(
    autoscaler, start, controller, yard
):
    wanted = {"families": ["c6a", "r6a"], "vcpus": {"min": 4, "max": 16}}
    start(fallback=[{"instanceRequirements": wanted}])
    capacity = autoscaler.call("NodeGroupTemplateNodeInfo", id="web").node.status.capacity
    assert [capacity[name].text for name in ("cpu", "memory", "pods")] == ["4000m", "8192Mi", "58"]
    autoscaler.increase(1)
    settle(controller)
    assert [each["InstanceType"] for each in yard.instances()] == ["c6a.xlarge"]


def test_the_template_node_fits_windows_pods_and_those_that_spread_over_zones(
    autoscaler, start, controller, yard
):
    def template():
        return autoscaler.call("NodeGroupTemplateNodeInfo", id="web").node

    start(fallback=[{"instanceType": "m5.xlarge"}, FALLBACK[1]], template={"ami": {"family": "Windows2022"}})
    node = template()
    assert node.status.allocatable["vpc.amazonaws.com/PrivateIPv4Address"].text == "9"
    assert node.status.capacity["ephemeral-storage"].text == "51200Mi"
    assert node.metadata.labels["kubernetes.io/os"] == "windows"
    promised = []
    for _ in range(2):
        promised.append(template().metadata.labels["topology.kubernetes.io/zone"])
        autoscaler.increase(1)
        settle(controller)
    assert promised == [each["Placement"]["AvailabilityZone"] for each in yard.instances()]
    assert len(set(promised)) == 2


def test_replies_have_the_field_numbers_that_the_autoscaler_reads(autoscaler, start):
    def at(data, *numbers):
        """The first value at this path, decoded with no schema."""
        for number in numbers:
            fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data))
            data = next(each.data for each in fields if each.field_number == number)
        return data

    start({"max": 7}, taints=[{"key": "k", "value": "v", "effect": "NoSchedule"}])
    assert [at(autoscaler.send("NodeGroups"), 1, number) for number in (1, 3)] == [b"web", 7]
    autoscaler.send("NodeGroupIncreaseSize", b"\x08\x02\x12\x03web")
    assert at(autoscaler.send("NodeGroupTargetSize", b"\x0a\x03web"), 1) == 2
    assert at(autoscaler.send("NodeGroupNodes", b"\x0a\x03web"), 1, 2, 1) == CREATING
    template = autoscaler.send("NodeGroupTemplateNodeInfo", b"\x0a\x03web")
    for node in (at(template, 1), at(template, 2)):
        assert [at(node, 2, 5, number) for number in (1, 2, 3)] == [b"k", b"v", b"NoSchedule"]
        assert b"/" in at(node, 1, 11, 1)  # A label's key. They come in any order, and each has a prefix.
        assert at(node, 3, 1, 2, 1)[:1].isdigit() and at(node, 3, 2, 2, 1)[:1].isdigit()
        assert [at(node, 3, 4, number) for number in (1, 2)] == [b"Ready", b"True"]


def test_what_is_served_is_what_the_proto_declares():
    served = descriptor_pb2.FileDescriptorProto.FromString(server.service().file.serialized_pb)
    assert served == compiled_proto(), "compile provider.proto again, as its first lines say"
