"""What one edition's readers get: its cells, its answer keys, and the files that they need.

Nothing is cut out of a finished run. What students get comes from runs in which the withheld
solutions and keys were never there.
"""

import re
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from nbformat import NotebookNode

from hdreg._config.paths import KEYS, STYLE
from hdreg._errors import CourseError
from hdreg.book.chapter import Cell, Chapter, Exercise
from hdreg.book.course import Course
from hdreg.book.execute import execute
from hdreg.book.kernel import FIGURE_MIME
from hdreg.book.keys import released_keys
from hdreg.book.myst import glued, markdown_node
from hdreg.book.objectives import objectives_tables
from hdreg.book.reads import Input
from hdreg.page import CLAIM_MIME

CELL_TAG = "cell-number-"  # lets the notebooks find a cell in the built page
# How the prose names the process data, as in "the {{ plant }} data".
PLANT_NAMES = {"dow": "Dow", "simulation": "simulated", "workbook": "course"}
_NOTICES = {
    "simulation": (
        "This page was built on simulated data",
        "The Dow workbook was not used for this build. Every process result and figure here comes "
        "from `simulate_column()`, the book's own simulation, and none is a finding about Dow's "
        "plant.",
    ),
    "workbook": (
        "This page was built on your course's own workbook",
        "Every process result and figure here comes from that workbook, not from the one that "
        "the book was written for.",
    ),
}
_KIND_NAMES = {"flaw": "find the flaw", "paper": "on paper"}


@dataclass
class Edition:
    """A course as one kind of reader gets it. Pages go by Sphinx's names for them."""

    course: Course
    pages: dict[str, Chapter]  # as they were run for this edition
    cells: dict[str, list[Cell]]  # as they are shown
    keys: dict[str, bytes]
    files: list[str]  # the course's own files that the notebooks read
    inputs: set[Input]  # all that any run read

    def report(self) -> str:
        """Say which data it shows, and which claims do not hold on those."""
        plant = PLANT_NAMES[self.course.plant_kind]
        lines = [f"Built the {self.course.edition} edition on the {plant} data."]
        lines += [
            f"  Does not hold here: {page.where(cell)}: {statement}"
            for page in self.pages.values()
            for cell in page.code
            for statement in false_claims(cell)
        ]
        return "\n".join(lines)


def run_edition(course: Course) -> Edition:
    """Run the chapters, as many ways as the course's edition calls for."""
    whole, withheld = course.pages, course.withheld

    def is_released(cell: Cell) -> bool:
        return not (cell.in_solution and cell.exercise in withheld)

    text = " ".join(c.node.source for page in whole.values() for c in page.cells if is_released(c))
    keys = released_keys(course.root, withheld, text)
    # Whole, which also tests each solution against its key.
    execute(course, list(whole.values()))
    # Without the withheld solutions, so that nothing that they did can show.
    cut = {
        name: page.keeping(is_released)
        for name, page in whole.items()
        if any(exercise.label in withheld for exercise in page.exercises)
    }
    execute(course, list(cut.values()), keys, " without withheld solutions")
    pages = whole | cut
    # As notebooks, to learn which of the course's files the visible cells need by themselves.
    notebooks = [
        page.keeping(lambda cell: cell.is_in_notebook)
        for page in pages.values()
        if any(Path(name).parent != KEYS for name in _own_files(course, page))
    ]
    execute(course, notebooks, keys, " as a notebook")
    _refuse_leftovers([whole[name] for name in cut], [*pages.values(), *notebooks])
    return Edition(
        course,
        pages,
        {name: _shown_cells(course, page) for name, page in pages.items()},
        keys,
        sorted({name for page in notebooks for name in _files_for_readers(course, page)}),
        set().union(*(p.reads.inputs for p in (*whole.values(), *cut.values(), *notebooks))),
    )


def _refuse_leftovers(secret: list[Chapter], pages: list[Chapter]) -> None:
    """Fail if what a run with withheld solutions wrote is an input of a run for readers."""
    leftovers = set().union(*(page.reads.written for page in secret))
    for page in pages:
        if names := sorted(leftovers & page.reads.files):
            raise CourseError(
                f"{page.path.name} reads {names[0]}, which a withheld solution may have written. "
                "Have the solution write to a file that no other cell reads."
            )


def _own_files(course: Course, page: Chapter) -> list[str]:
    """Name what a run read in the course's folder, other than the style that all readers get."""
    inside = [name for name in page.reads.files if not (Path(name).anchor or name[:3] == "../")]
    return [n for n in inside if n != STYLE.as_posix() and not course.is_workbook(course.root / n)]


def _files_for_readers(course: Course, notebook: Chapter) -> list[str]:
    names = sorted(_own_files(course, notebook))
    private = [course.root / KEYS, course.root / "instructor", course.build_dir]
    private += [page.path for page in (course.pages | course.left_out).values() if page.exercises]
    for name in names:
        if any((course.root / name).resolve().is_relative_to(p.resolve()) for p in private):
            raise CourseError(
                f"A visible cell of {notebook.path.name} needs {name}, which students must not "
                "get. Move what they need to another folder, such as data."
            )
    return names


def false_claims(cell: Cell) -> list[str]:
    """Return the claims in a cell that do not hold on the data in use."""
    claims = [output.get("data", {}).get(CLAIM_MIME) for output in cell.node.get("outputs", [])]
    return [claim["statement"] for claim in claims if claim and not claim["holds"]]


def _shown_cells(course: Course, chapter: Chapter) -> list[Cell]:
    """Return copies of a page's cells as readers see them, with the notices that they need."""
    plant = course.plant_kind
    exercises = {exercise.label: exercise for exercise in chapter.exercises}
    cells = []
    for cell in deepcopy(chapter.cells):
        cells.append(cell)
        gate = cell.directive.name if cell.directive else None
        if gate == "exercise-start" and cell.exercise:
            cell.node.source = re.sub(
                r"(?m)^:(kind|difficulty|objective):.*\n", "", cell.node.source
            )
            cells.append(_beside(cell, _about(course, exercises[cell.exercise])))
        elif gate == "solution-start":
            cell.node.source = f"```{{solution-start}} {cell.exercise}\n:class: dropdown\n```"
        elif gate == "objectives":
            cell.node.source = "\n".join(objectives_tables(course))
        elif cell.is_code:
            cell.node.metadata["tags"] = [*cell.tags, f"{CELL_TAG}{len(cells) - 1}"]
            if failed := false_claims(cell):
                title = f"Found on Dow's data, but not on the {PLANT_NAMES[plant]} data"
                cells.append(_beside(cell, _box(title, "\n".join(f"- {s}" for s in failed))))
            # An untouched starter only ever says "not yet".
            unanswered = cell.is_starter and "check(" in cell.node.source
            hidden = unanswered or "remove-output" in cell.tags
            shown = _for_readers(cell.node.outputs)
            cell.node.outputs = [o for o in shown if not hidden or glued(o)]
    if chapter.reads.plant and plant in _NOTICES:
        _add_below_title(cells, _box(*_NOTICES[plant]))
    return cells


def _for_readers(outputs: list[NotebookNode]) -> list[NotebookNode]:
    for output in outputs:
        for mime in (CLAIM_MIME, FIGURE_MIME):
            output.get("data", {}).pop(mime, None)
    return [output for output in outputs if output.get("data", True)]


def _about(course: Course, exercise: Exercise) -> str:
    *others, last = map(str, exercise.objectives)
    facts = [
        exercise.difficulty.capitalize(),
        _KIND_NAMES.get(exercise.kind, exercise.kind),
        f"objectives {', '.join(others)} and {last}" if others else f"objective {last}",
    ]
    if exercise.label in course.withheld:
        facts.append("solution withheld")
    elif exercise.label in course.withheld_from_students:
        facts.append("**solution withheld from students**")
    return f"_{' · '.join(facts)}_"


def _box(title: str, body: str) -> str:
    return f"```{{admonition}} {title}\n:class: warning data-notice\n{body}\n```"


def _beside(cell: Cell, text: str) -> Cell:
    return replace(cell, node=markdown_node(text), directive=None)


def _add_below_title(cells: list[Cell], text: str) -> None:
    first = next(cell for cell in cells if not cell.is_code)
    title = re.search(r"(?m)^# .*\n?", first.node.source)
    end = title.end() if title else 0
    first.node.source = f"{first.node.source[:end]}\n{text}\n{first.node.source[end:]}"
