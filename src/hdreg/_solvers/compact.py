"""Centre a training set, and shrink it to a small matrix with the same cross-products.

A linear fit depends on its rows only through the cross-products of [X Y], so a triangular factor
of about p rows can stand in for thousands. Each quick way returns None where it would lose digits.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from hdreg._numerics.algebra import (
    WORST_CONDITION,
    Floats,
    centre,
    condition,
    is_constant,
    triangle,
)
from hdreg._solvers.table import CrossProducts, Split, Table, column_squares, take

# A training set is centred by subtracting sums only if that loses fewer digits than this ratio has.
CANCELLATION = 1e3


class Centring(NamedTuple):
    """Where a training set's rows of [X Y] lie, and the held-out rows from the same origin."""

    origin: Floats
    means: Floats  # from the origin. The two are kept apart, since their sum would lose digits
    spreads: Floats  # standard deviations; zero for a constant column
    held_out: Floats


class Gram(NamedTuple):
    """The centred cross-products of a training set's [X Y], of which no column is constant."""

    cosines: Floats  # the cross-products, were each column of length 1
    lengths: Floats
    cancellation: float  # how much shorter a column is, at most, than it was in the whole table
    centring: Centring


class Compact(NamedTuple):
    """The centred rows of [X Y], each times √w, or something with the same cross-products."""

    factor: Floats
    well_conditioned: bool  # whether it is a triangle whose cross-products keep enough digits
    centring: Centring
    route: str


def centre_by_sums(table: Table, split: Split, total_weight: float) -> Centring | None:
    """Find the means and spreads from the table's sums, less those of the other rows."""
    if split.repeats_rows:
        return None
    held_out = take(table.shifted, split.test)
    rest = split.test if split.trains_on_the_rest else np.delete(np.arange(split.n), split.train)
    values = held_out if split.trains_on_the_rest else take(table.shifted, rest)
    means = (table.sums - table.weights[rest] @ values) / total_weight
    squares = table.squares - column_squares(table.times_root_weights(values, rest))
    squares -= total_weight * means**2
    spreads = np.sqrt(np.maximum(squares, 0) / total_weight)
    doubtful = (CANCELLATION * squares <= table.squares) | is_constant(spreads, table.origin)
    if doubtful[table.p :].any():
        return None
    if doubtful.any():  # harmless if those columns are constant in the training rows
        suspects = table.X[np.ix_(split.train, doubtful[: table.p])]
        if not is_constant(np.ptp(suspects, axis=0) / 2, suspects[0]).all():
            return None
    return Centring(table.origin, means, np.where(doubtful, 0, spreads), held_out)


def gram_of(table: Table, split: Split, total_weight: float, shared: CrossProducts) -> Gram | None:
    """Centre the cross-products that the folds share. Return None if a column is constant."""
    sums, products = shared.of(split)
    means = sums / total_weight
    products = blas.dger(-1.0, sums, means, a=products.T, overwrite_a=True).T  # less sums meansᵀ
    squares = products.diagonal().copy()
    if not (squares > 0).all():
        return None
    lengths, spreads = np.sqrt(squares), np.sqrt(squares / total_weight)
    if is_constant(spreads, table.origin).any():
        return None
    products *= 1 / lengths[:, None]
    products *= 1 / lengths
    centring = Centring(table.origin, means, spreads, take(table.shifted, split.test))
    return Gram(products, lengths, np.sqrt((table.squares / squares).max()), centring)


def by_cross_products(gram: Gram) -> Compact | None:
    """Take the quick way for a tall set: the Cholesky factor of its cross-products."""
    factor, failed = lapack.dpotrf(gram.cosines.T)
    if failed or condition(factor) * gram.cancellation > WORST_CONDITION:
        return None
    factor *= gram.lengths
    return Compact(factor, True, gram.centring, "cross-products")


def as_it_stands(table: Table, split: Split, centring: Centring) -> Compact:
    """Take the quick way for a wide set, which no factor would make smaller."""
    rows = take(table.shifted, train := split.train) - centring.means
    rows[:, np.flatnonzero(centring.spreads == 0)] = 0
    return Compact(table.times_root_weights(rows, train), False, centring, "rows")


def by_qr(table: Table, split: Split, total_weight: float) -> Compact:
    """Take the sure way: centre the original rows, and decompose them if they are tall."""
    rows, origin, means = centred_rows(table, split)
    rows = table.times_root_weights(rows, split.train)
    tall = len(rows) > rows.shape[1]
    factor = triangle(rows) if tall else rows
    spreads = np.sqrt(column_squares(factor) / total_weight)
    held_out = np.hstack([take(table.X, split.test), table.Y[split.test]]) - origin
    centring = Centring(origin, means, spreads, held_out)
    return Compact(factor, False, centring, "QR" if tall else "rows")


def centred_rows(table: Table, split: Split) -> tuple[Floats, Floats, Floats]:
    """Return the training rows of [X Y] less their weighted means, and the means in two parts."""
    train = split.train
    rows = np.empty((len(train), table.shifted.shape[1]), order="F")
    rows[:, : table.p], rows[:, table.p :] = take(table.X, train), table.Y[train]
    origin, means = centre(rows)
    if table.weighted:
        shift = np.average(rows, axis=0, weights=table.weights[train])
        rows -= shift
        means += shift
    return rows, origin, means
