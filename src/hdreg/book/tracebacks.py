"""Read the tracebacks that IPython prints."""

import re

from click import unstyle as without_colour

_ARROW = re.compile(r"-+> +\d+ (.*)")


def failing_line(traceback: str) -> str:
    """Return the line of the cell at which a traceback points, or "" if it points at none."""
    found = _ARROW.search(without_colour(traceback))
    return found[1].strip() if found else ""
