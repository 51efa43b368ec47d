"""The image release that each node runs. Only `status` shows it, so no other plan pays for the read."""

from dataclasses import replace

from nodeyard.errors import NodeyardError
from nodeyard.model.plan import NodeReport, PoolPlan
from nodeyard.model.questions import ImageWithId
from nodeyard.planning.draft import Draft
from nodeyard.template.image_names import ImageName
from nodeyard.template.releases import Release


def added_to(plan: PoolPlan, draft: Draft) -> PoolPlan:
    draft.snapshot.need(
        *(ImageWithId(each.instance.image_id) for each in plan.nodes if each.instance.image_id)
    )
    return replace(plan, nodes=tuple(_with_image(draft, each) for each in plan.nodes))


def _with_image(draft: Draft, node: NodeReport) -> NodeReport:
    """An image that is gone, or that cannot be read, goes by its id, as one of the user's own does."""
    if not (image_id := node.instance.image_id):
        return node
    try:
        image = draft.ask(ImageWithId(image_id))
    except NodeyardError:
        image = None
    if not image:
        return replace(node, release=image_id)
    return replace(
        node, release=Release.of(image).name, image_kubernetes=ImageName.of(image).kubernetes or None
    )
