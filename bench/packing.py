"""What the packer's nodes cost, over a lower bound and beside first-fit-decreasing, and how fast it packs."""

import statistics
import sys
import time
from collections import Counter

import numpy
from scipy import sparse
from scipy.optimize import linprog

from bench import workloads
from bench.report import at_least, at_most
from nodeyard.model.scheduling import CPU, MEMORY, PODS
from nodeyard.scheduling.choosing import USUAL_MOST_VCPUS
from nodeyard.scheduling.cluster import Cluster
from nodeyard.scheduling.packing import pack

SIZES = ((1000, 20), (1000, 200), (3000, 60), (10_000, 20), (10_000, 200))  # pods, shapes
_RESOURCES = ((CPU, 1000), (MEMORY, 2**30), (PODS, 1))  # With the units that keep the solver's figures small.


def _vector(amounts):
    return tuple(amounts.get(name, 0) / unit for name, unit in _RESOURCES)


def _types(supply):
    """Each type's price, what it has free, and its vCPUs. The zones are all alike."""
    return sorted({(each.hourly, _vector(each.node.free), each.vcpus) for each in supply.offers})


def lower_bound(pods, supply):
    """The cost if nodes could be bought in fractions, and all those of one type pooled their resources.

    A pod may use only a type that it fits, and no more pods of a shape than fit whole on each such node.
    Every real packing meets these terms, so none costs less. Nodes of any size are allowed.
    """
    counts = Counter(_vector(dict(each.shape.requests)) for each in pods)
    needs, kept = numpy.array(list(counts)), []
    for price, free, _ in _types(supply):
        # A type that costs no less than one that is no smaller cannot lower the bound.
        if not any(all(map(float.__ge__, other, free)) for _, other in kept):
            kept.append((price, free))
    prices, free = numpy.array([each[0] for each in kept]), numpy.array([each[1] for each in kept])
    whole = numpy.floor((free[:, None, :] / needs[None, :, :]).min(axis=2) + 1e-9)
    types, shapes = whole.shape
    # The unknowns are the nodes of each type, and then the pods of each shape on each type.
    pooled = [-sparse.block_diag(list(free[:, :, None])), sparse.kron(sparse.eye(types), needs.T)]
    fitting = [-sparse.block_diag(list(whole[:, :, None])), sparse.eye(types * shapes)]
    placed = [sparse.coo_matrix((shapes, types)), sparse.kron(numpy.ones((1, types)), sparse.eye(shapes))]
    limits = sparse.bmat([pooled, fitting])
    solved = linprog(
        numpy.concatenate([prices, numpy.zeros(types * shapes)]),
        limits,
        numpy.zeros(limits.shape[0]),
        sparse.bmat([placed]),
        list(counts.values()),
    )
    assert solved.success, solved.message
    return solved.fun


def first_fit_decreasing(pods, supply):
    """The largest pod goes first, to the first node that some type could hold with it.

    Each node then gets the cheapest such type. Nodes are kept to the largest size that the packer uses here.
    """
    types = [each for each in _types(supply) if each[2] <= 2 * USUAL_MOST_VCPUS]
    prices, free = numpy.array([each[0] for each in types]), numpy.array([each[1] for each in types]) + 1e-9
    largest = numpy.array([each for each in free if not ((free >= each).all(1) & (free > each).any(1)).any()])
    loads = numpy.zeros((len(pods), len(_RESOURCES)))
    nodes = 0
    for needs in sorted((_vector(dict(each.shape.requests)) for each in pods), reverse=True):
        first = ((loads[: nodes + 1, None] + needs) <= largest).all(2).any(1).argmax()
        loads[first] += needs
        nodes = max(nodes, first + 1)
    return sum(prices[(load <= free).all(1)].min() for load in loads[:nodes])


def _timed(pods, supply):
    started = time.process_time()
    packing = pack(pods, Cluster(), [supply])
    seconds = time.process_time() - started
    assert not packing.unplaced, packing.unplaced[0].reason
    return packing, seconds


def cost(report, seed):
    supply = workloads.catalogue()
    for profile in workloads.PROFILES:
        ours, theirs = [], []
        for count, shapes in SIZES:
            pods = workloads.pods(profile, count, shapes, seed)
            (packing, seconds), bound = _timed(pods, supply), lower_bound(pods, supply)
            ours.append(packing.hourly / bound)
            theirs.append(first_fit_decreasing(pods, supply) / bound)
            work = (
                f"{profile}, {count} pods in {shapes} shapes: {len(packing.nodes)} nodes in {seconds:.2f} s"
            )
            print(f"{work}, {ours[-1]:.3f} of the bound, and first fit {theirs[-1]:.3f}", file=sys.stderr)
        report.row(
            f"Packing `{profile}`",
            None,
            at_most(1.1, max(ours), "times the lower bound's cost at worst"),
            f"first-fit-decreasing gives {min(theirs):.2f} to {max(theirs):.2f}",
        )


def speed(report, seed, repeats):
    supply = workloads.catalogue()
    types = len({each.instance_type for each in supply.offers})
    for with_rules, how, target in ((False, "", 2000), (True, ", half with spread or anti-affinity", 500)):
        each_profile = (
            workloads.pods(each, 10_000, 200, seed, with_rules=with_rules) for each in workloads.PROFILES
        )
        slowest = max(
            statistics.median(_timed(pods, supply)[1] for _ in range(repeats)) for pods in each_profile
        )
        rate = at_least(target, 10_000 // slowest, "pods a CPU second")
        report.row(f"Packing 10,000 pods onto {types} types{how}", None, rate)
