"""Every relative link and source path leads to something that exists, and the README lists every page."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.markdown import GUIDES, PAGES, README, ROOT, name_of, tokens_of

FOLDERS = ("acceptance", "bench", "charts", "docs", "examples", "src", "terraform", "tests")
# A module, a folder, or a file in a folder. A bare `spec.yaml` is the reader's, and `k8s.io/` is no folder.
PATH = re.compile(r"(\w+/)*\w+\.py|(\w+/)+|(\w[\w-]*/)+[\w-]+\.(md|tf|yaml)")


def links_in(page, tokens):
    """The file and the anchor of each relative link."""
    for token in tokens:
        for child in token.children or ():
            if child.type in ("link_open", "image"):
                url = urlsplit(child.attrs.get("href") or child.attrs["src"])
                if not url.scheme:
                    yield (page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment


def anchors_of(page):
    """As GitHub makes them from headings."""
    seen = Counter()
    for opening, heading in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    broken = [
        f"{name_of(file)}#{anchor}".rstrip("#")
        for file, anchor in links_in(page, tokens_of(page))
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors_of(file))
    ]
    assert not broken


@cache
def files():
    found = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*.*"))
    return [f"/{name_of(file)}" for file in found if "__pycache__" not in file.parts]


@pytest.mark.parametrize("page", [page for page in PAGES if page.parent != GUIDES], ids=name_of)
def test_paths_exist(page):
    """A page may leave off the start of a path, as in `rolling/update.py`. A guide makes its own files."""
    spans = (child for token in tokens_of(page) for child in token.children or ())
    paths = {span.content for span in spans if span.type == "code_inline" and PATH.fullmatch(span.content)}
    assert not [path for path in sorted(paths) if not any(f"/{path}" in file for file in files())]


def test_the_readmes_tables_list_every_page():
    cells = [cell for opening, cell in pairwise(tokens_of(README)) if opening.type == "td_open"]
    listed = {file for file, _ in links_in(README, cells)}
    assert [name_of(page) for page in ROOT.glob("docs/**/*.md") if page not in listed] == []
