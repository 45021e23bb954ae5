"""Read a page's MyST source into cells, and find its objectives, exercises and solutions."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from myst_parser.parsers.options import TokenizeError, options_to_items
from nbformat import NotebookNode

from hdreg._errors import CourseError
from hdreg.book.myst import markdown_node, read_cells
from hdreg.book.reads import Reads

KINDS = ("paper", "derivation", "coding", "interpretation", "flaw")
DIFFICULTIES = ("easy", "medium", "hard")

_BLOCKS = MarkdownIt("commonmark").use(colon_fence_plugin).disable("inline")
_DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}\s*(.*)")
_OPTIONS = re.compile(r"(?::[\w-]+:.*(?:\n|$))*")


@dataclass(frozen=True)
class Directive:
    """A top-level MyST directive."""

    name: str
    argument: str
    options: dict[str, str]
    body: str


@dataclass
class Cell:
    """A code cell, one directive, or the prose between them."""

    node: NotebookNode
    line: int
    directive: Directive | None = None
    exercise: str | None = None  # the label of the exercise or solution that holds the cell
    in_solution: bool = False
    number: int = 0  # among the page's code cells, from 1

    @property
    def is_code(self) -> bool:
        return bool(self.node.cell_type == "code")

    @property
    def tags(self) -> list[str]:
        return list(self.node.metadata.get("tags", []))

    @property
    def is_starter(self) -> bool:
        return self.is_code and self.exercise is not None and not self.in_solution

    @property
    def is_in_notebook(self) -> bool:
        """Whether it is one of the code cells of the downloaded notebook."""
        hidden = self.in_solution or {"remove-cell", "remove-input"}.intersection(self.tags)
        return self.is_code and not hidden


@dataclass(frozen=True)
class Exercise:
    """What an exercise says about itself. Objectives count from 1."""

    label: str
    kind: str
    difficulty: str
    objectives: tuple[int, ...]


@dataclass
class Chapter:
    """Any page of the book, whether or not it has code."""

    path: Path
    name: str  # unique in its course, so that it can name a notebook or a deck
    metadata: NotebookNode
    cells: list[Cell]
    exercises: list[Exercise] = field(default_factory=list)
    reads: Reads = field(default_factory=Reads)  # known once it has run

    @property
    def number(self) -> int | None:
        """The number that its file name begins with."""
        return int(digits) if (digits := self.path.stem.partition("-")[0]).isdecimal() else None

    @property
    def code(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_code]

    @property
    def objectives(self) -> list[str]:
        boxes = [d for d in self.directives("admonition") if d.options.get("class") == "objectives"]
        items = re.findall(r"^\d+\. (.*(?:\n +\S.*)*)", boxes[0].body, re.M) if boxes else []
        return [" ".join(item.split()) for item in items]

    @property
    def has_deck(self) -> bool:
        return bool(self.objectives or self.directives("slide"))

    def keeping(self, wanted: Callable[[Cell], bool]) -> "Chapter":
        """Return a copy with only some of the cells, to be run by itself."""
        return replace(self, cells=deepcopy([c for c in self.cells if wanted(c)]), reads=Reads())

    def directives(self, name: str) -> list[Directive]:
        return [c.directive for c in self.cells if c.directive and c.directive.name == name]

    def where(self, cell: Cell) -> str:
        """Name a cell so that an author can find it."""
        place = f"{self.path.parent.name}/{self.path.name}:{cell.line}"
        return f"{place} (code cell {cell.number})" if cell.is_code else place


def read_chapter(path: Path) -> Chapter:
    """Parse one MyST file."""
    metadata, nodes = read_cells(path)
    try:
        cells = [
            cell
            for node, line in nodes
            for cell in (_split(node, line) if node.cell_type == "markdown" else [Cell(node, line)])
        ]
    except TokenizeError as error:
        raise CourseError(f"{path.name} cannot be read: {error}") from error
    chapter = Chapter(path, path.stem, metadata, cells)
    for number, cell in enumerate(chapter.code, 1):
        cell.number = number
    _find_exercises(chapter)
    _match_checks(chapter)
    return chapter


def _split(node: NotebookNode, first_line: int) -> list[Cell]:
    """Give each top-level directive in a stretch of Markdown a cell of its own."""
    lines = node.source.split("\n")
    directives, cuts = {}, {0, len(lines)}
    for token in _BLOCKS.parse(node.source):
        fenced = token.type in ("fence", "colon_fence") and token.level == 0
        if fenced and token.map and (head := _DIRECTIVE.match(token.info)):
            cuts.update(token.map)
            directives[token.map[0]] = _directive(head[1], head[2], token.content)
    cells = []
    for start, stop in pairwise(sorted(cuts)):
        if (text := "\n".join(lines[start:stop])).strip():
            cells.append(Cell(markdown_node(text), first_line + start + 1, directives.get(start)))
    return cells


def _directive(name: str, argument: str, content: str) -> Directive:
    block = _OPTIONS.findall(content)[0]
    options, _ = options_to_items(re.sub(r"(?m)^:", "", block))
    return Directive(name, argument.strip(), dict(options), content[len(block) :])


def _find_exercises(chapter: Chapter) -> None:
    """Mark the cells of each exercise and solution, and refuse any that is left open."""
    opened: Cell | None = None
    for cell in chapter.cells:
        role, _, edge = cell.directive.name.partition("-") if cell.directive else ("", "", "")
        gate = role in ("exercise", "solution")
        if cell.directive and gate and edge != "end":
            if opened:
                break
            if edge != "start":
                raise CourseError(f"{chapter.where(cell)}: use {role}-start and {role}-end.")
            opened, cell.in_solution = cell, role == "solution"
            if cell.in_solution:
                cell.exercise = cell.directive.argument
                if cell.exercise not in [exercise.label for exercise in chapter.exercises]:
                    raise CourseError(
                        f"{chapter.where(cell)}: no exercise above is labelled {cell.exercise!r}."
                    )
            else:
                chapter.exercises.append(_exercise(chapter, cell, cell.directive))
                cell.exercise = chapter.exercises[-1].label
        if opened:
            cell.exercise, cell.in_solution = opened.exercise, opened.in_solution
        if gate and edge == "end":
            if not opened or opened.in_solution != (role == "solution"):
                raise CourseError(f"{chapter.where(cell)}: {role}-end has no {role}-start.")
            opened = None
    if opened:
        raise CourseError(f"{chapter.where(opened)}: this exercise or solution is never ended.")


def _match_checks(chapter: Chapter) -> None:
    for cell in chapter.code:
        # An exercise is withheld by its label, so a key under another name would get out.
        for label in re.findall(r"""(?<![\w.])check\(\s*["'](.+?)["']""", cell.node.source):
            if cell.exercise and label != cell.exercise:
                raise CourseError(
                    f"{chapter.where(cell)}: the exercise {cell.exercise!r} calls "
                    f"check({label!r}). The two labels must be the same."
                )


def _exercise(chapter: Chapter, cell: Cell, directive: Directive) -> Exercise:
    options = directive.options
    numbers = tuple(str(number + 1) for number in range(len(chapter.objectives)))
    objectives = options.get("objective", "").replace(",", " ").split() or [""]
    for name, values, allowed in [
        ("kind", [options.get("kind", "")], KINDS),
        ("difficulty", [options.get("difficulty", "")], DIFFICULTIES),
        ("objective", objectives, numbers),
    ]:
        if any(value not in allowed for value in values):
            choices = ", ".join(allowed) or "the chapter's objectives, of which there are none"
            raise CourseError(f"{chapter.where(cell)}: :{name}: must be one of {choices}.")
    if not options.get("label"):
        raise CourseError(f"{chapter.where(cell)}: the exercise needs a :label:.")
    served = tuple(map(int, objectives))
    return Exercise(options["label"], options["kind"], options["difficulty"], served)
