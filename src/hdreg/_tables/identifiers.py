"""Tell from its values that a column labels the rows, and does not describe them."""

import numpy as np
import pandas as pd

from hdreg._numerics.algebra import Indices
from hdreg._tables.frames import is_numpy_numbers

# A designed experiment may give each level only a few rows, but seldom has more levels than this.
MOST_LEVELS_OF_A_FACTOR = 20
# A saved model pools at least this many rows in each of its figures.
FEWEST_ROWS_OF_A_LEVEL = 5
# In a shorter table, settings such as 1, 2, 3, 4, 5 are commoner than row numbers.
FEWEST_ROWS_OF_A_COUNTER = 20
# Row numbers still fill this much of their range once a test set has been taken out.
_SHARE_OF_RANGE = 2 / 3


def looks_like_an_identifier(n_values: int, n_rows: int) -> bool:
    """Say whether a text column has so many values that most can belong to only one row."""
    return n_values > max(n_rows / 2, 3)


def has_few_rows_each(counts: Indices) -> bool:
    """Say whether levels of these sizes are many, and most rows are in small ones.

    Examples
    --------
    >>> has_few_rows_each(np.full(110, 2)), has_few_rows_each(np.full(8, 2))
    (True, False)
    """
    in_small_levels = counts[counts < FEWEST_ROWS_OF_A_LEVEL].sum()
    many = np.count_nonzero(counts) > MOST_LEVELS_OF_A_FACTOR
    return bool(many and 2 * in_small_levels > counts.sum())


def counters(table: pd.DataFrame) -> list[object]:
    """Name the columns of whole numbers that are all different and nearly consecutive."""
    if (n := len(table)) < FEWEST_ROWS_OF_A_COUNTER:
        return []
    if not is_numpy_numbers(table):
        table = table.loc[:, [dtype.kind in "fiu" for dtype in table.dtypes.tolist()]]
        table = table.astype(float)
    cells = table.to_numpy(dtype=float)
    # Two rows rule out most columns of a wide table, before any is sorted.
    first, last = cells[0], cells[-1]
    (suspects,) = np.nonzero((first == first.round()) & (first != last))
    ordered = np.sort(cells[:, suspects], axis=0)
    distinct = (ordered[1:] > ordered[:-1]).all(axis=0)  # which a gap is not
    whole = (ordered == ordered.round()).all(axis=0)
    dense = ordered[-1] + 1 <= ordered[0] + n / _SHARE_OF_RANGE
    return table.columns[suspects[distinct & whole & dense]].tolist()


def counter_note(table: pd.DataFrame) -> str:
    """Name the columns that may be row numbers. They may be settings too, so none is refused."""
    if not (names := counters(table)):
        return ""
    listed = ", ".join(map(repr, names))
    which = f"Column {listed}" if len(names) == 1 else f"Each of the columns {listed}"
    return (
        f"{which} counts the rows. If it is only an ID, drop it: the order of the rows can give "
        "y away."
    )
