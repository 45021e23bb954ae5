"""Search, on the real book and from disk."""

import json
import re
from functools import cache
from urllib.parse import urlsplit

import pytest
import yaml
from axe_playwright_python.base import AXE_SCRIPT
from browsing import AXE, CLIPPED, FRAMES, LESSON, PHONE, WCAG, show
from playwright.sync_api import expect
from sandbox import ROOT

from hdreg.book.exports.article import read_article, words
from hdreg.book.web.search import INDEX

QUERIES = yaml.safe_load((ROOT / "tests" / "site" / "queries.yml").read_text("utf-8"))
article = cache(read_article)


@pytest.fixture(scope="module")
def search(open_page):
    """Type a query, and return the list of results."""
    with open_page("search.html", disk=True) as page:

        def search(query):
            page.get_by_role("searchbox").fill(query)
            return page.locator("#search-results > li")

        yield search
        assert page.errors == []


@pytest.fixture(scope="module")
def indexed(site):
    """Every paragraph from which an excerpt can be taken."""
    book = json.loads((site / INDEX).read_text("utf-8").partition("=")[2].rstrip(";\n"))
    return [text for page in book for record in page["records"] for text in record["text"]]


def misses(queries, search, site):
    """Return the queries whose first result is not the section that teaches them."""
    missed = {}
    for query, (chapter, topic) in queries.items():
        links = (
            search(query).locator("a").evaluate_all("all => all.map(a => a.attributes.href.value)")
        )
        address = urlsplit(missed.setdefault(query, [*links, ""][0]))
        if re.match(rf"chapters/0?({chapter})-", address.path):
            page = article(site, address.path.removesuffix(".html"), highlighting=False)
            section = page.find(id=address.fragment) or page.section
            stressed = section.select(":scope > :is(h1, h2, h3), :scope > :not(section) strong")
            if re.search(topic, " ".join(map(words, stressed)), re.IGNORECASE):
                del missed[query]
    return missed


@pytest.mark.parametrize("name", QUERIES)
def test_the_teaching_section_comes_first(search, site, name):
    assert misses(QUERIES[name], search, site) == {}


def test_a_word_that_the_book_lacks_is_named_and_passed_over(search):
    found = search("ridge").all_inner_texts()
    results = search("ridge zebra")
    assert results.all_inner_texts() == found
    expect(results.page.locator("#search-status")).to_contain_text("Nothing was found for “zebra”")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Nearest Neighbors", "nearest neighbours"),
        ("crossvalidation", "cross-validation"),
        ("multicolinearity", "multicollinearity"),
        ("validaton", "validation"),
        ("leakge", "leakage"),
        ("rigde", "ridge"),
        ("adjusted R-squared", "adjusted R²"),
    ],
)
def test_a_spelling_or_a_slip_changes_no_result(search, typed, meant):
    found = search(meant).all_inner_texts()
    assert found and search(typed).all_inner_texts() == found


@pytest.mark.parametrize("query", ["", "the", "qqqqzzzz", "<img src=x>(((", "\\"])
def test_a_query_that_names_nothing_gets_a_plain_answer(search, query):
    results = search(query)
    expect(results.page.locator("#search-status")).to_contain_text(query or "Type a term")
    assert results.page.locator("article img").count() == 0


@pytest.mark.parametrize(("query", "page"), [("VIF", "glossary"), ("subset_path", "api")])
def test_reference_pages_are_found_with_an_excerpt(search, query, page):
    hit = search(query).locator(f"a[href^='chapters/{page}.html'] ~ p").first
    assert len(hit.inner_text().split()) > 5


@pytest.mark.parametrize("query", ["how to install", "pip install"])
def test_installing_leads_to_the_front_page(search, query):
    expect(search(query).locator("a").first).to_contain_text("run the code")


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("eigenvalues", "mathematics"),
        ("multiple regression", "02-"),
        ("MLR", "02-"),
        ("SSE", "02-"),
        ("lm", "02-"),
        ("normalize", "01-"),
        ("stepAIC", "04-"),
        ("prcomp", "07-"),
    ],
)
def test_another_books_or_programs_name_leads_to_our_page(search, query, page):
    links = search(query).locator("a").evaluate_all("all => all.map(a => a.attributes.href.value)")
    assert any(link.startswith(f"chapters/{page}") for link in links[:3])


@pytest.mark.parametrize(
    ("pasted", "heading"),
    [
        ("singular matrix error", "Singular matrix"),
        ("numpy.linalg.LinAlgError: Singular matrix", "Singular matrix"),
        ("ConvergenceWarning", "ConvergenceWarning"),
        ("convergence warning", "ConvergenceWarning"),
        (
            "/home/ana/venv/lib/python3.12/site-packages/sklearn/linear_model/_coordinate_descent"
            ".py:695: ConvergenceWarning: Objective did not converge. You might want to increase "
            "the number of iterations, check the scale of the features",
            "ConvergenceWarning",
        ),
        ("ValueError: Input X contains NaN. Ridge does not accept missing values", "contains NaN"),
        ("ValueError: could not convert string to float: 'Yes'", "string to float"),
        ("Expected 2D array, got 1D array instead", "2D array"),
        ("ValidityWarning: Doubtful inputs in 3 of 40 rows.", "ValidityWarning"),
    ],
)
def test_a_pasted_message_leads_to_its_cause(search, pasted, heading):
    expect(search(pasted).locator("a").first).to_contain_text(heading)


def test_an_excerpt_reads_on_through_an_equation(indexed):
    assert [text for text in indexed if text.endswith((" minimises", " is"))] == []


def test_only_whole_words_are_marked(search):
    marked = search("adjusted R^2").locator("mark").all_inner_texts()
    assert "R²" in marked and not {"r", "R", "2"} & set(marked)


def test_excerpts_have_no_tex_code_or_menus(indexed):
    stray = re.compile(r"\\[A-Za-z(\[]|[_^]\{|>>>|import \w+ as |Show the code|Skip to main")
    assert [text for text in indexed if stray.search(text)] == []


def test_no_excerpt_can_give_away_an_answer(indexed, site):
    page = article(site, LESSON.removesuffix(".html"), highlighting=False)

    def plain(selector):
        return [words(p) for p in page.select(selector) if not p.select(".math")]

    assert set(plain("section > p")) & set(indexed)
    answers = plain(":is(.quiz, .solution, .hint) p:not(.admonition-title)")
    assert answers and set(answers) & set(indexed) == set()


def test_a_result_opens_at_its_section_with_the_words_marked(open_page):
    with open_page("index.html", PHONE) as page:
        page.keyboard.press("ControlOrMeta+k")
        page.keyboard.type("eigenvectors\n")
        first = page.locator("#search-results a").first
        anchor = urlsplit(first.get_attribute("href")).fragment
        page.evaluate(AXE_SCRIPT)
        for scheme in ("light", "dark"):
            show(page, PHONE, scheme)
            assert page.evaluate(AXE, WCAG) + page.evaluate(CLIPPED) == []
        first.click()
        page.wait_for_url(f"**/{LESSON}#{anchor}")
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
        page.locator("figure.is-live").first.wait_for()
        expect(page.locator(f"#{anchor} > :is(h2, h3)")).to_be_in_viewport()
        marked = page.evaluate(
            """[...CSS.highlights.get("found")]
                .map((r) => r.startContainer.data.slice(r.startOffset, r.endOffset))"""
        )
        assert marked and all(word.lower().startswith("eigenvector") for word in marked)
        assert page.errors == []


def test_typing_in_the_box_does_not_scroll_the_page(open_page):
    with open_page("chapters/glossary.html") as page:
        page.evaluate("scrollTo({ top: 2000, behavior: 'instant' })")
        page.keyboard.press("ControlOrMeta+k")
        page.keyboard.type("ridge")
        page.evaluate(FRAMES)
        expect(page.get_by_role("searchbox")).to_have_value("ridge")
        assert page.evaluate("scrollY") == 2000
