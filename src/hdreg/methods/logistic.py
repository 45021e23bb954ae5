"""Penalised logistic regression for two classes. `alpha` is glmnet's lambda.

It minimises the mean log loss + alpha (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hdreg._engine.fits import Fit, LinearFit
from hdreg._engine.fold import Fold
from hdreg._engine.grid import Grid
from hdreg._numerics.algebra import Floats
from hdreg._numerics.threads import across
from hdreg._solvers.columns import Columns, TableColumns
from hdreg._solvers.logistic import largest_logistic_penalty, logistic_path
from hdreg._solvers.training import Training
from hdreg.methods import penalties

# Without a penalty, classes that can be separated have no finite fit.
ALPHA = replace(penalties.ALPHA, least=1e-12)


class _Logistic(penalties.Penalised):
    parameters: Sequence[Any] = (ALPHA,)
    for_classes = True
    limit = None
    perfect = 1e-2  # on separable classes the loss falls for ever, as the slopes grow
    l1_ratio = 1.0

    def alphas(self, training: Training, l1_ratios: Floats) -> list[Floats]:
        """Run over glmnet's range, which is shorter for wide tables, as they soon separate."""
        top = largest_logistic_penalty(*_rows(training), **_options(training)) or 1.0
        lengths = penalties.varying_lengths(training)
        depth = 1e-4 if training.n_rows > training.n_columns else 1e-2
        bottom = max(top * depth * lengths.min() / lengths.max(), ALPHA.least)
        return [
            # Ridge starts a thousand times higher, and must still come down as far as the lasso.
            np.geomspace(
                bottom / max(ratio, 0.1),
                top / max(ratio, penalties.LEAST_RATIO),
                penalties.PENALTIES,
            )
            for ratio in l1_ratios
        ]

    def default_grid(self, training: Training) -> dict[str, Any]:
        return {"alpha": self.alphas(training, np.array([self.l1_ratio]))[0]}

    def fit_folds(self, folds: Sequence[Fold], grid: Grid) -> Iterable[Fit]:
        return across(lambda fold: self._fit_fold(fold, grid), folds, folds[0].training.work)

    def _fit_fold(self, fold: Fold, grid: Grid) -> Fit:
        training, routes = fold.training, []
        coef, at_means = np.empty((len(grid), training.table.p)), np.empty(len(grid))
        for rows in grid.lines("alpha"):
            ratio = grid["l1_ratio"][rows[0]] if "l1_ratio" in grid.columns else self.l1_ratio
            path = logistic_path(*_rows(training), grid["alpha"][rows], ratio, **_options(training))
            coef[rows], at_means[rows] = path.coef.T, path.intercept
            routes.append(path.route)
        route = ", ".join(dict.fromkeys(routes))
        return LinearFit(self, fold, grid, route, coef.T[:, :, None], at_means)


class LogisticLasso(_Logistic):
    name, label = "lasso", "Lasso"


class LogisticRidge(_Logistic):
    name, label = "ridge", "Ridge"
    l1_ratio = 0.0


class LogisticElasticNet(_Logistic, penalties.Blended):
    name, label = "elastic_net", "Elastic net"
    parameters = (ALPHA, penalties.L1_RATIO)


def _rows(training: Training) -> tuple[Floats | Columns, Floats]:
    X = TableColumns(training) if TableColumns.suit(training) else training.standardised
    return X, training.table.Y[training.split.train, 0]


def _options(training: Training) -> dict[str, Any]:
    """Log loss is not a sum of squares, so the solver itself must weigh rows and spare columns."""
    return {"weights": training.weights, "free": training.included}
