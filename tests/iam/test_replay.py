"""Every call of the end-to-end scenarios, put to an independent evaluator with the generated policy.

One test reads all the recordings, so that parallel workers do not each have to make them.
"""

import copy
import re
from dataclasses import replace

from nodeyard.model.operations import CATALOGUE
from tests.iam.scenarios import SCENARIOS, Recorder
from tests.support.policies import evaluate, listed, statements
from tests.support.yard import Yard

_FIRST_USE = "AWS creates a service-linked role as the caller, on an account's first use"
_ENCRYPTS = "EC2 uses a volume's key as whoever launches the instance"
# Statements and actions that no recorded call needs.
ONLY_FOR_AWS = {
    ("ServiceRoles", "iam:CreateServiceLinkedRole"): _FIRST_USE,
    ("NodeGroupServiceRole", "iam:GetRole"): "EKS checks as the caller that its service-linked role exists",
    ("KeysThroughEc2", "kms:CreateGrant"): _ENCRYPTS,
    ("KeysThroughEc2", "kms:Decrypt"): _ENCRYPTS,
    ("KeysThroughEc2", "kms:GenerateDataKeyWithoutPlaintext"): _ENCRYPTS,
    ("KeysThroughEc2", "kms:ReEncryptFrom"): _ENCRYPTS,
    ("KeysThroughEc2", "kms:ReEncryptTo"): _ENCRYPTS,
    ("AssumedRole", "sts:TagSession"): "STS asks for it when the caller's session has transitive tags",
    ("TagUnclaimedNodeGroups", "eks:TagResource"): "EKS may check a new node group's tags on its own ARN",
    ("BackingGroups", "autoscaling:SuspendProcesses"): "IAM may not yet see the tag written a call earlier",
}
_NEIGHBOUR = "demo-2"
_OWNER = "aws:ResourceTag/nodeyard:cluster"


def test_policies_allow_every_call_and_nothing_to_spare(tmp_path, sandbox, aws, clock, subtests):
    calls = []
    for name, scenario in SCENARIOS.items():
        with subtests.test(name):
            sandbox.reset()
            recorder = Recorder(Yard(tmp_path, sandbox, aws, clock), name)
            scenario(recorder, recorder.yard)
            calls += recorder.calls
    asked = [(call, access) for call in calls for access in call.accesses]
    verdicts = list(zip(asked, evaluate([(call.policy, access) for call, access in asked]), strict=True))

    with subtests.test("every call is allowed"):
        assert not {f"{call.scenario}: {access}" for (call, access), sids in verdicts if not sids}
    with subtests.test("every operation is in a scenario"):
        assert {call.call for call in calls} == set(map(str, CATALOGUE))
    with subtests.test("the same writes are denied on another cluster's resources"):
        assert not allowed_next_door(calls)
    with subtests.test("removing any action from a statement is caught"):
        declared = {(each.statement, each.action) for op in CATALOGUE for each in op.permissions if each.uses}
        assert declared - caught_removals(verdicts) == ONLY_FOR_AWS.keys()


def allowed_next_door(calls):
    cases = [
        (call.policy, theirs)
        for call in calls
        if call.writes
        for access in call.accesses
        if access.action.replace("ec2:", "") == call.call.replace("ec2:", "")
        for theirs in next_door(access)
    ]
    assert len(cases) > 500
    return {access for (_, access), sids in zip(cases, evaluate(cases), strict=True) if sids}


def next_door(access):
    """The same request, where the resource is the neighbour's, or is to become so."""
    context = dict(access.context)
    owner = "aws:RequestTag/nodeyard:cluster"
    if owner in context:
        yield replace(access, context=tuple({**context, owner: _NEIGHBOUR}.items()))
    if ":cluster/demo" in access.resource or ":nodegroup/demo/" in access.resource:
        yield replace(access, resource=access.resource.replace("/demo", f"/{_NEIGHBOUR}", 1))
    exists = not access.resource.endswith("-0") and access.action != "autoscaling:CreateAutoScalingGroup"
    if exists and re.search(
        r":(instance|volume|network-interface|launch-template|autoScalingGroup)[/:]", access.resource
    ):
        yield replace(access, context=tuple({**context, _OWNER: _NEIGHBOUR}.items()))


def caught_removals(verdicts):
    """Take each action out of its statement, and replay a call that only this statement allowed."""
    witnesses = {}
    for (call, access), sids in verdicts:
        if len(names := set(map(unnumbered, sids))) == 1:
            witnesses.setdefault((names.pop(), access.action), (call.policy, access))
    cases = [(without(policy, *grant), access) for grant, (policy, access) in witnesses.items()]
    return {grant for grant, sids in zip(witnesses, evaluate(cases), strict=True) if not sids}


def unnumbered(sid):
    return re.sub(r"(?<!Ec)\d+$", "", sid)


def without(policy, sid, action):
    policy = copy.deepcopy(policy)
    for statement in statements(policy):
        if unnumbered(statement["Sid"]) == sid:
            statement["Action"] = [each for each in listed(statement["Action"]) if each != action]
    for document in policy:
        document["Statement"] = [each for each in document["Statement"] if each["Action"]]
    return [document for document in policy if document["Statement"]]
