"""Regression on a few components: principal ones, or those of partial least squares."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hdreg._engine.grid import Grid, Parameter
from hdreg._numerics.threads import across
from hdreg._solvers import components as solvers
from hdreg._solvers.nipals import Components
from hdreg._solvers.on_axes import OnAxes
from hdreg._solvers.solution import Predicted, Solution
from hdreg._solvers.training import Training
from hdreg.methods.predicting import PredictsDirectly

COMPONENTS = Parameter(
    "components", simpler="smaller", label="Number of components", least=1, counts_columns=True
)


class _OnComponents(PredictsDirectly):
    parameters = (COMPONENTS,)
    several_responses = thread_safe = True

    def default_grid(self, training: Training) -> dict[str, Any]:
        return {"components": np.arange(1, max(1, training.most_columns) + 1)}


class PCR(_OnComponents):
    name, label = "pcr", "PCR"

    def fit(self, training: Training, grid: Grid) -> Solution:
        return solvers.pcr(training, grid["components"]).solution()

    def predict(self, training: Training, grid: Grid) -> Predicted:
        return solvers.pcr(training, grid["components"]).predicted()

    def components(self, training: Training, grid: Grid) -> Components:
        return solvers.pcr_components(training, grid.value(0))


class PLS(_OnComponents):
    name, label = "pls", "PLS"

    def fit(self, training: Training, grid: Grid) -> Solution:
        return solvers.pls_of_several(training, grid["components"])

    def fit_all(self, trainings: Sequence[Training], grid: Grid) -> Iterable[Any]:
        if trainings[0].n_responses == 1:  # then there are quicker ways than NIPALS
            return solvers.pls(trainings, grid["components"])
        return super().fit_all(trainings, grid)

    def predicting_pays(self, training: Training, grid: Grid) -> bool:
        """Only for so many components that they would be found on the principal axes anyway."""
        many = 2 * grid["components"].max() > training.most_columns
        return many and training.n_responses == 1 and super().predicting_pays(training, grid)

    def predict_all(self, trainings: Sequence[Training], grid: Grid) -> Iterable[Predicted]:
        models = solvers.pls_on_axes(trainings, grid["components"])
        return across(OnAxes.predicted, models, trainings[0].work)

    def components(self, training: Training, grid: Grid) -> Components:
        return solvers.pls_components(training, grid.value(0))
