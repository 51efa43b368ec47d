"""The fields of KubeletConfiguration. The tests hold these tables against the real kubelet."""

from collections.abc import Mapping

from nodeyard.template.shapes import (
    ANYTHING,
    BOOLEAN,
    DURATION,
    INT32,
    INT64,
    NUMBER,
    TEXT,
    ListOf,
    MapOf,
    Shape,
)

KNOWN_MINORS = range(25, 35)
"""The versions of Kubernetes for which the tables of fields and flags are complete."""


def named(shape: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


FIELDS: Mapping[str, Shape] = {
    **named(
        BOOLEAN,
        """cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach
        enableDebugFlagsHandler enableDebuggingHandlers enableProfilingHandler enableServer
        enableSystemLogHandler enableSystemLogQuery failCgroupV1 failSwapOn kernelMemcgNotification
        localStorageCapacityIsolation makeIPTablesUtilChains mergeDefaultEvictionSettings
        protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault serializeImagePulls
        serverTLSBootstrap singleProcessOOMKill""",
    ),
    **named(
        INT32,
        """containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod
        healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit
        iptablesMasqueradeBit kubeAPIBurst kubeAPIQPS maxParallelImagePulls maxPods nodeLeaseDurationSeconds
        nodeStatusMaxImages oomScoreAdj podsPerCore port readOnlyPort registryBurst registryPullQPS""",
    ),
    **named(INT64, "maxOpenFiles podPidsLimit"),
    **named(
        DURATION,
        """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod
        evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge
        imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout
        shutdownGracePeriod shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency
        volumeStatsAggPeriod""",
    ),
    **named(
        TEXT,
        """address apiVersion cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy
        containerLogMaxSize containerRuntimeEndpoint contentType cpuManagerPolicy hairpinMode
        healthzBindAddress imagePullCredentialsVerificationPolicy imageServiceEndpoint kind
        kubeReservedCgroup kubeletCgroups memoryManagerPolicy podCIDR podLogsDir providerID
        reservedSystemCPUs resolvConf showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups
        systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
        topologyManagerScope volumePluginDir""",
    ),
    **named(
        ListOf(TEXT),
        """allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        tlsCipherSuites""",
    ),
    **named(
        MapOf(TEXT),
        """cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
        kubeReserved qosReserved systemReserved topologyManagerPolicyOptions""",
    ),
    "authentication": {
        "anonymous": {"enabled": BOOLEAN},
        "webhook": {"enabled": BOOLEAN, "cacheTTL": DURATION},
        "x509": {"clientCAFile": TEXT},
    },
    "authorization": {"mode": TEXT, "webhook": named(DURATION, "cacheAuthorizedTTL cacheUnauthorizedTTL")},
    "crashLoopBackOff": {"maxContainerRestartPeriod": DURATION},
    "featureGates": MapOf(BOOLEAN),
    "logging": {
        "flushFrequency": ANYTHING,
        "format": TEXT,
        "options": MapOf(ANYTHING),
        "verbosity": INT32,
        "vmodule": ListOf({"filePattern": TEXT, "verbosity": INT32}),
    },
    "memorySwap": {"swapBehavior": TEXT},
    "memoryThrottlingFactor": NUMBER,
    "registerWithTaints": ListOf(named(TEXT, "key value effect timeAdded")),
    "reservedMemory": ListOf({"numaNode": INT32, "limits": MapOf(ANYTHING)}),
    "shutdownGracePeriodByPodPriority": ListOf({"priority": INT32, "shutdownGracePeriodSeconds": INT64}),
    "staticPodURLHeader": MapOf(ListOf(TEXT)),
    "tracing": {"endpoint": TEXT, "samplingRatePerMillion": INT32},
    "userNamespaces": {"idsPerPod": INT64},
}

ADDED_IN = {
    name: minor
    for minor, names in {
        26: "topologyManagerPolicyOptions",
        27: "containerRuntimeEndpoint enableSystemLogQuery imageServiceEndpoint maxParallelImagePulls",
        29: "imageMaximumGCAge",
        30: "containerLogMaxWorkers containerLogMonitorInterval podLogsDir",
        31: "failCgroupV1",
        32: "crashLoopBackOff singleProcessOOMKill",
        33: """imagePullCredentialsVerificationPolicy mergeDefaultEvictionSettings
            preloadedImagesVerificationAllowlist userNamespaces""",
    }.items()
    for name in names.split()
}

DEFAULTS = {"imageGCHighThresholdPercent": 85, "imageGCLowThresholdPercent": 80, "imageMinimumGCAge": "2m"}
"""Those of kubelet's own defaults that a rule needs, and that no image changes."""
