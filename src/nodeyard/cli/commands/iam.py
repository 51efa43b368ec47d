"""`nodeyard iam-policy`: the least policy that runs a spec."""

import json
import re
from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Source
from nodeyard.errors import Problem, SpecError

if TYPE_CHECKING:
    from nodeyard.iam.statements import Document
    from nodeyard.iam.subject import Subject

_ATTACHED_POLICIES = 10  # to one role, unless the quota was raised


class PolicyFormat(StrEnum):
    text = "text"
    json = "json"
    terraform = "terraform"


def iam_policy(
    source: Source,
    account: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The AWS account, so that no call is needed.", show_default=False),
    ] = None,
    look_up: Annotated[
        bool, typer.Option("--look-up", help="Ask AWS for what IAM can be told only by id.")
    ] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Only what plan and status need.")] = False,
    doctor: Annotated[bool, typer.Option("--doctor", help="Add what doctor reads.")] = False,
    operator: Annotated[bool, typer.Option("--operator", help="Add the interruption queue.")] = False,
    migrate: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GROUP", help="Add the migration of this group. Repeatable.", show_default=False
        ),
    ] = None,
    previous: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="Also cover the spec as it was, to retire or prune its pools.",
            show_default=False,
        ),
    ] = None,
    key_policy: Annotated[
        bool, typer.Option("--key-policy", help="Print only the statements for the spec's KMS keys.")
    ] = False,
    output: Annotated[
        PolicyFormat, typer.Option("--output", "-o", help="How to print it.", case_sensitive=False)
    ] = PolicyFormat.text,
) -> None:
    """Print the least IAM policy that runs a spec."""
    mistakes = (
        (
            account is not None and not re.fullmatch(r"[0-9]{12}", account),
            Problem("must be 12 digits", "--account"),
        ),
        (
            read_only and (operator or migrate),
            Problem("cannot be used with --operator or --migrate", "--read-only"),
        ),
    )
    SpecError.raise_any(problem for made, problem in mistakes if made)
    spec = source.load()
    if migrate and len(spec.clusters) > 1:
        raise SpecError(Problem("is for one cluster's policy", "--migrate", "choose it with --cluster"))
    earlier = replace(source, specs=previous, clusters=None, pools=None).load().clusters if previous else ()
    from nodeyard.iam.subject import Subject

    subjects = []
    for cluster in spec.clusters:
        same = (each for each in earlier if (each.name, each.region) == (cluster.name, cluster.region))
        subject = Subject(
            cluster=cluster,
            account=account or "",
            former=tuple(pool for each in same for pool in each.pools),
            read_only=read_only,
            operator=operator,
            doctor=doctor,
            migrate=tuple(migrate or ()),
        )
        subjects.append(_completed(source, subject, look_up=look_up))
    _show(subjects, output, only_keys=key_policy)


def _completed(source: Source, subject: "Subject", *, look_up: bool) -> "Subject":
    """With its account and, unless that is known without a call, with everything looked up."""
    from nodeyard.iam import lookups

    cluster = subject.cluster
    role = cluster.spec.assume_role_arn
    known = cluster.spec.account_id or (role and role.split(":")[4]) or subject.account
    if subject.account not in ("", known):
        raise SpecError(Problem(f"the spec of cluster {cluster.name} is for account {known}", "--account"))
    if known and not look_up:
        for missing in lookups.wanted(subject):
            terminal.warning(f"cluster {cluster.name} needs a look-up (--look-up): {missing}")
        return replace(subject, account=known)
    pinned = replace(cluster, spec=cluster.spec.model_copy(update={"account_id": known or None}))
    with source.environment() as environment:
        aws, account = environment.sign_in(pinned)
        found = lookups.look_up(aws, subject)
    for missing in found.denied:
        terminal.warning(f"cluster {cluster.name}: {missing}")
    return replace(subject, account=account, looked_up=found)


def _show(subjects: list["Subject"], output: PolicyFormat, *, only_keys: bool) -> None:
    from nodeyard.iam import keys, policy, statements, terraform

    listed: list[Document] = []
    texts: list[str] = []
    for subject in subjects:
        name = f"nodeyard-{subject.cluster.name}"
        documents = [] if only_keys else policy.generate(subject)
        listed += documents
        if len(documents) > _ATTACHED_POLICIES:
            terminal.warning(
                f"{name} takes {len(documents)} policies; by default a role holds {_ATTACHED_POLICIES}"
            )
        if output is PolicyFormat.terraform:
            texts.append(terraform.policies(name, documents))
        else:
            texts += [
                _titled(f"Cluster {subject.cluster.name}: policy {number} of {len(documents)}", document)
                for number, document in enumerate(documents, 1)
            ]
        if used := keys.used_by_groups(subject):
            document = statements.document(keys.policy_statements(subject))
            title = f"Add to the key policy of {', '.join(used)}, or no group can launch"
            if output is PolicyFormat.terraform:
                texts.append(f"# {title}\n{terraform.key_policy(name, document)}")
            elif output is PolicyFormat.text:
                texts.append(_titled(title, document))
            elif only_keys:
                listed.append(document)
            else:
                terminal.show([(_titled(f"{title} (--key-policy prints it)", document), "")], stderr=True)
    if only_keys and not any(map(keys.used_by_groups, subjects)):
        terminal.warning(
            "no Managed or AutoScaling pool has a KMS key; --look-up finds the account's default"
        )
    text = json.dumps(listed, indent=2) if output is PolicyFormat.json else "\n".join(filter(None, texts))
    print(terminal.printable(text.rstrip()))


def _titled(title: str, document: "Document") -> str:
    return f"# {title}\n{json.dumps(document, indent=2)}\n"


COMMANDS = (iam_policy,)
