"""One split of the data: prepared, filled and coded from its training rows alone."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hdreg._errors import suggest
from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.lazy import lazy
from hdreg._solvers.table import CrossProducts, Split, Table
from hdreg._solvers.training import Training
from hdreg._tables.design import Coding, Design, code
from hdreg._tables.preparation import Preparation, stacked

if TYPE_CHECKING:
    from hdreg._engine.data import Data


class Predictions(NamedTuple):
    """Predictions of held-out rows, or their log-odds, as `base + departures`.

    The two are kept apart so that a small error in a large response keeps its digits.
    """

    base: Floats  # (responses, 1)
    departures: Floats  # (grid, responses, rows)


class Coded:
    """A table in finite numbers. Its rows are those of the data at the positions `rows`."""

    def __init__(self, data: "Data", design: Design, rows: Indices) -> None:
        self.design = design
        weights = None if data.weights is None else data.weights[rows]
        self.table = Table(design.matrix, data.Y[rows], weights)
        self.is_included = _included_columns(data.include, design.coding)
        for j in self.table.out_of_range():
            name = f"Column {design.coding.columns[j]!r}" if j < self.table.p else "y"
            raise ValueError(
                f"{name} has values too large or too small to square. Change its units, "
                "or look for a number that stands for a missing value."
            )

    @lazy
    def categories(self) -> list[tuple[slice, Indices]]:
        """Each category's columns, and each row's level as a number."""
        coding, found = self.design.coding, []
        for term in coding.levels:
            columns = coding.columns_of(coding.terms.get_loc(term))
            dummies = self.design.matrix[:, columns]
            found.append((columns, (dummies @ np.arange(1, dummies.shape[1] + 1)).astype(np.intp)))
        return found


class Fold:
    """One training set, and the held-out rows that score it. Nothing is computed until wanted."""

    def __init__(self, data: "Data", split: Split, products: CrossProducts | None = None) -> None:
        self.data, self.split, self._products = data, split, products

    @lazy
    def _prepared(self) -> tuple[Preparation, pd.DataFrame]:
        data, train, test = self.data, self.split.train, self.split.test
        step, rows = Preparation.fit(
            data.prepare, data.frame.iloc[train], data.y[train], data.named, data.has_identifiers
        )
        if len(rows) != len(train):
            raise ValueError("prepare must keep every row. Drop rows from X and y beforehand.")
        if len(test):
            rows = stacked(rows, step.apply(data.frame.iloc[test]))
        return step, rows.set_axis(data.frame.index[np.append(train, test)])

    @property
    def preparation(self) -> Preparation | None:
        """The user's `prepare`, fitted to the training rows."""
        return None if self.data.prepare is None else self._prepared[0]

    @property
    def frame(self) -> pd.DataFrame:
        """The table after any preparation."""
        return self.data.frame if self.data.prepare is None else self._prepared[1]

    @lazy
    def own_split(self) -> Split:
        """The split, by position in `frame` and `design`. Prepared training rows come first."""
        if self.data.prepare is None:
            return self.split
        return Split(len(self.frame), np.arange(self.split.n_train, len(self.frame)))

    @lazy
    def _source_rows(self) -> Indices:
        """Where in the data each row of `frame` came from."""
        if self.data.prepare is None:
            return np.arange(self.split.n)
        return np.append(self.split.train, self.split.test)

    @lazy
    def unfilled(self) -> Design:
        """`frame` in numbers, with NaN for the gaps."""
        if self.data.prepare is None:
            return self.data.design
        frame, y = self.frame, self.data.y[self._source_rows]
        refused = self.data.false_outputs(frame.columns)
        try:
            return code(frame, y, gaps=True, strict=self.data.has_identifiers, refused=refused)
        except ValueError as error:
            raise ValueError(f"After prepare: {error}") from None

    @lazy
    def _coded(self) -> Coded:
        data, rows = self.data, self._source_rows
        if data.shared:
            return data.shared
        weights = None if data.weights is None else data.weights[rows]
        return Coded(data, self.unfilled.filled(self.own_split.train, weights), rows)

    @property
    def design(self) -> Design:
        """`frame` in numbers, with its gaps filled from the training rows."""
        return self._coded.design

    @lazy
    def training(self) -> Training:
        coded, term_of = self._coded, self.design.coding.term_of
        return Training(
            coded.table, self.own_split, self.data.scale, coded.is_included, term_of, self._products
        )

    @property
    def training_matrix(self) -> Floats:
        return self.design.matrix[self.own_split.train]

    @property
    def means(self) -> Floats:
        """The weighted training mean of each column of `design`."""
        centring = self.training.centring
        return (centring.origin + centring.means)[: self.training.table.p]

    @property
    def spreads(self) -> Floats:
        """The weighted training standard deviation of each column of `design`."""
        return self.training.centring.spreads[: self.training.table.p]

    @property
    def multipliers(self) -> Floats:
        """What standardises each centred column of `design`."""
        return self.training.multipliers

    def predict(self, coef: Floats) -> Predictions:
        """Predict the held-out rows, given standardised coefficients (columns, grid, responses)."""
        centring, (p, size, m) = self.training.centring, coef.shape
        slopes = coef.transpose(1, 2, 0).reshape(size * m, p)
        used: Any = slice(p)
        # In a wide table a sparse path leaves out most columns, and finding them saves time.
        if self.training.centring_by_sums and 3 * (kept := slopes.any(axis=0)).sum() < p:
            used = np.flatnonzero(kept)
        in_own_units = slopes[:, used] * self.multipliers[used]
        departures = in_own_units @ centring.held_out[:, used].T
        departures += (np.tile(centring.means[p:], size) - in_own_units @ centring.means[used])[
            :, None
        ]
        for columns, rows, dummies in self._unseen_levels:
            departures[:, rows] -= slopes[:, columns] * self.multipliers[columns] @ dummies.T
        return Predictions(centring.origin[p:, None], departures.reshape(size, m, -1))

    @lazy
    def _unseen_levels(self) -> list[tuple[slice, Indices, Floats]]:
        """A category's columns, the held-out rows at levels that did not train, and their dummies.

        The dummies are centred, so taking their effect back gives those rows the average level's.
        """
        if not (categories := self._coded.categories):
            return []
        train, test, found = self.own_split.train, self.own_split.test, []
        for columns, level in categories:
            trained = np.bincount(level[train], minlength=level.max() + 1) > 0
            (rows,) = np.nonzero(~trained[level[test]])
            if len(rows):
                dummies = self.design.matrix[test[rows], columns] - self.means[columns]
                found.append((columns, rows, dummies))
        return found


def _included_columns(include: tuple[Any, ...], coding: Coding) -> np.ndarray:
    """Mark the columns of the terms that are to be in every model."""
    included = np.zeros(len(coding.terms), dtype=bool)
    if not include:
        return included[coding.term_of]
    position_of = {term: j for j, term in enumerate(coding.terms.tolist())}
    for term in include:
        if not isinstance(term, Hashable) or term not in position_of:
            raise ValueError(
                f"include names {term!r}, which is not a column of X (or of what prepare makes of "
                f"it). {suggest(str(term), map(str, position_of))}".strip()
            )
        included[position_of[term]] = True
    if included.all():
        raise ValueError(
            "include names every column, which leaves nothing to select or shrink. "
            'Leave it out, and use the method "ols".'
        )
    return included[coding.term_of]
