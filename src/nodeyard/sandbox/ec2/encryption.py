"""The account's default KMS key for EBS. It can be set and read, but no launch uses it."""

from ..base import Json, Refusal, operation, stop_if_dry_run
from ..moto_backend import ask
from ..state import Region


@operation("ec2")
def get_ebs_default_kms_key_id(region: Region, params: Json) -> Json:
    stop_if_dry_run(params)
    return {"KmsKeyId": "alias/aws/ebs"} | region.ebs_defaults


@operation("ec2")
def modify_ebs_default_kms_key_id(region: Region, params: Json) -> Json:
    try:
        key = ask(region, "kms", "DescribeKey", KeyId=params["KmsKeyId"])["KeyMetadata"]
    except Refusal as refusal:
        raise Refusal("InvalidParameterValue", refusal.message) from None
    stop_if_dry_run(params)
    region.ebs_defaults["KmsKeyId"] = key["Arn"]
    return {"KmsKeyId": key["Arn"]}
