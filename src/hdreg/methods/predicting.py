"""Score a long grid of models without ever forming their coefficients."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hdreg._engine.fits import Fit
from hdreg._engine.fold import Fold, Predictions
from hdreg._engine.grid import Grid
from hdreg._engine.method import Method
from hdreg._numerics.algebra import Floats
from hdreg._numerics.threads import across
from hdreg._solvers.axes import MANY
from hdreg._solvers.solution import Predicted
from hdreg._solvers.training import Training

LONG_GRID = 50  # the coefficients of fewer models than this cost little


@dataclass(frozen=True, eq=False)
class PredictedFit(Fit):
    """Models of which only the predictions of the held-out rows were found."""

    values: Floats  # as in `Predicted`

    def predictions(self) -> Predictions:
        centring, p = self.fold.training.centring, self.fold.training.table.p
        values = self.values.reshape(len(self.rows), len(self.grid), -1).transpose(1, 2, 0)
        return Predictions(centring.origin[p:, None], values + centring.means[p:, None])


class PredictsDirectly(Method):
    """A method for which a few rows' predictions cost less than many columns' coefficients."""

    def predict(self, training: Training, grid: Grid) -> Predicted:
        """Return `training.held_out` times the coefficients that `fit` would give."""
        raise NotImplementedError

    def predict_all(self, trainings: Sequence[Training], grid: Grid) -> Iterable[Predicted]:
        return across(lambda training: self.predict(training, grid), trainings, trainings[0].work)

    def predicting_pays(self, training: Training, grid: Grid) -> bool:
        few_rows = 0 < len(training.split.test) < training.n_columns
        return few_rows and training.n_columns >= MANY and len(grid) >= LONG_GRID

    def fit_folds(self, folds: Sequence[Fold], grid: Grid) -> Iterator[Fit]:
        trainings = [fold.training for fold in folds]
        # Included terms, and levels that a fold has not seen, are dealt with through coefficients.
        plain = not any(len(fold.training.included) or fold.design.coding.levels for fold in folds)
        if plain and all(self.predicting_pays(training, grid) for training in trainings):
            for fold, (values, route) in zip(folds, self.predict_all(trainings, grid), strict=True):
                yield PredictedFit(self, fold, grid, route, values)
        else:
            yield from super().fit_folds(folds, grid)
