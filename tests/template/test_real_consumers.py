"""User data, fed to the real kubelet, cloud-init and PowerShell."""

from dataclasses import replace

import pytest

from nodeyard import template
from nodeyard.errors import SpecError
from nodeyard.template import shapes
from nodeyard.template.kubelet import fields, flags, gates
from tests.template.builders import IPV4, TAINT, multipart, node_config, pool, render, script_part, user_data
from tests.template.consumers import KUBELET_VERSION, cloud_init, kubelet, kubelet_of, powershell

pytestmark = pytest.mark.slow

CLUSTER = replace(IPV4, version=KUBELET_VERSION)
MINOR = int(KUBELET_VERSION.split(".")[1])


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """Shared, so that kubelet makes its certificate only once."""
    return tmp_path_factory.mktemp("node")


def sample(shape):
    """A value of the shape's type."""
    if isinstance(shape, shapes.ListOf):
        return [sample(shape.item)]
    if isinstance(shape, shapes.MapOf):
        return {}
    if isinstance(shape, dict):
        return {name: sample(each) for name, each in shape.items() if name != "timeAdded"}
    return next(each for each in ("1", "1s", True, 0.5, 2**40, 1, "::1") if shape.accepts(each))


def test_the_table_of_flags_is_kubelets(node):
    present = {name for name in flags.FLAGS if flags.REMOVED_IN.get(name, MINOR + 1) > MINOR}
    on_windows, exit_at_once = {"windows-service", "windows-priorityclass"}, {"help", "version"}
    assert present - on_windows == kubelet(node).flags - exit_at_once


def test_kubelet_reads_each_flag_as_its_type(node):
    present = kubelet(node).flags
    scalars = {
        name: shape
        for name, shape in flags.FLAGS.items()
        if name in present and isinstance(shape, shapes.Scalar) and shape is not shapes.TEXT
    }
    # Flags are read in order, so an unknown one at the end shows that all before it were accepted.
    words = [f"--{name}={1 if shape is shapes.INT64 else sample(shape)}" for name, shape in scalars.items()]
    assert "unknown flag: --last" in kubelet(node, flags=[*words, "--last"]).log
    for name in scalars:
        assert "invalid argument" in kubelet(node, flags=[f"--{name}=x", "--last"]).log, name


def test_the_table_of_fields_is_kubelets(node):
    theirs = {name.lower().replace("resolverconfig", "resolvconf") for name in kubelet(node).config}
    assert {name.lower() for name in fields.FIELDS} - {"apiversion", "kind"} == theirs


def test_kubelet_reads_each_field_as_its_type(node):
    table = {name: shape for name, shape in fields.FIELDS.items() if name not in ("apiVersion", "kind")}
    config = {name: sample(shape) for name, shape in table.items()}
    config["logging"] |= {"flushFrequency": "1s", "format": "text"}
    assert "failed to validate kubelet configuration" in kubelet(node, config).log  # It decoded them all.
    for name, shape in table.items():
        wrong = 1 if shape in (shapes.TEXT, shapes.DURATION) else "1"
        assert not shapes.fits(wrong, shape)
        assert "cannot unmarshal" in kubelet(node, {name: wrong}).log, name  # So the name is spelt right.


def test_kubelet_recognises_every_gate_in_the_table(node):
    current = {gate: True for gate, minors in gates.MINORS_OF.items() if MINOR in minors}
    assert "unrecognized feature gate" not in kubelet(node, {"featureGates": current}).log
    assert "unrecognized feature gate" in kubelet(node, {"featureGates": {"Absent": True}}).log


SETTINGS = [
    ({}, []),
    ({"clusterDNS": "10.0.0.10"}, []),
    ({"clusterDNS": ["10.0.0.10"], "podPidsLimit": 4096, "memoryThrottlingFactor": 0.8}, []),
    ({"kubeReserverd": {"cpu": "1"}}, []),
    ({"syncFrequency": "1d"}, []),
    ({"syncFrequency": "1.5h10ms", "nodeLeaseDurationSeconds": 0, "hairpinMode": ""}, []),
    ({"eventBurst": 2**31}, []),
    ({"eventBurst": -1}, []),
    ({"eventBurst": -1}, ["--event-burst=1"]),
    ({"imageGCHighThresholdPercent": 70}, []),
    ({"imageGCHighThresholdPercent": 80}, []),
    ({"imageGCHighThresholdPercent": 81}, []),
    ({"imageGCHighThresholdPercent": 101}, []),
    ({"imageGCHighThresholdPercent": 70}, ["--image-gc-low-threshold=60"]),
    ({"imageGCLowThresholdPercent": 85}, []),
    ({"imageMaximumGCAge": "2m"}, []),
    ({"imageMaximumGCAge": "2m"}, ["--minimum-image-ttl-duration=1m"]),
    ({"maxParallelImagePulls": 2}, []),
    ({"maxParallelImagePulls": 2}, ["--serialize-image-pulls"]),
    ({"shutdownGracePeriod": "30s"}, []),
    ({"shutdownGracePeriod": "500ms", "shutdownGracePeriodCriticalPods": "0s"}, []),
    ({"shutdownGracePeriod": "20s", "shutdownGracePeriodCriticalPods": "21s"}, []),
    ({"shutdownGracePeriodCriticalPods": "150s"}, []),
    ({"shutdownGracePeriodCriticalPods": "151s"}, []),
    ({"reservedSystemCPUs": "0", "kubeReservedCgroup": "/a"}, []),
    ({"reservedSystemCPUs": "0", "enforceNodeAllocatable": ["pods", "kube-reserved"]}, []),
    ({"reservedSystemCPUs": "first"}, []),
    ({"enforceNodeAllocatable": ["pods", "system-reserved-compressible"]}, []),
    ({"enforceNodeAllocatable": ["pod"]}, []),
    ({"containerLogMaxFiles": 1}, []),
    ({"containerLogMonitorInterval": "2s"}, []),
    ({"containerLogMonitorInterval": "3s"}, []),
    ({"hairpinMode": "veth"}, []),
    ({"memoryThrottlingFactor": 1.1}, []),
    ({"topologyManagerPolicy": "BestEffort"}, []),
    ({"registerWithTaints": [{"key": "a", "effect": "NO_SCHEDULE"}]}, []),
    ({"authentication": {"anonymous": {"enabled": "false"}}}, []),
    ({"enforceNodeAllocatable": [""]}, []),
    ({"reservedSystemCPUs": "0, 1", "kubeReservedCgroup": "", "systemReservedCgroup": ""}, []),
    ({"featureGates": {"RotateKubeletServerCertificate": True, "SidecarContainers": True}}, []),
    ({"featureGates": {"KubeletCredentialProviders": True}}, []),
    ({"cpuCFSQuotaPeriod": "10ms"}, []),
    ({"cpuCFSQuotaPeriod": "0.1s", "enableSystemLogQuery": False, "crashLoopBackOff": {}}, []),
    ({"cpuCFSQuotaPeriod": "10ms"}, ["--feature-gates=CustomCPUCFSQuotaPeriod=true"]),
    ({"enableSystemLogQuery": True}, []),
    ({"enableSystemLogQuery": True, "featureGates": {"AllBeta": True}}, []),
    ({"crashLoopBackOff": {"maxContainerRestartPeriod": "10s"}}, []),
    ({"memorySwap": {"swapBehavior": "UnlimitedSwap"}}, []),
    ({"memorySwap": {"swapBehavior": "Limited"}}, []),
    ({"tlsMinVersion": "1.2"}, []),
    ({"tlsMinVersion": "VersionTLS13"}, []),
    ({}, ["--feature-gates=DynamicKubeletConfig=false"]),
    ({}, ["--healthz-bind-address=", "--enforce-node-allocatable=", "--register-with-taints="]),
    ({}, ["--container-runtime=remote"]),
    ({}, ["--cloud-config=/a"]),
    ({}, ["--pod-infra-container-image=pause"]),
    ({}, ["--node-label=a=b"]),
    ({}, ["--node_labels=a=b,,c="]),
    ({}, ["--node-labels=a"]),
    ({}, ["--node-labels=a=b/c"]),
    ({}, ["--node-labels=A/b=c"]),
    ({}, ["--node-labels=node-role.kubernetes.io/worker="]),
    ({}, ["--register-with-taints=a=b:NoSchedule,c:NoExecute"]),
    ({}, ["--register-with-taints=a=b"]),
    ({}, ["--register-with-taints=a=b:NO_SCHEDULE"]),
    ({}, ["--eviction-hard=memory.available<1Gi"]),
    ({}, ["--eviction-hard=memory.available=1Gi"]),
    ({}, ["--kube-reserved=cpu"]),
    ({}, ["--fail-swap-on=no"]),
    ({}, ["--fail-swap-on=F", "--event-qps=0x10", "-v=5"]),
    ({}, ["--event-qps"]),
    ({}, ["-event-qps=1"]),
]


@pytest.mark.parametrize(("config", "words"), SETTINGS, ids=str)
def test_settings_are_refused_exactly_when_kubelet_would_not_start(node, config, words):
    ours = pool(bootstrap={"kubeletConfig": config, "kubeletExtraArgs": words})
    theirs = pool(bootstrap={"userData": node_config(kubelet={"config": config, "flags": words})})
    verdicts = {starts_as_rendered(each, node) for each in (ours, theirs)}
    assert verdicts == {True if kubelet(node, config, words).starts else "refused"}


def starts_as_rendered(each, node):
    try:
        document = user_data(each, control_plane=CLUSTER)
    except SpecError:
        return "refused"
    return kubelet_of(document, node).starts


@pytest.mark.parametrize(
    ("config", "words", "expected"),
    [
        ({"reservedSystemCPUs": "0"}, [], {"ReservedSystemCPUs": "0"}),
        ({}, ["--reserved-cpus=0"], {"ReservedSystemCPUs": "0"}),
        ({"shutdownGracePeriod": "20s"}, [], {"ShutdownGracePeriod": "20s"}),
        ({"shutdownGracePeriod": "0s"}, [], {"ShutdownGracePeriod": "0s"}),
        ({"featureGates": {"GracefulNodeShutdown": False}}, [], {"ShutdownGracePeriod": "0s"}),
        (
            {"shutdownGracePeriodByPodPriority": [{"priority": 0, "shutdownGracePeriodSeconds": 9}]},
            [],
            {"ShutdownGracePeriodByPodPriority": [{"Priority": 0, "ShutdownGracePeriodSeconds": 9}]},
        ),
    ],
)
def test_a_setting_that_clashes_with_nodeadms_defaults_works(node, config, words, expected):
    assert not kubelet(node, config, words).starts
    for each in (
        pool(bootstrap={"kubeletConfig": config, "kubeletExtraArgs": words}),
        pool("Managed", bootstrap={"userData": node_config(kubelet={"config": config, "flags": words})}),
    ):
        run = kubelet_of(user_data(each, control_plane=CLUSTER), node)
        assert run.starts, run.log[-400:]
        assert expected.items() <= run.config.items()


def test_the_taints_that_a_warning_names_are_the_ones_that_kubelet_drops(node):
    def outcome(kind, bootstrap, from_eks=()):
        rendered = render(pool(kind, spec={"taints": [TAINT]}, bootstrap=bootstrap), control_plane=CLUSTER)
        config = kubelet_of(template.user_data(rendered.data), node, from_eks).config
        return [taint["key"] for taint in config["RegisterWithTaints"]], "".join(rendered.warnings)

    listed = {"registerWithTaints": [{"key": "a", "effect": "NoExecute"}]}
    keys, warning = outcome("AutoScaling", {"kubeletConfig": listed})
    assert keys == ["dedicated"]
    assert "never get a:NoExecute" in warning
    flagged = {"userData": node_config(kubelet={"flags": ["--register-with-taints=a:NoExecute"]})}
    keys, warning = outcome("Managed", flagged, ["--register-with-taints=dedicated=batch:NoSchedule"])
    assert keys == ["a"]
    assert "without dedicated=batch:NoSchedule" in warning


@pytest.mark.parametrize("family", ["AL2023", "AL2"])
@pytest.mark.parametrize(
    "name",
    [None, "install.sh", "part-001", "part-004", "00-nodeyard.sh", "0", "zzz", "zz-nodeyard-bootstrap.sh"],
)
def test_cloud_init_runs_the_users_script_between_ours_whatever_its_name(family, name, tmp_path):
    content = "a 'b' \"c\" $HOME `x` %s \\n é\r\n--==NODEYARD==\n"
    bootstrap = {
        "files": [{"path": str(tmp_path / "x y" / "é.conf"), "content": content}],
        "preCommands": ["echo PRE"],
        "userData": multipart(script_part("echo USER", name)),
        "postCommands": ["echo POST"],
    }
    order = cloud_init(user_data(pool(family=family, bootstrap=bootstrap)), tmp_path)
    assert order == ["PRE", "USER", *(["BOOTSTRAP"] if family == "AL2" else []), "POST"]
    assert (tmp_path / "x y" / "é.conf").read_bytes() == content.encode()


def test_the_users_scripts_keep_the_order_of_their_own_names(tmp_path):
    archive = '#cloud-config-archive\n- {filename: 00-a, content: "#!/bin/sh\\necho A"}\n'
    theirs = multipart(
        script_part("echo C", "20-c"), script_part("echo B", "10-b"), f"Content-Type: text/plain\n\n{archive}"
    )
    document = user_data(pool(family="AL2", bootstrap={"preCommands": ["echo PRE"], "userData": theirs}))
    assert cloud_init(document, tmp_path) == ["PRE", "A", "B", "C", "BOOTSTRAP"]


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("AutoScaling", "exit 0"),
        ("AutoScaling", "return"),
        ("AutoScaling", "break"),
        ("AutoScaling", "throw 'it''s over'"),
        ("AutoScaling", "$ErrorActionPreference = 'Stop'; Set-StrictMode -Version Latest"),
        ("AutoScaling", "Get-Item absent -ErrorAction Stop"),
        ("Managed", "exit 1"),
        ("Managed", "Write-Output `"),
    ],
)
def test_however_the_users_powershell_ends_the_bootstrap_runs(kind, ending, tmp_path):
    bootstrap = {"preCommands": ["echo 'SAW PRE'", ending], "userData": f"echo 'SAW USER'\n{ending}"}
    document = user_data(pool(kind, "Windows2022", bootstrap=bootstrap))
    assert powershell(document, tmp_path, by_eks=kind == "Managed") == ["PRE", "USER", "BOOTSTRAP"]


def test_powershell_that_does_not_parse_stops_only_itself(tmp_path):
    broken = ["if ($true) { echo 'unclosed"]
    bootstrap = {"preCommands": broken, "userData": "echo 'SAW USER'", "postCommands": broken}
    document = user_data(pool(family="Windows2022", bootstrap=bootstrap))
    assert powershell(document, tmp_path) == ["USER", "BOOTSTRAP"]


def test_powershell_can_still_ask_for_a_reboot_before_the_bootstrap(tmp_path):
    script = "if (Test-Path ../rebooted) { return }\nNew-Item ../rebooted\necho 'SAW REBOOT'\nexit 3010"
    document = user_data(pool(family="Windows2022", bootstrap={"userData": script}))
    assert [powershell(document, tmp_path / boot) for boot in "12"] == [["REBOOT"], ["BOOTSTRAP"]]


def test_powershell_keeps_its_text_its_using_and_its_variables(tmp_path):
    bootstrap = {
        "preCommands": ["$mine = @'", "it's $here", "'@", "$env:PROXY = '-proxied'"],
        "userData": "using namespace System.IO\n\"SAW $([Path]::GetExtension('a.txt'))\"",
        "postCommands": ['"SAW $mine"'],
    }
    seen = powershell(user_data(pool(family="Windows2022", bootstrap=bootstrap)), tmp_path)
    assert seen == [".txt", "BOOTSTRAP-proxied", "it's $here"]
    assert not list(tmp_path.glob("nodeyard-*"))
