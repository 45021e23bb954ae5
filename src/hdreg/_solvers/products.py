"""Multiply by each training set's Z, its centred and scaled X, without forming it.

Z is X with the means taken off, the columns scaled, and each row multiplied by √w, or by zero if
it is held out. All that can be done to the vectors instead, so one pass over X serves every fold.
"""

from collections.abc import Sequence

import numpy as np

from hdreg._numerics.algebra import Floats
from hdreg._solvers.training import Training

CACHED = 48_000  # numbers of X that stay in the processor's cache between two uses


def can_share(trainings: Sequence[Training]) -> bool:
    """Say whether these sets are of one table, and can be standardised from its sums."""
    return all(
        training.table is trainings[0].table
        and not len(training.included)
        and training.centring_by_sums
        for training in trainings
    )


class Products:
    """The Z and first response of several sets that `can_share`. Vectors have a row for each."""

    def __init__(self, trainings: Sequence[Training]) -> None:
        table = trainings[0].table
        self.X = table.shifted[:, : table.p]
        self.roots = np.zeros((len(trainings), table.n))
        for roots, training in zip(self.roots, trainings, strict=True):
            roots[training.split.train] = np.sqrt(training.weights)
        means = np.array([training.centring.means for training in trainings])
        self.means = means[:, : table.p]
        self.multipliers = np.array([training.multipliers for training in trainings])
        self.y = (table.shifted[:, table.p] - means[:, table.p, None]) * self.roots

    def times(self, coefficients: Floats) -> Floats:
        """Return Z times each row."""
        raw = coefficients * self.multipliers
        return (raw @ self.X.T - np.vecdot(raw, self.means)[:, None]) * self.roots

    def against(self, vectors: Floats) -> Floats:
        """Return Zᵀ times each row, which must be centred as the columns of Z are."""
        return (vectors * self.roots) @ self.X * self.multipliers

    def there_and_back(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return `against`, and `times` of that, reading each block of X's columns only once."""
        (n, p), vectors = self.X.shape, (vectors * self.roots)[:, None]
        there, back = np.empty((len(vectors), 1, p)), np.zeros_like(vectors)
        width, twice = max(16, CACHED // n), self.multipliers[:, None] ** 2
        # From the cache, a product with each vector in turn is quicker than one with all of them.
        for block in (slice(start, start + width) for start in range(0, p, width)):
            X = self.X[:, block]
            back += np.matmul(vectors, X, out=there[:, :, block]) * twice[:, :, block] @ X.T
        there, back = there[:, 0] * self.multipliers, back[:, 0]
        back -= np.vecdot(there * self.multipliers, self.means)[:, None]
        return there, back * self.roots


def pulls(training: Training) -> Floats:
    """Return Zᵀy, without shrinking a wide set for it."""
    if can_share([training]):
        Z = Products([training])
        return Z.against(Z.y)[0]
    return training.b @ training.A
