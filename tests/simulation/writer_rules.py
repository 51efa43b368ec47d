"""One writer at a time. The rules judge the order of reads and writes."""

from tests.simulation.events import Wrote
from tests.simulation.rules import Violation, rule
from tests.simulation.runs import Run


@rule(Wrote)
def no_run_writes_behind_anothers_back(world, event):
    """A write rests on reads that came after every other run's last write to the pool."""
    if event.pool and (rival := _rival(_judged(world, event, event.run.writes_at_last_look), event)):
        detail = f"{event.run.name}'s {event.call.operation} was planned before {rival.name} wrote"
        yield Violation("two writers", event.pool, detail)


@rule(Wrote)
def runs_do_not_take_turns(world, event):
    """Nobody writes between two writes of a run, unless that run has had to claim a pool anew."""
    since_claim = _judged(world, event, event.run.writes_at_last_claim)
    mine = (event.run, event.pool)
    if event.pool and (rival := _rival(since_claim[since_claim.index(mine) :], event)):
        yield Violation("two writers", event.pool, f"{rival.name} wrote between writes of {event.run.name}")


def _judged(world, event, start):
    """The writes from `start` on that this one answers for, and then itself.

    No tool can call back a request that it has sent, or keep a claim that AWS will not let it renew.
    """
    return [*world.writes[start : event.overtaken_from], (event.run, event.pool)]


def _rival(writes, event):
    writers = (actor for actor, pool in writes if pool == event.pool and isinstance(actor, Run))
    return next((each for each in writers if each is not event.run), None)
