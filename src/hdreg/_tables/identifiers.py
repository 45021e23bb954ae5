"""Tell from its values that a column labels the rows, and does not describe them."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from hdreg._numerics.algebra import Floats, Indices
from hdreg._tables.distinct import distinct
from hdreg._tables.frames import is_numpy_numbers

# A designed experiment may give each level only a few rows, but seldom has more levels than this.
MOST_LEVELS_OF_A_FACTOR = 20
# A saved model pools at least this many rows in each of its figures.
FEWEST_ROWS_OF_A_LEVEL = 5
# In a shorter table, settings such as 1, 2, 3, 4, 5 are commoner than row numbers.
FEWEST_ROWS_OF_A_COUNTER = 20
# Row numbers still fill this much of their range once a test set has been taken out.
_SHARE_OF_RANGE = 2 / 3
# A sorted table starts again at each group that it was sorted within, and at rows added later.
_RISES_FOR_EACH_RESTART = 10
# With more noise than half a step, a rising line would often fall from one row to the next.
_NOISE_OF_A_RISING_LINE = 0.5
# Neighbouring steps of a sorted sample differ by half of their sum on average, whatever its
# distribution. Those of a smooth curve differ by next to nothing.
_RAGGED = 1 / 3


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


def counters(table: pd.DataFrame) -> list[Hashable]:
    """Name the columns of whole numbers that are all different and nearly consecutive."""
    if (n := len(table)) < FEWEST_ROWS_OF_A_COUNTER:
        return []
    names, cells = _numbers(table)
    # Two rows rule out most columns of a wide table, before any is sorted.
    first, last = cells[0], cells[-1]
    (suspects,) = np.nonzero((first == first.round()) & (first != last))
    ordered = np.sort(cells[:, suspects], axis=0)
    different = (ordered[1:] > ordered[:-1]).all(axis=0)  # which a gap is not
    whole = (ordered == ordered.round()).all(axis=0)
    dense = ordered[-1] + 1 <= ordered[0] + n / _SHARE_OF_RANGE
    return names[suspects[different & whole & dense]].tolist()


def counter_note(names: list[Hashable]) -> str:
    """Remark on the `counters`, which may be row numbers, and may be settings."""
    if not names:
        return ""
    listed = ", ".join(map(repr, names))
    which = f"Column {listed}" if len(names) == 1 else f"Each of the columns {listed}"
    return (
        f"{which} counts the rows. If it is only an ID, drop it: the order of the rows can give "
        "y away."
    )


def false_inputs(
    table: pd.DataFrame, counting: list[Hashable], y: Floats, groups: NDArray[Any] | None
) -> dict[Hashable, str]:
    """Find the columns that only give away the order of y, or name the groups. Say why for each.

    `counting` names the table's `counters`.
    """
    found = {}
    if groups is not None:
        for name in _categories_within_groups(table, groups):
            found[name] = (
                f"Column {name!r} names the groups: each of its levels occurs in only one of them. "
                "It cannot help to predict a new group, and its labels would be saved with the "
                "model. Drop it from X, and keep groups=."
            )
    if table.shape[1] == 1:  # a number that is the only input is meant as one
        return found
    for name in counting:
        count = table[name].to_numpy(dtype=float)
        order = np.argsort(count)
        if any(is_sorted_along(count[order], each) for each in y[order].reshape(len(y), -1).T):
            found[name] = (
                f"Column {name!r} numbers the rows in the order of y, so it looks like the row "
                "number of a sorted table. It would give y away here, and say nothing about a new "
                f"row. Drop it: X = X.drop(columns=[{name!r}]). If it is a real input, such "
                f"as a dose or a year, say so with include=[{name!r}]."
            )
    return found


def is_sorted_along(count: Floats, y: Floats) -> bool:
    """Say whether y looks sorted along a rising count, and not like a response to it.

    A sorted sample goes one way in ragged steps, apart from a few large restarts. A response to a
    dose either slips back a little now and then, or keeps to a line or a smooth curve.

    Examples
    --------
    >>> dose, noise = np.arange(30.0), np.random.default_rng(0).normal(size=30)
    >>> is_sorted_along(dose, np.sort(noise)), is_sorted_along(dose, 5 * dose + noise)
    (True, False)
    """
    steps = np.diff(y) / np.diff(count)
    if np.sign(steps).sum() < 0:
        steps = -steps
    rises, falls = steps[steps > 0], -steps[steps < 0]
    if not len(rises) or _RISES_FOR_EACH_RESTART * len(falls) > len(rises):
        return False
    if len(falls) and np.median(falls) < rises.mean():  # noise, and no restart
        return False
    smooth = np.polynomial.Polynomial.fit(count, y, 3)
    if np.std(y - smooth(count)) < _NOISE_OF_A_RISING_LINE * abs(steps.mean()):
        return False
    differences, sums = np.abs(np.diff(steps)), np.abs(steps[1:]) + np.abs(steps[:-1])
    return bool(np.mean(differences[sums > 0] / sums[sums > 0]) > _RAGGED)


def _categories_within_groups(table: pd.DataFrame, groups: NDArray[Any]) -> list[Hashable]:
    """Name the categories that most rows have, and of which no level is in two groups."""
    group, names = pd.factorize(groups)[0], []
    for j in np.flatnonzero([dtype.kind == "O" for dtype in table.dtypes.tolist()]).tolist():
        level, values = distinct(column := table.iloc[:, j])
        known = level >= 0
        if len(values) > 1 and known.mean() > 0.5:
            pairs = np.unique(group[known] * len(values) + level[known])
            is_category = infer_dtype(column[known]) in ("string", "categorical")
            if is_category and len(pairs) == len(values):
                names.append(column.name)
    return names


def _numbers(table: pd.DataFrame) -> tuple[pd.Index, Floats]:
    """Return the names and the cells of the columns that hold numbers."""
    if not is_numpy_numbers(table):
        table = table.loc[:, [dtype.kind in "fiu" for dtype in table.dtypes.tolist()]]
        table = table.astype(float)
    return table.columns, table.to_numpy(dtype=float)
