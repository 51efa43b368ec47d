"""Every AWS call that nodeyard makes. The client accepts no other."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Operation:
    service: str
    name: str
    writes: bool = False

    moot: tuple[str, ...] = ()
    """Error codes which mean that a read found nothing, or that a write has nothing left to do."""

    repeatable: bool = True
    """Whether it is safe to send again when its outcome is unknown."""

    def __str__(self) -> str:
        return f"{self.service}:{self.name}"


def _read(service: str, name: str, *moot: str) -> Operation:
    return Operation(service, name, moot=moot)


def _write(service: str, name: str, *moot: str, repeatable: bool = True) -> Operation:
    return Operation(service, name, writes=True, moot=moot, repeatable=repeatable)


_NO_TEMPLATE = "InvalidLaunchTemplateId.NotFound"
_NO_EKS_RESOURCE = "ResourceNotFoundException"

GET_CALLER_IDENTITY = _read("sts", "GetCallerIdentity")
ASSUME_ROLE = _read("sts", "AssumeRole")

GET_ROLE = _read("iam", "GetRole", "NoSuchEntity")
GET_PROFILE = _read("iam", "GetInstanceProfile", "NoSuchEntity")
LIST_ROLE_PROFILES = _read("iam", "ListInstanceProfilesForRole", "NoSuchEntity")
GET_PARAMETERS = _read("ssm", "GetParameters")
GET_QUOTA = _read("service-quotas", "GetServiceQuota")
DESCRIBE_TARGET_HEALTH = _read("elbv2", "DescribeTargetHealth")

DESCRIBE_SUBNETS = _read("ec2", "DescribeSubnets")
DESCRIBE_SECURITY_GROUPS = _read("ec2", "DescribeSecurityGroups")
DESCRIBE_INSTANCE_TYPES = _read("ec2", "DescribeInstanceTypes")
DESCRIBE_IMAGES = _read("ec2", "DescribeImages")
DESCRIBE_INSTANCES = _read("ec2", "DescribeInstances")
DESCRIBE_TEMPLATES = _read("ec2", "DescribeLaunchTemplates")
DESCRIBE_VERSIONS = _read("ec2", "DescribeLaunchTemplateVersions", _NO_TEMPLATE)
CREATE_TEMPLATE = _write("ec2", "CreateLaunchTemplate", "InvalidLaunchTemplateName.AlreadyExistsException")
CREATE_VERSION = _write("ec2", "CreateLaunchTemplateVersion")
MODIFY_TEMPLATE = _write("ec2", "ModifyLaunchTemplate")
DELETE_VERSIONS = _write("ec2", "DeleteLaunchTemplateVersions")
DELETE_TEMPLATE = _write("ec2", "DeleteLaunchTemplate", _NO_TEMPLATE)
CREATE_TAGS = _write("ec2", "CreateTags")
DELETE_TAGS = _write("ec2", "DeleteTags")
RUN_INSTANCES = _write("ec2", "RunInstances")
CREATE_FLEET = _write("ec2", "CreateFleet")
TERMINATE_INSTANCES = _write("ec2", "TerminateInstances")

DESCRIBE_GROUPS = _read("autoscaling", "DescribeAutoScalingGroups")
DESCRIBE_ACTIVITIES = _read("autoscaling", "DescribeScalingActivities")
DESCRIBE_REFRESHES = _read("autoscaling", "DescribeInstanceRefreshes")
DESCRIBE_LAUNCH_CONFIGURATIONS = _read("autoscaling", "DescribeLaunchConfigurations")
CREATE_GROUP = _write("autoscaling", "CreateAutoScalingGroup", "AlreadyExists")
UPDATE_GROUP = _write("autoscaling", "UpdateAutoScalingGroup")
DELETE_GROUP = _write("autoscaling", "DeleteAutoScalingGroup", repeatable=False)
SUSPEND_PROCESSES = _write("autoscaling", "SuspendProcesses")
ATTACH_TARGET_GROUPS = _write("autoscaling", "AttachLoadBalancerTargetGroups")
DETACH_TARGET_GROUPS = _write("autoscaling", "DetachLoadBalancerTargetGroups", repeatable=False)
TAG_GROUP = _write("autoscaling", "CreateOrUpdateTags")
UNTAG_GROUP = _write("autoscaling", "DeleteTags")
# A second call for one instance may lower the desired size again, and AWS would pick that victim.
TERMINATE_IN_GROUP = _write("autoscaling", "TerminateInstanceInAutoScalingGroup", repeatable=False)

DELETE_LAUNCH_CONFIGURATION = _write("autoscaling", "DeleteLaunchConfiguration", repeatable=False)

GET_QUEUE_URL = _read("sqs", "GetQueueUrl")
RECEIVE_MESSAGES = _read("sqs", "ReceiveMessage")
DELETE_MESSAGE = _write("sqs", "DeleteMessage")

DESCRIBE_CLUSTER = _read("eks", "DescribeCluster", _NO_EKS_RESOURCE)
LIST_NODEGROUPS = _read("eks", "ListNodegroups")
DESCRIBE_NODEGROUP = _read("eks", "DescribeNodegroup", _NO_EKS_RESOURCE)
LIST_UPDATES = _read("eks", "ListUpdates", _NO_EKS_RESOURCE)
DESCRIBE_UPDATE = _read("eks", "DescribeUpdate", _NO_EKS_RESOURCE)
DESCRIBE_ACCESS_ENTRY = _read("eks", "DescribeAccessEntry", _NO_EKS_RESOURCE)
CREATE_ACCESS_ENTRY = _write("eks", "CreateAccessEntry", "ResourceInUseException")
CREATE_NODEGROUP = _write("eks", "CreateNodegroup", "ResourceInUseException")
UPDATE_NODEGROUP_CONFIG = _write("eks", "UpdateNodegroupConfig")
UPDATE_NODEGROUP_VERSION = _write("eks", "UpdateNodegroupVersion", repeatable=False)
DELETE_NODEGROUP = _write("eks", "DeleteNodegroup", _NO_EKS_RESOURCE)
TAG_NODEGROUP = _write("eks", "TagResource")
UNTAG_NODEGROUP = _write("eks", "UntagResource")
