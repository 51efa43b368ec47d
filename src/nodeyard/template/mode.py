"""What a pool's launch template must hold, and what it leaves to its group."""

from nodeyard.spec import Pool
from nodeyard.template.boot import finds_own_max_pods, options_in_use
from nodeyard.template.families import FORMATS
from nodeyard.template.images import names_own_image


def eks_supplies_image(pool: Pool) -> bool:
    """Whether EKS adds the image and its own bootstrap. Otherwise the template holds both."""
    merges = FORMATS[pool.family].merges
    return (
        pool.capabilities.run_by_eks
        and not names_own_image(pool)
        and merges is not None
        and options_in_use(pool).keys() <= merges
        # EKS would give every node the smallest type's number. A Windows node offers its addresses anyway.
        and (not finds_own_max_pods(pool) or pool.is_windows)
    )


def holds_instance_type(pool: Pool) -> bool:
    """Whether the template names the instance type, so that the group needs no mixed instances policy."""
    if pool.capacity_block:
        return True  # EKS refuses a template for a capacity block without it.
    return (
        pool.capabilities.template_names_type
        and len(pool.spec.instance_types) == 1
        and pool.spec.capacity_type != "Spot"
        and pool.spec.mix is None
    )
