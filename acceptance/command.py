"""The command: its cost, its confirmation, and its exit status."""

import argparse
import re
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from acceptance import cleanup
from acceptance.site import Site, Unfit
from acceptance.suite import HOURS, TESTS, Suite, say
from nodeyard.cli import INTERRUPTED
from nodeyard.clock import Clock
from nodeyard.errors import NodeyardError

REFUSED = 2
_INSTANCE_TYPE = "t3.medium"
_COST = f"""\
These tests launch on-demand instances in your account, and AWS charges for them.
Expect about 3 hours and 2 US dollars: some 30 short-lived {_INSTANCE_TYPE} nodes with 20 GiB disks, at
about 5 cents an hour each in us-east-1, and the images that they pull through your NAT gateway.
Usually 3 or fewer run at once, and EKS adds up to 2 for each zone during an update.
This is an estimate and no limit. It leaves out the cluster, and another instance type changes it.
No test starts after {HOURS} hours.
"""


def main(
    arguments: Sequence[str], *, session: boto3.Session | None = None, clock: Clock | None = None
) -> int:
    options = _parser().parse_args(arguments)
    if not options.clean_up:
        say(_COST)
    try:
        site = _checked_site(options, session, clock or Clock())
    except (Unfit, BotoCoreError, ClientError, NodeyardError) as error:
        say(f"Not started, and nothing was changed: {error}")
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED

    run, folder = options.clean_up or cleanup.new_run(site), Path(tempfile.mkdtemp(prefix="nodeyard-aws-"))
    settings = {"CLUSTER": site.cluster, "REGION": site.region, "ROLE": site.role}
    settings |= {"CONFIRM_ACCOUNT": site.account, "CLEAN_UP": run}
    again = shlex.join(["make", "test-aws", *(f"{name}={value}" for name, value in settings.items())])
    say(f"The log, which does name your account, is {folder / 'log'}")
    say(f"If this process is killed, clean up with:\n  {again}\n")
    with (folder / "log").open("w", buffering=1) as log:
        suite = Suite(site, run, folder, log)
        if options.clean_up:
            suite.clean_up()
        else:
            suite.run(options.only or list(TESTS))
    if suite.left:
        say(
            f"The clean-up did not finish, and what is left may cost money. See the log, then run:\n  {again}"
        )
    report = suite.leftovers if options.clean_up else suite.report()
    (folder / "report.md").write_text(report + "\n")
    print(report)
    return suite.exit_status


def _checked_site(options: argparse.Namespace, session: boto3.Session | None, clock: Clock) -> Site:
    """Until the account is confirmed, nothing is called and no credentials are looked for."""
    needed = ("cluster", "region", "role", "confirm_account")
    if missing := [name.upper() for name in needed if not getattr(options, name)]:
        raise Unfit(f"set {', '.join(missing)}; docs/acceptance.md says how")
    if not re.fullmatch("[0-9]{12}", options.confirm_account):
        raise Unfit("CONFIRM_ACCOUNT must be the 12 digits of the account that pays")
    if not re.fullmatch(r"[\w+=,.@-]+", options.role):
        raise Unfit("ROLE must be the name of an IAM role, and not its ARN")
    site = Site(
        account=options.confirm_account,
        region=options.region,
        cluster=options.cluster,
        role=options.role,
        caller_role=options.caller_role or None,
        instance_type=options.instance_type,
        subnets=options.subnet or [],
        kubeconfig=options.kubeconfig,
        session=session or boto3.Session(),
        clock=clock,
    )
    if options.clean_up and not cleanup.is_run_of(site, options.clean_up):
        raise Unfit("CLEAN_UP names no run with this account, Region, cluster and role")
    site.check_account()
    if not options.clean_up:
        site.check_cluster()
    return site


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m acceptance",
        description="nodeyard's acceptance tests. They cost money.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--cluster", help="The name of an EKS cluster.")
    add("--region", help="The cluster's Region.")
    add("--role", help="The name of a node role that nothing else uses.")
    add("--confirm-account", metavar="ID", help="The account that pays. It must match the credentials.")
    add("--caller-role", metavar="ARN", help="A role to assume with fewer rights, for the questions on IAM.")
    add("--clean-up", metavar="RUN", help="Test nothing, and remove what a killed run has left.")
    add("--only", action="append", choices=TESTS, metavar="TEST", help=f"Repeatable: {', '.join(TESTS)}.")
    add("--instance-type", default=_INSTANCE_TYPE, help="An x86 type. Default: %(default)s.")
    add("--subnet", action="append", metavar="ID", help="Repeatable. Default: as for any pool.")
    add("--kubeconfig", type=Path, help="Instead of signing in to EKS.")
    return parser
