"""Measure nodeyard, OpenTofu and bare boto3 on one sandbox. The targets are set for the default sizes."""

import argparse
import os
import tempfile
from pathlib import Path

from bench import fit_check, packing, pending_pods
from bench.interruption import seconds_to_evict
from bench.large_pool import seconds_to_plan
from bench.report import Report, at_least, at_most
from bench.rig import Rig
from bench.twins import Twins
from nodeyard.sandbox import Sandbox
from tests.support.isolation import isolated

LATENCIES = (0, 50)  # milliseconds added to each call


def paced_creation(rig, report, pools):
    rig.start_empty()
    report.row(f"Creating {pools} pools, pacing on", rig.apply(rig.spec(pools), pacing="on"))


def against_opentofu(rig, report, pools, latency):
    rig.start_empty()
    rig.delay(latency)
    spec = rig.spec(pools)
    ours = rig.apply(spec)
    twins = Twins(rig)
    theirs = twins.apply()
    report.row(
        f"Creating {pools} pools, pacing off{_delayed(latency)}",
        ours,
        at_most(4, ours.calls / pools, "calls a pool"),
        at_least(4, theirs.seconds / ours.seconds, "times as fast as OpenTofu"),
    )
    report.beside("OpenTofu", theirs)

    ours, theirs, floor = rig.in_turn(lambda: rig.plan(spec), twins.plan, lambda: rig.floor(pools))
    report.row(
        f"Unchanged plan of {pools} pools, among OpenTofu's twins{_delayed(latency)}",
        ours,
        at_most(15, ours.calls, "calls"),
        at_most(200, round(ours.mib), "MiB"),
        at_most(1.3, ours.seconds / floor.seconds, "times the floor"),
        at_least(6, theirs.seconds / ours.seconds, "times as fast as OpenTofu"),
    )
    report.beside("OpenTofu", theirs)
    report.beside("the floor, bare boto3", floor)


def _delayed(latency):
    return f", {latency} ms a call" if latency else ""


def growth(rig, report, pools, many):
    rig.start_empty()
    small, large = (_unchanged_plan(rig, rig.spec(size)) for size in (pools, many))
    report.row(f"Unchanged plan of {pools} pools", small, at_most(15, small.calls, "calls"))
    report.row(
        f"Unchanged plan of {many} pools",
        large,
        at_most(21, large.calls, "calls"),
        at_most(many / pools, large.seconds / small.seconds, f"times the time of {pools}"),
        at_most(many / pools, large.mib / small.mib, "times the memory"),
    )


def _unchanged_plan(rig, spec):
    rig.apply(spec)
    return rig.in_turn(lambda: rig.plan(spec))[0]


def managed(rig, report, pools):
    rig.start_empty()
    spec = rig.spec(pools, "Managed")
    rig.apply(spec)
    for latency in LATENCIES:
        rig.delay(latency)
        (cost,) = rig.in_turn(lambda: rig.plan(spec))
        work = f"Unchanged plan of {pools} managed pools{_delayed(latency)}"
        report.row(work, cost, at_most(pools + 12, cost.calls, "calls"))


def large_pool(rig, report, nodes):
    rig.start_empty()
    spec = rig.spec(1)
    rig.apply(spec)
    for work in ("destroy", "blue/green"):
        small, large = (seconds_to_plan(spec, work, each, rig.repeats) for each in (nodes // 3, nodes))
        report.row(
            f"Planning a {work} of {nodes:,} nodes",
            None,
            at_most(1, large, "CPU seconds"),
            # Linear growth gives 3, and quadratic growth 9.
            at_most(4.5, large / small, f"times the time of {nodes // 3:,}"),
        )


def interruption(rig, report):
    rig.start_empty()
    cordon, eviction = seconds_to_evict(rig.sandbox, rig.folder, rig.repeats)
    report.row(
        "A spot warning, with only SQS answering",
        None,
        at_most(2, cordon, "seconds to the cordon"),
        at_most(2, eviction, "to the eviction"),
    )


def offline(rig, report, pools):
    half, whole = rig.spec(pools // 2), rig.spec(pools)
    small, large, usage = rig.in_turn(
        lambda: rig.nodeyard("validate", half),
        lambda: rig.nodeyard("validate", whole),
        lambda: rig.nodeyard("--help"),
    )
    linear = at_most(2, large.seconds / small.seconds, f"times the time of {pools // 2:,}")
    report.row(f"`validate` of {pools:,} pools", large, linear)
    report.row("`--help`", usage)


def commands(rig, report, sizes):
    paced_creation(rig, report, sizes.pools)
    for latency in () if sizes.no_opentofu else LATENCIES:
        against_opentofu(rig, report, sizes.pools, latency)
    growth(rig, report, sizes.pools, sizes.many)
    managed(rig, report, sizes.managed)
    large_pool(rig, report, sizes.nodes)
    offline(rig, report, sizes.validate)
    fit_check.measure(rig, report, sizes.cluster)


def main():
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--pools", type=int, default=200, help="pools that are compared with OpenTofu")
    parser.add_argument("--many", type=int, default=500, help="pools of the larger plan")
    parser.add_argument("--managed", type=int, default=30, help="managed pools")
    parser.add_argument("--nodes", type=int, default=3000, help="nodes of the large pool")
    parser.add_argument("--cluster", type=int, default=2000, help="nodes, of 20 pods each, for the fit check")
    parser.add_argument("--validate", type=int, default=2000, help="pools to validate")
    parser.add_argument("--repeats", type=int, default=3, help="runs of everything but a creation")
    parser.add_argument("--no-opentofu", action="store_true", help="leave the comparison out")
    parser.add_argument("--only-interruption", action="store_true", help="time only a spot warning")
    parser.add_argument("--only-packing", action="store_true", help="measure only the packer")
    parser.add_argument("--seed", type=int, default=1, help="of the workloads that are packed")
    parser.add_argument("--only-autoscale", action="store_true", help="measure only the operator's autoscale")
    sizes = parser.parse_args()

    report = Report()
    if not sizes.only_packing:
        on_the_sandbox(report, sizes)
    if not (sizes.only_interruption or sizes.only_autoscale):
        packing.cost(report, sizes.seed)
        packing.speed(report, sizes.seed, sizes.repeats)
    print(report.markdown(sizes.repeats))


def on_the_sandbox(report, sizes):
    sandbox = Sandbox()
    with tempfile.TemporaryDirectory() as folder, sandbox.serve() as url, isolated(url):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        rig = Rig(sandbox, Path(folder), sizes.repeats)
        rig.apply(rig.spec(1))  # so that nothing measured has to compile its bytecode
        if not (sizes.only_interruption or sizes.only_autoscale):
            commands(rig, report, sizes)
        if not sizes.only_autoscale:
            interruption(rig, report)
        if not sizes.only_interruption:
            pending_pods.measure(rig, report, sizes.cluster)


if __name__ == "__main__":
    main()
