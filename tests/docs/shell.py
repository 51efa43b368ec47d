"""A real bash whose `nodeyard` runs in this process, on the test's sandbox and clock."""

import io
import os
import re
import shlex
import subprocess
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout

from nodeyard.cli import main
from tests.support.clock import UntimedThreads
from tests.support.sessions import shared_session

# The function sends its arguments as one line, and is answered with a script that replays the command.
_PRELUDE = """
nodeyard() {{ {{ printf '%q ' "$@"; echo; }} >&{asking}; read -r; source {replay}; }}
"""


class _Recorder(io.RawIOBase):
    """Turns what is written into shell commands, which keeps stdout and stderr in order."""

    def __init__(self, script, descriptor):
        self._script, self._descriptor = script, descriptor

    def writable(self):
        return True

    def write(self, data):
        self._script.append(f"printf %s {shlex.quote(bytes(data).decode())} >&{self._descriptor}")
        return len(data)


class Shell:
    def __init__(self, folder, sandbox, clock, monkeypatch):
        self.folder, self._replay, self._clock = folder / "work", folder / "replay.sh", clock
        self.folder.mkdir()
        self.flags = []
        """These are added to every nodeyard command."""
        self.functions = ""
        """Shell functions that stand in for other programs."""
        monkeypatch.setattr("nodeyard.cli.commands.sandbox._persistent", lambda: nullcontext(sandbox))
        monkeypatch.setattr("nodeyard.cli.commands.sandbox.local_sandbox", lambda: nullcontext(sandbox.url))
        monkeypatch.setattr(shared_session(), "direct", sandbox)

    def run(self, script, status=0, **variables):
        """Gives all that it prints. Each line must succeed, unless its comment is like `# exits with 4`."""
        checked = re.sub(r" +# exits with (\d+)$", r" && exit 99 || [ $? = \1 ]", script, flags=re.M)
        asked, asking = os.pipe()
        prelude = _PRELUDE.format(asking=asking, replay=shlex.quote(str(self._replay))) + self.functions
        log = self._replay.with_name("output")
        with log.open("w") as output:
            bash = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", f"{prelude}\n{checked}"],
                cwd=self.folder,
                env=os.environ | variables,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[asking],
            )
        os.close(asking)
        with bash, os.fdopen(asked) as requests:
            for request in requests:
                self._replay.write_text(self._nodeyard(shlex.split(request)))
                os.write(bash.stdin.fileno(), b"\n")
        printed = log.read_text()
        assert bash.returncode == status, f"another exit status than expected:\n{script}\n{printed}"
        return printed

    def _nodeyard(self, arguments):
        script = []
        environment = {"clock": self._clock, "threads": UntimedThreads(), "session": shared_session()}
        out, err = (io.TextIOWrapper(_Recorder(script, each), "utf-8", write_through=True) for each in (1, 2))
        with chdir(self.folder), redirect_stdout(out), redirect_stderr(err):
            status = main([*arguments, *self.flags], **environment)
        return "\n".join([*script, f"return {status}"])
