"""The principal axes of a training set, on which PCR, PLS and ridge regression are diagonal."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hdreg._numerics.algebra import REDUNDANT, WORST_CONDITION, Floats, svd, unit_columns
from hdreg._numerics.tridiagonal import Tridiagonal
from hdreg._solvers.lazy import lazy

MANY = 150  # with fewer columns, forming the axes costs less than the calls that would avoid it


@dataclass(eq=False)
class Spectrum:
    """A = U diag(s) Vᵀ, without the directions that do not vary, and the responses C = UᵀB.

    V is held as a product FW, since multiplying that out takes longer than most uses of it.
    """

    s: Floats
    C: Floats
    W: Floats
    route: str
    F_times: Callable[[Floats], Floats] = np.asarray  # by default, F is the identity
    times_F: Callable[[Floats], Floats] = np.asarray

    @lazy
    def V(self) -> Floats:
        return self.F_times(self.W)

    def scores(self, rows: Floats) -> Floats:
        """Return `rows @ V`."""
        return self.times_F(rows) @ self.W


def axes_of_products(products: Floats, with_responses: Floats) -> Spectrum:
    """Decompose a well-conditioned A, given AᵀA, which is overwritten, and BᵀA."""
    if len(products) < MANY:
        variances, V = np.linalg.eigh(products)
        s, V = np.sqrt(variances[::-1]), V[:, ::-1]
        return Spectrum(s, (with_responses @ V / s).T, V, "eigenvectors")
    reduced = Tridiagonal(products)
    variances, W = reduced.eigenvectors()
    s = np.sqrt(variances)
    C = (reduced.times_Q(with_responses) @ W / s).T
    return Spectrum(s, C, W, "eigenvectors", reduced.Q_times, reduced.times_Q)


def principal_axes(A: Floats, B: Floats) -> Spectrum:
    """Decompose a wide or ill-conditioned A, by the quickest way that keeps its digits."""
    wide = len(A) < A.shape[1]
    if wide and len(A) > 1:  # centring leaves a rank of one less than the number of rows
        variances, U = np.linalg.eigh(A @ A.T)
        if variances[1] * WORST_CONDITION**2 > 100 * variances[-1]:
            s, U = np.sqrt(variances[:0:-1]), U[:, :0:-1]
            return Spectrum(  # F is Aᵀ
                s, U.T @ B, U / s, "eigenvectors", lambda W: (W.T @ A).T, lambda rows: rows @ A.T
            )

    lengths = np.sqrt(np.einsum("ij,ij->j", A, A))
    tall = A.T if wide else A
    # The usual SVD loses a digit of a column for each factor of ten by which others are longer.
    # Jacobi's method does not, but is slower.
    if lengths.max() <= 100 * lengths.min(where=lengths > 0, initial=np.inf):
        left, s, right = svd(tall)
        right, in_equal_units, route = right.T, s, "SVD"
    else:
        s, left, right, work, _, failed = lapack.dgejsv(tall, joba=2, jobr=0, jobp=0)
        if failed:
            raise ArithmeticError("The units of the columns differ too much. Use scale=True.")
        s, in_equal_units, route = s * work[0] / work[1], svd(unit_columns(A)[0])[1], "Jacobi SVD"
    U, V = (right, left) if wide else (left, right)
    rank = np.count_nonzero(in_equal_units > REDUNDANT * in_equal_units[0])
    return Spectrum(s[:rank], U[:, :rank].T @ B, V[:, :rank], route)
