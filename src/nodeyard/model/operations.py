"""Every AWS call that nodeyard makes, with what IAM must allow for it. The client accepts no other.

`nodeyard iam-policy` and the message of a denied call are both derived from these declarations.
"""

from dataclasses import dataclass, field, replace

from nodeyard.model.permissions import Permission, Scope, Use, allow

_IAM_PREFIXES = {"elbv2": "elasticloadbalancing", "service-quotas": "servicequotas"}


@dataclass(frozen=True, slots=True)
class Operation:
    service: str
    name: str
    writes: bool = False

    ignored_errors: tuple[str, ...] = ()
    """Error codes which mean that a read found nothing, or that a write has nothing left to do."""

    repeatable: bool = True
    """Whether it is safe to send again when its outcome is unknown."""

    terminates: bool = False
    """Whether it ends instances, and so needs the disruption stage's clearance."""

    for_claim: bool = False
    """Whether it keeps a writer's claim, and so changes no pool."""

    dispensable: bool = False
    """Whether the work can do without it, so that nobody should wait for retries or a long time-out."""

    permissions: tuple[Permission, ...] = field(default=(), repr=False, compare=False)
    """Those of its own action, and those that AWS checks on the way."""

    def __str__(self) -> str:
        return f"{self.service}:{self.name}"

    @property
    def action(self) -> str:
        return f"{_IAM_PREFIXES.get(self.service, self.service)}:{self.name}"


CATALOGUE: list[Operation] = []


def _declare(
    call: str,
    uses: Use,
    *scopes: Scope,
    writes: bool = True,
    ignored_errors: str = "",
    repeatable: bool = True,
    terminates: bool = False,
    also: tuple[Permission, ...] = (),
) -> Operation:
    service, name = call.split(":")
    own = allow(Operation(service, name).action, uses, *scopes)
    CATALOGUE.append(
        Operation(
            service,
            name,
            writes,
            tuple(ignored_errors.split()),
            repeatable,
            terminates,
            permissions=own + also,
        )
    )
    return CATALOGUE[-1]


def _read(call: str, uses: Use, *scopes: Scope, ignored_errors: str = "") -> Operation:
    return _declare(call, uses, *scopes, writes=False, ignored_errors=ignored_errors)


def _listing(call: str, uses: Use = Use.PLAN, *, ignored_errors: str = "") -> Operation:
    """IAM cannot bind these to a resource or a tag."""
    return _read(call, uses, Scope.Region, ignored_errors=ignored_errors)


_write = _declare

_NO_TEMPLATE = "InvalidLaunchTemplateId.NotFound"
_NO_EKS_RESOURCE = "ResourceNotFoundException"
_NO_ENTITY = "NoSuchEntity"

_MACHINES = (Scope.OwnMachines, Scope.AdoptedMachines)
_GROUPS = (Scope.OwnGroups, Scope.BackingGroups)


def _launching(uses: Use) -> tuple[Permission, ...]:
    """A launch is authorised on each thing that it makes or uses. Groups test one with our credentials."""
    used = (Scope.OwnTemplates, Scope.LaunchInputs, Scope.LaunchExtras, Scope.SecurityGroups)
    return (
        *allow("ec2:RunInstances", uses, Scope.NewMachines, Scope.SpotRequests, *used),
        *allow("ec2:CreateTags", uses, Scope.AtCreation),
        *allow("iam:PassRole", uses & ~Use.MANAGED, Scope.PassToEc2),
        *allow("iam:CreateServiceLinkedRole", uses, Scope.ServiceRoles),
    )


# A group launches as its service-linked role, which the key's policy must admit. A machine launches as us.
_LAUNCHING_MACHINES = _launching(Use.MACHINES) + allow(
    "kms:CreateGrant kms:Decrypt kms:GenerateDataKeyWithoutPlaintext kms:ReEncryptFrom kms:ReEncryptTo",
    Use.MACHINES,
    Scope.KeysThroughEc2,
)

GET_CALLER_IDENTITY = _read("sts:GetCallerIdentity", Use.PLAN)  # Needs no permission.
ASSUME_ROLE = _declare(
    "sts:AssumeRole",
    Use.PLAN,
    Scope.AssumedRole,
    writes=False,
    # A session of Pod Identity has transitive tags, which STS sets on the next session too.
    also=allow("sts:TagSession", Use.PLAN, Scope.AssumedRole),
)

GET_ROLE = _read("iam:GetRole", Use.PLAN, Scope.NodeRoles, ignored_errors=_NO_ENTITY)
GET_PROFILE = _read("iam:GetInstanceProfile", Use.PLAN, Scope.NodeProfiles, ignored_errors=_NO_ENTITY)
LIST_ROLE_PROFILES = _read(
    "iam:ListInstanceProfilesForRole", Use.PLAN, Scope.NodeRoles, ignored_errors=_NO_ENTITY
)
LIST_ROLE_POLICIES = _read("iam:ListAttachedRolePolicies", Use.DOCTOR, Scope.NodeRoles)
LIST_INLINE_POLICIES = _read("iam:ListRolePolicies", Use.DOCTOR, Scope.NodeRoles)
DESCRIBE_KEY = _read("kms:DescribeKey", Use.DOCTOR, Scope.Keys, ignored_errors="NotFoundException")
GET_KEY_POLICY = _read("kms:GetKeyPolicy", Use.DOCTOR, Scope.Keys)
GET_PARAMETERS = _read("ssm:GetParameters", Use.PLAN, Scope.ImageParameters)
GET_QUOTA = _read("service-quotas:GetServiceQuota", Use.PLAN_MANAGED | Use.DOCTOR, Scope.Quotas)
DESCRIBE_TARGET_HEALTH = _listing("elbv2:DescribeTargetHealth", Use.PLAN_TARGET_GROUPS)

DESCRIBE_SUBNETS = _listing("ec2:DescribeSubnets")
DESCRIBE_SECURITY_GROUPS = _listing("ec2:DescribeSecurityGroups")
DESCRIBE_INSTANCE_TYPES = _listing("ec2:DescribeInstanceTypes")
DESCRIBE_IMAGES = _listing("ec2:DescribeImages")
DESCRIBE_INSTANCES = _listing("ec2:DescribeInstances")
DESCRIBE_TEMPLATES = _listing("ec2:DescribeLaunchTemplates")
DESCRIBE_VERSIONS = _listing("ec2:DescribeLaunchTemplateVersions", ignored_errors=_NO_TEMPLATE)
DESCRIBE_OFFERINGS = _listing("ec2:DescribeInstanceTypeOfferings")
DESCRIBE_PLACEMENT_GROUPS = _listing("ec2:DescribePlacementGroups")
DESCRIBE_RESERVATIONS = _listing(
    "ec2:DescribeCapacityReservations",
    ignored_errors="InvalidCapacityReservationId.NotFound InvalidCapacityReservationId.Malformed",
)
DESCRIBE_SPOT_PRICES = replace(_listing("ec2:DescribeSpotPriceHistory"), dispensable=True)
GET_PRODUCTS = replace(_read("pricing:GetProducts", Use.PLAN, Scope.PriceList), dispensable=True)
DESCRIBE_ROUTE_TABLES = _listing("ec2:DescribeRouteTables", Use.DOCTOR)
DESCRIBE_ENDPOINTS = _listing("ec2:DescribeVpcEndpoints", Use.DOCTOR)
GET_DEFAULT_KEY = _listing("ec2:GetEbsDefaultKmsKeyId", Use.DOCTOR)
GET_ENCRYPTION_BY_DEFAULT = _listing("ec2:GetEbsEncryptionByDefault", Use.DOCTOR)
CREATE_TEMPLATE = _write(
    "ec2:CreateLaunchTemplate",
    Use.APPLY,
    Scope.NewTemplates,
    ignored_errors="InvalidLaunchTemplateName.AlreadyExistsException",
    also=(
        *allow("ec2:CreateTags", Use.APPLY, Scope.AtCreation),
        *allow("ec2:CreateLaunchTemplate", Use.MIGRATE, Scope.NewMigratedTemplates),
        *allow("ec2:CreateTags", Use.MIGRATE, Scope.MigratedAtCreation),
    ),
)
CREATE_VERSION = _write("ec2:CreateLaunchTemplateVersion", Use.APPLY, Scope.OwnTemplates)
MODIFY_TEMPLATE = _write("ec2:ModifyLaunchTemplate", Use.APPLY, Scope.OwnTemplates)
DELETE_VERSIONS = _write("ec2:DeleteLaunchTemplateVersions", Use.APPLY, Scope.OwnTemplates)
DELETE_TEMPLATE = _write(
    "ec2:DeleteLaunchTemplate", Use.APPLY, Scope.OwnTemplates, ignored_errors=_NO_TEMPLATE
)
CREATE_TAGS = _write("ec2:CreateTags", Use.APPLY, Scope.OwnTemplates, Scope.DetachedTemplates, *_MACHINES)
DELETE_TAGS = _write("ec2:DeleteTags", Use.APPLY, Scope.OwnTemplates, *_MACHINES)
CREATE_CLAIM = replace(CREATE_TEMPLATE, for_claim=True)
RENEW_CLAIMS = replace(CREATE_TAGS, for_claim=True)
DELETE_CLAIM = replace(DELETE_TEMPLATE, for_claim=True)
RUN_INSTANCES = _write("ec2:RunInstances", Use.MACHINES, also=_LAUNCHING_MACHINES)
CREATE_FLEET = _write(
    "ec2:CreateFleet",
    Use.FLEETS,
    Scope.NewFleets,
    Scope.OwnTemplates,
    Scope.LaunchInputs,
    Scope.LaunchExtras,
    also=_LAUNCHING_MACHINES,
)
TERMINATE_INSTANCES = _write("ec2:TerminateInstances", Use.MACHINES, Scope.OwnInstances, terminates=True)

DESCRIBE_GROUPS = _listing("autoscaling:DescribeAutoScalingGroups")
DESCRIBE_ACTIVITIES = _listing("autoscaling:DescribeScalingActivities", Use.PLAN_GROUPS)
DESCRIBE_REFRESHES = _listing("autoscaling:DescribeInstanceRefreshes")
DESCRIBE_LAUNCH_CONFIGURATIONS = _listing(
    "autoscaling:DescribeLaunchConfigurations", Use.PLAN_GROUPS | Use.MIGRATE
)
DESCRIBE_LIFECYCLE_HOOKS = _listing("autoscaling:DescribeLifecycleHooks", Use.IMPORT | Use.PLAN_DRAIN_HOOK)
DESCRIBE_WARM_POOL = _listing("autoscaling:DescribeWarmPool", Use.PLAN_WARM_POOL)
DESCRIBE_SCALING_POLICIES = _listing("autoscaling:DescribePolicies", Use.IMPORT)
DESCRIBE_SCHEDULED_ACTIONS = _listing("autoscaling:DescribeScheduledActions", Use.IMPORT)
DESCRIBE_NOTIFICATIONS = _listing("autoscaling:DescribeNotificationConfigurations", Use.IMPORT)
DESCRIBE_GROUP_LIMITS = _listing("autoscaling:DescribeAccountLimits", Use.DOCTOR)
CREATE_GROUP = _write(
    "autoscaling:CreateAutoScalingGroup",
    Use.AUTO_SCALING,
    Scope.NewGroups,
    ignored_errors="AlreadyExists",
    also=allow("autoscaling:CreateOrUpdateTags", Use.AUTO_SCALING, Scope.UnclaimedGroups)
    + _launching(Use.AUTO_SCALING),
)
UPDATE_GROUP = _write(
    "autoscaling:UpdateAutoScalingGroup",
    Use.AUTO_SCALING,
    Scope.OwnGroups,
    also=(
        *_launching(Use.AUTO_SCALING),
        *allow("autoscaling:UpdateAutoScalingGroup", Use.MIGRATE, Scope.MigratedGroups),
        *allow("ec2:RunInstances", Use.MIGRATE, Scope.MigratedLaunches),
        *allow("iam:PassRole", Use.MIGRATE, Scope.PassMigratedRoles),
    ),
)
DELETE_GROUP = _write(
    "autoscaling:DeleteAutoScalingGroup", Use.AUTO_SCALING, Scope.OwnGroups, repeatable=False, terminates=True
)
SUSPEND_PROCESSES = _write("autoscaling:SuspendProcesses", Use.GROUPS, *_GROUPS)
ATTACH_TARGET_GROUPS = _write(
    "autoscaling:AttachLoadBalancerTargetGroups", Use.TARGET_GROUPS, Scope.OwnGroups
)
DETACH_TARGET_GROUPS = _write(
    "autoscaling:DetachLoadBalancerTargetGroups", Use.TARGET_GROUPS, Scope.OwnGroups, repeatable=False
)
TAG_GROUP = _write("autoscaling:CreateOrUpdateTags", Use.GROUPS, *_GROUPS, Scope.AdoptedGroups)
UNTAG_GROUP = _write("autoscaling:DeleteTags", Use.GROUPS, Scope.OwnGroups)
# A second call for one instance may lower the desired size again, and AWS would choose which other one goes.
TERMINATE_IN_GROUP = _write(
    "autoscaling:TerminateInstanceInAutoScalingGroup",
    Use.GROUPS,
    Scope.OwnGroups,
    repeatable=False,
    terminates=True,
)
PUT_WARM_POOL = _write("autoscaling:PutWarmPool", Use.WARM_POOL, Scope.OwnGroups)
DELETE_WARM_POOL = _write("autoscaling:DeleteWarmPool", Use.WARM_POOL, Scope.OwnGroups)
PUT_HOOK = _write("autoscaling:PutLifecycleHook", Use.DRAIN_HOOK, Scope.OwnGroups)
# Auto Scaling has no code of its own for a hook that is gone, or for an action that has ended.
DELETE_HOOK = _write(
    "autoscaling:DeleteLifecycleHook", Use.DRAIN_HOOK, Scope.OwnGroups, ignored_errors="ValidationError"
)
COMPLETE_TERMINATION = _write(
    "autoscaling:CompleteLifecycleAction",
    Use.DRAIN_HOOK,
    Scope.OwnGroups,
    ignored_errors="ValidationError",
    terminates=True,
)
COMPLETE_WARM_TERMINATION = replace(COMPLETE_TERMINATION, terminates=False)  # A warm instance is no node.
DELETE_LAUNCH_CONFIGURATION = _write(
    "autoscaling:DeleteLaunchConfiguration", Use.MIGRATE, Scope.MigratedConfigurations, repeatable=False
)

GET_QUEUE_URL = _read("sqs:GetQueueUrl", Use.OPERATOR, Scope.Queue)
RECEIVE_MESSAGES = _read("sqs:ReceiveMessage", Use.OPERATOR, Scope.Queue)
DELETE_MESSAGE = _write("sqs:DeleteMessage", Use.OPERATOR, Scope.Queue)

DESCRIBE_CLUSTER = _read("eks:DescribeCluster", Use.PLAN, Scope.Cluster, ignored_errors=_NO_EKS_RESOURCE)
LIST_NODEGROUPS = _read("eks:ListNodegroups", Use.PLAN, Scope.Cluster)
DESCRIBE_NODEGROUP = _read(
    "eks:DescribeNodegroup", Use.PLAN, Scope.NodeGroups, ignored_errors=_NO_EKS_RESOURCE
)
LIST_UPDATES = _read(
    "eks:ListUpdates", Use.PLAN_MANAGED, Scope.Cluster, Scope.NodeGroups, ignored_errors=_NO_EKS_RESOURCE
)
DESCRIBE_UPDATE = _read(
    "eks:DescribeUpdate", Use.PLAN_MANAGED, Scope.Cluster, Scope.NodeGroups, ignored_errors=_NO_EKS_RESOURCE
)
DESCRIBE_ACCESS_ENTRY = _read(
    "eks:DescribeAccessEntry", Use.PLAN, Scope.AccessEntries, ignored_errors=_NO_EKS_RESOURCE
)
CREATE_ACCESS_ENTRY = _write(
    "eks:CreateAccessEntry",
    Use.APPLY,
    Scope.AuthoriseNodes,
    ignored_errors="ResourceInUseException",
    also=allow("iam:PassRole", Use.APPLY, Scope.PassToEks),
)
CREATE_NODEGROUP = _write(
    "eks:CreateNodegroup",
    Use.MANAGED,
    Scope.NewNodeGroups,
    ignored_errors="ResourceInUseException",
    also=(
        # Whether EKS checks the tags on the cluster or on the new node group is not documented.
        *allow("eks:TagResource", Use.MANAGED, Scope.NewNodeGroups, Scope.UnclaimedNodeGroups),
        *allow("iam:PassRole", Use.MANAGED, Scope.PassToEks),
        *allow("iam:GetRole iam:ListAttachedRolePolicies", Use.MANAGED, Scope.NodeRoles),
        *allow("iam:GetRole", Use.MANAGED, Scope.NodeGroupServiceRole),
        *allow("ec2:DescribeSubnets ec2:DescribeLaunchTemplateVersions", Use.MANAGED, Scope.Region),
        *_launching(Use.MANAGED),
    ),
)
UPDATE_NODEGROUP_CONFIG = _write("eks:UpdateNodegroupConfig", Use.MANAGED, Scope.OwnNodeGroups)
UPDATE_NODEGROUP_VERSION = _write(
    "eks:UpdateNodegroupVersion",
    Use.MANAGED,
    Scope.OwnNodeGroups,
    repeatable=False,
    terminates=True,
    also=_launching(Use.MANAGED),
)
DELETE_NODEGROUP = _write(
    "eks:DeleteNodegroup", Use.MANAGED, Scope.OwnNodeGroups, ignored_errors=_NO_EKS_RESOURCE, terminates=True
)
TAG_NODEGROUP = _write("eks:TagResource", Use.MANAGED, Scope.OwnNodeGroups, Scope.AdoptedNodeGroups)
UNTAG_NODEGROUP = _write("eks:UntagResource", Use.MANAGED, Scope.OwnNodeGroups)
