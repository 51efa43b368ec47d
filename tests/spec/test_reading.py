"""Files as people save them, and input that must be refused."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nodeyard.errors import SpecError
from nodeyard.spec import load, read_documents, starter_spec
from tests.spec.builders import BASE, CLUSTER, POOL, cluster, loaded, pool, problem, problems

ACCENTED = BASE + "  tags: {owner: Zoë}\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_endings_change_nothing(encoding, newline):
    assert loaded(ACCENTED.replace("\n", newline).encode(encoding)) == loaded(ACCENTED)
    assert problem((BASE + "  colour: red\n").replace("\n", newline).encode(encoding)).line == 15


@pytest.mark.parametrize(
    "text",
    [
        f"---\n# nothing\n---\n{BASE}---\n...\n",
        f"%YAML 1.2\n---\n{CLUSTER}...\n%YAML 1.2\n{POOL}",
        BASE.replace("WorkerPool", "workerpool"),
        f"\ufeff{CLUSTER}\ufeff{POOL}",
        json.dumps([cluster(), pool()], indent="\t"),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [pool(), cluster()]}, separators=",:"),
    ],
)
def test_other_ways_to_write_the_same_documents(text):
    assert loaded(text) == loaded(BASE)


def test_json_escapes_outside_the_basic_plane_are_read():
    content = "\U0001f680 \\ud83d\\ude80"
    text = json.dumps([cluster(), pool(node={"bootstrap": {"userData": content}})])
    assert loaded(text).pools[0].node.bootstrap.user_data == content


def test_a_legacy_encoding_is_refused_at_its_line():
    found = problem(ACCENTED.encode("cp1252"))
    assert (found.line, found.hint) == (15, "save the file as UTF-8")


def test_text_is_kept_as_typed():
    (found,) = loaded(
        BASE
        + "    ami: {release: 20260101}\n"
        + "    bootstrap: {files: [{path: /a, content: 1_0, mode: 0600}]}\n"
        + "  kubernetesVersion: 1.30\n"
        + "  labels: {a: yes, b: 42, 007: 1e3, on: 2026-01-01}\n"
    ).pools
    assert found.kubernetes_version == "1.30"
    assert found.spec.labels == {"a": "yes", "b": "42", "007": "1e3", "on": "2026-01-01"}
    assert {type(text) for pair in found.spec.labels.items() for text in pair} == {str}
    assert (found.node.ami.release, found.node.bootstrap.files[0].mode) == ("20260101", "0600")


def test_free_form_fields_get_ordinary_values():
    text = """\
    bootstrap: {kubeletConfig: {maxPods: 12, failSwapOn: no, clusterDomain: "1", kubeReserved: {cpu: 0.50}}}
    launchTemplateData: {CpuOptions: {CoreCount: 2}, EbsOptimized: true}
"""
    node = loaded(BASE + text).pools[0].node
    assert node.bootstrap.kubelet_config == {
        "maxPods": 12,
        "failSwapOn": False,
        "clusterDomain": "1",
        "kubeReserved": {"cpu": "0.50"},
    }
    assert node.launch_template_data == {"CpuOptions": {"CoreCount": 2}, "EbsOptimized": True}


def test_enum_values_take_any_letter_case():
    (found,) = loaded(
        cluster(), pool(type="MANAGED", capacityType="spot", node={"ami": {"type": "al2_arm_64"}})
    ).pools
    assert (found.type, found.spec.capacity_type, found.node.ami.type) == ("Managed", "Spot", "AL2_ARM_64")


def test_anchors_and_merge_keys():
    (found,) = loaded(
        BASE + "  labels: &both {a: x, b: x}\n  tags: {b: own, <<: [{a: first}, *both]}\n"
    ).pools
    assert found.tags == {"a": "first", "b": "own"}


def test_a_duplicate_key_names_both_lines():
    found = problem(BASE + "  type: Managed\n")
    assert (found.line, found.field, found.message) == (15, "spec.type", "is given twice, first on line 10")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\tlabels: {}\n", "not tabs"),
        ("  labels: {a: 'b}\n\n\n", "end of stream"),
        ("```\n", "Markdown"),
        ("  labels: *shared\n", "its own document"),
        ("  labels: !!python/object/apply:os.getcwd []\n", "YAML tag"),
        ("  labels: {{ values }}\n", "placeholder"),
        ("  labels: {<<: text}\n", "needs a mapping"),
        ("  labels: &loop {a: *loop}\n", "no anchor"),
        ("  labels: {a: \x1b[2J}\n", "U+001B"),
    ],
)
def test_broken_yaml_is_explained_at_its_line(text, words):
    found = problem(BASE + text)
    assert found.line == 15
    assert words in str(found)


def test_a_syntax_error_hides_no_later_document_and_causes_no_false_ones():
    found = problems(CLUSTER + "oops: : :\n" + POOL + "  scaleInOrder: Olddest\n")
    assert [(each.line, each.field) for each in found] == [(5, ""), (16, "spec.scaleInOrder")]


def laughs(levels):
    return (
        "a0: &a0 ["
        + "x" * 99
        + "]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(levels))
    )


def alias_chain(length):
    return "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(length))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: BASE + "#" * 20 * 2**20, "larger than 20 MB"),
        (lambda: "[" * 100_000, "50 levels"),
        (lambda: alias_chain(60), "50 levels"),
        (lambda: "[" + "a," * 50_001 + "]", "50,000 documents"),
        (lambda: laughs(30), "aliases expanded"),
        (lambda: "---\nkind: WorkerPool\n" * 5001, "5,000 pools"),
    ],
)
def test_input_past_a_limit_is_refused_with_that_alone(make, words):
    assert words in problem(make()).message


def test_fifty_levels_are_allowed():
    assert len(read_documents("[" * 50 + "]" * 50, "deep.yaml")) == 1


def test_the_reader_gives_importers_values_text_and_lines():
    (found,) = read_documents(
        b"# eksctl\nmetadata:\n  version: 1.30\ngroups:\n- {spot: true}\n- size: 3\n", "in.yaml"
    )
    assert found.data == {"metadata": {"version": 1.3}, "groups": [{"spot": True}, {"size": 3}]}
    assert found.typed["metadata"]["version"] == "1.30"
    assert str(found.problem("groups[1].size", "too small")) == "in.yaml:6: groups[1].size: too small"


def test_folders_are_read_at_any_depth_and_each_file_once(tmp_path):
    (tmp_path / "pools").mkdir()
    (tmp_path / "pools/general.YML").write_text(POOL)
    (tmp_path / "pools/up").symlink_to(tmp_path)
    (tmp_path / "cluster.json").write_text(json.dumps(cluster()))
    for other in ("README.md", ".hidden.yaml", "kustomization.yaml"):
        (tmp_path / other).write_text("not a spec")
    assert load(tmp_path, tmp_path / "cluster.json") == loaded(BASE)


def test_a_missing_file_and_an_empty_spec_are_errors(tmp_path):
    with pytest.raises(SpecError, match=r"absent\.yaml: cannot be read: No such file"):
        load(tmp_path / "absent.yaml")
    assert problem("# nothing\n").message == "the spec is empty"


def paths(data, path=()):
    steps = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return [path, *(each for step, child in steps for each in paths(child, (*path, step)))]


STARTER = list(yaml.safe_load_all(starter_spec()))
ANYTHING = st.sampled_from(
    [None, "", "x\x1b", -1, 10**30, 1.5, True, [], [None], [[]], {}, {"": {}}, {"a": None}]
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(paths(STARTER)[1:]), ANYTHING)
def test_any_value_anywhere_loads_or_gives_located_printable_problems(path, value):
    node = documents = json.loads(json.dumps(STARTER))
    for step in path[:-1]:
        node = node[step]
    node[path[-1]] = value
    try:
        loaded(json.dumps(documents))
    except SpecError as error:
        assert all(each.line and str(each).isprintable() for each in error.problems)
