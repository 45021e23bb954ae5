"""What `{objectives}` stands for: every learning objective, with the exercises that practise it."""

from collections.abc import Iterator

from hdreg.book.course import Course


def objectives_tables(course: Course) -> Iterator[str]:
    """Yield the lines of one Markdown table for each chapter."""
    for docname, page in course.pages.items():
        if page.objectives:
            yield f"\n**{{doc}}`/{docname}`** (`{page.name}`)\n"
            yield "| Objective | Exercises |\n|---|---|"
        for number, objective in enumerate(page.objectives, 1):
            exercises = "<br>".join(
                f"{{ref}}`{e.label}`: `{e.label}`, {e.difficulty}, {e.kind}"
                + (", **withheld**" if e.label in course.withheld_from_students else "")
                for e in page.exercises
                if number in e.objectives
            )
            text = objective.rstrip(";.").replace("|", r"\|")
            yield f"| {number}. {text} | {exercises} |"
