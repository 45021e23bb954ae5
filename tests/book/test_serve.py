"""`hdreg serve`, with a page open in a browser."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

ONE = "chapters/01-one.md"
WAIT = {"timeout": 180_000}


def next_build(server):
    """Wait for a whole build to end, and return the site's address."""
    line = next(line for line in server.stdout if line.startswith("Serving"))
    return re.search(r"http://127\.0\.0\.1:\d+/", line)[0]


@pytest.fixture
def server(mini):
    mini.write("../listing.txt", "kookaburra")
    mini.edit(
        ONE, "Twice", "```{literalinclude} ../../listing.txt\n```\n\n" + "Fill.\n\n" * 80 + "Twice"
    )
    mini.write("helpers/words.py", "END = 'The end'")
    mini.edit(ONE, 'print("The end")', "from helpers.words import END\nprint(END)")
    (mini.root / "loop").symlink_to(mini.root)
    with mini.start("serve", "--port", 0) as server:
        yield server
        server.terminate()


def test_an_open_page_follows_each_save_and_keeps_its_place(mini, server, chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            reduced_motion="reduce"
        )
        page.goto(f"{next_build(server)}chapters/01-one.html")
        article, error = page.locator("article"), page.locator("#build-error")
        expect(article).to_contain_text("The end")  # from a module of the course
        page.locator(".solution .admonition-title").click()
        page.evaluate("scrollTo({top: 1500, behavior: 'instant'})")

        with mini.course().lock:  # holds back the whole build, so that only a draft can show
            mini.edit(ONE, "platypus", "potoroo")
            expect(article).to_contain_text("potoroo", **WAIT)
            expect(page.locator(".solution")).not_to_have_class(re.compile("toggle-hidden"), **WAIT)
            page.wait_for_function("scrollY == 1500")
            drafted = mini.root.glob("_build/.staging/drafts-*/*/html/chapters/*")
            assert [file.name for file in drafted] == ["01-one.html"]
            saved = (mini.root / ONE).stat().st_mtime
            trees = mini.root.glob("_build/.staging/drafts-*/*/doctrees/**/*.doctree")
            assert [tree.stem for tree in trees if tree.stat().st_mtime > saved] == ["01-one"]
            assert "platypus" in mini.page("chapters/01-one")
            expect(page.locator("#build-status")).to_contain_text("Rebuilding", **WAIT)
        next_build(server)
        expect(page.locator("#build-status")).to_have_count(0, **WAIT)
        assert "potoroo" in mini.page("chapters/01-one")

        mini.edit(ONE, "{ref}`ch-two`", "{ref}`<b>ch-too`")
        expect(error).to_contain_text(re.compile(r"01-one.md:\d+.*<b>ch-too"), **WAIT)
        expect(article).to_contain_text("potoroo")
        mini.edit(ONE, "{ref}`<b>ch-too`", "{ref}`ch-two`")
        expect(error).to_have_count(0, **WAIT)
        next_build(server)

        mini.write("../listing.txt", "cassowary")
        expect(article).to_contain_text("cassowary", **WAIT)
