"""Who is calling, which roles and instance profiles exist, and the account's quotas."""

import re

from .base import Json, Refusal, operation, refuse_if
from .moto_backend import ask
from .state import ACCOUNT, Region, Request, World, partition_of

QUOTAS = {
    ("autoscaling", "L-CDE20ADC"): ("Auto Scaling groups per region", 500),
    ("autoscaling", "L-6B80B8FA"): ("Launch configurations per region", 200),
    ("eks", "L-6D54EA21"): ("Managed node groups per cluster", 30),
    ("eks", "L-BD136A63"): ("Nodes per managed node group", 450),
    ("ec2", "L-1216C47A"): ("Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances", 100_000),
    ("ec2", "L-34B43A08"): ("All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests", 100_000),
    ("ec2", "L-DB2E81BA"): ("Running On-Demand G and VT instances", 100_000),
    ("ec2", "L-3819A6DF"): ("All G and VT Spot Instance Requests", 100_000),
    ("ec2", "L-417A185B"): ("Running On-Demand P instances", 100_000),
    ("ec2", "L-7212CCBC"): ("All P Spot Instance Requests", 100_000),
}


def caller(world: World, request: Request) -> Json:
    """The identity behind a request's access key.

    A key that AssumeRole issued is that role's. A key of 12 digits is a user's in the account with that id,
    and any other key is a user's in the default account.
    """
    account = request.access_key if re.fullmatch("[0-9]{12}", request.access_key) else ACCOUNT
    arn = f"arn:{partition_of(request.region)}:iam::{account}:user/sandbox"
    return world.sessions.get(request.access_key) or {"Account": account, "Arn": arn, "UserId": "AIDASANDBOX"}


@operation("sts")
def assume_role(region: Region, params: Json) -> Json:
    """Any role may be assumed, because the sandbox evaluates no policy."""
    parts = params["RoleArn"].split(":")
    valid = len(parts) == 6 and parts[2] == "iam" and parts[4].isdigit() and parts[5].startswith("role/")
    refuse_if(not valid, "ValidationError", f"{params['RoleArn']} is invalid")
    session = params["RoleSessionName"]
    arn = f"arn:{parts[1]}:sts::{parts[4]}:assumed-role/{parts[5].rpartition('/')[2]}/{session}"
    key = f"ASIA{region.world.random.getrandbits(64):016X}"
    region.world.sessions[key] = {"Account": parts[4], "Arn": arn, "UserId": f"AROASANDBOX:{session}"}
    return {
        "AssumedRoleUser": {"Arn": arn, "AssumedRoleId": f"AROASANDBOX:{session}"},
        "Credentials": {
            "AccessKeyId": key,
            "SecretAccessKey": "sandbox",
            "SessionToken": "sandbox",
            "Expiration": region.now + params.get("DurationSeconds", 3600),
        },
    }


def _lookup(region: Region, kind: str, name_or_arn: str) -> Json | None:
    try:
        found: Json = ask(region, "iam", f"Get{kind}", **{f"{kind}Name": name_or_arn.rpartition("/")[2]})[
            kind
        ]
    except Refusal:
        return None
    return found if name_or_arn in (found["Arn"], found[f"{kind}Name"]) else None


def find_role(region: Region, name_or_arn: str) -> Json | None:
    return _lookup(region, "Role", name_or_arn)


def find_profile(region: Region, name_or_arn: str) -> Json | None:
    return region.eks_profiles.get(name_or_arn) or _lookup(region, "InstanceProfile", name_or_arn)


@operation("service-quotas")
def get_service_quota(region: Region, params: Json) -> Json:
    service, code = params["ServiceCode"], params["QuotaCode"]
    refuse_if((service, code) not in QUOTAS, "NoSuchResourceException", f"The sandbox has no quota {code}.")
    name, value = QUOTAS[service, code]
    arn = region.arn("servicequotas", f"{service}/{code}")
    return {"Quota": params | {"QuotaName": name, "QuotaArn": arn, "Value": float(value), "Adjustable": True}}
