"""How mistakes are reported: all at once, in place, with a fix, and with nothing that may be secret."""

import pytest

from tests.spec.builders import (
    BASE,
    CLUSTER,
    POOL,
    cluster,
    document,
    loaded,
    pool,
    problem,
    problems,
    template,
)

SHARED = """\
---
apiVersion: nodeyard.dev/v1alpha1
kind: NodeTemplate
metadata: {name: base}
spec:
  ami:
    gpu: true
  volumes:
    - deviceName: /dev/xvdc
      sizeGiB: 10
"""


def test_all_kinds_of_mistake_in_one_pool_come_together():
    text = BASE.replace("min: 1", "min: 5") + (
        "    disk: {type: gp2, iops: 4000}\n"
        "  labls: {}\n"
        "  fallback: [{instanceType: m5.large}]\n"
        "  tags: {'aws:x': y}\n"
    )
    assert [(each.file, each.line, each.field) for each in problems(text)] == [
        ("<stdin>", 11, "spec.size.min"),
        ("<stdin>", 15, "spec.template.disk.iops"),
        ("<stdin>", 16, "spec.labls"),
        ("<stdin>", 17, "spec.fallback"),
        ("<stdin>", 18, "spec.tags.aws:x"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("instanceTypes", "instanceType", "did you mean instanceTypes?"),
        ("instanceTypes", "instance_types", "did you mean instanceTypes?"),
        ("AutoScaling", "AutoScale", "did you mean AutoScaling?"),
        ("WorkerPool", "Workerpools", "did you mean WorkerPool?"),
        ("TargetCluster", "TargetClustr", "did you mean TargetCluster?"),
        ("    role", "  role", "did you mean spec.template.role?"),
        ("    role", "    rolle", "did you mean role?"),
        ("  template:", "  templat:", "did you mean template?"),
        ("  template:\n    role: demo-node", "  templateRef: other", "add that NodeTemplate"),
        ("  type", "  cluster: demmo\n  type", "did you mean demo?"),
        ("  type", "  capacityType: Sopt\n  spot: {maxPrice: 1}\n  type", "did you mean Spot?"),
        ("  type", "  labels: {a: }\n  type", 'write "" for empty text'),
        ("[m5.large]", "m5.large", "start each item with"),
        ("us-east-1", "us-east-1a", "such as us-east-1"),
        ("  size: {min: 1, max: 3}\n", "", "min, max, desired"),
        ("apiVersion: nodeyard.dev/v1alpha1\nkind: W", "kind: W", "add apiVersion"),
        (
            "nodeyard.dev/v1alpha1\nkind: WorkerPool",
            "eksctl.io/v1alpha5\nkind: ClusterConfig",
            "nodeyard import",
        ),
    ],
)
def test_one_slip_gives_one_problem_with_its_fix(old, new, hint):
    assert hint in problem(BASE.replace(old, new)).hint


@pytest.mark.parametrize(
    "text",
    [
        "    bootstrap: {userData: [hunter2]}\n",
        "    bootstrap: {userDataFrom: hunter2}\n",
        "    bootstrap: {userDataFrom: {file: hunter2}}\n",
        "    bootstrap: {userData: hunter2: x: y}\n",
        "    bootstrap: {userData: *hunter2}\n",
        "    bootstrap: {userData: !hunter2 }\n",
        "    bootstrap: {userdata: hunter2, maxPods: hunter2, onUserDataChange: hunter2}\n",
        "  tags: {token: hunter2!}\n",
        "--- hunter2\n",
    ],
)
def test_values_are_never_echoed(text):
    assert "hunter2" not in repr(problems(BASE + text))


def test_control_characters_are_spelled_out():
    found = problems(
        BASE + '  "\\e[2J\\u202e": 1\n  templateRef: "\\e]0;x\\a"\n  labels: {"\\n": a, "\\n": b}\n'
    )
    assert all(str(each).isprintable() for each in found)
    assert found[0].field == "spec.\\x1b[2J\\u202e"


def test_a_flood_of_mistakes_is_cut_short():
    found = problems(BASE + "".join(f"  x{number}: 1\n" for number in range(300)))
    assert (len(found), found[0].message) == (201, "has 100 more problems")


def test_a_mistake_in_a_shared_template_is_reported_once():
    pools = [pool(name, templateRef="base") for name in "abc"]
    assert problem(cluster(), template(keepVersions=0), *pools).field == "spec.keepVersions"


@pytest.mark.parametrize(
    ("overlay", "name", "line", "field"),
    [
        ("", "template.ami.gpu", 22, "spec.ami.gpu"),
        ("", "template.ami.release", 21, "spec.ami.release"),
        ("", "template.volumes[0].sizeGiB", 25, "spec.volumes[0].sizeGiB"),
        ("", "template.volumes.0.sizeGiB", 25, "spec.volumes[0].sizeGiB"),
        ("", "template.role", 14, "spec.template.role"),
        ("", "template.keyName", 13, "spec.template.keyName"),
        ("", "subnets", 9, "spec.subnets"),
        ("    ami: {gpu: false}\n", "template.ami.gpu", 15, "spec.template.ami.gpu"),
        ("    ami: {family: AL2}\n", "template.ami.gpu", 23, "spec.ami.gpu"),
        ("    ami: null\n", "template.ami.gpu", 15, "spec.template.ami.gpu"),
        ("  labels:\n    a: b\n    a.io/c.d: e\n", "labels.a.io/c.d", 17, "spec.labels.a.io/c.d"),
    ],
)
def test_a_problem_points_at_the_line_that_set_the_field(overlay, name, line, field):
    found = loaded(BASE + overlay + "  templateRef: base\n" + SHARED).pools[0].problem(name, "is odd")
    assert (found.line, found.field, found.message) == (line, field, "pool general: is odd")


def test_other_checks_join_the_report_for_pools_that_parsed():
    def check(found):
        yield found.problem("type", "is odd")

    found = problems(
        cluster(region="x"), pool("a"), pool("b", size="x"), pool("c", targetGroupARNs=None), checks=[check]
    )
    assert [each.message for each in found if "odd" in each.message] == ["pool a: is odd", "pool c: is odd"]
    assert len(found) == 4


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([BASE + POOL], "repeats WorkerPool general at <stdin>:6"),
        ([BASE + "---\n" + CLUSTER], "repeats TargetCluster demo"),
        ([POOL], "there is no TargetCluster"),
        ([cluster(), template(), template()], "repeats NodeTemplate base"),
        ([cluster(), cluster("other"), pool()], "several TargetClusters"),
        ([cluster(), cluster("other", eksName="demo")], "same cluster as demo"),
        ([cluster(eksName="a", selfManaged={"vpcId": "vpc-1"})], "no effect beside selfManaged"),
        ([cluster("a.example.com")], "holds no dot"),
        ([cluster(accountId="1" * 12, assumeRoleARN=f"arn:aws:iam::{'2' * 12}:role/a")], "another account"),
        ([cluster(), pool("a", adopt={"name": "old"}), pool("b", adopt={"name": "old"})], "already adopted"),
        ([cluster(), document("WorkerPool", "Big_Pool", pool()["spec"])], "lower-case letters"),
    ],
)
def test_documents_that_do_not_fit_together(parts, words):
    assert words in problem(*parts).message


def test_clusters_of_one_name_may_be_in_different_accounts_or_regions():
    parts = [cluster(name, eksName="demo", accountId=name * 12) for name in "12"] + [
        cluster(region="eu-west-1")
    ]
    assert [each.name for each in loaded(*parts).clusters] == ["demo"] * 3


def test_another_check_does_not_repeat_a_field_that_is_already_refused():
    parts = cluster(), pool(labels={"k8s.io/a": "b"})
    assert len(problems(*parts, checks=[lambda found: [found.problem("labels.k8s.io/a", "is odd")]])) == 1
