"""Least squares on the columns that a forward, backward or exact search chooses at each size."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hdreg._engine.grid import Grid, Parameter
from hdreg._engine.method import Method, NotApplicable
from hdreg._numerics.algebra import Floats, beside
from hdreg._numerics.fits import fit_subsets
from hdreg._solvers.solution import Predicted, Solution
from hdreg._solvers.training import Training
from hdreg.methods.predicting import PredictsDirectly
from hdreg.subsets.best import TooSlow
from hdreg.subsets.pivoting import pivoted
from hdreg.subsets.search import check_search, compress, models_within

SIZE = Parameter("size", simpler="smaller", label="Number of columns", counts_columns=True)


class _Search(Method):
    """Each size has the model that the search, which is called `name`, ends on at that size."""

    parameters = (SIZE,)
    thread_safe = True
    most_nodes = np.inf

    def default_grid(self, training: Training) -> dict[str, Any]:
        return {"size": np.arange(training.most_columns + 1)}

    def fit(self, training: Training, grid: Grid) -> Solution:
        sizes, rows_left = grid["size"], training.n_rows - len(training.included)
        term_of = np.unique(training.term_of, return_inverse=True)[1]
        try:
            check_search(term_of, self.name, int(sizes.max()), rows_left)
        except ValueError as error:
            raise NotApplicable(
                f"In one training fold: {error} (Here search is the method, and max_size is the "
                "top of grid.)",
                self,
            ) from None
        data, scales = compress(beside(training.A, training.b))
        dof = _degrees_of_freedom(training)
        try:
            models = models_within(data, term_of, self.name, sizes, dof, self.most_nodes)
        except TooSlow as reason:
            raise NotApplicable(str(reason), self) from None
        fits = fit_subsets(data, list(models.values()))
        in_grid_order = fits.coef[:, np.searchsorted(list(models), sizes)]
        coef = np.zeros((len(term_of), len(sizes)))
        coef[fits.columns] = in_grid_order * scales[-1] / scales[fits.columns, None]
        return Solution(coef, training.compact.route)


class Forward(PredictsDirectly, _Search):
    name, label = "forward", "Forward"

    def fit_all(self, trainings: Sequence[Training], grid: Grid) -> Iterable[Floats | Solution]:
        """Search wide sets in turn. Each step reads a whole set, so threads compete for cache."""
        if trainings[0].n_columns >= trainings[0].n_rows:
            return (self.fit(training, grid) for training in trainings)
        return super().fit_all(trainings, grid)

    def fit(self, training: Training, grid: Grid) -> Solution:
        if not _can_pivot(training):
            return super().fit(training, grid)
        (cosines, lengths), p = training.cosines(), training.n_columns
        sizes = np.minimum(grid["size"], p)
        coef = pivoted(cosines, int(sizes.max())).coefficients(p)[:, sizes]
        return Solution(coef * (lengths[-1] / lengths[:-1, None]), training.compact.route)

    def predicting_pays(self, training: Training, grid: Grid) -> bool:
        return training.n_rows > training.n_columns and super().predicting_pays(training, grid)

    def predict(self, training: Training, grid: Grid) -> Predicted:
        if not _can_pivot(training):
            coef, route = self.fit(training, grid)
            return Predicted(training.held_out @ coef, route)
        (cosines, lengths), sizes = training.cosines(), np.minimum(grid["size"], training.n_columns)
        rows = training.held_out * (lengths[-1] / lengths[:-1])
        predicted = pivoted(cosines, int(sizes.max())).predictions(rows)
        return Predicted(predicted[:, sizes], training.compact.route)


class Backward(_Search):
    name, label = "backward", "Backward"


class BestSubset(_Search):
    name, label = "best", "Best subset"


class QuickBestSubset(BestSubset):
    """The exact search as a comparison runs it unasked, in every inner fold: only if quick."""

    name, label = "best", "Best subset"
    most_nodes = 300_000
    most_columns = 40

    def why_not(self, training: Training) -> str:
        n, p = training.n_rows, training.table.p
        if training.n_columns > self.most_columns:
            return f"An exact search of {p} columns in every inner fold would be slow."
        if p >= n - 1:
            return f"With {p} columns and {n} rows in a fold, large subsets fit exactly."
        return ""


def _can_pivot(training: Training) -> bool:
    has_wide_terms = len(np.unique(training.term_of)) < training.n_columns
    return training.compact.well_conditioned and not has_wide_terms


def _degrees_of_freedom(training: Training) -> int:
    """Whole weights count as repeated rows. Others may be on any scale, so rows count once."""
    whole = not (training.weights % 1).any()
    return int(training.total_weight if whole else training.n_rows) - 1 - len(training.included)
