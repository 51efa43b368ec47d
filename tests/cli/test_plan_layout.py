"""How a plan is laid out, in a terminal and as Markdown that is read back with a parser."""

import os
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from nodeyard.cli.app import root_command
from nodeyard.cli.layout import markdown, text
from nodeyard.errors import NodeyardError, Refused
from nodeyard.model.plan import Change, ClusterPlan, Difference, Notice, Plan, PoolPlan

GITHUBS_LIMIT = 65_536
TAG = Change("update", "tags", "tag the pool", (Difference("tags.team", "a", "b"),))
NO_NODE = Notice("2 pods of Deployment default/shop would fit on no node", warning=True, danger=True)
OUR_TAGS = "p|strong|table|thead|tbody|tr|th|td|blockquote|ul|li|code|pre|details|summary"


def pool(name, *changes, cluster="prod", **more):
    return PoolPlan(cluster=cluster, name=name, type="AutoScaling", changes=changes, **more)


def plan_of(*pools, **more):
    names = dict.fromkeys(each.cluster for each in pools)
    own = {name: tuple(each for each in pools if each.cluster == name) for name in names}
    return Plan(tuple(ClusterPlan(name, "us-east-1", "123456789012", own[name], **more) for name in names))


def replacement(nodes=3, **more):
    return Change("replace", "nodes", f"replace {nodes} nodes", nodes=nodes, reason="Expired", **more)


def new_user_data(lines, line="echo é {}"):
    script = "\n".join(line.format(number) for number in range(lines))
    found = (Difference("UserData", "echo old", script, text=True),)
    return Change("update", "launch template web", "add a version", found)


def printed(plan, **options):
    return [line for line, _ in text.lines(plan, **options)]


def table_in(output):
    """By pool, the cells that are not empty."""
    rows = [re.split("  +", line) for line in output.split("\n\n")[1].splitlines()]
    assert rows[0][:2] == ["POOL", "CHANGE"]
    return {name: cells for name, *cells in rows[1:]}


class Page(HTMLParser):
    """A plan's Markdown as a reader gets it."""

    def __init__(self, plan):
        super().__init__()
        self.source = markdown.render(plan)
        self.open, self.folded, self.outside_code, self.rows, self._within = "", "", "", [], []
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(self.source))
        assert not self._within
        assert len(self.source.encode()) < GITHUBS_LIMIT

    def handle_starttag(self, tag, attributes):
        assert re.fullmatch(OUR_TAGS, tag)
        self._within.append(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self._within.pop() == tag

    def handle_data(self, data):
        if "details" in self._within:
            self.folded += data
        else:
            self.open += data
        if "code" not in self._within:
            self.outside_code += data
        if {"td", "th"} & set(self._within):
            self.rows[-1][-1] += data


def test_the_table_follows_pools_from_creation_to_removal(yard):
    yard.pool(template={"disk": {"sizeGiB": 40}, "bootstrap": {"preCommands": ["echo hello"]}})
    yard.pool("Managed", "system", nodes=1, capacityType="Spot")
    yard.pool("Machines", "batch", nodes=1)
    whole, folded = yard.run("plan", "--verbose").out, yard.run("plan", "-o", "markdown").out
    short = yard.apply().out
    assert table_in(short)["web"] == ["create", "2 added", "+$146.56"]
    assert "Plan: changes in 3 pools; 4 nodes added, no node is replaced or removed." in short
    for fact in ("size: 2 nodes (min 0, max 10)", "types: m5.large", "market: spot", "disk: 40 GiB gp3"):
        assert fact in short
    assert short.count("image: ") == short.count("role: demo-node") == 3
    assert "--verbose" in short and "--verbose" not in whole
    for field in ("echo hello", "HttpTokens=required"):
        assert field in whole and field in folded and field not in short

    yard.edit(template={"disk": {"sizeGiB": 50}}, size={"desired": 3})
    yard.edit("system", instanceTypes=["m5.xlarge"])
    del yard.pools["batch"]
    shown = yard.run("plan", "--prune").out
    assert {name: cells[:3] for name, cells in table_in(shown).items()} == {
        "web": ["replace nodes: disks; resize 2 -> 3", "1 added, 2 replaced", "undrained"],
        "system": ["replace nodes: instanceTypes m5.large -> m5.xlarge", "1 replaced", "undrained"],
        "batch": ["prune", "1 removed", "undrained"],
    }
    assert shown.splitlines()[-2:] == [
        "danger: nodes are not drained, as Kubernetes is not in use (pools web, system, batch)",
        "Plan: changes in 3 pools; 1 node added, 3 nodes replaced, 1 node removed.",
    ]


@pytest.mark.parametrize(
    "command",
    [
        "plan",
        "apply",
        "roll",
        "rollback",
        "destroy",
        "detach",
        "scale",
        "replace",
        "resume",
        "abort",
        "migrate",
    ],
)
def test_every_command_that_prints_a_plan_can_be_verbose(command):

    assert any("--verbose" in each.opts for each in root_command().commands[command].params)


@pytest.mark.parametrize(
    ("changes", "gist"),
    [
        ([replacement()], "replace nodes: expired"),
        ([TAG], "update tags"),
        ([new_user_data(1), TAG], "update user data, tags"),
        (
            [replace(TAG, differences=(Difference("tags.nodeyard:deletion-protection", "true", None),))],
            "turn deletion protection off",
        ),
        (
            [
                replace(new_user_data(1), headline="Kubernetes 1.32 -> 1.33"),
                replace(replacement(), reason="Outdated"),
            ],
            "replace nodes: Kubernetes 1.32 -> 1.33",
        ),
    ],
)
def test_what_happens_is_said_in_a_few_words(changes, gist):
    assert Page(plan_of(pool("web", *changes))).rows[1][:2] == ["web", gist]


def test_the_table_names_every_cause_and_the_details_every_subnet(yard):
    yard.pool()
    yard.pool("Machines", "batch", nodes=3)
    yard.apply()
    yard.edit(instanceTypes=["c5.xlarge"])
    yard.edit("batch", zones=["us-east-1c"])
    shown = yard.run("plan").out
    assert table_in(shown)["web"][0] == "replace nodes: instance type m5.large -> c5.xlarge, user data"
    zones = re.findall(r"# 1 node: the spec no longer selects subnet-\w+ \((.*)\)", shown)
    assert sorted(zones) == ["us-east-1a", "us-east-1b"]

    yard.edit("batch", fallback=[{"instanceType": "c5.xlarge"}])
    shown = yard.run("plan").out
    assert table_in(shown)["batch"][0].endswith(": instance type m5.large -> c5.xlarge, user data, subnets")
    assert "# the spec no longer lists m5.large, and version 1 differs in user data" in shown


def test_a_node_group_that_is_replaced_names_the_template_edits_too(yard):
    yard.pool("Managed", nodes=1)
    yard.run("apply")
    yard.edit(instanceTypes=["m5.xlarge"], template={"disk": {"sizeGiB": 77}})
    change, *_ = table_in(yard.run("plan").out)["web"]
    assert change == "replace nodes: instanceTypes m5.large -> m5.xlarge, disks"


def test_pods_that_would_block_a_drain_are_not_folded_away():
    page = Page(plan_of(pool("calm", replacement(pods=1)), pool("web", replacement(pods=5, pods_blocked=2))))
    assert page.rows[1] == ["web", "replace nodes: expired", "3 replaced", "5 moved, 2 blocked"]


def test_a_note_that_some_pools_share_is_said_once_with_their_names():
    shared, own = Notice("a newer image is published"), Notice("it is held", warning=True)
    plan = plan_of(
        pool("a", notices=(shared, own)),
        pool("b"),
        pool("c", notices=(shared,)),
        pool("a", cluster="test", notices=(shared,)),
        notices=(Notice("nothing was checked"),),
    )
    for shown in ("\n".join(printed(plan)), Page(plan).open):
        assert "note: a newer image is published (pools prod/a, prod/c, test/a)" in shown
        assert "note: nothing was checked (clusters prod, test)" in shown
        assert [shown.count(each) for each in ("published", "was checked", "it is held")] == [1, 1, 1]
        assert "prod/b" not in shown


def test_a_mistake_in_what_pools_share_is_said_once():
    pools = (pool(name, error=NodeyardError(f"base.yaml:3: pool {name}: no such role")) for name in "ab")
    assert printed(plan_of(*pools))[-2:] == [
        "error: base.yaml:3: no such role (pools a, b)",
        "2 pools cannot be applied.",
    ]


def troubled():
    return [
        pool("mixed", replace(TAG, undrained=True)),
        pool("full", replacement(pods=9), notices=(NO_NODE,), pods_unplaced=2),
        pool("bare", replacement(details=("pod x is lost",), dangers=("pod x is lost",))),
        pool("guarded", TAG, refusals=(Refused("it has deletion protection"),)),
        pool("short", stalled=NodeyardError("no capacity")),
        pool("broken", error=NodeyardError("no such subnet")),
    ]


TROUBLES = (
    "danger: AWS may remove nodes undrained (pool mixed)",
    f"danger: {NO_NODE.message} (pool full)",
    "danger: pod x is lost (pool bare)",
    "refused: it has deletion protection (pool guarded)",
    "stuck: no capacity (pool short)",
    "error: no such subnet (pool broken)",
)


def test_after_a_long_plan_a_small_screen_ends_with_the_table_the_dangers_and_the_verdict():
    plan = plan_of(pool("web", new_user_data(200), notices=(Notice("word " * 40),)), *troubled())
    shown = printed(plan, screen=os.terminal_size((80, 24)))
    assert max(map(len, shown)) <= 80
    in_view = " ".join(" ".join(shown[-23:]).split())
    assert all(each in in_view for each in TROUBLES)
    assert "POOL CHANGE" in in_view and "guarded refused: update tags" in in_view
    assert in_view.endswith("undrained. 2 pools cannot be applied. 1 pool stuck.")
    piped = printed(plan)
    assert sum(line.startswith("POOL") for line in piped) == 1 and f"  note: {'word ' * 40}" in piped


def test_a_wide_table_is_wrapped_within_its_cells():
    wide = replace(replacement(pods=120), headline="Kubernetes 1.32 -> 1.33")
    plan = plan_of(pool("general-purpose-arm64", wide, TAG, pods_unplaced=12))
    table = "\n".join(printed(plan, screen=os.terminal_size((80, 50)))).split("\n\n")[1]
    assert max(map(len, table.splitlines())) <= 80
    assert all(each in table for each in ("1.33", "update", "3 replaced", "120 moved", "12 with no node"))


def test_a_thousand_pools_lose_details_and_harmless_rows_but_no_danger():
    crowd = [pool(f"pool-with-a-rather-long-name-{n}", new_user_data(20)) for n in range(1000)]
    everything = Notice("this prunes EVERY pool", warning=True)
    page = Page(plan_of(*crowd, *troubled(), notices=(everything,), prunes_every_pool=True))
    assert all(each in page.open for each in (*TROUBLES, "danger: this prunes EVERY pool"))
    assert {row[0] for row in page.rows[1:7]} == {each.name for each in troubled()}
    assert f"the table's rows for {1006 - len(page.rows[1:])} pools" in page.open
    assert "the details of" in page.open and "nodeyard plan --verbose" in page.open


@pytest.mark.parametrize("huge", [new_user_data(20_000), new_user_data(1, "`😀" * 50_000)])
def test_one_huge_diff_is_cut_and_nothing_else(huge):
    page = Page(plan_of(pool("web", huge, replacement()), pool("api", new_user_data(30))))
    assert "Left out to fit in a comment: parts of long details, where marked." in page.open
    assert "! replace 3 nodes" in page.folded and "echo é 29\n" in page.folded.partition("pool api")[2]
    assert re.search(r"lines left out|\(cut\)", page.folded)


def test_a_plan_that_fits_is_not_cut_whatever_fills_it():
    texts = [f"echo é {number}" for number in range(2000)]
    for full, is_folded in (
        (pool("web", new_user_data(2000)), True),
        (pool("web", notices=tuple(map(Notice, texts))), True),
        (pool("web", notices=tuple(Notice(each, warning=True) for each in texts)), False),
        (pool("web", error=NodeyardError("\n".join(texts))), False),
    ):
        page = Page(plan_of(full))
        assert (page.folded if is_folded else page.open).count("echo é") == 2000
        assert "Left out" not in page.open


def test_when_refusals_alone_overflow_a_comment_every_pool_is_still_named():
    refused = [
        pool(f"p{n}", TAG, cluster=f"c{n % 30}", refusals=(Refused(f"{n} é" * 99),)) for n in range(500)
    ]
    failed = [pool(f"q{n}", cluster="c0", error=NodeyardError(f"{n} <b>" * 500)) for n in range(50)]
    page = Page(plan_of(*refused, *failed))
    named = set(re.findall(r"c\d+/\w+", page.open))
    assert named == {each.key for each in (*refused, *failed)}
    assert "refused in 500 pools" in page.open and "error in 50 pools" in page.open
    assert re.search(r"the text of \d+ problems", page.open)


@pytest.mark.parametrize(
    "hostile",
    [
        "a | b \\| c",
        "</summary></details><script>x</script> <!-- &amp;",
        "*a* _b_ ~~c~~ [d](http://e) ![f](g) $h$ \\",
        "@team #12 GH-1 www.example.com www. me@example.com :smile:",
        "x\n\n# title\n```\n> quote\n---",
        "one ` and ``two`` **",
    ],
)
def test_a_users_text_stays_text(hostile):
    change = Change("update", "other", hostile, (Difference("key", "a", hostile),), details=(hostile,))
    notices = (Notice(hostile), Notice(hostile, warning=True))
    page = Page(plan_of(pool(hostile, change, notices=notices, refusals=(Refused(hostile),))))
    flat = " ".join(hostile.split())
    assert page.rows == [["Pool", "Change"], [flat, f"refused: {flat}"]]
    assert all(f"{kind}: {flat}" in page.open for kind in ("note", "warning", "refused"))
    assert f"pool {flat} (AutoScaling)" in page.folded and f"# {hostile}" in page.folded
    assert not re.search(r"[@#$]|www\.|GH-|:smile|://", page.outside_code), "GitHub acts on these"
