"""Least squares by QR, which keeps the digits that forming XᵀX would lose."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A column of length 1 is redundant when it is this close to a combination of the others.
REDUNDANT = 1e-11
# A column that varies by less than this share of its mean holds only rounding error.
CONSTANT = 8 * np.finfo(float).eps
# Cross-products square the condition number. Past this, too few digits would be left.
WORST_CONDITION = 2e4


def to_beat(rss: Any) -> Any:
    """Return what an RSS must be below to count as better than ``rss``, when the TSS is 1.

    Anything closer is a tie, so that rounding does not choose between equally good models.
    """
    return rss * (1 - 1e-10) - 1e-20


def is_constant(spread: Floats, mean: Floats) -> Any:
    """Say which columns, with these standard deviations and means, vary only by rounding."""
    return spread <= CONSTANT * np.abs(mean)


def centre(data: Floats) -> tuple[Floats, Floats]:
    """Centre the columns in place, leaving exact zeros in a constant one.

    Return the means in two parts, the second being what rounding left of the first.
    """
    origin = data.mean(axis=0)
    data -= origin
    remainder = data.mean(axis=0)
    data -= remainder
    data[:, is_constant(np.maximum(data.max(axis=0), -data.min(axis=0)), origin)] = 0
    return origin, remainder


def beside(X: Floats, y: Floats) -> Floats:
    """Return a new array ``[X y]``, stored by columns."""
    data = np.empty((len(y), X.shape[1] + 1), order="F")
    data[:, :-1], data[:, -1] = X, y
    return data


def unit_columns(data: Floats) -> tuple[Floats, Floats]:
    """Return the columns scaled to length 1, and the divisors. Zero columns stay zero."""
    largest = np.abs(data).max(axis=0)
    zero = largest == 0
    # Dividing by the largest entry first keeps the squares from overflowing.
    lengths = largest * np.linalg.norm(data / (largest + zero), axis=0) + zero
    return data / lengths, lengths


def triangle(data: Floats) -> Floats:
    """Return the R of ``data = QR``: the same cross-products, in no more rows than columns."""
    block = 8 if data.shape[1] < 150 else 32  # columns at a time: the quickest, by measurement
    factored, _, _ = linalg.lapack.dgeqrt(min(block, *data.shape), data)
    return np.triu(factored[: data.shape[1]])


def condition(factor: Floats, lower: bool = False) -> float:
    """Estimate a triangle's condition number. LAPACK's 1-norm overstates it in a large matrix."""
    reciprocal = linalg.lapack.dtrcon(factor, uplo="L" if lower else "U")[0]
    return 1 / max(reciprocal, 1e-300) / max(1.0, len(factor) / 50)


def svd(A: Floats, full: bool = False) -> tuple[Floats, Floats, Floats]:
    """Return U, the singular values and Vᵀ. Use this for every SVD.

    LAPACK's quick method, divide and conquer, fails to converge on a few ordinary tables, such as
    fingerprints with many repeated columns. Its older method, `gesvd`, factorises them.
    """
    try:
        return np.linalg.svd(A, full_matrices=full)
    except np.linalg.LinAlgError:
        return linalg.svd(A, full_matrices=full, lapack_driver="gesvd")


def orthonormal_basis(columns: Floats) -> Floats:
    """Return orthonormal columns that span these, which had length 1 before any projection."""
    U, lengths, _ = svd(columns)
    return U[:, lengths > REDUNDANT]


def redundant_columns(A: Floats) -> Indices:
    """Return as many of the unit-length columns as can go without changing their span."""
    R, order = linalg.qr(A, mode="r", pivoting=True, check_finite=False)
    return order[np.count_nonzero(np.abs(R.diagonal()) > REDUNDANT) :]


def invertible_triangle(data: Floats) -> Floats:
    """Return a square triangular factor of ``[A b]`` in which ``A`` has full rank.

    Each redundant column gets a tiny entry in a row of its own. That is a ridge penalty too
    small to change any RSS, and it lets the searches treat every table alike.
    """
    p = data.shape[1] - 1
    penalty = np.zeros((p + 1, p + 1))
    redundant = redundant_columns(data[:, :p])
    penalty[redundant, redundant] = REDUNDANT
    return triangle(np.vstack([data, penalty]))


def inverse_fit(R: Floats) -> tuple[Floats, Floats]:
    """From a triangular factor of ``[A b]``, return the coefficients and W: (AᵀA)⁻¹ = WWᵀ."""
    p = R.shape[1] - 1
    W = linalg.lapack.dtrtri(R[:p, :p])[0] if p else np.empty((0, 0))
    return W @ R[:p, p], W


def unexplained(R: Floats) -> Floats:
    """From a triangular factor of ``[A b]``, return the RSS after 0, 1, 2, ... columns of A."""
    return np.append(np.cumsum(R[::-1, -1] ** 2)[::-1], 0.0)


def orthogonal_part(basis: Floats, column: Floats) -> tuple[Floats, Floats]:
    """Return what the orthonormal columns of ``basis`` leave of a column, and their weights."""
    weights = column @ basis
    rest = column - basis @ weights
    if 16 * (rest @ rest) < column @ column:  # so much has cancelled that rounding error shows
        again = rest @ basis
        return rest - basis @ again, weights + again
    return rest, weights
