"""A migration's claims. It leaves pools alone, so it claims Auto Scaling groups that are no pool's."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from nodeyard.aws.client import Aws
from nodeyard.engine.environment import Environment
from nodeyard.engine.events import Event, Listener
from nodeyard.engine.lock.claims import Claims, Grant, Unclaimable
from nodeyard.model import foreign
from nodeyard.model.plan import Wait
from nodeyard.model.resources import ScalingGroup
from nodeyard.state.claims import GROUP


class GroupClaims:
    """IAM allows a claim only under a cluster's tag, so a group that names no cluster has none."""

    def __init__(
        self, aws: Aws, environment: Environment, groups: Iterable[ScalingGroup], listen: Listener
    ) -> None:
        self._clock = environment.clock
        self._listen = listen
        self._clusters = {each.name: min(found) for each in groups if (found := foreign.clusters(each.tags))}
        self._claims = {name: Claims(aws, environment, name) for name in sorted({*self._clusters.values()})}

    @contextmanager
    def holding(self, groups: Collection[str]) -> Iterator[Callable[[], None]]:
        """Waits for the groups, and gives the check that has to precede each write."""
        wanted = {
            name: self._claims[self._clusters[name]] for name in sorted(groups) if name in self._clusters
        }

        grants: dict[str, Grant] = {}

        def check() -> None:
            for name, claims in wanted.items():
                claims.check([grants[name]], GROUP + name)

        try:
            for name, claims in wanted.items():
                while isinstance(found := claims.take(GROUP + name, {}), Wait):
                    self._tell(GROUP + name, found)
                    self._clock.sleep(found.seconds)
                if isinstance(found, Unclaimable):
                    self._listen(Event("warning", name, found.warning))
                grants[name] = found
            yield check
        finally:
            for name, claims in wanted.items():
                claims.release(GROUP + name)

    def sweep(self) -> None:
        subjects = {GROUP + name for name in self._clusters}
        for claims in self._claims.values():
            claims.sweep(lambda subject: subject in subjects, math.inf, self._tell)

    def _tell(self, subject: str, wait: Wait) -> None:
        self._listen(Event("waiting", subject.removeprefix(GROUP), f"waiting for {wait.reason}"))
