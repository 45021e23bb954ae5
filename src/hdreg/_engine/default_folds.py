"""The folds that a plain number gives. The rule reads values and types, and never names.

1. Copies and near copies of a row stay in one fold.
2. The folds are consecutive blocks, in the order of time if the table has times.
3. A table without times that is sorted by y or by a column is instead cut into about 15 short
   runs, which are dealt to the folds in turn, so that no fold holds a whole end of the range.

Each level of a sorted category, and each class of y, is shared among all the folds.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from hdreg._engine.copies import find_copies, jumps_between_neighbours
from hdreg._engine.queue import Queue
from hdreg._numerics.algebra import Floats, Indices
from hdreg._tables.frames import is_numpy_numbers

_TIMES = (pd.DatetimeIndex, pd.PeriodIndex, pd.TimedeltaIndex)


def line_up(table: pd.DataFrame, y: Floats, classes: bool) -> Queue:
    """Apply the rule to a table and its response, of which the first column is enough."""
    X, is_category = _as_numbers(table)
    n, times, jumps = len(y), _times(table, is_category), jumps_between_neighbours(X)
    places, strata = np.arange(n), y.astype(np.intp) if classes else np.zeros(n, dtype=np.intp)
    key = None if times is not None else _sort_key(table.columns, X, np.zeros(n) if classes else y)
    if times is not None:
        places[np.argsort(times, kind="stable")] = np.arange(n)
        strata, note = np.zeros_like(strata), "The folds are consecutive blocks of time."
    elif key is None:
        note = f"The folds are consecutive blocks of {'each class' if classes else 'rows'}."
    else:
        strata = 2 * _levels_in_stretches(X, is_category, y) + strata
        note = f"The rows are sorted by {key}, so short runs are dealt to the folds in turn."
    most_levels = int(X[:, is_category].max(initial=-1)) + 1
    if (copies := find_copies(X, y, jumps, most_levels)) is not None:
        places = pd.Series(places).groupby(copies).transform("min").to_numpy()
        note += (
            " Some rows repeat or nearly repeat others, and stay in one fold with them."
            " If rows share a sample or a batch, say which with groups=."
        )
    return Queue(places, strata, None if key is None else jumps, note)


def _sort_key(names: pd.Index, X: Floats, y: Floats) -> str | None:
    """Name y or a column that only rises or only falls, if chance would hardly have it so."""
    n, p = X.shape
    candidates = [("y", values, 1) for values in [y, *_piles(y)]]
    glance = X[np.linspace(0, n - 1, min(n, 30)).astype(np.intp)]
    candidates += [(repr(names.tolist()[j]), X[:, j], p) for j in np.flatnonzero(_one_way(glance))]
    for name, values, tries in candidates:
        if _one_way(values.astype(float)):
            log_orders = gammaln(n + 1) - gammaln(np.unique_counts(values).counts + 1).sum()
            if log_orders > np.log(200 * tries):  # either way round, once in 100 tables
                return name
    return None


def _piles(y: Floats) -> list[np.ndarray]:
    """Mark the rows that share the first or the last y, if many do, as zeros often will."""
    return [pile for pile in (y == y[0], y == y[-1]) if pile.mean() > 0.1]


def _one_way(values: Floats) -> np.ndarray:
    """Say which columns go one way. One step in 20 may not, as when rows are added after a sort."""
    steps = np.diff(values, axis=0)
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return (up + down > 0) & (20 * np.minimum(up, down) <= up + down)


def _levels_in_stretches(X: Floats, is_category: np.ndarray, y: Floats) -> Indices:
    """Number the stretches of rows between the changes of a sorted category, or of its dummies."""
    changes = X[1:] != X[:-1]
    count, two_valued = changes.sum(axis=0), ((X.min(0) == X) | (X.max(0) == X)).all(axis=0)
    sorted_category = is_category & (count <= X.max(axis=0))
    # A dummy rises once and falls once. One that marks a single row is no sign of sorting.
    sorted_dummy = two_valued & (count <= 2) & ((np.median(X, axis=0) != X).sum(axis=0) > 1)
    new_level = changes[:, sorted_category | sorted_dummy].any(axis=1)
    for pile in filter(_one_way, np.array(_piles(y), dtype=float)):
        new_level |= pile[1:] != pile[:-1]
    return np.append(0, np.cumsum(new_level))


def _times(table: pd.DataFrame, is_not_number: np.ndarray) -> Indices | None:
    """Return the times in the index, or else in a column, if there are any."""
    found = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    found += [pd.Index(table.iloc[:, j]) for j in np.flatnonzero(is_not_number)]
    return next((times.asi8 for times in found if isinstance(times, _TIMES)), None)


def _as_numbers(table: pd.DataFrame) -> tuple[Floats, np.ndarray]:
    """Return a number for each cell, and which columns are categories, numbered as they appear."""
    if is_numpy_numbers(table):
        X, is_category = table.to_numpy(dtype=float), np.zeros(table.shape[1], dtype=bool)
    else:
        columns = [column for _, column in table.infer_objects().items()]
        is_category = np.array([column.dtype.kind not in "fiub" for column in columns])
        X = np.array([_column_as_numbers(column) for column in columns], dtype=float).T
    if not np.isfinite(X).all():  # a gap takes a neighbour's value, so that it hides no sorting
        X = pd.DataFrame(X).replace([np.inf, -np.inf], np.nan).ffill().bfill().fillna(0).to_numpy()
    return X, is_category


def _column_as_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "fiub":
        return column.to_numpy(dtype=float, na_value=np.nan)
    levels = column.factorize(use_na_sentinel=False)[0]
    stretches = np.cumsum(np.diff(levels, prepend=0) != 0)
    # If two changes in three bring a new level, blocks would hide levels, so it counts as sorted.
    return stretches if 2 * stretches[-1] <= 3 * levels.max() else levels
