"""What a command pays before and beside its calls. Only a new process can show what it loads."""

import json
import subprocess
import sys

_SCRIPT = """
import json, sys
from nodeyard.cli import main
status = main(sys.argv[1:])
print(json.dumps(sorted(sys.modules)))
sys.exit(status)
"""


def modules_loaded_by(*args):
    output = subprocess.check_output([sys.executable, "-c", _SCRIPT, *args], text=True)
    return set(json.loads(output.splitlines()[-1]))


def test_help_loads_nothing_of_aws_or_kubernetes():
    loaded = modules_loaded_by("--help")
    assert "typer" in loaded
    assert not loaded & {"boto3", "botocore", "moto", "httpx2", "nodeyard.spec"}


def test_validating_2000_pools_loads_no_client(yard):
    yard.pool(name="passthrough", template={"launchTemplateData": {"CpuOptions": {"ThreadsPerCore": 1}}})
    for index in range(1999):
        yard.pool(name=f"pool-{index}")
    loaded = modules_loaded_by("validate", yard.write())
    assert not loaded & {"boto3", "botocore.client", "moto", "httpx2"}
