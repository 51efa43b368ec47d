"""Debian's packages for the tests, unpacked into .tools/ on first use. Nothing is installed on the system."""

import fcntl
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.programs import TOOLS


@cache
def unpacked(package: str) -> Path:
    """The folder that holds a package's files, without its dependencies. It comes from apt's own sources."""
    folder = TOOLS / f"debian-{package}"
    complete = folder / ".complete"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"debian-{package}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Test workers run side by side.
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(
                    ["dpkg-deb", "--extract", _download(package, Path(scratch)), folder], check=True
                )
            complete.touch()
    return folder


def _download(package: str, scratch: Path) -> Path:
    # With lists of its own, apt needs no root, and a new machine needs no `apt-get update` first.
    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
    subprocess.run([*apt, "update"], check=False)  # A source that fails may not be the one that is needed.
    subprocess.run([*apt, "download", package], check=True, cwd=scratch)
    return next(scratch.glob("*.deb"))
