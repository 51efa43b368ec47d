"""`python -m tests.simulation soak 0 1000` runs seeds on all cores, and `replay 417` prints one's history."""

import argparse
import os
import sys

from tests.simulation.seeds import replay, soak


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation")
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("soak", help="run the seeds from FIRST up to END")
    command.add_argument("first", type=int)
    command.add_argument("end", type=int)
    command.add_argument("--jobs", type=int, default=os.cpu_count())
    command.set_defaults(work=soak)
    command = commands.add_parser("replay", help="run one seed, and print its history")
    command.add_argument("seed", type=int)
    command.set_defaults(work=replay)
    arguments = vars(parser.parse_args())
    # Nothing here opens a connection. These keep botocore from looking for real settings all the same.
    for name in [name for name in os.environ if name.startswith(("AWS_", "NODEYARD_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )
    return int(arguments.pop("work")(**arguments))


if __name__ == "__main__":
    sys.exit(main())
