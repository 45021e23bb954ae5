"""The `hdreg` command. Each subcommand imports what it needs, so that `--help` is instant."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hdreg._config.paths import PACKAGED_COURSE, SETTINGS, course_root
from hdreg._errors import CourseError, suggest

if TYPE_CHECKING:
    from hdreg.book.course import Course

_FOLDER = click.Path(file_okay=False, path_type=Path, resolve_path=True)
_EXISTING = click.Path(exists=True, path_type=Path, resolve_path=True)
_EDITIONS = click.Choice(["student", "instructor"])
_EDITION = click.option("--edition", type=_EDITIONS, default="student")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CourseError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="hdreg")
def main() -> None:
    """Build and teach the course High-Dimensional Regression."""
    # A claim may hold a character that a redirected Windows console lacks.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]


def _course(plant: str | None = None, edition: str = "student") -> "Course":
    from hdreg.book.course import Course

    root = course_root()
    elsewhere = root == PACKAGED_COURSE and not Path.cwd().is_relative_to(root)
    return Course(root, (Path.cwd() if elsewhere else root) / "_build", plant, edition)


@main.command()
@_EDITION
@click.option("--format", type=click.Choice(["html", "pdf", "slides"]), default="html")
@click.option("--out", type=_FOLDER, help="Default: _build/FORMAT, or _build/instructor/FORMAT.")
@click.option("--fresh", is_flag=True, help="Run every chapter again.")
def build(edition: str, format: str, out: Path | None, fresh: bool) -> None:
    """Build the course in this folder, or the packaged one if there is none."""
    from hdreg.book.build import build

    course = _course(edition=edition)
    build(course, format, out := out or course.default_out(format), fresh)
    click.echo(f"Open {out / ('book.pdf' if format == 'pdf' else 'index.html')}")


@main.command()
@_EDITION
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(edition: str, port: int) -> None:
    """Serve the site on this machine, and rebuild it on each save."""
    from hdreg.book.serve import serve

    serve(_course(edition=edition), port)


@main.command()
def data() -> None:
    """Say where each data set comes from, and fetch the Dow workbook."""
    from hdreg.datasets import load_dow, tables

    for name in (name for name in dir(tables) if name.startswith("load_")):
        table = getattr(tables, name)()
        click.echo(f"{table}\n  {table.source}")
    workbook = _course("dow").workbook
    plant = load_dow(workbook)
    dropped = ", ".join(f"{count} for {reason}" for reason, count in plant.dropped.items())
    click.echo(f"{plant}\n  {plant.source}\n  {workbook}\n  Rows dropped: {dropped}")


@main.command()
@click.argument("folder", type=_FOLDER)
def init(folder: Path) -> None:
    """Copy the course to FOLDER, which must be new or empty, for you to adapt."""
    from hdreg.book.scaffold import init_course

    init_course(course_root(), folder)
    click.echo(f"Edit {folder / SETTINGS}, and run `hdreg build` in that course's folder.")


@main.command()
@click.option("--out", type=_FOLDER, required=True, help="The marking folder.")
def assignments(out: Path) -> None:
    """Write the graded problem sets as an nbgrader course."""
    from hdreg.grading.folder import write_assignments

    write_assignments(course_root(), out)
    click.echo(f"To make a handout, run `nbgrader generate_assignment NAME` in {out}")


@main.command()
@click.argument("name", metavar="SET")
@click.option("--from", "download", type=_EXISTING, help="A download, a folder or one notebook.")
@click.option(
    "--roster", type=_EXISTING, help="Canvas's or Moodle's export, or a CSV file of name and id."
)
@click.option("--fresh", is_flag=True, help="Run every notebook again, changed or not.")
@click.option(
    "--extend",
    type=(str, click.FloatRange(0, 365)),
    multiple=True,
    metavar="ID DAYS",
    help="Move one student's due date.",
)
@click.option("--no-sandbox", is_flag=True, help="Let students' code use your network and files.")
def grade(
    name: str,
    download: Path | None,
    roster: Path | None,
    fresh: bool,
    extend: tuple[tuple[str, float], ...],
    no_sandbox: bool,
) -> None:
    """In the marking folder, mark SET's submissions and write the feedback and grades."""
    if not (find_spec("nbgrader") and find_spec("latex2mathml")):
        raise CourseError(
            'Marking needs two more libraries: python -m pip install "nbgrader>=0.9.6,<0.10" '
            "latex2mathml"
        )
    from hdreg.grading.grading import grade

    grade(Path.cwd(), name, download, roster, fresh, sandbox=not no_sandbox, extensions=extend)


@main.command()
@click.argument("chapters", nargs=-1)
def record(chapters: tuple[str, ...]) -> None:
    """Record the outputs that the tests expect of CHAPTERS (default: all), and show what moved."""
    from hdreg.book import records
    from hdreg.book.execute import execute

    if not Path.cwd().is_relative_to(course_root()):
        raise CourseError("Run `hdreg record` in a course's folder.")
    stems = [Path(chapter).stem for chapter in chapters]
    for plant in ("simulation", "dow"):
        course = _course(plant)
        pages = {page.name: page for page in course.pages.values() if page.code}
        for name in stems:
            if name not in pages:
                raise CourseError(f"No chapter is called {name!r}. {suggest(name, list(pages))}")
        execute(course, chosen := [pages[name] for name in stems or pages])
        for page in chosen:
            path = records.record_path(course.root, page, plant if page.reads.plant else "any")
            moved = records.rerecord(path, page)
            click.echo("\n  ".join([f"{path.name}: {'changed' if moved else 'unchanged'}", *moved]))
        if not (stems := [page.name for page in chosen if page.reads.plant]):
            break
