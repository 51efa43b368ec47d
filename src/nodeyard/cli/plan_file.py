"""The file that `plan --out` writes. It never replaces an input, and never outlives a plan that failed."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nodeyard.errors import Problem, SpecError
from nodeyard.spec import Spec, user_data_file


class PlanFile:
    def __init__(self, path: Path, specs: Iterable[str], kubeconfig: Path | None) -> None:
        """An earlier plan is removed at once, so that not even a killed command leaves it to be applied."""
        self._name = path
        self._mode = 0o666
        with self._writing():
            self._path = path.resolve() if path.is_file() else path
            content = self._path.read_bytes() if self._path.is_file() else b""
            if _is_a_plan(content):
                self._remove()
        self._refuse_if_among(map(Path, specs), "is part of the spec")
        self._refuse_if_among([kubeconfig] if kubeconfig else [], "is the kubeconfig")
        # A spec may also come from a folder, or through a pipe.
        if b"nodeyard.dev/v1" in content and not _is_a_plan(content):
            raise self._refusal("holds a spec")

    def check_against(self, spec: Spec) -> None:
        """The files that a spec names are known only once it is read."""
        self._refuse_if_among(filter(None, map(user_data_file, spec.pools)), "holds a pool's user data")

    def write(self, text: str) -> None:
        with self._writing():
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, self._mode)
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(text)

    def _remove(self) -> None:
        self._mode = stat.S_IMODE(self._path.stat().st_mode)  # A plan can hold user data.
        self._path.write_bytes(b"")  # A mounted file can be emptied, but not removed.
        with suppress(OSError):
            self._path.unlink()

    def _refuse_if_among(self, inputs: Iterable[Path], why: str) -> None:
        for each in inputs:
            with suppress(OSError):
                if self._path.is_file() and self._path.samefile(each):
                    raise self._refusal(why)

    def _refusal(self, why: str) -> SpecError:
        return SpecError(Problem(f"{self._name} {why}", "--out", "name another file, such as plan.json"))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SpecError(Problem(f"cannot write {self._name}: {error.strerror}", "--out")) from error


def _is_a_plan(content: bytes) -> bool:
    try:
        return bool(json.loads(content)["kind"] == "Plan")
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
