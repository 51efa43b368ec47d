"""The command line as a real process: on a terminal, interrupted, and shut in with the sandbox."""

import contextlib
import os
import pty
import re
import select
import signal
import socket
import subprocess
import sys
import time

NODEYARD = [sys.executable, "-m", "nodeyard"]
COLOUR = re.compile(r"\x1b\[([0-9;]*;)?3[0-7]m")

# Ends the process before it can reach another host, or open one of the files that stand for real settings.
GUARDED = """
import os, sys

def guard(event, args):
    host = args[1][0] if event == "socket.connect" else "127.0.0.1"
    host = args[0] if event == "socket.getaddrinfo" else host
    if host != "127.0.0.1" or (event == "open" and str(args[0]).startswith(os.environ["HOME"] + "/.")):
        print(event, args, file=sys.stderr, flush=True)
        os._exit(99)

sys.addaudithook(guard)
from nodeyard.cli import main
sys.exit(main())
"""


class Terminal:
    def __init__(self, *args, **environment):
        self._ours, theirs = pty.openpty()
        inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
        # A test run in the background ignores SIGINT, and so would its children.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.process = subprocess.Popen(
            [*NODEYARD, *args],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=inherited | {"TERM": "xterm"} | environment,
        )
        signal.signal(signal.SIGINT, before)
        os.close(theirs)
        self.screen = ""

    def read(self, until=None):
        """Up to some text, or to the end of the process."""
        give_up = time.monotonic() + 180
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while not (until and until in self.screen) and select.select([self._ours], [], [], 120)[0]:
                assert time.monotonic() < give_up, self.screen[-2000:]
                if not (more := os.read(self._ours, 65536)):
                    break
                self.screen += more.decode(errors="replace")
        assert until is None or until in self.screen, self.screen

    def answer(self, text):
        self.read("Type yes to go on")
        os.write(self._ours, f"{text}\n".encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


def test_a_terminal_is_asked_first_and_no_color_is_honoured(yard):
    yard.pool()
    with Terminal("apply", yard.write(), NO_COLOR="1") as terminal:
        terminal.answer("no")
        terminal.read()
        assert terminal.process.wait() == 1
    assert not COLOUR.search(terminal.screen)
    assert not yard.writes()


def test_ctrl_c_restores_the_terminal_and_a_rerun_finishes(yard):
    yard.pool("Managed")
    with Terminal("apply", yard.write(), "--no-kubernetes") as terminal:
        terminal.answer("yes")
        terminal.read("waiting for EKS")  # for ever, since the sandbox's clock stands still
        terminal.process.send_signal(signal.SIGINT)
        terminal.read()
        assert terminal.process.wait() == 130
    assert COLOUR.search(terminal.screen)
    assert "run the same command again" in terminal.screen
    assert "Traceback" not in terminal.screen
    assert terminal.screen.rindex("\x1b[?25h") > terminal.screen.rindex("\x1b[?25l")
    yard.apply()
    assert (len(yard.templates()), len(yard.nodegroups()), len(yard.instances())) == (1, 1, 2)


def test_the_sandbox_flag_ignores_every_real_setting(tmp_path):
    home = tmp_path / "home"
    for name in (".aws/config", ".aws/credentials", ".boto", ".token", ".kube/config"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("[real]\n")
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        addresses = (
            "AWS_ENDPOINT_URL AWS_ENDPOINT_URL_EC2 AWS_ENDPOINT_URL_STS AWS_EC2_METADATA_SERVICE_ENDPOINT"
        )
        addresses += " AWS_CONTAINER_CREDENTIALS_FULL_URI HTTP_PROXY http_proxy HTTPS_PROXY ALL_PROXY"
        environment = {
            **dict.fromkeys(addresses.split(), url),
            "HOME": str(home),
            "NODEYARD_SANDBOX_DIR": str(tmp_path / "state"),
            "AWS_PROFILE": "real",
            "AWS_USE_FIPS_ENDPOINT": "true",
            "AWS_ROLE_ARN": "arn:aws:iam::210987654321:role/real",
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(home / ".token"),
            "KUBECONFIG": str(home / ".kube/config"),
            "MOTO_ACCOUNT_ID": "210987654321",
        }

        def run(*args, spec=""):
            command = [sys.executable, "-c", GUARDED, *args]
            done = subprocess.run(
                command, input=spec, env=environment, capture_output=True, text=True, timeout=300
            )
            assert done.returncode == 0, done.stderr
            return done

        done = run("apply", "-", "--sandbox", "--yes", spec=run("init").stdout)
        assert not select.select([decoy], [], [], 0)[0]
    assert done.stdout.endswith("3 pools done.\n")
    assert "\x1b" not in done.stdout + done.stderr


def test_the_shell_completes_commands():
    asking = {"_NODEYARD_COMPLETE": "complete_bash", "COMP_WORDS": "nodeyard app", "COMP_CWORD": "1"}
    assert (
        subprocess.run(NODEYARD, env=os.environ | asking, capture_output=True, text=True).stdout == "apply\n"
    )
