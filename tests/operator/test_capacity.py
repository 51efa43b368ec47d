"""Shortages, lost machines and the interruption queue."""

import json
import re

import pytest

from nodeyard.operator import notices
from tests.support.operator import CHART, eventually
from tests.support.yard import tags_of

FALLBACK = [{"instanceType": "m5.large", "capacityType": "Spot"}, {"instanceType": "m6a.large"}]
INSTANCE = "i-0123456789abcdef0"


def event(kind, detail, source="aws.ec2"):
    return json.dumps({"version": "0", "source": source, "detail-type": kind, "detail": detail})


def spot_warning(instance):
    return event(
        "EC2 Spot Instance Interruption Warning", {"instance-id": instance, "instance-action": "terminate"}
    )


def health(*instances, **detail):
    entities = [{"entityValue": each} for each in instances]
    detail = {
        "service": "EC2",
        "eventTypeCategory": "scheduledChange",
        "affectedEntities": entities,
        **detail,
    }
    return event("AWS Health Event", detail, "aws.health")


def state_change(instance, state):
    return event("EC2 Instance State-change Notification", {"instance-id": instance, "state": state})


def test_a_shortage_falls_back_and_an_exhausted_list_is_reported(operator, yard, sandbox, aws):
    replica = operator.start(period="500ms")
    sandbox.inject("capacity", market="spot")
    yard.pool("Machines", nodes=1, fallback=FALLBACK)
    operator.apply()
    operator.settle()
    in_use = {"entry": 2, "instanceType": "m6a.large", "capacityType": "OnDemand", "nodes": 1}
    assert operator.get()["status"]["fallback"] == [in_use]
    assert operator.condition("web", "CapacityAvailable")["reason"] == "FellBack"
    assert operator.events().count("FellBack") == replica.metric("nodeyard_fallbacks_total", pool="web") == 1
    eventually(lambda: replica.metric("nodeyard_pool_fallback_monthly_cost", pool="web") > 0, "the cost")
    assert replica.metric("nodeyard_pool_monthly_cost", pool="web", currency="USD") == 64.67

    lost = yard.instance_ids()
    aws.ec2.terminate_instances(InstanceIds=list(lost))
    eventually(lambda: yard.instance_ids() - lost, "a periodic pass to replace the machine")

    sandbox.inject("capacity")
    yard.edit(size={"desired": 2})
    operator.apply()
    condition = operator.await_reason("web", "NoCapacity", "CapacityAvailable")
    assert condition["status"] == "False"
    assert "m6a.large" in condition["message"]


def test_an_interrupted_instance_is_replaced_and_drained_at_once(operator, yard, sandbox, aws, kubernetes):
    replica = operator.start()
    yard.cluster["interruptionQueue"] = "notices"
    yard.pool("Machines", nodes=1, fallback=FALLBACK)
    yard.pool("AutoScaling", "group", nodes=1)
    operator.apply()
    operator.await_reason("demo", "QueueUnreadable", plural="targetclusters")
    queue = aws.sqs.create_queue(QueueName="notices")["QueueUrl"]
    operator.await_reason("demo", "Ready", plural="targetclusters")
    operator.settle()
    (spot,), (member,) = yard.instances(), yard.instance_ids("group")
    foreign = next(iter(kubernetes.kubelet.ignored))
    kubernetes.run_pod("app", spot["PrivateDnsName"])
    kubernetes.kubelet.never_join = lambda machine: machine.id not in (spot["InstanceId"], member)

    warning = spot_warning(spot["InstanceId"])
    for body in (
        "{",
        spot_warning(foreign),
        spot_warning(INSTANCE),
        warning,
        warning,
        health(foreign, member),
    ):
        aws.sqs.send_message(QueueUrl=queue, MessageBody=body)
    eventually(lambda: not kubernetes.pods(), "the drain, with no replacement Ready")
    kubernetes.kubelet.never_join = lambda _: False
    eventually(
        lambda: spot["InstanceId"] not in yard.instance_ids() and member not in yard.instance_ids("group")
    )
    operator.settle()

    (replacement,) = yard.instances()
    assert replacement["Placement"]["AvailabilityZone"] != spot["Placement"]["AvailabilityZone"]
    assert len(yard.instances("group")) == 1
    assert operator.events().count("Interrupted") == 1
    assert replica.metric("nodeyard_interruptions_total") == 2
    untouched = aws.ec2.describe_instances(InstanceIds=[foreign])["Reservations"][0]["Instances"][0]
    assert "nodeyard:doomed" not in tags_of(untouched)
    counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    eventually(
        lambda: (
            set(aws.sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=counts)["Attributes"].values())
            == {"0"}
        )
    )

    aws.ec2.terminate_instances(InstanceIds=[replacement["InstanceId"]])
    aws.sqs.send_message(QueueUrl=queue, MessageBody=state_change(replacement["InstanceId"], "shutting-down"))
    eventually(yard.instances, "a replacement, with no periodic pass")


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "null",
        pytest.param("[" * 100_000, id="deep"),
        '{"Event": "autoscaling:TEST_NOTIFICATION"}',
        spot_warning(None),
        spot_warning("i-*"),
        spot_warning([INSTANCE]),
        spot_warning(INSTANCE).replace("aws.ec2", "someone.else"),
        event("EC2 Instance Rebalance Recommendation", {"instance-id": INSTANCE}),
        state_change(INSTANCE, "running"),
        health(INSTANCE, eventTypeCategory="issue"),
        health(INSTANCE, statusCode="closed"),
        health(affectedEntities=[1, None]),
        health("vol-0123456789abcdef0"),
    ],
)
def test_other_messages_call_for_nothing(body):
    assert notices.read(body) == []


def test_the_terraform_module_subscribes_to_exactly_what_is_acted_on():
    module = (CHART.parents[1] / "terraform/modules/cluster/interruptions.tf").read_text()
    detail = {**json.loads(health(INSTANCE))["detail"], "instance-id": INSTANCE, "state": "stopped"}
    detail["EC2InstanceId"] = INSTANCE
    rules = re.findall(r'source = "(.+)", type = "(.+)"', module)
    causes = [[each.cause for each in notices.read(event(kind, detail, source))] for source, kind in rules]
    assert causes == [
        ["spot interruption"],
        ["capacity reservation interruption"],
        [None],
        [None],
        ["scheduled event"],
    ]


def test_an_instance_that_is_going_already_is_not_doomed():
    hook = event("EC2 Instance-terminate Lifecycle Action", {"EC2InstanceId": INSTANCE}, "aws.autoscaling")
    assert notices.read(hook) == notices.read(state_change(INSTANCE, "stopped")) == [(INSTANCE, None)]
