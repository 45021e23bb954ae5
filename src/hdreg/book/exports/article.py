"""Read the text of a built page, without the site around it."""

import math
import re
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from jinja2 import Environment, FileSystemLoader

STATIC = Path(__file__).with_name("static")
TERM_LINK = "glossary-term"  # the class of a link that shows a definition, on the site alone


def read_article(site: Path, docname: str, highlighting: bool = True) -> Tag:
    """Return one page's article. Most of its elements only colour code, and are slow to parse."""
    html = (site / f"{docname}.html").read_text("utf-8")
    kinds = "[npw]" if highlighting else r"\w\w?"  # names, punctuation and spaces are black anyway
    html = re.sub(rf'<span class="{kinds}">([^<]*)</span>', r"\1", html)
    article = fragment(html[html.index('<article class="bd-article"') : html.rindex("</article>")])
    remove(article, "a.headerlink, script, style")
    for link in article.select(f"a.{TERM_LINK}"):
        link.unwrap()
    return article


def fragment(html: str) -> Tag:
    """Parse HTML that consists of one element."""
    return one(BeautifulSoup(html, "lxml"), "body > *")


def one(parent: Tag, selector: str) -> Tag:
    """Return the first match, which must exist."""
    if (found := parent.select_one(selector)) is None:
        raise LookupError(f"The built page has no {selector}.")
    return found


def remove(parent: Tag, selector: str) -> None:
    for element in parent.select(selector):
        element.extract()


def has_class(element: Tag, name: str) -> bool:
    return name in element.get_attribute_list("class")


def words(element: Tag) -> str:
    return re.sub(r"\s+", " ", element.get_text()).strip()


def separate_answers(quiz: Tag, number: int) -> Tag:
    """Rewrite a quiz form as a plain question, and return its answer."""
    question, answer = fragment("<div class='question'></div>"), fragment("<div></div>")
    question.extend(list(one(quiz, ".quiz-question").children))
    one(question, "p").insert(0, fragment(f"<strong>Question {number}. </strong>"))
    for letter, option in zip("abcdefgh", quiz.select(".quiz-option"), strict=False):
        line = fragment(f"<p>({letter}) </p>")
        line.append(one(option, "label > span"))
        question.append(line)
        verdict = "Right" if has_class(option, "quiz-right") else "No"
        reason = one(option, ".quiz-reason")
        one(reason, "p").insert(0, fragment(f"<strong>{number}({letter}) {verdict}. </strong>"))
        answer.extend(list(reason.children))
    for box in quiz.select("input[data-key]"):
        reason, key = one(quiz, ".quiz-reason"), float(str(box["data-key"]))
        # As many decimals as the tolerance calls for.
        tolerance = float(str(box["data-tolerance"]))
        places = max(0, -math.floor(math.log10(2 * tolerance))) if tolerance else None
        shown = f"{key:g}" if places is None else f"{key:.{places}f}"
        one(reason, "p").insert(0, fragment(f"<strong>{number}. The answer is {shown}. </strong>"))
        answer.extend(list(reason.children))
    quiz.replace_with(question)
    return answer


def render(template: str, **values: object) -> str:
    """Fill in a template. Text is escaped, and parsed HTML must be marked safe."""
    templates = Environment(loader=FileSystemLoader(STATIC), autoescape=True)
    return templates.get_template(template).render(values)
