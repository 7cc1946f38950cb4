"""Every link, anchor and path in the manual leads somewhere, and so does every mention of a page in the code."""

import re

import pytest

from manual import DOCS, FENCED, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
CODE = ("service", "models", "benchmarks", "docker", "proto", "tests")
PACKAGE = ROOT / "service/halocline"
BASES = (ROOT, PACKAGE, PACKAGE / "console", ROOT / "benchmarks")
"""The folders from which the pages name files."""
SOURCE_PATH = re.compile(rf"(?<![\w/.-])(?:[\w/-]+\.(?:py|js|proto|yml)\b|(?:{'|'.join(CODE)})/[\w/.-]*\w)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each relative link's file and anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_anchors_exist(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path


@each_page
def test_source_paths_exist(page):
    text = page.read_text()
    code = re.findall(r"`([^`]+)`", prose(page)) + [block for _, block in FENCED.findall(text)]
    paths = set(SOURCE_PATH.findall("\n".join(code))) - {"benchmarks/NAME"}
    assert [path for path in paths if not any((base / path).exists() for base in BASES)] == []


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert set(DOCS.rglob("*.md")) - linked == set()


def test_the_pages_that_the_code_cites_exist():
    files = [path for folder in CODE for path in (ROOT / folder).rglob("*") if path.is_file()]
    texts = [path.read_text() for path in files if path.suffix in {".py", ".js", ".ts", ".proto", ".toml", ".yml", ""}]
    cited = set(re.findall(r"docs/[\w/-]+\.md", "\n".join(texts)))
    assert cited
    assert [page for page in cited if not (ROOT / page).exists()] == []
