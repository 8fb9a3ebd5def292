"""Runs the examples in the README and the docs, and those of the last release's.

`support.examples` says how a page is run.
"""

import re
import runpy

import pytest
from support import ROOT
from support.examples import Page, check_session

DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = ROOT / "tests/released"


def pages():
    """Today's pages, and each released one that today's do not repeat."""
    current = [page for path in DOCS if (page := Page(path, ROOT / "examples")).blocks()]
    yield from (pytest.param(page, id=page.path.stem) for page in current)
    for path in sorted(RELEASED.glob("pages/*.md")):
        page = Page(path, RELEASED / "examples")
        if not any(page.repeats(other) for other in current):
            yield pytest.param(page, id=f"released-{path.stem}")


@pytest.mark.parametrize("page", list(pages()))
def test_examples_run(page, tmp_path):
    page.run(tmp_path)


def test_a_released_page_runs_again_once_an_example_or_its_input_changes(tmp_path):
    def page(name, commands, content):
        (tmp_path / name).mkdir()
        (tmp_path / name / "input.sy").write_text(content)
        blocks = (f"```console\n$ {command} examples/input.sy\n```\n" for command in commands)
        (tmp_path / f"{name}.md").write_text(f"About {name}.\n".join(blocks))
        return Page(tmp_path / f"{name}.md", tmp_path / name)

    released = page("released", ["cat", "wc"], "old")
    assert released.repeats(page("longer", ["cat", "od", "wc"], "old"))
    assert not released.repeats(page("edited", ["cat", "wc -l"], "old"))
    assert not released.repeats(page("other-input", ["cat", "wc"], "new"))


def test_a_wrong_example_is_caught(tmp_path):
    with pytest.raises(AssertionError):
        check_session("$ echo one two\ntwo\none\n", tmp_path)


def test_the_reference_is_current():
    for path, text in runpy.run_path(str(ROOT / "docs/reference/generate.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def links(page):
    """The file and the anchor of each link that stays in the project."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    """Those of its headings, as GitHub spells them."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*DOCS, ROOT / "CHANGELOG.md"]:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to #{anchor}"


def test_the_readme_lists_every_page():
    readme, *manual = DOCS
    assert set(manual) <= {target for target, _ in links(readme)}
