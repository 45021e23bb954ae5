"""The elastic net, with scikit-learn's `alpha` and `l1_ratio`.

It minimises RSS / 2n + alpha (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2).
"""

import numpy as np

from hdreg._engine.grid import Grid
from hdreg._numerics.algebra import Floats
from hdreg._solvers.penalised import training_path
from hdreg._solvers.ridge import ridge
from hdreg._solvers.solution import Solution
from hdreg._solvers.training import Training
from hdreg.methods import penalties


class ElasticNet(penalties.Blended):
    name, label = "elastic_net", "Elastic net"

    def l1_ratios(self, training: Training) -> Floats:
        """Return the usual blends for a response of spread 1, converted to this response's units.

        The lasso's penalty has the units of y and ridge's has none. Unconverted, a blend of 0.5
        would be nearly ridge for prices in dollars, and nearly the lasso for prices in millions.
        """
        spread = np.linalg.norm(training.y) / np.sqrt(training.total_weight) or 1.0
        usual = super().l1_ratios(training)
        return usual * spread / (usual * spread + (1 - usual))

    def alphas(self, training: Training, l1_ratios: Floats) -> list[Floats]:
        """Run from where both parts of the penalty are slight to where no column is left."""
        slight_l1, top = penalties.lasso_range(training)
        slight_l2 = 1e-3 * penalties.varying_lengths(training).min() ** 2 / training.total_weight
        paths = []
        for ratio in l1_ratios:
            l1_share = ratio or penalties.LEAST_RATIO
            bottom = min(slight_l1 / l1_share, slight_l2 / (1 - ratio) if ratio < 1 else np.inf)
            paths.append(np.geomspace(bottom, top / l1_share, penalties.PENALTIES))
        return paths

    def fit(self, training: Training, grid: Grid) -> Solution:
        coef, n, routes = np.empty((len(grid), training.n_columns)), training.total_weight, []
        for rows in grid.lines("alpha"):
            alphas, ratio = grid["alpha"][rows], grid["l1_ratio"][rows[0]]
            if ratio == 0:
                found, route = ridge(training, n * alphas).solution()
                coef[rows] = found[:, :, 0].T
            else:
                found, _, route = training_path(training, alphas, ratio)
                coef[rows] = found.T
            routes += route.split(", ")
        return Solution(coef.T, ", ".join(dict.fromkeys(routes)))
