"""What Sphinx is given to build, and the parsed pages that it may take over from the last build."""

import json
import os
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hdreg._config.paths import SETTINGS
from hdreg.book.cache import digest, keep, recall
from hdreg.book.chapter import Cell
from hdreg.book.course import Course
from hdreg.book.edition import Edition
from hdreg.book.myst import as_notebook
from hdreg.book.reads import Input, is_unchanged, signature

# Sphinx and MyST-NB keep what they parse here, beside the folder of pages.
_PARSED = ("doctrees", "jupyter_execute")
# These are read before Sphinx starts, or only looked for.
_CONFIGURATION = (SETTINGS.as_posix(), "_config.yml", "_toc.yml", "_static/*")


@dataclass
class Site:
    """One edition on its way through Sphinx, in `staging`. A draft writes only edited pages."""

    course: Course
    edition: Edition
    staging: Path
    draft: bool = False
    builder: str = "html"  # Sphinx's; Jupyter Book offers others, whose pages give no notebooks
    frame: set[Input] = field(default_factory=set)  # what Sphinx reads, other than the pages
    parsed: dict[str, str] = field(default_factory=dict)  # the `digests` that Sphinx last saw

    @property
    def folder(self) -> Path:
        return self.staging / "html"

    @property
    def cells(self) -> dict[str, list[Cell]]:
        return self.edition.cells

    def has_notebook(self, docname: str) -> bool:
        """Say whether a page shows code, and so can be downloaded as a notebook."""
        return any(cell.is_in_notebook for cell in self.cells.get(docname, []))

    def source(self, docname: str) -> str:
        """Return the notebook that Sphinx reads in place of a page."""
        cells = self.cells[docname]
        metadata = {
            **self.course.pages[docname].metadata,
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
            "source_map": [cell.line - 1 for cell in cells],  # so that warnings cite the page
        }
        return json.dumps(as_notebook([cell.node for cell in cells], metadata), default=str)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Identify each page's text and outputs."""
        return {docname: digest([self.source(docname)]) for docname in self.cells}

    @property
    def edited(self) -> list[str]:
        """The pages whose text or outputs are not those that Sphinx last parsed."""
        return [name for name, now in self.digests.items() if self.parsed.get(name) != now]

    def restore_parsed_pages(self) -> bool:
        """Start from the last good build's parsed pages, if nothing but pages has changed since."""
        for name in (self.folder.name, *_PARSED):
            shutil.rmtree(self.staging / name, ignore_errors=True)
        self.folder.mkdir(parents=True)
        conditions, frame, parsed, files = recall(self._parsed_entry) or ("", set(), {}, {})
        if conditions != self._conditions or not is_unchanged(self.course.root, frame):
            self.frame = {(name, signature(self.course.root / name)) for name in _CONFIGURATION}
            return False
        self.frame, self.parsed = frame, parsed
        for name, (modified, data) in files.items():
            (file := self.staging / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            os.utime(file, ns=(modified, modified))  # Sphinx goes by an image's date
        return True

    def keep_parsed_pages(self, inputs: set[Input]) -> None:
        """Keep what Sphinx parsed, with `inputs`, which it read to do so."""
        pages = {f"{name}.md" for name in self.cells}
        self.frame |= {each for each in self.without_searches(inputs) if each[0] not in pages}
        files = {
            file.relative_to(self.staging).as_posix(): (file.stat().st_mtime_ns, file.read_bytes())
            for name in _PARSED
            for file in (self.staging / name).rglob("*")
            if file.is_file() and file.suffix != ".ipynb"
        }
        keep(self._parsed_entry, (self._conditions, self.frame, self.digests, files))

    def without_searches(self, inputs: set[Input]) -> set[Input]:
        """Drop the listings made in search of pages, so that an unrelated file changes nothing."""
        searches = {Path(folder, "*").as_posix() for folder in self.course.page_folders}
        return {each for each in inputs if each[0] not in searches}

    @property
    def _parsed_entry(self) -> Path:
        return self.course.staging / "parsed-pages"

    @property
    def _conditions(self) -> str:
        course = self.course
        return digest([course.libraries_digest, course.plant_kind, str(course.root), *course.pages])


def current_build(app: object) -> Site:
    """Return the site that a Sphinx application is building."""
    return vars(app)["hdreg"]
