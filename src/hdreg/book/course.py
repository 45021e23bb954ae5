"""A course on disk: its settings, its pages, and the process data that it runs on."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import BaseFileLock, FileLock

from hdreg._config.paths import SETTINGS
from hdreg._config.settings import Settings, explain_yaml, load_settings
from hdreg._errors import CourseError, suggest
from hdreg.book.cache import digest
from hdreg.book.publish import MANIFEST
from hdreg.book.reads import unheard
from hdreg.datasets.locate import NAME, is_published_copy, plant_workbook

if TYPE_CHECKING:
    from hdreg.book.chapter import Chapter

SPREADSHEETS = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")


@dataclass
class Course:
    """One edition of the course in `root`, built in `build_dir`.

    `plant` overrides the setting `data.use` with "dow" or "simulation".
    """

    root: Path
    build_dir: Path
    plant: str | None = None
    edition: str = "student"

    def default_out(self, format: str) -> Path:
        return self.build_dir / ("instructor" if self.edition == "instructor" else "") / format

    @property
    def staging(self) -> Path:
        """Where this edition is put together. Only a build that succeeds gets any further."""
        return self.build_dir / ".staging" / self.edition

    @property
    def runs_folder(self) -> Path:
        return self.build_dir / ".cache" / "runs"

    @cached_property
    def lock(self) -> BaseFileLock:
        """Held while building, so that a second build waits. It dies with its process."""
        return FileLock(self.build_dir / ".lock", is_singleton=True)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root)

    @cached_property
    def workbook(self) -> Path | None:
        """The workbook that the chapters run on, or None for the simulation."""
        return plant_workbook(self.root, self.plant)

    def is_workbook(self, file: Path) -> bool:
        """Say whether a file is Dow's workbook, the course's own, or any with their columns."""
        own = self.settings.data.workbook
        if file.name == NAME or (own and file.resolve() == (self.root / own).resolve()):
            return True
        if file.suffix.lower() in SPREADSHEETS:
            from hdreg.datasets import load_dow

            with suppress(CourseError):
                return load_dow(file) is not None
        return file.is_file() and is_published_copy(file)

    @cached_property
    def plant_kind(self) -> str:
        """What the chapters run on: "dow", "simulation" or another "workbook"."""
        if self.workbook is None:
            return "simulation"
        if is_published_copy(self.workbook):
            return "dow"
        from hdreg.datasets import load_dow

        return load_dow(self.workbook).kind

    def read_yaml(self, name: str) -> Any:
        """Read one of Jupyter Book's files."""
        try:
            return yaml.safe_load((self.root / name).read_bytes()) or {}
        except yaml.MarkedYAMLError as error:
            raise CourseError(explain_yaml(self.root, name, error)) from error
        except (yaml.YAMLError, OSError) as error:
            raise CourseError(f"{name} cannot be read: {' '.join(str(error).split())}") from error

    @cached_property
    def contents(self) -> Any:
        """`_toc.yml`, with a part for the pages in `instructor/` if they belong to this edition."""
        contents = self.read_yaml("_toc.yml")
        with suppress(AttributeError, KeyError, TypeError):  # `pages` reports a malformed file
            # A part goes when the last of its chapters is left out.
            contents["parts"] = [part for part in contents["parts"] if part.get("chapters", True)]
        folder = self.root / "instructor"
        patterns = ("*.md", "notes/*.md") if self.edition == "instructor" else ()
        if pages := [page for pattern in patterns for page in sorted(folder.glob(pattern))]:
            files = [{"file": page.relative_to(self.root).as_posix()} for page in pages]
            if "parts" not in contents:
                contents["parts"] = [{"chapters": contents.pop("chapters", [])}]
            contents["parts"].append({"caption": "For instructors", "chapters": files})
        return contents

    @cached_property
    def pages(self) -> dict[str, "Chapter"]:
        """Every page of this edition, in order, by Sphinx's name for it."""
        # Imported here so that a build with nothing to do never loads Sphinx.
        from sphinx_external_toc.parsing import MalformedError, parse_toc_data

        from hdreg.book.chapter import read_chapter

        try:
            entries = parse_toc_data(self.contents)
        except MalformedError as error:
            raise CourseError(f"_toc.yml cannot be read: {error}") from error
        pages = {}
        for entry in entries:
            name = entry.removesuffix(".md")
            if not (path := self.root / f"{name}.md").is_file():
                raise CourseError(f"_toc.yml lists {entry}, but there is no {name}.md.")
            if self.edition != "instructor" and name.startswith("instructor/"):
                raise CourseError(f"_toc.yml lists {entry}, which students must not see.")
            pages[name] = read_chapter(path)
        # A notebook, a deck and a run go by the page's name. Those in chapters/ keep their own.
        uses = Counter(page.name.casefold() for page in pages.values())
        for name, page in pages.items():
            if uses[page.name.casefold()] > 1 and name != f"chapters/{page.name}":
                page.name = name.replace("/", "-")
        return pages

    @cached_property
    def page_folders(self) -> set[str]:
        """The folders that hold pages or lead to them."""
        return {folder.as_posix() for name in self.pages for folder in Path(name).parents}

    @cached_property
    def left_out(self) -> dict[str, "Chapter"]:
        """The pages in `chapters/` that the contents omit, by Sphinx's name for each.

        A file with a listed chapter's number is only a copy of that chapter.
        """
        from hdreg.book.chapter import read_chapter

        listed = {p.number for name, p in self.pages.items() if name.startswith("chapters/")}
        pages = {}
        for path in sorted(self.root.glob("chapters/*.md")):
            with suppress(CourseError):  # a draft need not be readable yet
                if (name := f"chapters/{path.stem}") not in self.pages:
                    pages[name] = read_chapter(path)
        return {name: page for name, page in pages.items() if page.number not in listed - {None}}

    @cached_property
    def withheld_from_students(self) -> set[str]:
        """The exercises whose solutions the settings withhold."""
        pages = [page for page in (self.pages | self.left_out).values() if page.exercises]
        exercises = [(e.label, e.label) for page in pages for e in page.exercises]
        chapters = [(page.path.stem, e.label) for page in pages for e in page.exercises]
        labels: set[str] = set()
        for what, names, known in [
            ("exercise", self.settings.withhold.exercises, exercises),
            ("chapter", self.settings.withhold.chapters, chapters),
        ]:
            for name in names:
                if not (matches := [label for key, label in known if _is_name_for(name, key)]):
                    raise CourseError(
                        f"{SETTINGS.as_posix()} withholds the {what} {name!r}, but there is none "
                        f"of that name. {suggest(name, dict(known))}"
                    )
                labels.update(matches)
        return labels

    @property
    def withheld(self) -> set[str]:
        """The exercises whose solutions this edition leaves out."""
        return set() if self.edition == "instructor" else self.withheld_from_students

    @cached_property
    def libraries_digest(self) -> str:
        """Identify this Python and the version of every library, whose files are never tracked."""
        with unheard():  # an installer names a folder after each library and its version
            libraries = {d.name for entry in sys.path for d in Path(entry).glob("*.dist-info")}
        return digest([sys.version, *sorted(libraries)])

    @cached_property
    def plant_digest(self) -> str:
        return digest([self.workbook or "simulation"])


def source_files(folder: Path) -> Iterator[Path]:
    """Walk a folder in a fixed order, passing over hidden files, builds and environments."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        loops = Path(parent).parent.resolve().is_relative_to(Path(parent).resolve())
        if loops or MANIFEST in names or "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if not f.startswith((".", "_build", "__pycache__")))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _is_name_for(given: str, name: str) -> bool:
    """Accept a label or file name in any case, or a chapter's number."""
    number = name.partition("-")[0]
    if given.isdecimal() and number.isdecimal():
        return int(given) == int(number)
    return Path(given.casefold()).name.removesuffix(".md") == name.casefold()
