"""What the model so far leaves of each column, which is all that forward selection needs."""

from copy import copy
from typing import Self

import numpy as np
from scipy import linalg

from hdreg._numerics.algebra import REDUNDANT, Floats, Indices, orthogonal_part, svd

# A squared length that is updated by subtraction is measured again once it has shrunk this much.
WORN = 1e-4


class Remainder:
    """The columns of ``[A b]``, with the model's columns projected out.

    A step updates only each column's squared length and its product with the residual, in one
    pass over the data. The columns themselves catch up when those have lost too many digits.
    """

    squares: Floats
    products: Floats  # with the residual
    floor: Floats  # below which a square is worn

    def __init__(self, data: Floats, blocks: list[list[int]], steps: int) -> None:
        self.data, self.owns_data = np.array(data, order="F"), True
        self.basis = np.empty((len(data), steps), order="F")
        self.rank = self.applied = 0  # directions in the model, and those taken out of `data`
        self.blocks = _Blocks(blocks)
        self._measure()
        self.blocks.measure(self.data)

    def branch(self) -> Self:
        """Return a copy to try other steps on. Finish with it before going on with this one."""
        other = copy(self)
        other.owns_data, other.blocks = False, copy(self.blocks)
        return other

    def gains(self, waiting: np.ndarray) -> tuple[Floats, Indices, float]:
        """Return how much each term would lower the RSS, how many directions it adds, and the RSS.

        A term is listed under its first column, and only those that are `waiting` are right.
        """
        worn = self.squares < self.floor
        if worn[-1] or (worn[:-1] & waiting).any() or self.blocks.is_worn.any():
            self._catch_up()
        squares = self.squares[:-1]
        adds = squares > REDUNDANT**2
        gains, ranks = self.products[:-1] ** 2 / np.where(adds, squares, np.inf), adds.astype(int)
        if len(firsts := self.blocks.firsts):
            gains[firsts], ranks[firsts] = self.blocks.gains(self.products), self.blocks.ranks
        return gains, ranks, self.squares[-1]

    def take_out(self, column: int) -> None:
        new, _ = orthogonal_part(self.basis[:, self.applied : self.rank], self.data[:, column])
        if (length := np.sqrt(new @ new)) > REDUNDANT:
            self.basis[:, self.rank] = new / length
            along = self.basis[:, self.rank] @ self.data
            self.squares = self.squares - along**2
            self.products = self.products - along * along[-1]
            self.blocks.take_out(along)
            self.rank += 1

    def _catch_up(self) -> None:
        Q, self.applied = self.basis[:, self.applied : self.rank], self.rank
        along = (self.data.T @ Q).T
        self.data = linalg.blas.dgemm(-1.0, Q, along, 1.0, self.data, overwrite_c=self.owns_data)
        self.owns_data = True
        self._measure()
        self.blocks.measure(self.data)

    def _measure(self) -> None:
        self.squares = np.vecdot(self.data.T, self.data.T)
        self.products = self.data[:, -1] @ self.data
        self.floor = np.where(self.squares > REDUNDANT**2, WORN * self.squares, -np.inf)


class _Blocks:
    """The terms of several columns. Each has a matrix that makes what is left of them orthonormal.

    The matrices are padded with zeros to one size, so that all are updated at once. Arrays are
    replaced and never overwritten, so a shallow copy is independent.
    """

    def __init__(self, blocks: list[list[int]]) -> None:
        self.firsts = np.array([block[0] for block in blocks], dtype=np.intp)
        self.widths = np.array([len(block) for block in blocks], dtype=np.intp)
        widest = self.widths.max(initial=0)
        self.columns = self.firsts[:, None] + np.minimum(
            np.arange(widest), self.widths[:, None] - 1
        )
        self.whiteners = np.zeros((len(blocks), widest, widest))
        self.ranks = np.zeros(len(blocks), dtype=np.intp)
        self.left = np.zeros(len(blocks))  # at least this share of each square, since measuring

    @property
    def is_worn(self) -> np.ndarray:
        return self.left < WORN

    def keep(self, waiting: np.ndarray) -> None:
        """Forget the terms that can no longer enter."""
        if (kept := waiting[self.firsts]).all():
            return
        self.firsts, self.widths = self.firsts[kept], self.widths[kept]
        self.ranks, self.left = self.ranks[kept], self.left[kept]
        widest = self.widths.max(initial=0)
        self.columns = self.columns[kept, :widest]
        self.whiteners = self.whiteners[kept, :widest, :widest]

    def measure(self, data: Floats) -> None:
        """Find the worn terms' matrices afresh, leaving out what is only rounding error."""
        (worn,) = self.is_worn.nonzero()
        self.whiteners, self.ranks = self.whiteners.copy(), self.ranks.copy()
        for block in worn:
            width = self.widths[block]
            _, lengths, Vt = svd(data[:, self.columns[block, :width]])
            self.ranks[block] = rank = np.count_nonzero(lengths > REDUNDANT)
            self.whiteners[block] = 0
            self.whiteners[block, :rank, :width] = Vt[:rank] / lengths[:rank, None]
        self.left = np.where(self.is_worn, 1.0, self.left)

    def gains(self, products: Floats) -> Floats:
        whitened = self._whiten(products)
        return np.vecdot(whitened, whitened)

    def take_out(self, along: Floats) -> None:
        """Allow for the removal of a direction, which has these products with the columns.

        It turns a term's cross-products from I to I − aaᵀ, which stretching along a undoes.
        """
        if not len(self.firsts):
            return
        a = self._whiten(along)
        share = np.maximum(1 - np.vecdot(a, a), WORN / 2)  # below WORN it will be measured again
        stretch = a / (share + np.sqrt(share))[:, None]
        self.whiteners = self.whiteners + stretch[:, :, None] * (a[:, None] @ self.whiteners)
        self.left = self.left * share

    def _whiten(self, products: Floats) -> Floats:
        return (self.whiteners @ products[self.columns][:, :, None])[:, :, 0]
