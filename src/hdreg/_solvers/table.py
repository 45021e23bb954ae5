"""The rows that many training sets are cut from, and the sums that they can share."""

from threading import Lock
from typing import Any

import numpy as np

from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.lazy import lazy


class Split:
    """The held-out rows of a table of n, and the training rows if they are not all the others."""

    __slots__ = ("_train", "n", "test")

    def __init__(self, n: int, test: Indices, train: Indices | None = None) -> None:
        self.n, self.test, self._train = n, test, train

    @property
    def trains_on_the_rest(self) -> bool:
        return self._train is None

    @property
    def train(self) -> Indices:
        if self._train is not None:
            return self._train
        trains = np.ones(self.n, dtype=bool)
        trains[self.test] = False
        return trains.nonzero()[0]

    @property
    def n_train(self) -> int:
        return self.n - len(self.test) if self._train is None else len(self._train)

    @property
    def repeats_rows(self) -> bool:
        return self._train is not None and bool((self._train[1:] == self._train[:-1]).any())


def is_partition(splits: list[Split]) -> bool:
    """Say whether each row is held out once, and trains in all the other folds."""
    counts = np.bincount(np.concatenate([split.test for split in splits]), minlength=splits[0].n)
    return all(split.trains_on_the_rest for split in splits) and bool((counts == 1).all())


class Table:
    """The rows of [X Y], which has p predictors and then a column for each response."""

    def __init__(self, X: Floats, Y: Floats, weights: Floats | None) -> None:
        self.X, self.Y, self.weighted = X, Y, weights is not None
        n, p = self.n, self.p = X.shape
        self.weights = np.ones(n) if weights is None else weights
        self.shifted = np.empty((n, p + Y.shape[1]), order="F")
        # Sums taken about the mean keep their digits when the mean is large. The origin cancels
        # when a training set is centred, so it tells that set nothing about other rows.
        with np.errstate(all="ignore"):
            self.origin = np.append(self.weights @ X, self.weights @ Y) / self.weights.sum()
            np.subtract(X, self.origin[:p], out=self.shifted[:, :p])
            np.subtract(Y, self.origin[p:], out=self.shifted[:, p:])
            self.sums = self.weights @ self.shifted
            self.squares = column_squares(self.times_root_weights(self.shifted, slice(None)))

    @lazy
    def single(self) -> np.ndarray:
        """The shifted X of a table without weights, as `single_precision` gives it."""
        return single_precision(self.shifted[:, : self.p], np.sqrt(self.squares[: self.p]))

    def out_of_range(self) -> list[int]:
        """Return the columns whose squares, multiplied together, would overflow or vanish."""
        extreme = np.flatnonzero(~((self.squares > 1e-200) & (self.squares < 1e200)))
        return [j for j in extreme.tolist() if self.shifted[self.weights > 0, j].any()]

    def times_root_weights(self, values: Floats, rows: Indices | slice) -> Floats:
        """Multiply these rows' values by √w, after which plain least squares is weighted."""
        return values * np.sqrt(self.weights[rows])[:, None] if self.weighted else values

    def sums_of(self, rows: Indices, out: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the weighted sums and cross-products of some rows."""
        values = take(self.shifted, rows)
        rooted = self.times_root_weights(values, rows)
        return self.weights[rows] @ values, np.matmul(rooted.T, rooted, out=out)


class CrossProducts:
    """Each training set's sums and cross-products, as the table's less those of its held-out rows.

    Where the splits hold out each row once, the table's are those of the held-out parts added up,
    so all the folds together cost one pass over the rows.
    """

    def __init__(self, table: Table, splits: list[Split]) -> None:
        self._table, self._splits = table, splits
        self._parts: dict[Split, tuple[Floats, Floats]] = {}
        self._room: Any = np.empty(0)  # for all the parts
        self._total: Floats = np.empty(0)
        # Folds may be fitted in several threads. The first to ask for a sum computes it.
        self._lock, self._part_locks = Lock(), [Lock() for _ in splits]

    def of(self, split: Split) -> tuple[Floats, Floats]:
        table = self._table
        if not split.trains_on_the_rest:
            return table.sums_of(split.train)
        if not self._total.size:
            self._add_up()
        part = self._parts.pop(split, None)
        sums, products = part or table.sums_of(split.test)
        return table.sums - sums, np.subtract(self._total, products, out=products)

    def _add_up(self) -> None:
        table, width = self._table, len(self._table.sums)
        by_parts = bool(self._splits) and is_partition(self._splits)
        with self._lock:
            if by_parts and not self._room.size:  # one array gets its memory sooner than several
                self._room = np.empty((len(self._splits), width, width))
        if by_parts:
            self._find_parts(wait=False)
            self._find_parts(wait=True)
        with self._lock:
            if not self._total.size:
                every_row = np.arange(table.n)
                self._total = self._room.sum(axis=0) if by_parts else table.sums_of(every_row)[1]

    def _find_parts(self, wait: bool) -> None:
        """Compute each held-out part. Unless told to `wait`, skip any that another thread has."""
        for split, lock, room in zip(self._splits, self._part_locks, self._room, strict=True):
            if lock.acquire(blocking=wait):
                try:
                    if split not in self._parts and not self._total.size:
                        self._parts[split] = self._table.sums_of(split.test, out=room)
                finally:
                    lock.release()


def take(matrix: Floats, rows: Indices) -> Floats:
    """Return these rows, without a copy if they are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return matrix[rows[0] : rows[-1] + 1]
    return matrix.T.take(rows, axis=1).T if matrix.flags.f_contiguous else matrix[rows]


def single_precision(matrix: Floats, lengths: Floats) -> np.ndarray:
    """Return the columns as rows of length 1, which single precision holds whatever their units."""
    single = np.empty_like(matrix.T, dtype=np.float32)
    return np.multiply(matrix.T, 1 / (lengths + (lengths == 0))[:, None], out=single)


def column_squares(rows: Floats) -> Floats:
    """Return each column's sum of squares. BLAS is quicker only down long, unbroken columns."""
    by_columns = rows.strides[0] < rows.strides[1] and len(rows) > 50
    return np.vecdot(rows.T, rows.T) if by_columns else np.einsum("ij,ij->j", rows, rows)
