"""The feature gates that kubelet recognises. It exits when given any other, whether on or off.

Each kubelet from 1.29 to 1.34 was asked, so a range that starts at 0 or ends at 29 may really be shorter.
"""

_STILL = 1000

_GATES = {
    range(29): """CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationvSphere CronJobTimeZone
        DelegateFSGroupToCSIDriver DevicePlugins DisableAcceleratorUsageMetrics DownwardAPIHugePages
        DynamicKubeletConfig EndpointSliceTerminatingCondition EphemeralContainers ExpandCSIVolumes
        ExpandInUsePersistentVolumes ExpandPersistentVolumes GRPCContainerProbe GenericEphemeralVolume
        HugePageStorageMediumSize IPv6DualStack JobMutableNodeSchedulingDirectives
        JobTrackingWithFinalizers KubeletCredentialProviders LegacyServiceAccountTokenNoAutoGeneration
        LocalStorageCapacityIsolation MixedProtocolLBService MultiCIDRRangeAllocator NetworkPolicyStatus
        OpenAPIV3 PodHasNetworkCondition PodOverhead PodSecurity ProbeTerminationGracePeriod
        RetroactiveDefaultStorageClass SeccompDefault ServiceIPStaticSubrange ServiceInternalTrafficPolicy
        StartupProbe SupportNodePidsLimit SupportPodPidsLimit TTLAfterFinished TopologyManager
        UserNamespacesStatelessPodsSupport WindowsHostProcessContainers""",
    range(30): """CSIMigrationAzureFile ExpandedDNSConfig ExperimentalHostUserNamespaceDefaulting
        IPTablesOwnershipCleanup KubeletPodResources KubeletPodResourcesGetAllocatable
        ProxyTerminatingEndpoints SecurityContextDeny""",
    range(31): """APIPriorityAndFairness CSIMigrationRBD CSINodeExpandSecret
        CustomResourceValidationExpressions InTreePluginAWSUnregister InTreePluginAzureDiskUnregister
        InTreePluginAzureFileUnregister InTreePluginGCEUnregister InTreePluginOpenStackUnregister
        InTreePluginRBDUnregister InTreePluginvSphereUnregister JobReadyPods ReadWriteOncePod""",
    range(32): """CloudDualStackNodeIPs HPAContainerMetrics KMSv2 LegacyServiceAccountTokenCleanUp
        MinDomainsInPodTopologySpread NewVolumeManagerReconstruction NodeOutOfServiceVolumeDetach
        PodHostIPs ServerSideFieldValidation StableLoadBalancerNodeSet ValidatingAdmissionPolicy
        ZeroLimitedNominalConcurrencyShares""",
    range(33): """APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor
        CPUManager DisableCloudProviders DisableKubeletCloudCredentialProviders JobPodFailurePolicy
        KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy
        PersistentVolumeLastPhaseTransitionTime RemainingItemCount VolumeCapacityPriority""",
    range(34): """DevicePluginCDIDevices ElasticIndexedJob PodDisruptionConditions
        StatefulSetStartOrdinal""",
    range(_STILL): """APIResponseCompression APIServerIdentity APIServerTracing AllAlpha AllBeta
        AnyVolumeDataSource CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions
        CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx CSIVolumeHealth
        CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection ComponentSLIs
        ConsistentListFromCache ContainerCheckpoint ContextualLogging CronJobsScheduledAnnotation
        CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DisableNodeKubeProxyVersion
        DynamicResourceAllocation EventedPLEG ExecProbeTimeout GracefulNodeShutdown
        GracefulNodeShutdownBasedOnPodPriority HPAScaleToZero HonorPVReclaimPolicy ImageMaximumGCAge
        InPlacePodVerticalScaling InTreePluginPortworxUnregister JobBackoffLimitPerIndex
        JobPodReplacementPolicy KubeletCgroupDriverFromCRI KubeletInUserNamespace
        KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletSeparateDiskGC KubeletTracing
        LoadBalancerIPMode LocalStorageCapacityIsolationFSQuotaMonitoring LogarithmicScaleDown
        LoggingAlphaOptions LoggingBetaOptions MatchLabelKeysInPodAffinity
        MatchLabelKeysInPodTopologySpread MaxUnavailableStatefulSet MemoryManager MemoryQoS
        MultiCIDRServiceAllocator NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeLogQuery
        NodeSwap OpenAPIEnums PodAndContainerStatsFromCRI PodDeletionCost PodIndexLabel
        PodLifecycleSleepAction PodReadyToStartContainersCondition PodSchedulingReadiness ProcMountType
        QOSReserved RecoverVolumeExpansionFailure RotateKubeletServerCertificate RuntimeClassInImageCriApi
        SELinuxMountReadWriteOncePod SchedulerQueueingHints SeparateCacheWatchRPC
        SeparateTaintEvictionController ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
        ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo SidecarContainers
        SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StorageVersionAPI StorageVersionHash
        StructuredAuthenticationConfiguration StructuredAuthorizationConfiguration TopologyAwareHints
        TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions
        TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation
        UnknownVersionInteroperabilityProxy UserNamespacesPodSecurityStandards UserNamespacesSupport
        VolumeAttributesClass WatchFromStorageWithoutResourceVersion WatchList WinDSR WinOverlay
        WindowsHostNetwork""",
    range(30, 33): "AppArmorFields",
    range(30, _STILL): """APIServingWithRoutine CustomResourceFieldSelectors InformerResourceVersion
        JobManagedBy JobSuccessPolicy MutatingAdmissionPolicy PortForwardWebsockets
        RecursiveReadOnlyMounts RelaxedEnvironmentVariableValidation RetryGenerateName SELinuxMount
        ServiceTrafficDistribution StorageNamespaceIndex StorageVersionMigrator
        StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks WatchListClient""",
    range(31, 32): "DRAControlPlaneController",
    range(31, _STILL): """AnonymousAuthConfigurableEndpoints AuthorizeNodeWithSelectors
        AuthorizeWithSelectors ConcurrentWatchObjectDecode CoordinatedLeaderElection
        DisableAllocatorDualWrite ImageVolume ReloadKubeletServerCertificateFile
        ResilientWatchCacheInitialization ResourceHealthStatus SupplementalGroupsPolicy
        WatchCacheInitializationPostStartHook""",
    range(32, _STILL): """AllowUnsafeMalformedObjectDeletion BtreeWatchCache CBORServingAndStorage
        ClientsAllowCBOR ClientsPreferCBOR ComponentFlagz ComponentStatusz DRAAdminAccess
        DRAResourceClaimDeviceStatus ExternalServiceAccountTokenSigner
        InPlacePodVerticalScalingAllocatedStatus InPlacePodVerticalScalingExclusiveCPUs
        KubeletCrashLoopBackOffMax KubeletFineGrainedAuthz OrderedNamespaceDeletion PodLevelResources
        PodLifecycleSleepActionAllowZero PodLogsQuerySplitStreams RelaxedDNSSearchValidation
        RemoteRequestHeaderUID SELinuxChangePolicy SchedulerAsyncPreemption
        ServiceAccountNodeAudienceRestriction SystemdWatchdog WindowsCPUAndMemoryAffinity
        WindowsGracefulNodeShutdown""",
    range(33, _STILL): """AllowParsingUserUIDFromCertAuth ContainerStopSignals DRADeviceTaints
        DRAPartitionableDevices DRAPrioritizedList DeclarativeValidation DeclarativeValidationTakeover
        DeploymentReplicaSetTerminatingReplicas DisableCPUQuotaWithExclusiveCPUs HPAConfigurableTolerance
        InOrderInformers KubeletEnsureSecretPulledImages KubeletPSI
        KubeletServiceAccountTokenForCredentialProviders ListFromCacheSnapshot
        MutableCSINodeAllocatableCount PodObservedGenerationTracking PodTopologyLabelsAdmission
        PreferSameTrafficDistribution ReduceDefaultCrashLoopBackOffDecay SchedulerPopFromBackoffQ
        StorageCapacityScoring StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
        StrictIPCIDRValidation""",
    range(34, _STILL): """ClearingNominatedNodeNameAfterBinding ContainerRestartRules
        DRAConsumableCapacity DRADeviceBindingConditions DRAExtendedResource DRASchedulerFilterTimeout
        DetectCacheInconsistency EnvFiles HostnameOverride InPlacePodVerticalScalingExclusiveMemory
        MatchLabelKeysInPodTopologySpreadSelectorMerge NominatedNodeNameForExpectation
        PodCertificateRequest PreventStaticPodAPIReferences RelaxedServiceNameValidation
        SchedulerAsyncAPICalls SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison
        StructuredAuthenticationConfigurationEgressSelector TokenRequestServiceAccountUIDValidation""",
}

MINORS_OF = {gate: minors for minors, gates in _GATES.items() for gate in gates.split()}
