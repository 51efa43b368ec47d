"""Puts today's calls to a recorded policy."""

from tests.iam.scenarios import Recorder
from tests.support.policies import evaluate


class Under(Recorder):
    """Runs commands, and keeps what each of their calls asks of IAM."""

    def __init__(self, world, policy):
        super().__init__(world.yard, "release")
        self._world, self._policy = world, world.actual(policy)

    def policy(self):
        return self._policy

    def run(self, *args, **options):
        with self.under():
            self._world.run(*args, **options)

    def denied(self):
        asked = [access for call in self.calls for access in call.accesses]
        assert asked
        verdicts = evaluate([(self._policy, access) for access in asked])
        return {access for access, sids in zip(asked, verdicts, strict=True) if not sids}
