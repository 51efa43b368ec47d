"""Sorts a pool's instance types by the image that they need."""

from collections.abc import Iterator, Mapping

from nodeyard.errors import Problem, SpecError
from nodeyard.model.facts import Accelerator, Architecture, InstanceType
from nodeyard.spec import Pool
from nodeyard.template.images import Variant, ami_problems, lines_for, lines_of, names_own_image


def variants(pool: Pool, instance_types: Mapping[str, InstanceType]) -> tuple[Variant, ...]:
    """One for each launch template that the pool needs, in order of first appearance."""
    SpecError.raise_any(ami_problems(pool, None))
    problems: list[Problem] = []
    groups: dict[tuple[Architecture, Accelerator | None], list[InstanceType]] = {}
    for name in pool.instance_types:
        if kind := instance_types.get(name):
            problems += _unfit(pool, kind)
            groups.setdefault((kind.architecture, _drivers(pool, kind)), []).append(kind)
        else:
            problems.append(
                pool.problem(type_field(pool, name), f"{pool.cluster.region} has no instance type {name}")
            )
    found = tuple(
        Variant(f"{processor}-{drivers}" if drivers else processor, processor, drivers, tuple(kinds))
        for (processor, drivers), kinds in groups.items()
    )
    SpecError.raise_any([*problems, *_mixed(pool, found)])
    return found


def type_field(pool: Pool, name: str) -> str:
    """Where the spec names an instance type."""
    if name in pool.spec.instance_types:
        return f"instanceTypes[{pool.spec.instance_types.index(name)}]"
    return f"fallback[{[entry.instance_type for entry in pool.spec.fallback].index(name)}].instanceType"


def _drivers(pool: Pool, kind: InstanceType) -> Accelerator | None:
    ami = pool.node.ami
    if names_own_image(pool) or ami.gpu is False:
        return None
    offered = [accelerator for line in lines_of(pool) for accelerator in line.accelerators]
    if ami.type:
        return offered[0] if offered else None
    # Without an image for it, the plain one serves: Bottlerocket's has Neuron's drivers built in.
    return kind.accelerator if kind.accelerator in offered else None


def _unfit(pool: Pool, kind: InstanceType) -> Iterator[Problem]:
    ami, drivers = pool.node.ami, _drivers(pool, kind)
    if ami.gpu and kind.accelerator != "nvidia":
        yield pool.problem(
            "template.ami.gpu",
            f"{kind.name} has no NVIDIA GPU",
            "remove ami.gpu, and the image follows the instance types",
        )
    if not names_own_image(pool) and not lines_for(pool, kind.architecture, drivers):
        needed = f"{kind.architecture} with {drivers}" if drivers and not ami.type else kind.architecture
        yield pool.problem(
            "template.ami.type" if ami.type else type_field(pool, kind.name),
            f"{ami.type or pool.family} has no image for {kind.name}, which is {needed}",
        )
    if pool.node.nitro_enclaves and not kind.enclaves:
        yield pool.problem("template.nitroEnclaves", f"{kind.name} does not support Nitro Enclaves")


def _mixed(pool: Pool, found: tuple[Variant, ...]) -> Iterator[Problem]:
    if len(found) < 2:
        return
    mix = " and ".join(f"{each.instance_types[0].name} ({each.name})" for each in found)
    if names_own_image(pool):
        yield pool.problem(
            "template.ami", f"one image cannot serve both Arm and x86: {mix}", "make a pool for each"
        )
    elif not pool.spec.fallback:
        one_architecture = len({each.architecture for each in found}) == 1
        yield pool.problem(
            "instanceTypes",
            f"{mix} need different images, and this {pool.type} pool has one",
            "make a pool for each, or use a Machines pool with fallback"
            + (", or choose one image with ami.type" if one_architecture else ""),
        )
