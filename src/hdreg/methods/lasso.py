"""The lasso, which minimises RSS / 2n + alpha ‖β‖₁, as scikit-learn's does."""

from typing import Any

import numpy as np

from hdreg._engine.grid import Grid
from hdreg._solvers.penalised import training_path
from hdreg._solvers.solution import Solution
from hdreg._solvers.training import Training
from hdreg.methods import penalties


class Lasso(penalties.Penalised):
    name, label = "lasso", "Lasso"

    def default_grid(self, training: Training) -> dict[str, Any]:
        return {"alpha": np.geomspace(*penalties.lasso_range(training), penalties.PENALTIES)}

    def fit(self, training: Training, grid: Grid) -> Solution:
        path = training_path(training, grid["alpha"])
        return Solution(path.coef, path.route)
