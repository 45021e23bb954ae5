"""Find the gaps in a table, and the medians that fill them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdreg._numerics.algebra import Floats
from hdreg._tables.distinct import distinct

MISSING = "(missing)"  # the level that a category's gaps make


def gaps_in(column: pd.Series) -> NDArray[np.bool_]:
    """Mark the cells that are missing, or hold nothing but spaces."""
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    codes, values = distinct(column)
    blank = [isinstance(value, str) and not value.strip() for value in values]
    return np.array([*blank, True])[codes]  # a missing cell has the code -1


def gaps_of(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the gaps of every column."""
    gaps = table.isna().to_numpy(dtype=bool, copy=True)
    for j, dtype in enumerate(table.dtypes.tolist()):
        if dtype.kind == "O":
            gaps[:, j] = gaps_in(table.iloc[:, j])
    return gaps


def gap_note(table: pd.DataFrame) -> str:
    """Say how many gaps a table has and how they are filled, or nothing if it has none.

    Examples
    --------
    >>> gap_note(pd.DataFrame({"flow": [1, None, 4], "crew": ["a", "b", " "]}))[:50]
    'Filled 2 missing values, in 2 rows and 2 columns: '
    """
    gaps = gaps_of(table)
    if not gaps.any():
        return ""
    rows, columns = gaps.any(axis=1).sum(), gaps.any(axis=0).sum()
    return (
        f"Filled {counted(gaps.sum(), 'missing value')}, in {counted(rows, 'row')} and "
        f"{counted(columns, 'column')}: a number by the median of the training rows, and a "
        "category by a level of its own."
    )


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def medians(matrix: Floats, weights: Floats | None = None) -> Floats:
    """Return the median of each column's known values, or 0 where it has none.

    A whole weight counts as that many copies of its row.
    """
    if weights is None:
        ordered = np.sort(matrix, axis=0)  # gaps go last
        known = np.count_nonzero(~np.isnan(matrix), axis=0)
        lower, upper, any_known = (known - 1) // 2, known // 2, known > 0
    else:
        order = np.argsort(matrix, axis=0)
        ordered = np.take_along_axis(matrix, order, axis=0)
        running = np.cumsum(np.where(np.isnan(ordered), 0, weights[order]), axis=0)
        half, rounding = running[-1] / 2, 1e-12 * running[-1]
        lower = np.argmax(running >= half - rounding, axis=0)
        upper = np.argmax(running > half + rounding, axis=0)
        any_known = half > 0
    columns = np.arange(matrix.shape[1])
    return np.where(any_known, (ordered[lower, columns] + ordered[upper, columns]) / 2, 0.0)
