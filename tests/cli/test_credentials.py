"""Keeping a spec on its own account, and one clear message when AWS cannot be used."""

import os

import boto3
import pytest

from nodeyard.cli import main


def only_message(outcome):
    (line,) = outcome.err.splitlines()
    return line


def test_credentials_for_another_account_get_no_further_than_asking_who_they_are(yard):
    yard.pool()
    yard.cluster["accountId"] = "210987654321"
    for command in ("apply", "destroy", "history"):
        assert "these credentials are for account 123456789012" in only_message(yard.run(command, status=1))
    assert {call.operation for call in yard.sandbox.calls} == {"GetCallerIdentity"}


def test_with_no_account_to_check_the_clusters_own_is_shown(yard):
    yard.pool()
    assert yard.run("plan", "-o", "json").json["clusters"][0]["account"] == "123456789012"
    assert "GetCallerIdentity" not in {call.operation for call in yard.sandbox.calls}


def test_every_call_is_made_as_the_assumed_role(yard):
    yard.pool()
    yard.cluster |= {"assumeRoleARN": "arn:aws:iam::210987654321:role/nodeyard", "accountId": "210987654321"}
    assert "there is no EKS cluster demo" in only_message(yard.run("plan", status=2))
    assert [(call.operation, call.account) for call in yard.sandbox.calls] == [
        ("AssumeRole", "123456789012"),
        ("GetCallerIdentity", "210987654321"),
        ("DescribeCluster", "210987654321"),
    ]
    yard.cluster |= {"assumeRoleARN": "arn:aws:iam::123456789012:role/nodeyard", "accountId": "123456789012"}
    yard.apply()
    yard.sandbox.inject("error", operation="AssumeRole", code="AccessDenied", status=403)
    assert "sts:AssumeRole denied" in only_message(yard.run("plan", status=1))


@pytest.mark.parametrize(
    ("operation", "code", "words"),
    [
        ("GetCallerIdentity", "ExpiredToken", "credentials have expired"),
        ("GetCallerIdentity", "InvalidClientTokenId", "are not accepted"),
        ("DescribeCluster", "ExpiredTokenException", "credentials have expired"),
        ("DescribeCluster", "InvalidSignatureException", "are not accepted"),
        ("DescribeLaunchTemplates", "UnauthorizedOperation", "ec2:DescribeLaunchTemplates denied"),
        ("DescribeSubnets", "UnauthorizedOperation", "ec2:DescribeSubnets denied"),
    ],
)
def test_a_refusal_is_said_once_for_all_pools(yard, operation, code, words):
    yard.pool()
    yard.pool(name="other")
    if operation == "GetCallerIdentity":
        yard.cluster["accountId"] = "123456789012"
    yard.sandbox.inject("error", operation=operation, code=code, status=403)
    assert words in only_message(yard.run("plan", status=1))


def test_a_wrong_region_and_an_unknown_cluster_are_named(yard):
    yard.pool()
    yard.cluster["region"] = "eu-west-1"
    assert "no EKS cluster demo in eu-west-1" in only_message(yard.run("plan", status=2))
    yard.cluster |= {"region": "us-east-1", "eksName": "dmeo"}
    assert "no EKS cluster dmeo in us-east-1" in only_message(yard.run("plan", status=2))


def test_missing_credentials_and_a_missing_profile_are_named(yard, monkeypatch, capsys):
    yard.pool()
    monkeypatch.setenv("BOTO_CONFIG", os.devnull)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "no AWS credentials were found" in only_message(
        yard.run("plan", session=boto3.Session(), status=1)
    )
    monkeypatch.setenv("AWS_PROFILE", "absent")
    assert main(["plan", yard.write()]) == 1
    assert "profile (absent) could not be found" in capsys.readouterr().err


def test_an_endpoint_that_does_not_answer_is_unfinished(tmp_path, clock, capsys):
    main(["init"])
    (tmp_path / "spec.yaml").write_text(capsys.readouterr().out)
    assert main(["plan", str(tmp_path)], clock=clock) == 4
    assert "could not reach AWS in Region us-east-1" in capsys.readouterr().err
