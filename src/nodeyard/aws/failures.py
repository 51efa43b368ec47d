"""AWS's errors, translated into what the caller should do. The code decides, never the HTTP status."""

import re
from collections.abc import Mapping
from typing import Any

from botocore import exceptions

from nodeyard.aws import denials
from nodeyard.errors import AccessDenied, AwsError, CredentialsError, NoCapacity, QuotaExceeded, RetryLater
from nodeyard.model.operations import Operation

THROTTLED = frozenset(
    {
        "RequestLimitExceeded",
        "RequestThrottled",
        "Throttling",
        "ThrottlingException",
        "TooManyRequestsException",
    }
)
SUBNET_FULL = "InsufficientFreeAddressesInSubnet"

_KINDS: dict[type[AwsError], frozenset[str]] = {
    NoCapacity: frozenset(
        {
            "InsufficientInstanceCapacity",
            "InsufficientHostCapacity",
            "InsufficientReservedInstanceCapacity",
            "InvalidFleetConfiguration",  # how a fleet says that a type is not offered in a zone
            "ReservationCapacityExceeded",
            "SpotMaxPriceTooLow",
            "UnfulfillableCapacity",
            "Unsupported",
            SUBNET_FULL,
        }
    ),
    QuotaExceeded: frozenset(
        {
            "InstanceLimitExceeded",
            "LaunchTemplateLimitExceeded",
            "LaunchTemplateVersionLimitExceeded",
            "LimitExceeded",
            "MaxFleetCountExceeded",
            "MaxIOPSLimitExceeded",
            "MaxSpotInstanceCountExceeded",
            "ResourceLimitExceeded",
            "ResourceLimitExceededException",
            "VcpuLimitExceeded",
            "VolumeLimitExceeded",
        }
    ),
    AccessDenied: frozenset(
        {
            "AccessDenied",
            "AccessDeniedException",
            "AuthFailure.ServiceLinkedRoleCreationNotPermitted",
            "UnauthorizedOperation",
        }
    ),
    CredentialsError: frozenset(
        {
            "AuthFailure",
            "ExpiredToken",
            "ExpiredTokenException",
            "InvalidClientTokenId",
            "InvalidSignatureException",
            "RequestExpired",
            "SignatureDoesNotMatch",
            "UnrecognizedClientException",
        }
    ),
    RetryLater: THROTTLED
    | {
        "InternalError",
        "InternalFailure",
        "InvalidInstanceID.NotFound",  # these are too new to be known everywhere, or have just gone
        "InvalidLaunchTemplateId.NotFound",
        "InvalidLaunchTemplateId.VersionNotFound",
        "InvalidNetworkInterfaceID.NotFound",
        "InvalidVolume.NotFound",
        "ResourceContention",
        "ResourceInUseException",  # EKS runs one update at a time
        "ScalingActivityInProgress",
        "ServiceUnavailable",
        "Unavailable",
    },
}

# What AWS says when a request is ahead of, or behind, a change that was made a moment ago.
_OUT_OF_STEP = re.compile(
    r"Invalid IAM Instance Profile name"
    r"|launch template[^.]* (does not exist|not be found|not found)"
    r"|(Instance Id|AutoScalingGroup name) not found"
    r"|cannot delete an AutoScalingGroup while there are"
    r"|not in correct state",
    re.IGNORECASE,
)
_UNUSABLE_KEY = re.compile(r"InvalidKMSKey|KMS key", re.IGNORECASE)

# Auto Scaling reports a failed launch as text. It quotes EC2's error code, in one of these two places.
_QUOTED_CODE = re.compile(r"(?:^|Instances\. )(\w+) - |Termination Reason: (?:Server|Client)\.(\w+)")
# A group without a mixed instances policy quotes only EC2's standard message for the code.
_STANDARD_MESSAGES = {
    "We currently do not have sufficient ": "InsufficientInstanceCapacity",
    "Insufficient capacity.": "InsufficientInstanceCapacity",
    "There is no Spot capacity available ": "InsufficientInstanceCapacity",
    "There are not enough free addresses in subnet ": SUBNET_FULL,
    "Your Spot request price of ": "SpotMaxPriceTooLow",
    "Your requested instance type ": "Unsupported",
    "Max spot instance count exceeded": "MaxSpotInstanceCountExceeded",
    "You have requested more vCPU capacity ": "VcpuLimitExceeded",
    "You have requested more instances ": "InstanceLimitExceeded",
    "Your quota allows for ": "InstanceLimitExceeded",
}
_SHORTAGES = (
    _KINDS[NoCapacity] | _KINDS[QuotaExceeded] | {"InsufficientFreeAddresses", "SpotInstanceTermination"}
)


def is_shortage(message: str, code: str = "") -> bool:
    """Whether a group's launch failed for want of capacity or quota. `code` is an EKS health issue's."""
    if quoted := _QUOTED_CODE.search(message):
        cause = quoted[1] or quoted[2]
    else:
        cause = next((code for start, code in _STANDARD_MESSAGES.items() if message.startswith(start)), "")
    return cause in _SHORTAGES or code in _SHORTAGES


def from_response(
    operation: Operation, code: str, message: str, status: int = 400, params: Mapping[str, Any] | None = None
) -> AwsError:
    kind = next((kind for kind, codes in _KINDS.items() if code in codes), None)
    if kind is None:
        passing = status >= 500 or _OUT_OF_STEP.search(message)
        kind = RetryLater if passing and status != 501 else AwsError
    if operation.service == "eks" and "not authorized" in message:
        kind = AccessDenied  # EKS passes on other services' denials as bad requests
    # The encoded part of an EC2 denial is a kilobyte that no person can read.
    message = message.partition(" Encoded authorization failure message")[0]
    if kind is CredentialsError:
        state = "have expired" if "Expired" in code else "are not accepted in this Region"
        return kind(f"the AWS credentials {state} ({code}: {message})", code=code)
    if kind is AccessDenied:
        why = denials.explain(operation, message, params or {})
        return kind(f"{operation} denied: {code}: {message.rstrip('. ')}. {why}", code=code)
    advice = " (`nodeyard doctor` checks the KMS key)" if _UNUSABLE_KEY.search(f"{code} {message}") else ""
    return kind(f"{operation} failed: {code}: {message}{advice}", code=code)


def from_exception(
    operation: Operation, region: str, error: Exception, params: Mapping[str, Any] | None = None
) -> AwsError:
    match error:
        case exceptions.ClientError():
            found = error.response.get("Error", {})
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
            return from_response(operation, found.get("Code", ""), found.get("Message") or "", status, params)
        case exceptions.NoCredentialsError():
            return CredentialsError(
                "no AWS credentials were found: set AWS_PROFILE or sign in, or try nodeyard with --sandbox"
            )
        case (
            exceptions.CredentialRetrievalError()
            | exceptions.PartialCredentialsError()
            | exceptions.ProfileNotFound()
            | exceptions.SSOError()
            | exceptions.TokenRetrievalError()
        ):
            return CredentialsError(f"the AWS credentials could not be loaded: {error}")
        case exceptions.EndpointConnectionError():
            return RetryLater(
                f"could not reach AWS in Region {region}; check the Region and the network ({error})",
                reason="AwsUnreachable",
            )
        case exceptions.ConnectionError() | exceptions.HTTPClientError():
            return RetryLater(f"{operation} got no reply: {error}", reason="AwsUnreachable")
        case exceptions.BotoCoreError():
            return AwsError(f"{operation} failed: {error}")
    return RetryLater(f"{operation} got a reply that could not be read")
