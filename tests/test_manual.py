"""The manual's commands parse, and its links lead somewhere."""

import re
import shlex
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from project import ROOT

from talkdown_app.main import parse_arguments

PAGES = [ROOT / "README.md", ROOT / "models/bundles/default/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def commands_in(page):
    """The arguments of each `talkdown` in a code block, whether or not another program starts it."""
    for block in (token.content for token in tokens_of(page) if token.type == "fence"):
        for line in block.replace("\\\n", " ").splitlines():
            if found := re.match(r"(?:[^#]*[ /])?talkdown ((?!in-ros)(?:[a-z]|--).*)", line):
                words = shlex.split(found[1], comments=True)
                yield words[: next((at for at, word in enumerate(words) if word in ("&", "&&", "|", ">")), None)]


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or [])
    links = (urlsplit(unquote(url)) for child in inline if (url := child.attrs.get("href") or child.attrs.get("src")))
    return [link for link in links if not link.scheme]


def anchors_in(page):
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_has_commands_and_leads_to_every_page():
    assert any(words[0] == "fly" for words in commands_in(PAGES[0]))
    assert set(ROOT.glob("docs/*.md")) <= {ROOT / link.path for link in links_in(PAGES[0])}


@each_page
def test_every_command_parses(page):
    for words in commands_in(page):
        try:
            parse_arguments(words)
        except SystemExit as end:  # --help and --version
            assert end.code == 0


@each_page
def test_every_link_resolves(page):
    for link in links_in(page):
        target = page.parent / link.path if link.path else page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors_in(target), link.geturl()
