"""An unknown field's hint names what was meant and where it belongs, or guesses nothing."""

import pytest
import yaml

from nodeyard.spec import unknown_fields
from nodeyard.spec.places import did_you_mean
from tests.spec.builders import cluster, pool, problem, template

SLIPS = """\
NodeTemplate spec.labels {a: b} => it belongs in a WorkerPool, as spec.labels
NodeTemplate spec.startupTaints [] => it belongs in a WorkerPool, as spec.startupTaints
NodeTemplate spec.instanceTypes [a] => it belongs in a WorkerPool, as spec.instanceTypes
NodeTemplate spec.userData x => did you mean spec.bootstrap.userData?
NodeTemplate spec.type gp3 => did you mean spec.disk.type?
NodeTemplate spec.amiFamily AL2 => did you mean spec.ami.family?
TargetCluster spec.labels {a: b} => did you mean spec.poolDefaults.labels?
TargetCluster spec.version x => did you mean kubernetesVersion?
TargetCluster spec.name x => did you mean metadata.name?
TargetCluster spec.poolDefaults.role x => did you mean spec.poolDefaults.template.role?
TargetCluster spec.poolDefaults.template.labels {a: b} => did you mean spec.poolDefaults.labels?
WorkerPool spec.template.labels {a: b} => did you mean spec.labels?
WorkerPool spec.region x => it belongs in a TargetCluster, as spec.region
WorkerPool spec.minSize 1 => did you mean spec.size.min?
WorkerPool spec.desired_capacity 1 => did you mean spec.size.desired?
WorkerPool spec.maxsurg 1 => did you mean spec.rollout.maxSurge?
WorkerPool spec.rollout.timeZone UTC => did you mean spec.rollout.windows[].timeZone?
WorkerPool spec.template.disk.size 100Gi => did you mean sizeGiB?
WorkerPool spec.disruption {} => choose from cluster
WorkerPool spec.iam {} => choose from cluster
WorkerPool spec.rollout.strategy Rolling => choose from mode
WorkerPool spec.template.ami.name x => choose from family
"""


@pytest.mark.parametrize("line", SLIPS.splitlines())
def test_a_slip_is_reported_once_with_a_hint_for_its_own_document(line):
    slip, hint = line.split(" => ")
    kind, field, value = slip.split(" ", 2)
    documents = [cluster(), template(), pool("a", templateRef="base"), pool("b", templateRef="base")]
    node = next(each for each in documents if each["kind"] == kind)
    *parents, name = field.split(".")
    for step in parents:
        node = node.setdefault(step, {})
    node[name] = yaml.safe_load(value)
    found = problem(*documents)
    assert (found.field, found.hint[: len(hint)]) == (field, hint)


def test_no_field_is_suggested_for_itself():
    names = {place.path[-1] for places in unknown_fields._places_by_name().values() for place in places}
    for kind in ("TargetCluster", "NodeTemplate", "WorkerPool"):
        known = unknown_fields.outline_of(kind)["properties"]["spec"]["properties"]
        for name in names - set(known):
            hint = unknown_fields.hint(kind, ("spec", name), "x")
            assert hint not in (f"did you mean {name}?", f"did you mean spec.{name}?")


def test_a_name_is_suggested_only_if_it_is_like_the_one_typed():
    assert did_you_mean("startupTaints", ["targetGroupARNs"]) == "choose from targetGroupARNs"
    assert did_you_mean("web", ["web", "batch"]) == "choose from batch"
    for typed in ("wbe", "wob", "we", "WEB"):
        assert did_you_mean(typed, ["batch", "web"]) == "did you mean web?"
