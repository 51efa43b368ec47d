"""The guides and the README work as they are written, and show what the commands really print."""

import json

import pytest

from tests.docs.examples import follow
from tests.docs.markdown import GUIDES, README, ROOT, tokens_of


def yaml_on(page):
    (text,) = (each.content for each in tokens_of(page) if each.type == "fence" and each.info == "yaml")
    return text


def releases(shell, pool):
    (status,) = json.loads(shell.run(f"nodeyard status nodes.yaml --pool {pool} --sandbox -o json"))["pools"]
    return {node["imageRelease"] for node in status["nodes"]}


@pytest.mark.parametrize("guide", sorted(GUIDES.glob("*.md")), ids=lambda page: page.stem)
def test_a_guide_works_from_an_empty_folder(shell, guide):
    follow(guide, shell)


def test_the_readme_works(shell, monkeypatch):
    monkeypatch.setattr("nodeyard.cli.terminal.confirm", lambda question: None)
    shell.functions = f'make() {{ command make --dry-run -C "{ROOT}" "$@"; }}; pip() {{ :; }}'
    shell.flags = ["--sandbox"]
    follow(README, shell)

    (shell.folder / "pool.yaml").write_text(yaml_on(README))
    shell.run("nodeyard apply nodes.yaml pool.yaml --pool jobs")


@pytest.mark.slow
def test_patching_goes_on_the_next_day_and_can_be_left_unattended(shell, clock):
    guide = GUIDES / "monthly-patching.md"
    follow(guide, shell, until="--now")
    clock.sleep(25 * 3600)
    assert releases(shell, "web") == {"20260101"}
    shell.run("nodeyard apply nodes.yaml --upgrade-images --sandbox --yes")
    assert releases(shell, "web") == {"20260201"}

    spec = shell.folder / "nodes.yaml"
    unattended = "".join(f"    {line}\n" for line in yaml_on(guide).splitlines())
    spec.write_text(spec.read_text().replace("    template: {role: demo-node}\n", unattended))
    assert "minAge" in spec.read_text()
    shell.run("nodeyard plan nodes.yaml --sandbox --strict")


@pytest.mark.slow
def test_skipping_a_release_after_its_rollback_keeps_both_pools_off_it(shell):
    follow(GUIDES / "monthly-patching.md", shell)
    shell.run("""
        nodeyard rollback nodes.yaml --pool canary --sandbox --yes
        sed -i.bak 's/role: demo-node/&, ami: {skip: ["20260201"]}/' nodes.yaml
        nodeyard apply nodes.yaml --upgrade-images --sandbox --yes
    """)
    assert releases(shell, "canary") == releases(shell, "web") == {"20260101"}
