"""The columns that a penalised path chooses among, held in whichever form costs least.

A sparse path uses few of its columns, and needs only a bound on the others' products with the
residual. So a wide training set need never be copied out of its table, and a tall one is known
well enough by its cross-products.
"""

import numpy as np

from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.lazy import lazy
from hdreg._solvers.table import column_squares, single_precision
from hdreg._solvers.training import Training


class Columns:
    """The columns of a matrix. Wherever there are several vectors, each is a row."""

    def __init__(self, matrix: Floats, well_conditioned: bool = False) -> None:
        self.matrix, self.shape = matrix, matrix.shape
        self._well_conditioned = well_conditioned

    @lazy
    def lengths(self) -> Floats:
        return np.sqrt(column_squares(self.matrix))

    def are_well_conditioned(self) -> bool:
        """Say whether all the columns together are known to be far from collinear."""
        return self._well_conditioned

    def take(self, which: Indices) -> Floats:
        return self.matrix.T[which]

    def products(self, vectors: Floats, which: Indices, taken: Floats) -> Floats:
        """Multiply each vector by each of the columns `which`, for which `take` gave `taken`."""
        return vectors @ taken.T

    def pulls(self, residual: Floats) -> Floats:
        """Multiply one vector by every column."""
        return residual @ self.matrix

    def rough_pulls(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Return a bound on each column's products with all the vectors, and that with the last."""
        return _in_single_precision(self._single, self.lengths, residuals)

    @lazy
    def _single(self) -> np.ndarray:
        return single_precision(self.matrix, self.lengths)


class TableColumns(Columns):
    """A training set's centred and scaled columns, which are left in the table until wanted."""

    def __init__(self, training: Training) -> None:
        self.table, self.rows = training.table, training.split.train
        self.shape, self.lengths = (training.n_rows, training.n_columns), training.lengths
        self.means, self.multipliers = training.centring.means, training.multipliers
        self._well_conditioned = False

    @staticmethod
    def suit(training: Training) -> bool:
        plain = not (training.table.weighted or len(training.included))
        # Either way, the training means are known from the table's own origin.
        return plain and bool(training.centring_by_sums or training.compact.well_conditioned)

    @lazy
    def matrix(self) -> Floats:  # type: ignore[override]
        return self.take(np.arange(self.shape[1])).T

    def take(self, which: Indices) -> Floats:
        columns = self.table.shifted.T[which].take(self.rows, axis=1)
        columns -= self.means[which, None]
        columns *= self.multipliers[which, None]
        return columns

    def pulls(self, residual: Floats) -> Floats:
        X = self.table.shifted[:, : self.table.p]
        return self._on_every_row(residual[None])[0] @ X * self.multipliers

    def rough_pulls(self, residuals: Floats) -> tuple[Floats, Floats]:
        return _in_single_precision(self.table.single, self._reach, self._on_every_row(residuals))

    @lazy
    def _reach(self) -> Floats:
        """The length of each scaled column, were the other rows of the table a part of it."""
        return np.sqrt(self.table.squares[: self.table.p]) * self.multipliers

    def _on_every_row(self, vectors: Floats) -> Floats:
        """Centre the vectors, which spares centring the columns, and give other rows zeros."""
        padded = np.zeros((len(vectors), self.table.n))
        padded[:, self.rows] = vectors - vectors.mean(axis=1, keepdims=True)
        return padded


class GramColumns(Columns):
    """A tall set's columns, where any vector is known by its products with them and with y."""

    def __init__(self, training: Training) -> None:
        self.training, self.shape = training, (training.n_rows, training.n_columns)
        self.cosines, self.lengths_with_y = training.cosines()
        self.lengths = self.lengths_with_y[:-1]

    def are_well_conditioned(self) -> bool:
        return self.training.compact.well_conditioned

    def take(self, which: Indices) -> Floats:
        columns = self.cosines[which]
        columns *= self.lengths_with_y
        columns *= self.lengths_with_y[which, None]
        return columns

    def products(self, vectors: Floats, which: Indices, taken: Floats) -> Floats:
        return vectors.take(which, axis=1)

    def pulls(self, residual: Floats) -> Floats:
        return residual[:-1]

    def rough_pulls(self, residuals: Floats) -> tuple[Floats, Floats]:
        return np.abs(residuals[:, :-1]).max(axis=0), residuals[-1, :-1]


def _in_single_precision(
    unit_columns: np.ndarray, lengths: Floats, vectors: Floats
) -> tuple[Floats, Floats]:
    """Do the work of `rough_pulls`, three times as quickly as double precision would."""
    longest = np.sqrt(np.vecdot(vectors, vectors).max()) + np.finfo(float).tiny
    cosines = np.ascontiguousarray((unit_columns @ (vectors / longest).astype(np.float32).T).T)
    rounding = (vectors.shape[1] + 4) * np.finfo(np.float32).eps  # of a cosine, at most
    units = longest * lengths
    return (np.abs(cosines).max(axis=0) + rounding) * units, cosines[-1] * units
