"""The floor: bare boto3 reading a cluster's groups and templates in bulk, and comparing nothing."""

import sys

import boto3


def listed(client, operation, key, size, **params):
    pages = client.get_paginator(operation).paginate(**params, PaginationConfig={"PageSize": size})
    return [item for page in pages for item in page[key]]


def main(cluster, expected):
    ours = [{"Name": "tag:nodeyard:cluster", "Values": [cluster]}]
    ec2, scaling = boto3.client("ec2"), boto3.client("autoscaling")
    groups = listed(scaling, "describe_auto_scaling_groups", "AutoScalingGroups", 100, Filters=ours)
    templates = listed(ec2, "describe_launch_templates", "LaunchTemplates", 200, Filters=ours)
    listed(ec2, "describe_launch_template_versions", "LaunchTemplateVersions", 200, Versions=["$Latest"])
    if not len(groups) == len(templates) == expected:
        sys.exit(f"found {len(groups)} groups and {len(templates)} templates, not {expected}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
