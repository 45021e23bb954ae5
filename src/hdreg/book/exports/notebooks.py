"""Turn a built chapter into a notebook that reads properly in plain Jupyter."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
from bs4 import Tag
from markdownify import MarkdownConverter
from nbformat import NotebookNode
from sphinx.util import docname_join

from hdreg.book.chapter import Cell
from hdreg.book.edition import CELL_TAG
from hdreg.book.exports.article import (
    fragment,
    has_class,
    one,
    read_article,
    remove,
    separate_answers,
    words,
)
from hdreg.book.myst import as_notebook, glued, markdown_node

_CODE = re.compile(r"HDREGCELL(\d+)")


class _Markdown(MarkdownConverter):
    """Writes the Markdown that Jupyter understands: dollar mathematics and inline images."""

    def __init__(self, site: Path, docname: str, notebooks: dict[str, str]) -> None:
        super().__init__(heading_style="ATX", bullets="-", table_infer_header=True)
        self.site, self.docname, self.notebooks = site, docname, notebooks

    def escape(self, text: str, parent_tags: Any) -> str:
        return re.sub(r"([*_])", r"\\\1", text).replace("$", r"\\$").replace("<", "&lt;")

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if has_class(el, "caption-number") and el.find_parent("figcaption"):
            return f"**{words(el)}.** "
        return f"${words(el)[2:-2].strip()}$" if has_class(el, "math") else text

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = urlsplit(str(el.get("href", "")))
        if address.scheme:
            return f"[{text}]({el['href']})"
        page = docname_join(self.docname, address.path.removesuffix(".html"))
        return f"[{text}]({self.notebooks[page]})" if page in self.notebooks else text

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        file = (self.site / self.docname).parent / str(el["src"])
        data = base64.b64encode(file.read_bytes()).decode()
        alt = re.sub(r"[][\s]+", " ", str(el.get("alt", "")))
        return f"\n\n![{alt}](data:{mimetypes.guess_type(file)[0]};base64,{data})\n\n"

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if has_class(el, "math"):
            number = el.select_one(".eqno")
            tag = f" \\tag{{{words(number.extract()).strip('()')}}}" if number else ""
            return f"\n\n$$\n{words(el)[2:-2].strip()}{tag}\n$$\n\n"
        if not has_class(el, "admonition"):
            return f"\n\n{text.strip()}\n\n"
        title, _, body = text.strip().partition("\n\n")
        if has_class(el, "dropdown"):
            return f"\n\n<details><summary>{title}</summary>\n\n{body}\n\n</details>\n\n"
        if has_class(el, "exercise") or _CODE.search(body):
            return f"\n\n---\n\n#### {title}\n\n{body}\n\n---\n\n"
        return "\n\n" + re.sub(r"(?m)^", "> ", f"**{title}**\n\n{body}") + "\n\n"


def make_notebook(
    site: Path,
    docname: str,
    cells: list[Cell],
    notebooks: dict[str, str],
    setup: list[NotebookNode],
) -> NotebookNode:
    """Return a page's prose and code, with starters but no solutions, and `setup` at the top.

    `notebooks` gives the file name of each page's notebook, for the links between them.
    """
    article = read_article(site, docname, highlighting=False)
    remove(article, ".solution")
    for number, quiz in enumerate(article.select(".quiz"), 1):
        box = fragment("<div class='admonition dropdown'><p>Answer</p></div>")
        quiz.insert_after(box)
        box.append(separate_answers(quiz, number))
    works = {str(link["title"]) for link in article.select(".bibtex-citation a[title]")}
    for work in sorted(works):
        article.append(fragment("<p></p>"))
        one(article, ":scope > p:last-child").string = work
    for box in article.select("div.cell"):
        if box.select_one(".cell_input"):  # otherwise its figure stays, as an image in the prose
            tag = next(c for c in box.get_attribute_list("class") if CELL_TAG in str(c))
            marker = fragment(f"<div><p>HDREGCELL{str(tag).rpartition('-')[2]}</p></div>")
            marker.extend(box.select("figcaption"))
            box.replace_with(marker)

    text = _Markdown(site, docname, notebooks).convert_soup(article)
    text = re.sub(r"\n---\n+---\n", "\n---\n", text)
    made = []
    for index, part in enumerate(_CODE.split(text)):
        if index % 2:
            made.append(_code_cell(cells[int(part)]))
        else:
            pieces = [piece.strip() for piece in re.split(r"\n(?=#{2,4} )", part)]
            made += [markdown_node(piece) for piece in pieces if piece.strip("-\n")]
    made[1:1] = setup
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return nbformat.from_dict(as_notebook(made, metadata))


def _code_cell(cell: Cell) -> NotebookNode:
    folded = {"jupyter": {"source_hidden": True}} if "hide-input" in cell.tags else {}
    shown = [o for o in cell.node.outputs if not glued(o)]
    uncounted = [{**o, "execution_count": None} if "execution_count" in o else o for o in shown]
    return NotebookNode(cell.node, metadata=folded, execution_count=None, outputs=uncounted)
