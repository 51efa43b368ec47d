"""Threads that run one at a time, in an order that a seed chooses, on a clock that jumps when all wait."""

import math
import os
import threading
from functools import partial

from nodeyard.clock import Clock
from nodeyard.threads import Threads

START = 1_767_600_000.0  # 5 January 2026, 08:00 UTC


class Deadlock(BaseException):
    pass


class _Thread:
    """Blocked until it is given the turn. It serves task after task, since starting one is slow."""

    def __init__(self):
        self.work = None
        self.turn = threading.Lock()
        self.turn.acquire()

    @classmethod
    def started(cls):
        thread = cls()
        threading.Thread(target=thread._serve, daemon=True).start()
        return thread

    def _serve(self):
        while self.turn.acquire():
            self.work()


_IDLE = []
os.register_at_fork(after_in_child=_IDLE.clear)


class Task:
    def __init__(self, owner, thread):
        self.thread = thread
        self.owner = owner
        """The run that it works for."""
        self.done = False
        self.result = self.error = None
        self.wakes_at, self.until = 0, None


class Scheduler(Clock, Threads):
    """Both the engine's clock and its threads. The thread that makes it is its first task.

    `next_change()` says when the world next changes by itself, and `time_passed()` follows each jump.
    """

    def __init__(self, dice, next_change=lambda: math.inf, time_passed=lambda: None):
        self._dice, self._next_change, self._time_passed = dice, next_change, time_passed
        self._now = START
        self.current = Task(None, _Thread())
        self._tasks = [self.current]
        # Some races need a long stretch of one task, and others a switch at every call.
        self._restlessness = dice.choice([0.05, 0.3, 1])

    def now(self):
        return self._now

    def sleep(self, seconds):
        self._suspend(self._now + max(seconds, 0), None)

    def wait(self, until):
        if not until():
            self._suspend(0, until)

    def maybe_switch(self):
        if self._dice.random() < self._restlessness:
            self._suspend(0, None)

    def spawn(self, work, owner=None):
        task = Task(owner or self.current.owner, _IDLE.pop() if _IDLE else _Thread.started())

        self._tasks.append(task)
        task.thread.work = partial(self._carry_out, task, work)
        return task

    def join(self, task):
        self.wait(lambda: task.done)
        if task.error:
            raise task.error
        return task.result

    def in_parallel(self, work, items, on_abort=lambda: None):
        items = list(items)
        if len(items) <= 1:
            return [work(item) for item in items]
        tasks = [self.spawn(lambda item=item: work(item)) for item in items]
        self.wait(lambda: all(task.done for task in tasks))
        try:
            return [self.join(task) for task in tasks]
        except BaseException:
            on_abort()
            raise

    def every(self, seconds, work):
        stopped = []

        def repeat():
            self.sleep(seconds)
            while not stopped:
                work()
                self.sleep(seconds)

        self.spawn(repeat)  # If its run is killed, its next call ends it.
        return lambda: stopped.append(True)

    def lock(self):
        return _Lock(self)

    def _carry_out(self, task, work):
        try:
            task.result = work()
        except BaseException as error:
            task.error = error
        task.done = True
        self._tasks.remove(task)
        _IDLE.append(task.thread)
        self._hand_over()

    def _suspend(self, wakes_at, until):
        task = self.current
        task.wakes_at, task.until = wakes_at, until
        self._hand_over()
        task.thread.turn.acquire()
        if task.error:
            raise task.error

    def _hand_over(self):
        try:
            self.current = self._choose()
        except BaseException as error:  # the simulation itself is at fault, which its first task reports
            self.current = self._tasks[0]
            self.current.error = error
        self.current.thread.turn.release()

    def _choose(self):
        while True:
            unblocked = [task for task in self._tasks if task.until is None or task.until()]
            if not unblocked:
                raise Deadlock("every task waits for another")
            if ready := [task for task in unblocked if task.wakes_at <= self._now]:
                return self._dice.choice(ready)
            self._now = min(self._next_change(), *(task.wakes_at for task in unblocked))
            self._time_passed()


class _Lock:
    def __init__(self, scheduler):
        self._scheduler, self._held = scheduler, False

    def __enter__(self):
        self._scheduler.wait(lambda: not self._held)
        self._held = True

    def __exit__(self, *_):
        self._held = False
