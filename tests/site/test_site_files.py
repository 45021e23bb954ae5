"""What can be told of the built site from its files, with no browser."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup


@pytest.fixture(scope="module")
def pages(site):
    files = site.resolve().rglob("*.html")
    return {file: BeautifulSoup(file.read_bytes(), "lxml") for file in files}


def test_every_internal_link_and_anchor_leads_somewhere(pages):
    ids = {file: {tag["id"] for tag in page.select("[id]")} for file, page in pages.items()}
    dead = []
    for file, page in pages.items():
        for tag in page.select("[href], [src], [action]"):
            address = urlsplit(tag.get("href") or tag.get("src") or tag.get("action") or "")
            if tag.name == "a" and address.scheme:
                continue
            target = (file.parent / unquote(address.path or file.name)).resolve()
            anchor = unquote(address.fragment)
            if not target.is_file() or (anchor and anchor not in ids[target]):
                dead.append(f"{file.name}: {address.geturl()}")
    assert dead == []


def test_a_link_to_a_whole_chapter_has_no_fragment(pages):
    links = [link["href"] for page in pages.values() for link in page.select("article a[href]")]
    assert "02-multilinear-regression.html" in links
    assert [link for link in links if ".html#ch-" in link] == []


def test_every_page_lists_the_same_chapters_in_its_sidebar(pages):
    sidebars = {
        tuple(link.text for link in page.select(".bd-sidenav a")) for page in pages.values()
    }
    assert len(sidebars) == 1
    assert "2. Multilinear regression" in sidebars.pop()


def test_no_page_repeats_an_id(pages):
    for file, page in pages.items():
        counts = Counter(tag["id"] for tag in page.select("[id]"))
        assert [name for name, count in counts.items() if count > 1] == [], file.name


def test_every_figure_has_alt_text_of_its_own(pages):
    images = [image for page in pages.values() for image in page.select("article img")]
    texts = Counter(image.get("alt", "") for image in images)
    assert texts
    for text, count in texts.items():
        assert count == 1 and len(text.split()) >= 8, text
        assert not re.search(r"\.(png|svg)|\{\{|\{glue|\$", text), text


def test_quoted_numbers_have_a_true_minus_sign(pages):
    signs = {number.text[0] for page in pages.values() for number in page.select(".pasted-text")}
    assert "−" in signs and "-" not in signs


def test_nothing_that_no_page_uses_is_shipped(site, pages):
    assert [file for file in pages if "_static" in file.parts] == []
    assert [*site.rglob("*.map"), *site.rglob("*.ttf"), *site.rglob("fontawesome.js")] == []


def test_the_front_page_gives_the_install_lines_of_the_archive(site, pages):
    front = pages[site.resolve() / "index.html"]
    with ZipFile(site / "notebooks" / "notebooks.zip") as archive:
        readme = archive.read("notebooks/README.txt").decode()
    commands = [
        line for pre in front.select(".highlight-text pre") for line in pre.text.splitlines()
    ]
    assert commands == re.findall(r"(?m)^    (.*)", readme)
    assert front.select_one("link[rel=icon]")["href"] == front.select_one(".logo img")["src"]
    assert not any("pip install hdreg" in page.text for page in pages.values())
