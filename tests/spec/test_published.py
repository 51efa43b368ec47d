"""The schemas, the starter spec and the field reference agree with the models."""

import json
import re
from pathlib import Path
from typing import get_args

import botocore.session
import pytest
import yaml
from jsonschema import Draft202012Validator

from nodeyard.spec import AmiType, VolumeType, WorkerPool, json_schema, starter_spec, structural_schema
from tests.spec import reference
from tests.spec.builders import cluster, loaded, pool

EDITOR = Draft202012Validator(json_schema())


def test_the_starter_is_the_quickstart_and_has_each_pool_type():
    assert starter_spec() == (Path(__file__).parents[2] / "examples/quickstart.yaml").read_text()
    spec = loaded(starter_spec())
    assert ([each.type for each in spec.pools], spec.warnings) == (["Managed", "AutoScaling", "Machines"], ())


def test_the_json_schema_accepts_good_documents():
    Draft202012Validator.check_schema(EDITOR.schema)
    overlay = {
        "keyName": None,
        "ami": {"family": None},
        "bootstrap": {"userDataFrom": {"secret": {"key": "a"}}},
    }
    for document in [*yaml.safe_load_all(starter_spec()), pool(node=overlay, rollout={"maxSurge": "10%"})]:
        EDITOR.validate(document)


@pytest.mark.parametrize(
    "document",
    [
        {**cluster(), "kind": "Other"},
        cluster(region="moon"),
        pool(colour="red"),
        pool(type="Fleet"),
        pool(size={"min": -1, "max": 1}),
        pool(size={"min": 1, "max": 2**31}),
        pool(labels={"a": "b c"}),
        pool(rollout={"drainTimeout": "soon"}),
        pool(node={"volumes": [{"sizeGiB": 1}]}),
    ],
)
def test_the_json_schema_refuses_bad_documents(document):
    assert not EDITOR.is_valid(document)


def test_the_structural_schema_holds_nothing_that_a_crd_cannot():
    schema = structural_schema(WorkerPool)
    assert not re.search(
        r'"(\$ref|default|const|patternProperties|propertyNames|ge|le)":', json.dumps(schema)
    )
    assert not re.search(r'"additionalProperties": (true|false)', json.dumps(schema))
    free_form = schema["properties"]["spec"]["properties"]["template"]["properties"]["launchTemplateData"]
    assert free_form["x-kubernetes-preserve-unknown-fields"] and free_form["nullable"]


@pytest.mark.parametrize(
    ("ours", "service", "shape"), [(AmiType, "eks", "AMITypes"), (VolumeType, "ec2", "VolumeType")]
)
def test_enums_are_spelled_as_in_aws(ours, service, shape):
    assert set(get_args(ours)) == set(
        botocore.session.get_session().get_service_model(service).shape_for(shape).enum
    )


def test_the_field_reference_is_current_and_its_example_loads():
    text = reference.PAGE.read_text()
    assert text == reference.page(), "run: python -m tests.spec.reference"
    assert loaded(text.split("```yaml\n")[1].split("```")[0]).pools[0].node.disk.size_gib == 200
