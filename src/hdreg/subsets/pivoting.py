"""Forward selection as a Cholesky factorisation that takes the best column for its next pivot.

One factorisation gives both the order of entry and every model's coefficients. It works on
cross-products, so it is only for columns that are far from collinear, and for terms of one column.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from hdreg._numerics.algebra import Floats, Indices, to_beat

BLOCK = 128  # steps whose changes to the cross-products are made together, as one matrix product


class Pivoted(NamedTuple):
    """The columns in order of entry, the R of their QR decomposition, and Qᵀb."""

    order: Indices
    R: Floats
    along: Floats

    def coefficients(self, p: int) -> Floats:
        """Return a column of p coefficients for each size from 0."""
        coef = np.zeros((p, len(self.order) + 1))
        if len(self.order):  # the fit on the first j columns uses only the first j entries of Qᵀb
            inverse = lapack.dtrtri(self.R.T, lower=True)[0].T
            coef[self.order, 1:] = np.cumsum(np.triu(inverse) * self.along, axis=1)
        return coef

    def predictions(self, rows: Floats) -> Floats:
        """Return `rows @ coefficients`, by extending Q to those rows."""
        predicted = np.zeros((len(self.order) + 1, len(rows)))
        Q = blas.dtrsm(1.0, self.R.T, rows.T[self.order].T, side=1, lower=1, trans_a=1)
        np.cumsum(Q.T * self.along[:, None], axis=0, out=predicted[1:])
        return predicted.T


def pivoted(products: Floats, max_size: int) -> Pivoted:
    """Take so many forward steps, given the cross-products of ``[A b]`` with unit columns."""
    columns = np.arange(len(products))  # those that `products` still covers; b is always the last
    order = np.empty(max_size, dtype=np.intp)
    factor = np.zeros((max_size, len(products)))  # a triangle, once its columns are in order
    for start in range(0, max_size, BLOCK):
        chosen, rows = _take_steps(products, min(BLOCK, max_size - start))
        factor[start : start + len(rows), columns] = rows
        order[start : start + len(rows)] = columns[chosen]
        if start + BLOCK < max_size:
            left = np.delete(np.arange(len(columns)), chosen)
            columns, rows = columns[left], rows.take(left, axis=1)
            products = products[left].take(left, axis=1)
            # This updates only the upper triangle, which is all that the steps read.
            products = blas.dsyrk(-1.0, rows.T, 1.0, products.T, lower=True, overwrite_c=True).T
    return Pivoted(order, factor.take(order, axis=1), factor[:, -1].copy())


def _take_steps(products: Floats, steps: int) -> tuple[list[int], Floats]:
    """Return the next columns to enter, and their rows of the factor.

    `products` are those of what the model so far leaves of the other columns and of b. Adding
    column a lowers the RSS by (aᵀb)²/aᵀa.
    """
    squares, with_b = products.diagonal()[:-1].copy(), products[:-1, -1].copy()
    chosen: list[int] = []
    rows = np.empty((steps, len(products)))
    for k in range(steps):
        gains = with_b**2 / squares
        # An infinite square marks a column that has entered. Of tied columns, the first wins.
        best = int(((gains >= to_beat(gains[gains.argmax()])) & (squares < np.inf)).argmax())
        row = rows[k]
        row[:best], row[best:] = products[:best, best], products[best, best:]
        row -= rows[:k, best] @ rows[:k]
        row /= row[best] ** 0.5
        squares -= row[:-1] ** 2
        with_b -= row[:-1] * row[-1]
        squares[best] = np.inf
        chosen.append(best)
    return chosen, rows
