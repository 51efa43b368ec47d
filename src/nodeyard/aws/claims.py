"""The calls that make, renew, list and delete a cluster's claims.

Only a write's answer is trusted: EC2 gives a name to one template at a time, and never reuses an id.
"""

from collections.abc import Callable, Collection

from nodeyard.aws import listings, parsing
from nodeyard.aws.client import Aws
from nodeyard.clock import Clock
from nodeyard.errors import AccessDenied, AwsError
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.state import claims, tags
from nodeyard.state.claims import Claim, Holder

# EC2 demands some data. This has no image, and passes the audits that look for IMDSv2.
_NOTHING_TO_LAUNCH = {"MetadataOptions": {"HttpTokens": "required"}}


class ClaimStore:
    def __init__(self, aws: Aws, clock: Clock, cluster: str) -> None:
        self._aws = aws
        self._clock = clock
        self._cluster = cluster

    def create(self, name: str, holder: Holder, user_tags: tags.Tags) -> str | None:
        """The new template's id, or None if the name is taken. An account may demand the user's tags."""
        wanted = {**user_tags, **claims.encode(self._cluster, holder, self._clock.now())}
        reply = self._aws.call(
            operations.CREATE_CLAIM,
            LaunchTemplateName=name,
            VersionDescription="nodeyard is changing a pool, and deletes this when it has finished",
            LaunchTemplateData=_NOTHING_TO_LAUNCH,
            TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags.as_list(wanted)}],
        )
        return reply["LaunchTemplate"]["LaunchTemplateId"] if reply else None

    def renew(self, template_ids: Collection[str], before_attempt: Callable[[], None] = lambda: None) -> bool:
        """False if EC2 does not know one of them."""
        params = {"Resources": sorted(template_ids), "Tags": tags.as_list(claims.renewal(self._clock.now()))}
        try:
            self._aws.send(Call(operations.RENEW_CLAIMS, params), before_attempt)
        except AccessDenied:
            if self._all_listed(template_ids):
                raise
            return False
        except AwsError as error:
            if error.code != "InvalidLaunchTemplateId.NotFound":
                raise
            return False
        return True

    def delete(self, template_id: str) -> None:
        """By id, so that a later claim of the same name is safe."""
        try:
            self._aws.call(operations.DELETE_CLAIM, LaunchTemplateId=template_id)
        except AccessDenied:
            if self._all_listed([template_id]):
                raise

    def _all_listed(self, template_ids: Collection[str]) -> bool:
        """A deleted template has no tags for a policy to match, so EC2 may deny a call for it."""
        return {each.template_id for each in self.list().values()}.issuperset(template_ids)

    def list(self) -> dict[str, Claim]:
        """By the template's name. The listing may lag."""
        filters = {f"tag:{tags.CLUSTER}": [self._cluster], "tag-key": [claims.HOLDER]}
        return {
            item["LaunchTemplateName"]: Claim.decode(item["LaunchTemplateId"], parsing.tags(item))
            for item in listings.templates(self._aws, filters)
            if claims.is_template_name(item["LaunchTemplateName"])
        }
