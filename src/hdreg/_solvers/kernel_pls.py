"""A few PLS components of tall training sets, from their cross-products and with no factorisation.

This is Dayal and MacGregor's second kernel algorithm. A score Zr is never formed: it is known by
its rotation r and its loading ZᵀZr. Vectors have a row for each fold.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas

from hdreg._numerics.algebra import Floats, Indices
from hdreg._numerics.threads import across
from hdreg._solvers.training import Training

# Cross-products lose two digits for each factor of ten by which a score is shorter than the
# longest column, for a rotation of length 1. This limit leaves about ten.
SHORTEST_SCORE = 1e-3


class _Kernels:
    """ZᵀZ and Zᵀy of sets that `can_share`. Centring and scaling are done to the vectors."""

    def __init__(self, trainings: Sequence[Training]) -> None:
        self.products = list(across(Training.cross_products, trainings, trainings[0].work))
        self.means = np.array([training.centring.means for training in trainings])
        self.sums = self.means * [[training.total_weight] for training in trainings]
        self.multipliers = np.array([training.multipliers for training in trainings])
        with_y = np.array([products[-1] for products in self.products])
        self.pulls = (with_y - self.sums * self.means[:, -1:])[:, :-1] * self.multipliers
        # Rounding error is in proportion to the whole table's sums, held-out rows included.
        self.longest = (np.sqrt(trainings[0].table.squares[:-1]) * self.multipliers).max(axis=1)

    def times(self, rotations: Floats) -> Floats:
        raw = np.zeros_like(self.means)  # the last entry is for y
        raw[:, :-1] = rotations * self.multipliers
        pairs = zip(self.products, raw, strict=True)
        found = np.array([blas.dsymv(1.0, products.T, vector) for products, vector in pairs])
        found -= self.sums * np.vecdot(self.means, raw)[:, None]
        return found[:, :-1] * self.multipliers


def kernel_pls(trainings: Sequence[Training], counts: Indices) -> list[Floats]:
    """Return each set's coefficients for each count, or an empty list if digits would be lost."""
    kernels, steps = _Kernels(trainings), int(counts.max())
    pulls = kernels.pulls  # the columns' products with the residual
    rotations, loadings, terms = np.zeros((3, len(trainings), steps, pulls.shape[1]))
    for k in range(steps):
        rotation = pulls.copy()
        for _ in range(2):  # the second pass removes what rounding left of the earlier scores
            overlap = loadings[:, :k] @ rotation[:, :, None]
            rotation -= (overlap.mT @ rotations[:, :k])[:, 0]
        loading = kernels.times(rotation)
        square = np.vecdot(rotation, loading)  # of the score's length
        least = (SHORTEST_SCORE * kernels.longest) ** 2 * np.vecdot(rotation, rotation)
        if not (square > least).all():
            return []
        length = np.sqrt(square)[:, None]
        rotations[:, k], loadings[:, k] = rotation / length, loading / length
        y_loading = np.vecdot(rotations[:, k], pulls)[:, None]
        terms[:, k] = y_loading * rotations[:, k]
        pulls = pulls - y_loading * loadings[:, k]
    return list(terms.cumsum(axis=1)[:, counts - 1].mT)
