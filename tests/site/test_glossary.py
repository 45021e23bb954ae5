"""The links between the chapters and the glossary."""

import re
from itertools import takewhile

import pytest
from browsing import CHAPTERS, LESSON
from bs4 import BeautifulSoup, SoupStrainer
from playwright.sync_api import expect

from hdreg.book.exports.article import read_article, words

GLOSSARY = """\
# Glossary

```{glossary}
Band
  A peak in a spectrum.

Lasso : technical
  A penalty of $\\lambda \\sum_j \\lvert b_j \\rvert$, with `"<b>"` in it.

Least squares
  The smallest RSS. {ref}`ch-terms`

Partial least squares (PLS)
  Regression on scores.

Unused term
  Taught in a chapter that is left out. {ref}`ch-absent`
```
"""
TERMS = """\
(ch-terms)=
# The lasso and others

`lasso`, $lasso$, *Lasso in a title*, pls, and a brass band.

```{quiz}
Is it the lasso?

- [x] The lasso.

  It is PLS.
- [ ] No.

  It is least squares.
```

Partial
least-squares is not least squares, and PLS is not a lasso or two lassos.

## Spectra

These are **bands**, and this is the **lasso**.
"""


def links(file, selector):
    page = BeautifulSoup(file.read_bytes(), "lxml", parse_only=SoupStrainer("article"))
    return page.select(selector)


def spelling(term):
    """Ignore case, hyphens, a plural and an abbreviation in brackets."""
    return re.sub(r"[-–]", " ", words(term).rstrip("#").partition(" (")[0].lower()).rstrip("s")


def headwords(definition):
    above = definition.find_previous_siblings()
    return {spelling(term) for term in takewhile(lambda tag: tag.name == "dt", above)}


def test_what_is_linked_and_to_where(mini):
    (mini.root / "chapters" / "glossary.md").write_text(GLOSSARY, "utf-8")
    (mini.root / "chapters" / "terms.md").write_text(TERMS, "utf-8")
    last = "      - file: chapters/02-two\n"
    added = "      - file: chapters/terms\n  - chapters:\n      - file: chapters/glossary\n"
    mini.edit("_toc.yml", last, last + added)
    mini.build()
    uses = links(mini.site / "chapters" / "terms.html", "a.glossary-term")
    assert [(words(link), link["href"], link["title"]) for link in uses] == [
        (
            "Partial least-squares",
            "glossary.html#term-Partial-least-squares-PLS",
            "Regression on scores.",
        ),
        ("lasso", "glossary.html#term-Lasso", 'A penalty of λ ∑ⱼ | bⱼ |, with "<b>" in it.'),
    ]
    assert not any(link.find_parent(class_="quiz") for link in uses)
    taught = links(mini.site / "chapters" / "glossary.html", "dd a")
    assert [(words(link), link["href"]) for link in taught] == [
        ("Section 3.1", "terms.html#spectra"),
        ("Section 3.1", "terms.html#spectra"),
        ("Chapter 3", "terms.html"),
    ]
    letters = links(mini.site / "chapters" / "glossary.html", ".alphabet a")
    assert {words(link): link["href"] for link in letters} == {
        "B": "#term-Band",
        "L": "#term-Lasso",
        "P": "#term-Partial-least-squares-PLS",
        "U": "#term-Unused-term",
    }
    exported = str(read_article(mini.site, "chapters/terms"))
    assert "glossary" not in exported and "Regression on scores" not in exported


def test_every_entry_leads_to_the_section_that_teaches_it(site):
    definitions = links(site / "chapters" / "glossary.html", "dl.glossary > dd")
    taught = {words(d.find_previous("dt")).rstrip("#"): d.select(".taught-in") for d in definitions}
    assert [term for term, found in taught.items() if len(found) != 1] == []
    for definition in definitions:
        if "#" not in (page := definition.select_one(".taught-in")["href"]):
            opening = links(site / "chapters" / page, "article > section > p strong")
            assert headwords(definition) & set(map(spelling, opening)), page
    (link,) = taught["Variance inflation factor (VIF)"]
    page, anchor = link["href"].split("#")
    (section,) = links(site / "chapters" / page, f"#{anchor}")
    assert page.startswith("02-") and not section.h1 and "variance inflation" in words(section)


@pytest.mark.parametrize("chapter", [name for name in CHAPTERS if re.search(r"/\d", name)])
def test_a_chapter_links_terms_once_and_in_prose_only(site, chapter):
    found = links(site / f"{chapter}.html", "a.glossary-term")
    assert 0 < len(found) == len({link["href"] for link in found})
    for link in found:
        assert link.parent.name in ("p", "li") and not link.find_parent(class_=["quiz", "cell"])
        assert words(link).lower().rstrip("s") not in {"score", "bia", "band", "gain", "path"}


def test_a_definition_shows_on_hover_and_on_focus(open_page):
    with open_page(LESSON) as page:
        term, card = page.locator("a.glossary-term").first, page.get_by_role("tooltip")
        definition = re.compile(re.escape(term.get_attribute("data-definition")[:20]))
        term.hover()
        card.hover()  # it stays while the pointer is on it
        expect(card).to_contain_text(definition)
        page.mouse.move(0, 0)
        expect(card).to_be_hidden()
        term.focus()
        expect(term).to_have_accessible_description(definition)
        page.keyboard.press("Escape")
        expect(card).to_be_hidden()
        page.keyboard.press("Enter")
        expect(page.locator("dl.glossary dt:target")).to_be_in_viewport()
        assert page.errors == []
