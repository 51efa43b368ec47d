"""The chart's ServiceMonitor and alert rules, against what the operator exports."""

import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client import REGISTRY

from tests.support.chart import rendered
from tests.support.debian import unpacked
from tests.support.operator import settle

TARGET = {"job": "nodeyard-metrics", "namespace": "ops"}


@pytest.fixture(scope="module")
def chart():
    return rendered(serviceMonitor={"enabled": True}, autoscaler={"enabled": True, "tlsSecret": "tls"})


@pytest.fixture
def rules(chart):
    return chart["PrometheusRule"][0]["spec"]["groups"][0]["rules"]


def test_the_monitor_scrapes_the_operators_port_and_no_other(chart):
    monitor, pod = chart["ServiceMonitor"][0]["spec"], chart["Deployment"][0]["spec"]["template"]
    wanted = monitor["selector"]["matchLabels"].items()
    (service,) = (each for each in chart["Service"] if wanted <= each["metadata"]["labels"].items())
    (endpoint,), (port,), (container,) = (
        monitor["endpoints"],
        service["spec"]["ports"],
        pod["spec"]["containers"],
    )
    assert service["metadata"]["name"] == TARGET["job"] and endpoint["port"] == port["name"]
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert {"name": port["targetPort"], "containerPort": port["port"]} in container["ports"]
    assert f"--http-address=:{port['port']}" in container["args"]


def test_alerts_can_be_left_out(rules):
    monitor = {"enabled": True, "skipAlerts": [rules[0]["alert"]], "labels": {"release": "prometheus"}}
    (fewer,) = rendered(serviceMonitor=monitor)["PrometheusRule"]
    assert fewer["spec"]["groups"][0]["rules"] == rules[1:]
    assert fewer["metadata"]["labels"]["release"] == "prometheus"
    assert "PrometheusRule" not in rendered(serviceMonitor={"enabled": True, "alerts": False})


def test_the_rules_name_only_series_that_the_operator_exports(rules, operator, controller, yard):
    yard.pool(nodes=1)
    operator.apply()
    yard.sandbox.inject("throttle", times=1)
    settle(controller)
    samples = [sample for family in REGISTRY.collect() for sample in family.samples]

    for rule in rules:
        selectors = re.findall(r"(\w+)\{(.*?)\}", rule["expr"])
        assert len(selectors) == rule["expr"].count("nodeyard_") > 0
        kept = {name for names in re.findall(r"by \((.*?)\)", rule["expr"]) for name in names.split(", ")}
        for metric, matchers in selectors:
            wanted = dict(re.findall(r'(\w+)="(.*?)"', matchers))
            series = [each.labels | TARGET for each in samples if each.name == metric]
            assert TARGET.items() <= wanted.items()
            assert any(wanted.items() <= each.items() and kept <= each.keys() for each in series), (
                metric,
                wanted,
            )
        words = rule["annotations"]["summary"] + rule["annotations"]["description"]
        assert set(re.findall(r"\$labels\.(\w+)", words)) <= kept


LEADS = {"nodeyard_leader{%s}": "1x60"}
STALLED = {'nodeyard_pool_condition{%s, pool="web", condition="Stalled", status="true"}': "1x60"}
HELD = 'nodeyard_pool_held{%s, pool="web", reason="CanaryFailed"}'
READY, DESIRED = (f'nodeyard_nodes{{%s, pool="web", state="{each}"}}' for each in ("ready", "desired"))
UNKNOWN = 'nodeyard_pool_condition{%s, pool="web", condition="Ready", status="unknown"}'
THROTTLES = 'nodeyard_aws_throttles_total{%s, operation="ec2:RunInstances"}'
CALLS = {'nodeyard_aws_calls_total{%s, operation="ec2:RunInstances", outcome="ok"}': "0+10x60"}

# An hour of each series, a value a minute, and the alert that fires at its end.
HOURS = [
    (LEADS | CALLS | {READY: "3x60", DESIRED: "3x50 8x10", THROTTLES: "0+1x60", UNKNOWN: "0x60"}, None),
    ({}, "NodeyardHasNoLeader"),
    ({"nodeyard_leader{%s}": "0x60"}, "NodeyardHasNoLeader"),
    (LEADS | {READY: "3x60", DESIRED: "8x60"}, "NodeyardPoolIsShort"),
    (LEADS | STALLED | {HELD: "0x60"}, "NodeyardPoolIsStalled"),
    (LEADS | STALLED | {HELD: "1x60"}, "NodeyardCanaryFailed"),
    (LEADS | {UNKNOWN: "1x60"}, "NodeyardPoolIsNotSeen"),
    (LEADS | CALLS | {THROTTLES: "0+5x60"}, "NodeyardIsThrottled"),
]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("apt-get"), reason="promtool comes from Debian")
def test_prometheus_fires_each_alert_for_its_trouble_alone(chart, rules, tmp_path):
    def case(series, alert):
        target = ", ".join(f'{name}="{value}"' for name, value in TARGET.items())
        firing = 'count by (alertname) (ALERTS{alertstate="firing", namespace="ops"})'
        samples = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
        return {
            "interval": "1m",
            "input_series": [{"series": name % target, "values": values} for name, values in series.items()],
            "promql_expr_test": [{"expr": firing, "eval_time": "60m", "exp_samples": samples}],
        }

    assert {alert for _, alert in HOURS} == {None, *(rule["alert"] for rule in rules)}
    tests = {"rule_files": ["rules.yaml"], "tests": [case(*each) for each in HOURS]}
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(tests))
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(chart["PrometheusRule"][0]["spec"]))
    promtool = unpacked("prometheus") / "usr/bin/promtool"
    for verb, file in (("check", "rules.yaml"), ("test", "tests.yaml")):
        subprocess.run([promtool, verb, "rules", file], cwd=tmp_path, check=True)
