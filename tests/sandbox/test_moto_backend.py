"""Where the sandbox corrects moto's answers."""

import json


def test_policy_documents_come_back_url_encoded_as_clients_expect(aws):
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::bucket/a%20b+100%"}
    document = {"Version": "2012-10-17", "Statement": [statement]}
    arn = aws.iam.create_policy(PolicyName="odd", PolicyDocument=json.dumps(document))["Policy"]["Arn"]
    aws.iam.put_role_policy(RoleName="demo-node", PolicyName="odd", PolicyDocument=json.dumps(document))

    assert aws.iam.get_policy_version(PolicyArn=arn, VersionId="v1")["PolicyVersion"]["Document"] == document
    assert aws.iam.get_role_policy(RoleName="demo-node", PolicyName="odd")["PolicyDocument"] == document
    assert aws.iam.get_role(RoleName="demo-node")["Role"]["AssumeRolePolicyDocument"]["Statement"]
