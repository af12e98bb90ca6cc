import re

import pytest

from devtools.programs import ROOT
from sayonce_edge.errors import Cause

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(("index", "folder"), [("README.md", "docs"), ("docs/architecture.md", "internals")])
def test_every_page_is_listed(index, folder):
    pages = sorted((ROOT / index).with_name(folder).glob("*.md"))
    assert pages
    assert [page.name for page in pages if f"({folder}/{page.name})" not in prose(ROOT / index)] == []


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_every_file_that_the_guides_name_exists(page):
    homes = [
        ROOT / each for each in (".", "origin/sayonce", "worker/sayonce_edge", "worker/sayonce_edge/text")
    ]
    names = set(re.findall(r"`([\w/]+(?:/|\.py|\.jsonl?))`", prose(ROOT / page)))
    assert len(names) > 10
    assert [name for name in names if not any((home / name).exists() for home in homes)] == []


def test_nothing_says_to_install_the_package_by_its_bare_name():
    """It is on no public index, so that name could be a stranger's package."""
    sources = [path for folder in ("origin", "worker") for path in (ROOT / folder).rglob("*.py")]
    bare = re.compile(r"""(?:install|uv add|uvx) +['"]?sayonce\b(?![-_./])""")
    assert [path for path in (*PAGES, *sources) if bare.search(path.read_text(encoding="utf-8"))] == []


def test_every_error_code_is_documented():
    page = prose(ROOT / "docs/api.md")
    assert [cause for cause in Cause if f"`{cause}`" not in page] == [Cause.PROVIDER_REFUSED]
