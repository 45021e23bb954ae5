"""How a chapter's prose gets its numbers, and how its claims are held to the data."""

from typing import TYPE_CHECKING

import numpy as np
from IPython.display import display

if TYPE_CHECKING:
    from hdreg.datasets import Dataset

CHART_MIME = "application/vnd.hdreg.chart+json"
CLAIM_MIME = "application/vnd.hdreg.claim+json"
_GLUE = "application/papermill.record/"


def quote(**results: object) -> None:
    """Make results available to the prose, as in ``{glue:text}`r2:.2f```.

    Parameters
    ----------
    **results : number or str
        NumPy scalars are converted, since ``glue:text`` cannot format them.
    """
    for name, result in results.items():
        value = result.item() if isinstance(result, np.generic) else result
        if not isinstance(value, int | float | str):
            raise TypeError(f"{name} is a {type(value).__name__}; quote a number or a string.")
        if isinstance(value, float) and not np.isfinite(value):
            raise ValueError(f"{name} is {value}, which the prose cannot quote.")
        # What `myst_nb.glue(name, value, display=False)` sends, less a second spent importing it.
        about = {"scrapbook": {"name": name, "mime_prefix": _GLUE}}
        display({f"{_GLUE}text/plain": repr(value)}, raw=True, metadata=about)


def claim(holds: bool | np.bool_, statement: str, *, on: "Dataset | None" = None) -> None:
    """Assert something that the prose says about a result.

    Parameters
    ----------
    holds : bool
        Whether the results bear the statement out.
    statement : str
        The claim as a plain sentence. Readers see it where it does not hold.
    on : Dataset, optional
        The process data, if the claim depends on it. The prose is written for Dow, so on the
        simulation or another workbook a false claim is marked on the page instead of raising.
    """
    if not isinstance(holds, bool | np.bool_):
        raise TypeError(f"A claim needs True or False, not a {type(holds).__name__}: {statement}")
    if not holds and getattr(on, "kind", "dow") == "dow":
        raise AssertionError(f"False claim: {statement}")
    display({CLAIM_MIME: {"statement": statement, "holds": bool(holds)}}, raw=True)
