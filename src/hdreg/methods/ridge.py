"""Ridge regression, which minimises RSS + alpha ‖β‖², as scikit-learn's does."""

from typing import Any

import numpy as np

from hdreg._engine.grid import Grid
from hdreg._numerics.algebra import Floats
from hdreg._solvers.ridge import leave_one_out, ridge
from hdreg._solvers.solution import Predicted, Solution
from hdreg._solvers.training import Training
from hdreg.methods import penalties
from hdreg.methods.predicting import PredictsDirectly


class Ridge(PredictsDirectly, penalties.Penalised):
    name, label = "ridge", "Ridge"
    several_responses = True

    def default_grid(self, training: Training) -> dict[str, Any]:
        """Run from nearly least squares to nearly the mean, whatever the units of X."""
        squares = penalties.varying_lengths(training) ** 2
        return {
            "alpha": np.geomspace(1e-6 * squares.min(), 100 * squares.sum(), penalties.PENALTIES)
        }

    def fit(self, training: Training, grid: Grid) -> Solution:
        return ridge(training, grid["alpha"]).solution()

    def predict(self, training: Training, grid: Grid) -> Predicted:
        return ridge(training, grid["alpha"]).predicted()

    def leave_one_out(self, whole: Training, grid: Grid) -> Floats | None:
        return leave_one_out(whole, grid["alpha"])
