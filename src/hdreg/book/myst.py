"""MyST-NB's formats: a source file's cells, a notebook, and the outputs that prose quotes."""

from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from hdreg._errors import CourseError


def read_cells(path: Path) -> tuple[NotebookNode, list[tuple[NotebookNode, int]]]:
    """Return a file's front matter, and each of its cells with the line at which it begins."""
    # Imported here, since it loads Sphinx.
    from myst_nb.core.read import MystMetadataParsingError, read_myst_markdown_notebook

    try:
        notebook = read_myst_markdown_notebook(path.read_text("utf-8-sig"), add_source_map=True)
    except nbformat.ValidationError as error:
        advice = "Put a cell's tags in square brackets."
        raise CourseError(f"{path.name}: {error.message}. {advice}") from error
    except (MystMetadataParsingError, UnicodeDecodeError) as error:
        raise CourseError(f"{path.name} cannot be read as MyST in UTF-8: {error}") from error
    lines = notebook.metadata.pop("source_map")
    return notebook.metadata, list(zip(notebook.cells, lines, strict=True))


def markdown_node(text: str) -> NotebookNode:
    """Make a cell of prose. nbformat's own makers validate each cell, which is slow."""
    return NotebookNode(cell_type="markdown", metadata=NotebookNode(), source=text)


def as_notebook(cells: list[NotebookNode], metadata: dict[str, Any]) -> dict[str, Any]:
    """Assemble a notebook. Its cells' ids are not random, so that builds repeat."""
    numbered = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells)]
    return {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def glued(output: Any) -> dict[str, str] | None:
    """Return the name and MIME prefix under which a cell's output is glued, if it is."""
    return output.get("metadata", {}).get("scrapbook")
