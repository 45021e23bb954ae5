"""One training set, as a method sees it: centred, scaled, weighted, and rid of included terms."""

from typing import NamedTuple

import numpy as np

from hdreg._numerics.algebra import REDUNDANT, Floats, Indices, svd, triangle, unit_columns
from hdreg._solvers.axes import Spectrum, axes_of_products, principal_axes
from hdreg._solvers.compact import (
    Centring,
    Compact,
    Gram,
    as_it_stands,
    by_cross_products,
    by_qr,
    centre_by_sums,
    centred_rows,
    gram_of,
)
from hdreg._solvers.lazy import lazy
from hdreg._solvers.table import CrossProducts, Split, Table, column_squares

# With up to this many columns, or this many rows for each, shrinking a set is the cheapest way.
FEW_COLUMNS, TALL = 100, 6


class Adjusted(NamedTuple):
    """What least squares on the included columns leaves of the others, and of the responses."""

    predictors: Floats
    responses: Floats
    slopes: Floats  # of those fits: a row for each included column, and a column for each of both


class Training:
    """The rows that one fit may learn from.

    Weights and included terms are dealt with already, so a method that fits `y` on `Z` by
    penalised least squares, without an intercept, supports both.

    Attributes
    ----------
    n_rows, n_columns : int
        The shape of `Z`.
    total_weight : float
        The sum of the rows' weights, which is `n_rows` if they have none. It is the n in RSS / 2n.
    """

    def __init__(
        self,
        table: Table,
        split: Split,
        scale: bool,
        is_included: np.ndarray,
        term_of: Indices,
        shared: CrossProducts | None = None,
    ) -> None:
        self.table, self.split, self.scale = table, split, scale
        self.included, self.others = np.flatnonzero(is_included), np.flatnonzero(~is_included)
        self.term_of = term_of[self.others]
        self.n_rows, self.n_columns = split.n_train, len(self.others)
        self.n_responses = table.Y.shape[1]
        self.total_weight = float(self.weights.sum() if table.weighted else self.n_rows)
        self._shared = shared or CrossProducts(table, [])

    @property
    def Z(self) -> Floats:
        """The predictors, centred and scaled. A constant column is exactly zero.

        Each row is multiplied by the square root of its weight. Included terms are left out, and
        what they explain is taken from the other columns.
        """
        return self._rows.predictors

    @property
    def y(self) -> Floats:
        """The response, centred, weighted and adjusted like `Z`. Several have a column each."""
        responses = self._rows.responses
        return responses[:, 0] if self.n_responses == 1 else responses

    @property
    def A(self) -> Floats:
        """A matrix with the cross-products of `Z`, and with far fewer rows if that is tall."""
        return self._small.predictors

    @property
    def B(self) -> Floats:
        """The responses that go with `A`, in a column each."""
        return self._small.responses

    @lazy
    def b(self) -> Floats:
        """The only column of `B`."""
        return self.B[:, 0].copy()

    @property
    def weights(self) -> Floats:
        return self.table.weights[self.split.train]

    @property
    def most_columns(self) -> int:
        """The most columns, or components, that these rows can tell apart."""
        return max(0, min(self.n_columns, self.n_rows - 1 - len(self.included)))

    @property
    def work(self) -> float:
        """About how many multiplications it takes to factorise these rows."""
        return float(self.n_rows) * self.table.p * min(self.n_rows, self.table.p)

    @lazy
    def centring_by_sums(self) -> Centring | None:
        """What lets a wide set be used without a copy. None if that would not pay, or not do."""
        if self.table.p <= max(FEW_COLUMNS, self.n_rows / TALL):
            return None
        return centre_by_sums(self.table, self.split, self.total_weight)

    def cross_products(self) -> Floats:
        """Return the weighted cross-products of these rows of [X Y], about the table's origin."""
        return self._shared.of(self.split)[1]

    @lazy
    def gram(self) -> Gram | None:
        """The cross-products of a tall set, before any adjustment for included terms."""
        if self.n_rows <= self.table.shifted.shape[1]:
            return None
        return gram_of(self.table, self.split, self.total_weight, self._shared)

    @lazy
    def compact(self) -> Compact:
        table, split = self.table, self.split
        if self.gram and (quick := by_cross_products(self.gram)):
            return quick
        if self.n_rows <= table.shifted.shape[1] and self.centring_by_sums:
            return as_it_stands(table, split, self.centring_by_sums)
        return by_qr(table, split, self.total_weight)

    @property
    def centring(self) -> Centring:
        return self.centring_by_sums or self.compact.centring

    @lazy
    def multipliers(self) -> Floats:
        """What each centred column of X is multiplied by, included or not. Zero if constant."""
        spreads = self.centring.spreads[: self.table.p]
        varies = spreads > 0
        return varies / np.where(varies & self.scale, spreads, 1.0)

    @lazy
    def lengths(self) -> Floats:
        """The length of each column of `Z`, before any adjustment for included terms."""
        spreads = self.centring.spreads[: self.table.p] * self.multipliers
        return np.sqrt(self.total_weight) * spreads[self.others]

    @lazy
    def spectrum(self) -> Spectrum:
        if self.compact.well_conditioned:
            (cosines, lengths), p = self.cosines(), self.n_columns
            # The condition was judged with columns of one length, so they must nearly be so.
            if lengths[:p].max() < 2 * lengths[:p].min():
                products = cosines[:p, :p] * lengths[:p]
                products *= lengths[:p, None]
                return axes_of_products(products, cosines[p:, :p] * lengths[p:, None] * lengths[:p])
        return principal_axes(self.A, self.B)

    def cosines(self) -> tuple[Floats, Floats]:
        """Return the cross-products of [Z y], were each column of length 1, and their lengths."""
        if self.gram and not len(self.included):
            scales = np.append(self.multipliers, np.ones(self.n_responses))
            return self.gram.cosines, self.gram.lengths * scales
        columns, lengths = unit_columns(np.hstack([self.A, self.B]))
        return columns.T @ columns, lengths

    @lazy
    def held_out(self) -> Floats:
        """The held-out rows of X, centred and scaled as the training rows are."""
        centring, p = self.centring, self.table.p
        return (centring.held_out[:, :p] - centring.means[:p]) * self.multipliers

    @lazy
    def held_out_scores(self) -> Floats:
        """Where the held-out rows lie on the principal axes."""
        return self.spectrum.scores(self.held_out)

    @lazy
    def standardised(self) -> Floats:
        """Every column of X, centred and scaled, but neither weighted nor adjusted."""
        rows, _, _ = centred_rows(self.table, self.split)
        return rows[:, : self.table.p] * self.multipliers

    def with_included(self, coef: Floats) -> Floats:
        """Add the included columns' coefficients to the others' (columns, grid, responses).

        They are those of least squares on what the others leave (the Frisch-Waugh-Lovell theorem).
        """
        if not len(self.included):
            return coef
        on_others, on_responses = np.hsplit(self._small.slopes, [self.n_columns])
        full = np.empty((self.table.p, *coef.shape[1:]))
        full[self.others] = coef
        full[self.included] = on_responses[:, None] - np.tensordot(on_others, coef, 1)
        return full

    def rotations_with_included(self, rotations: Floats) -> Floats:
        """Extend weights on the adjusted columns to weights on all the columns as they were."""
        full = np.zeros((self.table.p, rotations.shape[1]))
        full[self.others] = rotations
        full[self.included] = -self._small.slopes[:, : self.n_columns] @ rotations
        return full

    @lazy
    def _small(self) -> Adjusted:
        adjusted = self._adjust(self.compact.factor)
        if len(self.included) and self.compact.well_conditioned:  # which promises a triangle
            A, B = np.hsplit(triangle(np.hstack(adjusted[:2])), [self.n_columns])
            return Adjusted(A, B, adjusted.slopes)
        return adjusted

    @lazy
    def _rows(self) -> Adjusted:
        rows, _, _ = centred_rows(self.table, self.split)
        adjusted = self._adjust(self.table.times_root_weights(rows, self.split.train))
        for shared_by_methods in adjusted:
            shared_by_methods.flags.writeable = False
        return adjusted

    def _adjust(self, centred: Floats) -> Adjusted:
        """Scale the predictors of [X Y], and project the included ones out of all else."""
        X, Y = centred[:, : self.table.p] * self.multipliers, centred[:, self.table.p :]
        if not len(self.included):
            return Adjusted(X, Y, np.empty((0, centred.shape[1])))
        included, lengths = unit_columns(X[:, self.included])
        U, s, Vt = svd(included)
        U, s, Vt = U[:, s > REDUNDANT], s[s > REDUNDANT], Vt[s > REDUNDANT]
        before = np.hstack([X[:, self.others], Y])
        left = before - U @ (along := U.T @ before)
        left -= U @ (U.T @ left)  # what rounding left of the first projection
        left[:, column_squares(left) <= REDUNDANT**2 * column_squares(before)] = 0
        predictors, responses = np.hsplit(left, [self.n_columns])
        return Adjusted(predictors, responses, (Vt.T / s) @ along / lengths[:, None])
