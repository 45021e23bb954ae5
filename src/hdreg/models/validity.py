"""What a model remembers of its inputs, and how new rows are checked against that."""

import warnings
from collections.abc import Container, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdreg._numerics.algebra import Floats
from hdreg._tables.columns import level_numbers, levels_of, numbers
from hdreg._tables.design import Levels, encode
from hdreg._tables.gaps import counted, gaps_in, gaps_of
from hdreg._tables.identifiers import looks_like_an_identifier
from hdreg.models.rounding import floor_to_step, round_down

Mask = NDArray[np.bool_]
_NAMES_SHOWN = 5


class ValidityWarning(UserWarning):
    """Some new rows are unlike those that the model was fitted to. Its `check` says which."""


class Flags(NamedTuple):
    """Three masks, with a row for each new row and a column for each input."""

    filled: Mask
    new_level: Mask
    outside: Mask


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns of the training table, before any preparation.

    An input is a number, a category, or else something that only a reader's own step can read,
    such as a date or an identifier. Of those, nothing but the name is kept.
    """

    names: pd.Index
    levels: Levels
    low: Floats  # the range of validity; NaN where there is none
    high: Floats
    had_gaps: Mask
    used: Mask  # whether the prediction may depend on it

    @classmethod
    def of(
        cls, table: pd.DataFrame, levels: Levels | None, identifiers: Container[Hashable] = ()
    ) -> Self:
        """Describe a training table. `levels` are its categories, if it has been coded already."""
        is_number = np.array([dtype.kind in "fiub" for dtype in table.dtypes.tolist()])
        found: Levels = {}
        for j in np.flatnonzero(~is_number).tolist():
            name = table.columns[j]
            these = _levels_if_any(table.iloc[:, j]) if levels is None else levels.get(name, ())
            is_number[j] = these == ()
            if these and name not in identifiers:
                found[name] = these
        low, high = np.full((2, table.shape[1]), np.nan)
        if is_number.any():
            low[is_number], high[is_number] = range_of_validity(_cells(table, is_number))
        had_gaps: Any = gaps_of(table).any(axis=0)
        return cls(table.columns, found, low, high, had_gaps, np.ones_like(had_gaps))

    @property
    def is_number(self) -> Mask:
        """Which inputs are numbers with a range."""
        return ~np.isnan(self.low)

    def flags(self, table: pd.DataFrame) -> Flags:
        """Check the inputs that the model uses, in a table whose columns are all inputs."""
        flags = Flags(*np.zeros((3, len(table), len(self.names)), dtype=bool))
        place = np.arange(len(self.names))
        if not table.columns.equals(self.names):
            place = self.names.to_flat_index().get_indexer(table.columns.to_flat_index())
        if (ranged := (self.used & self.is_number)[place]).any():
            cells, columns = _cells(table, ranged), place[ranged]
            flags.filled[:, columns] = np.isnan(cells)
            flags.outside[:, columns] = (cells < self.low[columns]) | (cells > self.high[columns])
        for name, levels in self.levels.items():
            if self.used[j := self.names.get_loc(name)] and name in table.columns:
                flags.filled[:, j] = gaps = gaps_in(table[name])
                flags.new_level[:, j] = (level_numbers(table[name], levels) < 0) & ~gaps
        return flags

    def clipped(self, table: pd.DataFrame, outside: Mask) -> pd.DataFrame:
        """Return the rows with each value that is `outside` moved to the edge of its range."""
        table = table.copy()
        for j in np.flatnonzero(outside.any(axis=0)).tolist():
            place = table.columns.get_loc(self.names[j])
            values = numbers(table.iloc[:, place], "", gaps=True)
            table.isetitem(place, values.clip(self.low[j], self.high[j]))
        return table

    def check(self, table: pd.DataFrame) -> pd.DataFrame:
        """Name, for each row, the inputs that are filled, at a new level, or outside the range."""
        names = np.array([str(name) for name in self.names.tolist()], dtype=object)
        columns = {
            kind: [", ".join(names[row]) for row in mask]
            for kind, mask in self.flags(table)._asdict().items()
        }
        return pd.DataFrame(columns, index=table.index)

    def warn(self, flags: Flags) -> None:
        """Give one warning for all that the training rows did not prepare the model for."""
        findings = {
            "Outside the range of validity": flags.outside,
            "A new level, predicted as the average level": flags.new_level,
            "A missing value where the training rows had none": flags.filled & ~self.had_gaps,
        }
        parts = [
            f"{finding}: {counted(mask.any(axis=1).sum(), 'row')}, in {self._listed(mask)}."
            for finding, mask in findings.items()
            if mask.any()
        ]
        if parts:
            doubtful = np.any(list(findings.values()), axis=(0, 2))
            message = (
                f"Doubtful inputs in {doubtful.sum():,} of {counted(len(doubtful), 'row')}. "
                f"{' '.join(parts)} See model.check(rows)."
            )
            warnings.warn(message, ValidityWarning, stacklevel=4)

    def _listed(self, mask: Mask) -> str:
        """Name the inputs that are flagged, the most often first."""
        counts = mask.sum(axis=0)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shown = ", ".join(map(repr, self.names[order[:_NAMES_SHOWN]].tolist()))
        rest = len(order) - _NAMES_SHOWN
        return f"{shown} and {rest} more" if rest > 0 else shown


def range_of_validity(cells: Floats) -> tuple[Floats, Floats]:
    """Return each column's training range, with a margin, rounded outwards.

    Ordinary new rows often pass the extremes of a few training rows, and seldom those of many. So
    the margin is 3/√n of the span, and at most half of it. A quantity that always had one sign has
    a tighter limit on the side of zero: see `_limit_towards_zero`.

    Examples
    --------
    >>> range_of_validity(np.linspace(23, 98, 400)[:, None])
    (array([10.]), array([110.]))
    """
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    known = np.isfinite(least) & np.isfinite(most)
    least, most = np.where(known, least, 0), np.where(known, most, 0)
    span = np.where(most > least, most - least, np.abs(most) + (most == 0))
    share = min(0.5, 3 / np.sqrt(len(cells)))

    def below(lowest: Floats, sign: int) -> Floats:
        bound = floor_to_step(lowest - share * span, at_most=span / 10)
        tighter = known & (lowest >= 0) & (bound < lowest / 10)
        limit = _limit_towards_zero(sign * cells[:, tighter], share)
        bound[tighter] = np.maximum(bound[tighter], limit)
        return np.where(known, bound, np.nan)

    return below(least, 1), 0.0 - below(-most, -1)


def _limit_towards_zero(cells: Floats, share: float) -> Floats:
    """Return how low a new value may be, for columns that have no negative value.

    The lowest quarter of a column shows how its values thin out, so it gets a margin of its own:
    this `share` of its span. If that stays clear of zero, the limit is a tenth of the least value,
    which catches a dead sensor or too large a unit. If it does not, values around zero are
    ordinary, and the margin is the limit. But a column that stops exactly at zero, or that holds
    whole numbers as a count does, may not pass zero.
    """
    ordered = np.sort(cells, axis=0)  # gaps go last
    quarter = np.count_nonzero(~np.isnan(cells), axis=0) // 4
    least, quartile = ordered[0], ordered[quarter, np.arange(cells.shape[1])]
    margin = share * (quartile - least)
    stops_at_zero = (least == 0) | ~(cells % 1 > 0).any(axis=0)
    near_zero = np.where(stops_at_zero, 0, least - margin)
    return round_down(np.where(least <= margin, near_zero, least / 10), 1)


def _cells(table: pd.DataFrame, columns: Mask) -> Floats:
    """Return some columns as numbers, with NaN for their gaps."""
    part = table if columns.all() else table.iloc[:, np.flatnonzero(columns)]
    return encode(part, {}, gaps=True)


def _levels_if_any(column: pd.Series) -> tuple[Any, ...] | None:
    """Return a category's levels, none for numbers, and None for anything else."""
    try:
        levels = levels_of(column, gaps=True)
        if not levels:
            numbers(column, "", gaps=True)
    except ValueError:
        return None
    return None if looks_like_an_identifier(len(levels), len(column)) else levels
