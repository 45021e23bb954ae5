"""The `slide` directive: what reaches a deck, what stays off the page, and what is refused."""

from bs4 import BeautifulSoup
from sandbox import snapshot, unpacked

ONE = "chapters/01-one.md"
LAST_CELL = '```{code-cell} ipython3\nprint("The end")\n```'
NAMED = (
    '```{code-cell} ipython3\n:tags: [name-end]\nprint("The end")\n```\n\n$$\na = b\n$$ (eq-same)\n'
)
SLIDES = """
```{slide} A quokka doubles $x$
:show: eq-same code-end output-end

It gets {glue:text}`double:.2f`, by {eq}`eq-same`.
```

```{slide} Try it
:show: mini-product
```
"""
ONE_SLIDE = "\n```{slide} A title\nSome words.\n```\n"
FAULTY = """
```{slide} Mistyped
:show: eq-sane
```

```{slide} From a solution
:show: output-secret

It is {glue:text}`product`.
```

```{slide} Empty
```

````{note}
```{slide} Nested
Words.
```
````
"""


def deck(book):
    book.build("--format", "slides")
    page = (book.root / "_build" / "slides" / "01-one.html").read_text("utf-8")
    return [" ".join(slide.text.split()) for slide in BeautifulSoup(page, "lxml").select(".body")]


def test_written_slides_replace_the_outline_and_reach_only_the_deck(mini):
    objectives, exercise, *_ = deck(mini)
    assert "multiply" in objectives and "Multiply six by seven" in exercise

    mini.edit(ONE, LAST_CELL, NAMED + SLIDES)
    equation, exercise = deck(mini)
    assert equation == '(1.1)\\[ a = b \\] print("The end") The end It gets 0.67, by (1.1).'
    assert 'check("mini-product", ...)' in exercise
    files = unpacked(snapshot(mini.site))
    assert [name for name, data in files if b"quokka" in data] == [".slides/chapters/01-one.jsonl"]
    decks = snapshot(mini.root / "_build" / "slides")
    assert b"quokka" in decks["01-one.html"] and b"platypus" not in decks["01-one.html"]


def test_a_deck_says_which_data_it_shows_and_which_claims_fail_there(mini):
    mini.edit("chapters/02-two.md", "> 1000", "< 1000")
    mini.write(
        "chapters/02-two.md", (mini.root / "chapters/02-two.md").read_text("utf-8") + ONE_SLIDE
    )
    mini.build("--format", "slides")
    page = BeautifulSoup((mini.root / "_build" / "slides" / "02-two.html").read_bytes(), "lxml")
    (claims,) = page.select(".cover .data-notice")
    assert "over a thousand rows" in claims.text
    assert page.select_one("footer strong").text == "This deck was built on simulated data"


def test_a_faulty_slide_fails_the_build_though_nothing_is_withheld(mini):
    mini.edit(ONE, LAST_CELL, NAMED + FAULTY)
    mini.edit(ONE, "import matplotlib", ":tags: [name-secret]\nimport matplotlib")
    mini.edit(ONE, "plt.show()", "from hdreg.page import quote\nquote(product=echidna)")
    mini.edit(ONE, "Think of a platypus.", "```{slide} In a solution\nA platypus.\n```")
    said = mini.build(fails=True)
    for fault in [
        "Did you mean 'eq-same'?",
        "'From a solution' shows 'output-secret', but outside its solutions",
        "quotes product, which only a solution computes",
        "'Empty' needs a body",
        "'Nested' must stand",
        "'In a solution' must stand",
    ]:
        assert fault in said
