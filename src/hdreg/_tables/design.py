"""Turn a user's table into a matrix of numbers, and remember how, for the rows to come."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hdreg._numerics.algebra import Floats, Indices
from hdreg._numerics.memory import check_memory
from hdreg._tables.columns import coded, dummies, levels_of, numbers, read_each
from hdreg._tables.frames import as_table, check_same_rows, is_numpy_numbers
from hdreg._tables.gaps import medians
from hdreg._tables.matching import pick

Levels = dict[Hashable, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Coding:
    """Which columns of numbers each column of a table, or *term*, becomes.

    A categorical term, one that has ``levels``, gets a 0/1 column for each level but its first.
    A coding that has ``stand_ins`` takes new rows with gaps and new levels, and any other refuses.
    """

    terms: pd.Index
    levels: Levels
    # For each column, its value when it is not known: a number's median, or a dummy's mean.
    stand_ins: Floats | None = None

    @cached_property
    def term_of(self) -> Indices:
        """For each column, the position of its term."""
        widths = np.ones(len(self.terms), dtype=np.intp)
        for term, levels in self.levels.items():
            widths[self.terms.get_loc(term)] = len(coded(levels))
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the columns."""
        names: list[Hashable] = []
        for term in self.terms.tolist():
            levels = self.levels.get(term)
            names += [f"{term}_{level}" for level in coded(levels)] if levels else [term]
        return tuple(names)

    def columns_of(self, position: int) -> slice:
        """Return the columns of the term at this position."""
        return slice(*self.term_of.searchsorted([position, position + 1]).tolist())

    def only(self, kept: Any) -> "Coding":
        """Return the coding of the terms that a mask keeps."""
        terms = self.terms[kept]
        levels = {term: levels for term, levels in self.levels.items() if term in terms}
        stand_ins = None if self.stand_ins is None else self.stand_ins[kept[self.term_of]]
        return Coding(terms, levels, stand_ins)

    def encode(self, table: pd.DataFrame, fill: bool = True) -> Floats:
        """Return new rows as numbers. Unless told to `fill` them, gaps in numbers stay NaN."""
        table = pick(table, self.terms)
        if self.stand_ins is None:
            return encode(table, self.levels)
        averages = {
            term: self.stand_ins[self.columns_of(self.terms.get_loc(term))] for term in self.levels
        }
        matrix = encode(table, self.levels, gaps=True, averages=averages)
        return np.where(np.isnan(matrix), self.stand_ins, matrix) if fill else matrix


@dataclass(frozen=True, eq=False)
class Design:
    """A regression problem in numbers. Its arrays are read-only, as they may be the user's own."""

    matrix: Floats
    response: Floats
    coding: Coding

    def take(self, rows: Indices) -> Self:
        """Return some of the rows, coded in the same way."""
        return replace(self, matrix=self.matrix[rows], response=self.response[rows])

    @cached_property
    def _with_gaps(self) -> Indices:
        return np.flatnonzero(np.isnan(self.matrix.min(axis=0)))

    @property
    def has_gaps(self) -> bool:
        """Whether the matrix has NaN in it. A gap in a category is a level, and does not count."""
        return len(self._with_gaps) > 0

    def filled(self, train: Indices, weights: Floats | None = None) -> Self:
        """Return all the rows, with each gap filled by its column's median in the rows `train`."""
        if not self.has_gaps:
            return self
        matrix, cells = self.matrix.copy(order="K"), self.matrix[:, self._with_gaps]
        fills = medians(cells[train], None if weights is None else weights[train])
        matrix[:, self._with_gaps] = np.where(np.isnan(cells), fills, cells)
        return replace(self, matrix=_read_only(matrix))


def design(X: Any, y: Any) -> Design:
    """Check ``X`` and ``y``, and code the categorical columns as dummies.

    Raises
    ------
    ValueError
        If a value is missing or infinite, the rows of ``X`` and ``y`` do not match, or a column
        holds dates, identifiers or numbers stored as text.

    Examples
    --------
    >>> X = pd.DataFrame({"flow": [1.0, 2.0, 4.0], "shift": ["day", "night", "day"]})
    >>> design(X, [3, 5, 4]).coding.columns
    ('flow', 'shift_night')
    """
    return code(*table_and_response(X, y))


def table_and_response(X: Any, y: Any) -> tuple[pd.DataFrame, Floats]:
    """Return ``X`` as a table whose cells are not yet checked, and ``y`` as numbers."""
    table = as_table(X)
    response = _response(y, len(table))
    check_same_rows(X, y, "y")
    if len(table) < 2:
        raise ValueError(f"A regression needs at least 2 rows, and X has {len(table)}.")
    return table, response


def code(
    table: pd.DataFrame,
    response: Floats,
    gaps: bool = False,
    strict: bool = True,
    refused: Mapping[Hashable, str] | None = None,
) -> Design:
    """Find the categorical columns of a table, and turn all of it into numbers.

    If it may have `gaps`, those in numbers stay NaN until `Design.filled` is given training rows.
    `strict` is as in `levels_of`. `refused` has the reason for each column that must not be used.
    """
    if not refused and (matrix := _plain(table, gaps)) is not None:
        return Design(matrix, response, Coding(table.columns, {}))

    def levels_or_numbers(column: pd.Series) -> tuple[Any, ...] | Floats:
        if refused and column.name in refused:
            raise ValueError(refused[column.name])
        levels = () if column.dtype.kind in "fiub" else levels_of(column, gaps, strict)
        return levels or numbers(column, f"Column {column.name!r}", gaps)

    found = dict(zip(table.columns.tolist(), read_each(table, levels_or_numbers), strict=True))
    levels = {term: each for term, each in found.items() if isinstance(each, tuple)}
    coding = Coding(table.columns, levels)
    check_memory(len(table), len(coding.term_of), "After dummy coding, X")
    blocks = [
        dummies(table.iloc[:, j], each) if isinstance(each, tuple) else each
        for j, each in enumerate(found.values())
    ]
    return Design(_read_only(np.column_stack(blocks)), response, coding)


def encode(
    table: pd.DataFrame,
    levels: Levels,
    gaps: bool = False,
    averages: dict[Hashable, Floats] | None = None,
) -> Floats:
    """Return ``table`` as numbers, with dummies for the terms that have ``levels``.

    `averages` holds, for each of those terms, the dummies of a level that is not among them.
    """
    if not levels and (matrix := _plain(table, gaps)) is not None:
        return matrix

    def block(column: pd.Series) -> Floats:
        if (term := column.name) in levels:
            return dummies(column, levels[term], averages[term] if averages else None)
        return numbers(column, f"Column {term!r}", gaps)

    return _read_only(np.column_stack(read_each(table, block)))


def _plain(table: pd.DataFrame, gaps: bool) -> Floats | None:
    """Return a table of NumPy numbers as it stands, and one that needs a closer look as None."""
    if is_numpy_numbers(table):
        matrix = table.to_numpy(dtype=np.float64)
        if not np.isinf(matrix).any() if gaps else np.isfinite(matrix).all():
            return _read_only(matrix)
    return None


def _read_only(array: Floats) -> Floats:
    view = array.view()
    view.flags.writeable = False
    return view


def _response(y: Any, n_rows: int) -> Floats:
    if not isinstance(y, pd.Series):
        if np.ndim(y) == 0 or np.shape(y)[1:] not in [(), (1,)]:
            raise ValueError(f"y must be one column of numbers, but has shape {np.shape(y)}.")
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else pd.Series(np.asarray(y).ravel())
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(y)}. Take both from the same rows of one table."
        )
    return _read_only(numbers(y, f"y ({y.name!r})" if isinstance(y.name, str) else "y"))
