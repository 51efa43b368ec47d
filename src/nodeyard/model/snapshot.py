"""Everything that one planning pass knows about a cluster."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from nodeyard.errors import NodeyardError
from nodeyard.model.facts import ControlPlane
from nodeyard.model.memory import Memory
from nodeyard.model.questions import Answer, Question
from nodeyard.model.resources import PoolState
from nodeyard.model.shortages import KnownShortages
from nodeyard.state.records import Ledger

Result = TypeVar("Result")


class Unanswered(Exception):
    """Planning needs these answers before it can go on."""

    def __init__(self, *questions: Question[Any]) -> None:
        self.questions = questions


@dataclass(frozen=True)
class Snapshot:
    now: float
    account: str
    control_plane: ControlPlane
    pools: Mapping[str, PoolState]
    answers: Mapping[Question[Any], object] = field(default_factory=dict, repr=False)

    memory: Mapping[str, Memory] = field(default_factory=dict)
    """What this process remembers of each pool from its last pass."""

    ledgers: Mapping[str, Ledger] = field(default_factory=dict)
    """What this process last wrote on each template, since a read may lag behind it."""

    shortages: KnownShortages = field(default_factory=KnownShortages)

    number: int = 0
    """Later reads of a process have higher ones."""

    narrowed: bool = False
    """Only some of the cluster's pools were read."""

    def pool(self, name: str) -> PoolState:
        return self.pools.get(name) or PoolState(name)

    def need(self, *questions: Question[Any]) -> None:
        """Have these read together, ahead of asking them one by one."""
        if missing := [question for question in questions if question not in self.answers]:
            raise Unanswered(*missing)

    @contextmanager
    def also_needing(self, *questions: Question[Any]) -> Iterator[None]:
        """Have these read together with whatever the block lacks, or else straight after it."""
        try:
            yield
        except Unanswered as unanswered:
            missing = (question for question in questions if question not in self.answers)
            raise Unanswered(*unanswered.questions, *missing) from None
        self.need(*questions)

    def ask(self, question: Question[Answer]) -> Answer:
        """The answer, or the error that reading it gave: a failed read never means "absent"."""
        if question not in self.answers:
            raise Unanswered(question)
        answer = self.answers[question]
        if isinstance(answer, NodeyardError):
            raise answer.with_traceback(None)
        return cast(Answer, answer)


Answering = Callable[[Snapshot, Collection[Question[Any]]], Snapshot]
"""Gives the snapshot again, with these questions answered."""


def evaluate(
    snapshot: Snapshot, answer: Answering, reads: Sequence[Callable[[Snapshot], Result]]
) -> tuple[list[Result], Snapshot]:
    """Run each pure read until it lacks an answer, fetch all that they lack together, and go round again.

    Returns their results, and the snapshot with the new answers.
    """
    results: dict[int, Result] = {}
    while True:
        lacking: set[Question[Any]] = set()
        for index, read in enumerate(reads):
            try:
                if index not in results:
                    results[index] = read(snapshot)
            except Unanswered as unanswered:
                lacking.update(unanswered.questions)
        if not lacking:
            return [results[index] for index in range(len(reads))], snapshot
        snapshot = answer(snapshot, lacking)
