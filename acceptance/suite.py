"""Running the tests one by one, with a clean-up after each, and reporting on them."""

import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from botocore.exceptions import ClientError

from acceptance.cleanup import Cleanup, prefix_of
from acceptance.lifecycle import lifecycle
from acceptance.pool import Failed, NotProbed, Trial
from acceptance.questions import PROBES
from acceptance.site import Site
from nodeyard.cli import INTERRUPTED

HOURS = 6
"""No test starts after this long."""

TESTS: dict[str, Callable[[Trial], str]] = {
    **{kind.lower(): lifecycle(kind) for kind in ("Managed", "AutoScaling", "Machines")},
    **PROBES,
}


def say(text: str) -> None:
    """A terminal or a pipe that has gone must not stop the clean-up."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


@dataclass
class Suite:
    site: Site
    run_id: str
    folder: Path
    log: TextIO
    results: dict[str, tuple[str, str]] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)
    interrupted: bool = False
    _testing: bool = False
    _step: str = ""

    def run(self, names: Sequence[str]) -> None:
        self.results = dict.fromkeys(names, ("not run", ""))
        deadline = self.site.clock.now() + HOURS * 3600
        with self._signals_handled():
            for name in names:
                if self.interrupted or self.left or self.site.clock.now() >= deadline:
                    break
                try:
                    self.results[name] = self._test(name)
                    say(f"{name}: {self.results[name][0]}")
                finally:
                    self.clean_up()

    def clean_up(self) -> None:
        with self._signals_handled():
            say("cleaning up")
            self.left = Cleanup(self.site, self.run_id, self._note).run()

    @property
    def leftovers(self) -> str:
        return f"NOT CLEANED UP: {', '.join(self.left)}." if self.left else "Nothing of this run is left."

    @property
    def exit_status(self) -> int:
        well = all(verdict in ("passed", "answered", "not probed") for verdict, _ in self.results.values())
        return 1 if self.left else INTERRUPTED if self.interrupted else 0 if well else 1

    def report(self) -> str:
        """It is built from our own words, numbers and error codes. AWS's messages stay in the log."""
        site, kubernetes = self.site, self.site.control_plane["version"]
        where = (
            f"AWS, partition {site.partition}" if site.is_aws else "an emulator, which says nothing of AWS"
        )
        rows = [f"| {name} | {verdict} | {text} |" for name, (verdict, text) in self.results.items()]
        return "\n".join(
            [
                "# nodeyard's acceptance tests\n",
                f"nodeyard {version('nodeyard')} and Kubernetes {kubernetes}, on {where}.\n",
                "| Test | Result | Seen |\n|---|---|---|",
                *rows,
                f"\n{self.leftovers}",
            ]
        )

    def _test(self, name: str) -> tuple[str, str]:
        def begin(step: str) -> None:
            self._step = f"{step}: "
            say(f"{name}: {step}")

        say(f"{name}: starting")
        self._note(f"## {name}")
        self._step = ""
        prefix = f"{prefix_of(self.run_id)}{list(TESTS).index(name)}"
        try:
            try:
                self._testing = True
                seen = TESTS[name](Trial(self.site, prefix, self.folder, self.log, begin))
            finally:
                self._testing = False
        except KeyboardInterrupt:
            self.interrupted = True
            return "interrupted", ""
        except NotProbed as reason:
            return "not probed", str(reason)
        except Exception as error:
            self._note(traceback.format_exc())
            return "FAILED", self._step + _without_details(error)
        return "answered" if name in PROBES else "passed", seen

    def _note(self, text: str) -> None:
        with suppress(OSError):
            print(text, file=self.log)

    @contextmanager
    def _signals_handled(self) -> Iterator[None]:
        """A signal stops a test, and never a clean-up."""

        def stop(*_: object) -> None:
            self.interrupted = True
            if self._testing:
                self._testing = False
                raise KeyboardInterrupt
            say("the clean-up goes on, so that nothing is left to pay for")

        earlier = {each: signal.signal(each, stop) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        try:
            yield
        finally:
            for each, handler in earlier.items():
                signal.signal(each, handler)


def _without_details(error: Exception) -> str:
    if isinstance(error, ClientError):
        return f"{error.operation_name} failed with {error.response['Error']['Code']}"
    return str(error) if isinstance(error, Failed) else f"{type(error).__name__}; the log has more"
