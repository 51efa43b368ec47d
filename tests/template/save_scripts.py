"""A program: cloud-init's own code saves the scripts of the user data on stdin, and prints their folder.

It loads no data source, which is the part of cloud-init that asks the instance metadata service.
"""

import sys

from cloudinit import handlers, helpers
from cloudinit.handlers.shell_script import ShellScriptPartHandler
from cloudinit.user_data import UserDataProcessor

paths = helpers.Paths({"cloud_dir": sys.argv[1], "run_dir": sys.argv[1]})
scripts = ShellScriptPartHandler(paths)


def save(_, filename, payload, headers):
    if headers["Content-Type"].startswith("text/x-shellscript"):
        scripts.handle_part(None, "text/x-shellscript", filename, payload, None)


handlers.walk(UserDataProcessor(paths).process(sys.stdin.buffer.read()), save, None)
print(scripts.script_dir)
