"""What the chart makes of its values."""

import pytest

from tests.support.chart import Refused, pod, rendered

SPREAD = {"topologyKey": "rack", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
IN_ZONE = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
OWN_NODES = {
    "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [IN_ZONE]}}
}


@pytest.mark.parametrize(
    ("image", "name"),
    [
        ({"repository": "host:5000/x"}, "host:5000/x:0.1.0"),
        ({"repository": "host:5000/x:v2"}, "host:5000/x:v2"),
        ({"repository": "x", "tag": 20260101}, "x:20260101"),
        ({"repository": "x@sha256:abc"}, "x@sha256:abc"),
        ({"repository": "x:v2@sha256:abc"}, "x:v2@sha256:abc"),
        ({"repository": "x@sha256", "tag": "abc"}, "x@sha256:abc"),
        ({"repository": "x", "tag": "sha256:abc"}, "x@sha256:abc"),
        ({"repository": "x", "tag": "@sha256:abc"}, "x@sha256:abc"),
        ({"repository": "x", "tag": "v2@sha256:abc"}, "x:v2@sha256:abc"),
        ({"repository": "x", "digest": "sha256:abc"}, "x@sha256:abc"),
        ({"repository": "x", "tag": "v2", "digest": "abc"}, "x:v2@sha256:abc"),
    ],
)
def test_an_image_is_named_in_any_of_the_usual_ways(image, name):
    assert pod(image=image)["spec"]["containers"][0]["image"] == name


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": {"repository": "x@sha256:abc", "digest": "sha256:def"}}, "both sha256:abc and sha256:def"),
        ({"image": {"repository": "x:v1", "tag": "v2"}}, "both v1 and v2"),
        ({"image": {"digest": "latest"}}, "hexadecimal"),
        ({"secrets": [{"namespace": "a", "name": "join"}]}, "'name' not allowed"),
        ({"secrets": [{"names": ["join"]}]}, "needs a namespace"),
        ({"spotNodes": "never"}, "'Avoid', 'Never', 'Allow'"),
        ({"spotNodes": "Never", "affinity": OWN_NODES}, "replaces the rule of spotNodes"),
        ({"serviceMonitor": {"enabled": True}, "metricsService": {"enabled": False}}, "nothing to scrape"),
        ({"serviceMonitor": {"enabled": True, "skipAlerts": ["Short"]}}, "no alert Short"),
        ({"serviceAccount": {"create": False, "annotations": {"a": "b"}}}, "Annotate your own"),
        ({"autoscaler": {"enabled": True, "tlsSecret": "tls", "port": 8080}}, "must differ"),
    ],
)
def test_a_value_that_would_be_lost_is_refused(values, message):
    with pytest.raises(Refused, match=message):
        rendered(**values)


@pytest.mark.parametrize(
    ("value", "on"), [(1, True), ("True", True), (0, False), ("", False), ("false", False)]
)
def test_a_switch_may_be_a_number_or_text(value, on):
    autoscaler = {"enabled": value, "tlsSecret": "tls"}
    found = rendered(allowForcedDrains=value, admissionPolicy=value, autoscaler=autoscaler)
    assert any("delete" in rule["verbs"] for rule in found["ClusterRole"][0]["rules"]) is on
    assert ("ValidatingAdmissionPolicy" in found) is on
    assert ("autoscaler" in str(found["Deployment"])) is ("autoscaler" in str(found["Service"])) is on


def test_entries_for_one_namespace_share_a_role():
    secrets = [{"namespace": "a", "names": ["one"]}, {"namespace": 7}, {"namespace": "a", "names": [2]}]
    secrets[0]["comment"] = "The released chart let an entry have other keys."
    granted = [
        (role["metadata"]["namespace"], [rule["resourceNames"] for rule in role["rules"]])
        for role in rendered(secrets=secrets)["Role"]
        if role["metadata"]["name"] == "nodeyard-secrets"
    ]
    assert sorted(granted) == [("7", [[]]), ("a", [["one"], ["2"]])]


def test_the_users_own_placement_wins():
    selected = SPREAD | {"labelSelector": {"matchLabels": {"team": "platform"}}}
    own = pod(affinity=OWN_NODES, topologySpreadConstraints=[selected, SPREAD])
    kept, completed = own["spec"]["topologySpreadConstraints"]
    assert own["spec"]["affinity"] == OWN_NODES and kept == selected
    selector = completed.pop("labelSelector")["matchLabels"]
    assert selector and selector.items() <= own["metadata"]["labels"].items()
    assert completed == SPREAD

    anywhere = pod(spotNodes="Allow", topologySpreadConstraints=[])["spec"]
    assert list(anywhere["affinity"]) == ["podAntiAffinity"] and not anywhere["topologySpreadConstraints"]
    apart = pod(affinity={"podAntiAffinity": {}})["spec"]["affinity"]
    assert apart["podAntiAffinity"] == {} and apart["nodeAffinity"]


@pytest.mark.parametrize("release", ["1st.fleet", "n" * 53])
def test_any_release_name_gives_valid_services(release, bare_kubernetes):
    services = rendered(release, autoscaler={"enabled": True, "tlsSecret": "tls"})["Service"]
    assert len({each["metadata"]["name"] for each in services}) == 2
    for service in services:
        del service["metadata"]["namespace"]
        bare_kubernetes.request("POST", "/api/v1/namespaces/default/services", service, dryRun="All")


def test_annotations_become_text():
    given = {"prometheus.io/scrape": True, "prometheus.io/port": 8080, "team": "a: b"}
    assert sorted(pod(podAnnotations=given)["metadata"]["annotations"].values()) == ["8080", "a: b", "true"]


def test_a_service_account_may_be_somebody_elses():
    found = rendered(serviceAccount={"create": False, "name": "irsa"})
    assert "ServiceAccount" not in found
    assert {each["subjects"][0]["name"] for each in found["RoleBinding"] + found["ClusterRoleBinding"]} == {
        "irsa"
    }
