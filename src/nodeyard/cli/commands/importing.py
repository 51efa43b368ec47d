"""The `import` command: a spec from other tools' manifests, or from live groups."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nodeyard.cli import terminal
from nodeyard.cli.target import Basics
from nodeyard.errors import Problem, SpecError
from nodeyard.model.words import count

if TYPE_CHECKING:
    from nodeyard.importers.common.flags import Flags
    from nodeyard.importers.common.result import Imported
    from nodeyard.spec import Document


def _for_pools(value: str, what: str) -> Any:
    panel = "For what the files omit (repeatable; POOL= names one pool)"
    return typer.Option(metavar=f"[POOL=]{value}", help=what, show_default=False, rich_help_panel=panel)


def import_(
    basics: Basics,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="Manifests, or - for standard input.", show_default=False),
    ] = None,
    from_aws: Annotated[bool, typer.Option("--from-aws", help="Read a cluster's live groups.")] = False,
    cluster: Annotated[str | None, typer.Option(help="The cluster's name.", show_default=False)] = None,
    region: Annotated[str | None, typer.Option(help="The cluster's Region.", show_default=False)] = None,
    vpc_id: Annotated[
        str | None, typer.Option(help="The VPC of a kOps or kubeadm cluster.", show_default=False)
    ] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Write pools that take over their groups.")] = False,
    allow_cloudformation: Annotated[
        bool,
        typer.Option("--allow-cloudformation", help="Adopt groups that a CloudFormation stack owns, too."),
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail if any field is left behind.")] = False,
    role: Annotated[list[str] | None, _for_pools("ROLE", "The nodes' IAM role.")] = None,
    min: Annotated[list[str] | None, _for_pools("N", "The fewest nodes.")] = None,
    max: Annotated[list[str] | None, _for_pools("N", "The most nodes.")] = None,
    instance_type: Annotated[list[str] | None, _for_pools("TYPE,...", "Instance types.")] = None,
    subnet: Annotated[list[str] | None, _for_pools("ID,...", "Subnets.")] = None,
    ami: Annotated[list[str] | None, _for_pools("ID", "The image.")] = None,
    user_data: Annotated[list[str] | None, _for_pools("FILE", "A kOps or kubeadm node's user data.")] = None,
) -> None:
    """Print a spec from Cluster API, kOps, Karpenter, eksctl or Pulumi files, or from live groups."""
    from nodeyard.importers.common.flags import Flags
    from nodeyard.importers.files import from_documents

    given = {
        "--role": role,
        "--min": min,
        "--max": max,
        "--instance-type": instance_type,
        "--subnet": subnet,
        "--ami": ami,
        "--user-data": user_data,
    }
    flags = Flags(
        cluster,
        region,
        vpc_id,
        adopt,
        allow_cloudformation,
        {flag: each for flag, each in given.items() if each},
    )
    if from_aws == bool(files):
        raise SpecError(Problem("give either files or --from-aws"))
    if allow_cloudformation and not (adopt or from_aws):
        raise SpecError(Problem("needs --adopt or --from-aws", "--allow-cloudformation"))
    _show(from_documents(_read(files), flags, os.environ) if files else _live(basics, flags), strict)


def _read(files: list[str]) -> list["Document"]:
    from nodeyard.spec import read_documents
    from nodeyard.spec.reader import MAX_BYTES

    documents: list[Document] = []
    problems: list[Problem] = []
    for name in dict.fromkeys(files):
        try:
            if name == "-":
                documents += read_documents(sys.stdin.buffer.read(MAX_BYTES + 1), "<stdin>")
            else:
                with Path(name).open("rb") as file:
                    documents += read_documents(file.read(MAX_BYTES + 1), name)
        except OSError as error:
            problems.append(Problem(f"cannot be read: {error.strerror}", hint="name a file", file=name))
        except SpecError as error:
            problems += error.problems
    SpecError.raise_any(problems)
    return documents


def _live(basics: Basics, flags: "Flags") -> "Imported":
    from nodeyard.importers.live import from_aws

    for_files = [*flags.for_pools, *(["--vpc-id"] if flags.vpc_id else [])]
    SpecError.raise_any(Problem("is only for importing files", flag) for flag in for_files)
    if not (flags.cluster and flags.region):
        raise SpecError(Problem("needs --cluster and --region", "--from-aws"))
    with basics.environment() as environment:
        aws = environment.aws(flags.region)
        return from_aws(aws, flags.cluster, allow_cloudformation=flags.allow_cloudformation)


def _show(imported: "Imported", strict: bool) -> None:
    from nodeyard.importers.common.output import to_yaml
    from nodeyard.importers.files import open_gaps, validation_problems

    left = [note for note in imported.notes if note.kind == "left behind"]
    notes = [(str(note), "dim") for note in imported.notes if note.kind == "note"]
    terminal.show([*notes, *((str(note), "yellow") for note in left)], stderr=True)
    if strict and left:
        raise SpecError(Problem(f"{count(len(left), 'field')} would be left behind", "--strict"))
    text = to_yaml(imported.documents)
    sys.stdout.buffer.write(text.encode())  # A spec is UTF-8, whatever the locale.
    sys.stdout.flush()
    terminal.show([(f"fill in: {each}", "bold") for each in open_gaps(imported)], stderr=True)
    errors, warnings = validation_problems(text)
    for each in warnings:
        terminal.warning(str(each))
    SpecError.raise_any(errors)


COMMANDS = (import_,)
