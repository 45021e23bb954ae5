"""The built site in Chromium, served under a sub-path with no other host in reach."""

import re
import statistics

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from browsing import AXE, BENCHMARK, CHAPTERS, CLIPPED, DESKTOP, LESSON, PHONE, WCAG, show
from playwright.sync_api import expect
from sandbox import ROOT

PAGES = [f"{name}.html" for name in ("index", "search", *CHAPTERS)]
UNFOLD = """() => {
    document.querySelectorAll(".toggle-hidden .toggle-button-hidden").forEach((b) => b.click());
    document.querySelectorAll("details").forEach((details) => { details.open = true; });
    for (const form of document.querySelectorAll(".quiz form")) {
        form.querySelector("input").click();
        form.requestSubmit();
    }
    document.querySelector("[aria-label=Download]").click();
}"""
# Most of a page's elements colour its code. One of each, on each ground, tells axe as much.
THIN_OUT = """() => {
    const seen = new Set();
    for (const pre of document.querySelectorAll("pre")) {
        const place = `${pre.closest(".admonition")?.className} ${!pre.closest(".cell_output")}`;
        for (const token of pre.querySelectorAll("span")) {
            const look = `${place} ${token.className}`;
            if (seen.has(look)) token.replaceWith(...token.childNodes);
            seen.add(look);
        }
        pre.normalize();
    }
}"""
# Equations and tables that do not end inside the box that holds them, and do not say so.
UNCUED = """() => [...document.querySelectorAll("div.math mjx-math, article table")]
    .filter((part) => {
        const box = part.closest(
            "mjx-container, .live-table, .output, .pst-scrollable-table-container");
        const edge = Math.min(box.getBoundingClientRect().right, innerWidth);
        const cue = getComputedStyle(box, "::after").content.includes("Scroll");
        return part.getBoundingClientRect().right > edge + 4 && !cue;
    })
    .map((part) => part.closest("[id]").id)"""


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        metafunc.parametrize("page", metafunc.cls.pages, indirect=True, scope="class")


@pytest.fixture(scope="class")
def weights():
    return {}


@pytest.fixture(scope="class")
def page(request, site, open_page, weights):
    """Each page in turn, with every box, quiz and menu open."""
    with open_page(request.param) as page:
        files = [site / name for name in page.asked]
        weights[request.param] = sum(BENCHMARK.megabytes(f) for f in files if f.is_file())
        page.evaluate(THIN_OUT)
        page.evaluate(UNFOLD)
        page.evaluate(AXE_SCRIPT)
        yield page


class EachPage:
    """What holds on every page. Each subclass has a share, since a worker takes a whole class."""

    def test_a_page_loads_from_the_site_alone_and_without_error(self, page, site):
        assert [name for name in page.asked if not (site / name).is_file()] == []
        assert page.errors == []
        assert page.locator("mjx-merror, .math:not(:has(mjx-container))").all_inner_texts() == []

    def test_a_page_loads_only_the_scripts_that_it_uses(self, page):
        uses = {
            "searchindex.js": "#search-results",
            "_static/mathjax/tex-chtml.js": ".math",
            "_static/glossary.js": ".glossary-term",
            "_static/quiz.js": ".quiz",
            "_static/copybutton.js": "pre",
            "_static/togglebutton.js": "article .toggle",
        }
        for script, selector in uses.items():
            assert (script in page.asked) == bool(page.locator(selector).count()), script

    @pytest.mark.parametrize(
        ("width", "scheme", "rules"),
        [
            (DESKTOP, "light", WCAG),
            # The markup is the same, so only the rules on colour, or on layout, are run again.
            (DESKTOP, "dark", ["color-contrast", "link-in-text-block"]),
            (PHONE, "light", ["scrollable-region-focusable", "button-name", "link-name"]),
        ],
        ids=["light", "dark", "phone"],
    )
    def test_axe_finds_no_violation(self, page, width, scheme, rules):
        show(page, width, scheme)
        assert page.evaluate(AXE, rules) == []

    @pytest.mark.parametrize("width", [PHONE, 800, DESKTOP])
    def test_nothing_overflows_and_there_is_one_search_box(self, page, width):
        show(page, width)
        assert page.evaluate(CLIPPED) == []
        assert page.evaluate(UNCUED) == []
        assert (
            page.locator("input[type=search]:visible, .search-button__button:visible").count() == 1
        )
        if width == DESKTOP:
            scrolled = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"
            cells = page.locator(".cell_input pre").evaluate_all(scrolled)
            assert [cell for cell in cells if max(map(len, cell.splitlines())) <= 88] == []

    def test_most_first_visits_are_light(self, site, open_page, weights):
        for name in set(self.pages) - set(weights):
            with open_page(name) as page:
                weights[name] = sum(BENCHMARK.megabytes(site / file) for file in page.asked)
        assert statistics.median_high(weights.values()) < 1.5


class TestFirstQuarter(EachPage):
    pages = PAGES[0::4]


class TestSecondQuarter(EachPage):
    pages = PAGES[1::4]


class TestThirdQuarter(EachPage):
    pages = PAGES[2::4]


class TestFourthQuarter(EachPage):
    pages = PAGES[3::4]


@pytest.fixture(scope="module")
def lesson(open_page):
    with open_page(LESSON) as page:
        yield page
        assert page.errors == []


@pytest.mark.parametrize(
    ("item", "name"), [("This notebook", "07-pca.ipynb"), ("All notebooks", "notebooks.zip")]
)
def test_the_download_menu_saves_files_by_keyboard(lesson, site, item, name):
    lesson.get_by_role("button", name="Download").press("Enter")
    with lesson.expect_download() as download:
        lesson.get_by_role("link", name=item).press("Enter")
    assert download.value.suggested_filename == name
    assert download.value.path().read_bytes() == (site / "notebooks" / name).read_bytes()


def test_a_notebook_is_saved_from_a_site_on_disk_too(open_page, site):
    with open_page(LESSON, disk=True) as page:
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="This notebook").click()
        name = download.value.suggested_filename
        assert name == "07-pca.ipynb"
        assert download.value.path().read_bytes() == (site / "notebooks" / name).read_bytes()


@pytest.mark.parametrize(("box", "name"), [(".hint", "Hint"), (".solution", "Solution to Ex")])
def test_hints_and_solutions_fold_and_open_by_keyboard(lesson, box, name):
    box = lesson.locator(box).first
    button, text = box.get_by_role("button", name=name), box.locator("p").nth(1)
    for key, is_open in [("Shift", False), ("Enter", True), ("Space", False)]:
        button.press(key)
        expect(button).to_have_attribute("aria-expanded", str(is_open).lower())
        expect(text).to_be_visible(visible=is_open)


def test_an_option_with_mathematics_is_named_in_words(site):
    pages = [(site / name).read_text("utf-8") for name in PAGES]
    options = re.findall(r'<label>(<input type="radio".*?>)(.*?)</label>', "".join(pages), re.S)
    buttons = [button for button, text in options if 'class="math' in text]
    assert buttons and all(re.search(r'aria-label="[^"\\]+"', button) for button in buttons)


def test_a_choice_is_marked_and_announced_by_keyboard(lesson):
    quiz = lesson.locator(".quiz:has([type=radio])").first
    status, options = quiz.get_by_role("status"), quiz.locator(".quiz-option").all()
    quiz.get_by_role("button", name="Check").press("Enter")
    expect(status).to_have_text("Choose an answer first.")
    verdicts = []
    for number, option in enumerate(options):
        lesson.keyboard.press("Shift+Tab")
        if number == 0:
            option.get_by_role("radio").focus()
        lesson.keyboard.press("ArrowDown" if number else "Space")
        expect(option.get_by_role("radio")).to_be_checked()
        expect(option.get_by_role("radio")).to_have_css("outline-style", "solid")
        expect(status).to_be_empty()  # moving between options marks nothing
        lesson.keyboard.press("Tab")
        lesson.keyboard.press("Enter")
        verdicts.append(status.locator("> strong").inner_text())
        expect(option.locator(".quiz-reason")).to_be_hidden()
        assert option.locator(".quiz-reason").text_content() in status.text_content()
    source = (ROOT / LESSON).with_suffix(".md").read_text("utf-8")
    marks = re.findall(r"^- \[([ x])\] ", source, re.MULTILINE)[: len(options)]
    assert verdicts == ["Correct." if mark == "x" else "Not quite." for mark in marks]


@pytest.mark.parametrize(
    ("typed", "verdict"),
    [
        ("-1.5", "Correct."),
        (" −1.6 ", "Correct."),
        ("-14e-1", "Correct."),
        ("-1.61", "Not quite."),
        ("1.5", "Not quite."),
        ("-1,5", "Type just a number"),
        ("", "Type just a number"),
        ("<b>two</b>", "Type just a number"),
    ],
)
def test_a_number_is_marked_within_its_tolerance(lesson, typed, verdict):
    quiz = lesson.locator(".quiz:has([data-key])").first
    box = quiz.get_by_label("Your answer")
    box.evaluate("box => Object.assign(box.dataset, { key: -1.5, tolerance: 0.1 })")
    box.fill(typed)
    box.press("Enter")
    expect(quiz.get_by_role("status")).to_contain_text(verdict)
