"""The example workflow is valid, and its scripts work on the sandbox, with a stand-in for GitHub's API."""

import json
import os
import subprocess

import pytest
import yaml

from tests.docs.markdown import ROOT
from tests.support.programs import program

WORKFLOW = ROOT / "examples/github-actions/nodes.yml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]

# Each file in $GITHUB is the answer to a request, and the real jq applies the script's filter to it.
STAND_INS = r"""
git() { echo "git $*"; }
pipx() { echo "pipx $*"; }
gh() {
  case "$*" in
    "run download 42 --name plan --dir "*) cp "$GITHUB/artifact" "$7/plan.json" ;;
    "api repos/acme/nodes/issues/7/comments --method POST "*) cp comment.md "$GITHUB/posted" ;;
    "api repos/acme/nodes/issues/comments/3 --method PATCH "*) cp comment.md "$GITHUB/patched" ;;
    "api repos/acme/nodes/issues/7/comments --paginate "*) "$JQ" -r "${!#}" "$GITHUB/comments" ;;
    "api repos/acme/nodes/commits/merge/pulls "*) "$JQ" -r "${!#}" "$GITHUB/pulls" ;;
    "api repos/acme/nodes/actions/workflows/nodes.yml/runs?"*"=tip "*) "$JQ" -r "${!#}" "$GITHUB/runs" ;;
    *) return 1 ;;
  esac
}
"""


class GitHub:
    def __init__(self, shell, folder):
        self.shell, self.folder, self.temp = shell, folder, folder / "temp"
        self.temp.mkdir(parents=True)
        shell.functions, shell.flags = STAND_INS, ["--sandbox"]

    def answers(self, **documents):
        for name, document in documents.items():
            (self.folder / name).write_text(json.dumps(document))

    def run(self, job, *steps, status=0):
        scripts = {step["name"]: step["run"] for step in JOBS[job]["steps"] if "run" in step}
        variables = {"GH_REPO": "acme/nodes", "NUMBER": "7", "GITHUB_SHA": "merge", "JQ": str(program("jq"))}
        variables |= {"GITHUB": str(self.folder), "RUNNER_TEMP": str(self.temp)}
        variables |= {"NODEYARD_GIT_URL": "https://bot@git.example/nodeyard.git@c0ffee"}
        return "".join(self.shell.run(scripts[name], status, **variables) for name in steps or scripts)


@pytest.fixture
def github(shell, tmp_path):
    return GitHub(shell, tmp_path / "github")


def comment(number, login, body):
    return {"id": number, "user": {"login": login}, "body": body}


@pytest.mark.slow
def test_actionlint_accepts_it():
    actionlint = program("actionlint")
    path = f"{actionlint.parent}{os.pathsep}{os.environ['PATH']}"  # It looks for shellcheck there.
    result = subprocess.run([actionlint, WORKFLOW], env={"PATH": path}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_no_expression_is_expanded_into_a_script():
    assert not [step for job in JOBS.values() for step in job["steps"] if "${{" in step.get("run", "")]


@pytest.mark.parametrize("job", JOBS)
def test_each_job_installs_one_commit_with_its_locked_dependencies(github, job):
    clone, checkout, install = github.run(job, "Install nodeyard").splitlines()
    assert clone.endswith(" https://bot@git.example/nodeyard.git source") and checkout.endswith(" c0ffee")
    assert install == f"pipx install ./source --pip-args=--constraint={github.temp}/source/requirements.lock"


@pytest.mark.slow
def test_a_pull_request_gets_one_comment_and_its_merge_applies_only_that_plan(github, shell):
    shell.run("mkdir nodes; nodeyard init > nodes/demo.yaml")
    others = [comment(1, "github-actions[bot]", "Coverage"), comment(2, "mallory", "<!-- nodeyard -->")]
    github.answers(comments=others)
    github.run("plan")
    posted = (github.folder / "posted").read_text()
    assert "general" in posted
    (github.temp / "plan.json").rename(github.folder / "artifact")

    github.answers(comments=[comment(3, "github-actions[bot]", posted), *others])
    shell.run("sed -i.bak 's/sizeGiB: 50/sizeGiB: many/' nodes/demo.yaml")
    github.run("plan", "Plan", status=2)
    github.run("plan", "Comment")
    assert "made no plan" in (github.folder / "patched").read_text()

    fetch = "Fetch the plan that was reviewed"
    github.answers(pulls=[{"merged_at": None, "head": {"sha": "tip"}}], runs={"workflow_runs": []})
    assert "no pull request" in github.run("apply", fetch, status=1)
    github.answers(pulls=[{"merged_at": "2026-01-01T00:00:00Z", "head": {"sha": "tip"}}])
    assert "has no plan" in github.run("apply", fetch, status=1)
    github.answers(runs={"workflow_runs": [{"id": 42}]})
    github.run("apply", fetch)

    shell.run("sed 's/sizeGiB: 50/sizeGiB: 500/' nodes/demo.yaml.bak > nodes/demo.yaml")
    assert "nothing was changed" in github.run("apply", "Apply", status=1)
    shell.run("mv nodes/demo.yaml.bak nodes/demo.yaml")
    github.run("apply")
    shell.run("nodeyard plan nodes/ --check")
