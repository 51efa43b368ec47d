"""An independent IAM evaluator. It is AGPL-3.0, so it lives in .tools/ and only runs as a subprocess."""

import fcntl
import json
import os
import re
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from tests.support.programs import TOOLS, program

ACCOUNT = "123456789012"
PACKAGES = {
    "iam-simulate": "0.1.173",
    "iam-policy": "0.1.109",
    "iam-utils": "0.1.82",
    "iam-data": "0.21.202609261",
}


@dataclass(frozen=True)
class Access:
    """One question that AWS puts to IAM."""

    action: str
    resource: str
    context: tuple = ()

    @classmethod
    def of(cls, action, resource, *, has=None, sets=None, keys=None, **context):
        """`has` are the resource's tags, `sets` the request's, and `keys` those that it removes."""
        found = {key.replace("_", ":"): value for key, value in context.items()}
        found |= {f"aws:ResourceTag/{key}": value for key, value in (has or {}).items()}
        found |= {f"aws:RequestTag/{key}": value for key, value in (sets or {}).items()}
        if sets or keys:
            found["aws:TagKeys"] = tuple(sorted(sets or keys))
        return cls(action, resource, tuple(sorted(found.items())))


def listed(value):
    return value if isinstance(value, list) else [value]


def statements(policy):
    return [statement for document in policy for statement in document["Statement"]]


def actions(policy):
    return {action for statement in statements(policy) for action in listed(statement["Action"])}


def evaluate(cases):
    """For each (policy, access), the Sids of the statements that allow it. With none, it is denied."""
    policies = {id(policy): policy for policy, _ in cases}
    texts = {key: json.dumps(policy).lower() for key, policy in policies.items()}
    cases = [(policy, _essence(access, texts[id(policy)])) for policy, access in cases]
    index = {key: number for number, key in enumerate(policies)}
    asked = list(
        dict.fromkeys((id(policy), access) for policy, access in cases if not _is_public_parameter(access))
    )
    request = {
        "policies": list(policies.values()),
        "cases": [
            {
                "policy": index[key],
                "principal": f"arn:{_partition(access)}:iam::{ACCOUNT}:role/nodeyard",
                "action": access.action,
                "resource": access.resource,
                "context": dict(access.context),
            }
            for key, access in asked
        ],
    }
    done = subprocess.run(
        [program("node"), Path(__file__).with_suffix(".cjs")],
        input=json.dumps(request),
        env={**os.environ, "NODE_PATH": str(_installed() / "node_modules")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    verdicts = dict(zip(asked, json.loads(done.stdout), strict=True))
    return [
        _by_pattern(policy, access) if _is_public_parameter(access) else verdicts[id(policy), access]
        for policy, access in cases
    ]


def allowed(policy, *accesses):
    return [bool(sids) for sids in evaluate([(policy, access) for access in accesses])]


def _essence(access, policy_text):
    """Without the ids and tags that the policy never mentions, most calls are the same question."""

    def anonymous(text):
        return re.sub(r"(?<=-)[0-9a-f]{17}\b", lambda id: id[0] if id[0] in policy_text else "0", text)

    context = tuple(
        (key, anonymous(value) if isinstance(value, str) else value)
        for key, value in access.context
        if key.lower() in policy_text
    )
    return Access(access.action, anonymous(access.resource), context)


def _partition(access):
    return access.resource.split(":")[1] if access.resource != "*" else "aws"


def _is_public_parameter(access):
    """The evaluator does not know an SSM ARN with no account."""
    return "::parameter/" in access.resource


def _by_pattern(policy, access):
    return [
        statement["Sid"]
        for statement in statements(policy)
        if access.action in listed(statement["Action"])
        and "Condition" not in statement
        and any(fnmatchcase(access.resource, each) for each in listed(statement["Resource"]))
    ]


@cache
def _installed():
    npm, folder = program("npm"), TOOLS / f"iam-simulate-{PACKAGES['iam-simulate']}"
    with (TOOLS / "iam-simulate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # test workers run side by side
        if not (folder / ".complete").exists():
            folder.mkdir(exist_ok=True)
            quiet = ["--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            pinned = [f"@cloud-copilot/{name}@{version}" for name, version in PACKAGES.items()]
            environment = {**os.environ, "PATH": f"{npm.parent}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run([npm, "install", "--prefix", folder, *quiet, *pinned], env=environment, check=True)
            (folder / ".complete").touch()
    return folder
