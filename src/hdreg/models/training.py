"""Fit a model, and answer the questions about it that need its training rows."""

from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from hdreg._engine.data import Data
from hdreg._engine.nesting import check_rule, fit_at, nested_fits, work_of
from hdreg._engine.splits import Plan
from hdreg._numerics.algebra import REDUNDANT, Floats, Indices, svd, unit_columns
from hdreg._numerics.progress import tracked
from hdreg._numerics.threads import across
from hdreg._tables.design import Coding
from hdreg.curves.crossval import curve_of
from hdreg.methods import find_method
from hdreg.methods.estimator import Estimator
from hdreg.models.assessing import Assessor
from hdreg.models.evidence import Assessment, HeldOutRows
from hdreg.models.fitted import About, FittedModel, Scale
from hdreg.models.flattening import flattened
from hdreg.models.importance import Terms, resampled_rows
from hdreg.models.recording import record_of

YES_OR_NO = (
    "The response is only 0 or 1, and was fitted as a number. For probabilities, use "
    "TunedClassifier, or give compare_methods y == 1."
)


class Training:
    """The rows, folds and final fit behind a model. This is never saved or pickled."""

    def __init__(
        self, data: Data, plan: Plan, method: Any, rule: str, grid: Any, scale: Scale
    ) -> None:
        check_rule(rule)
        self.data, self.plan, self.rule = data, plan, rule
        self.method = find_method(clone(method, safe=False), data)
        self.grid, self.curve, self.value = clone(grid, safe=False), None, None
        if self.method.parameters:
            self.curve = curve_of(data, self.method, plan, grid)
            self.value = getattr(self.curve, rule)
        elif grid is not None:
            raise ValueError(f"{self.method.label} has nothing to tune. Leave grid out.")
        self.fit = fit_at(data.whole, self.method, self.value)
        self.model = record_of(self.fit, self._about(scale), scale)

    @property
    def is_yes_or_no(self) -> bool:
        """Whether a response of zeros and ones is being fitted as a number."""
        y = self.data.y
        return not self.data.has_classes and y.ndim == 1 and bool(((y == 0) | (y == 1)).all())

    def _about(self, scale: Scale) -> About:
        summary = f"{self.method.label}."
        if curve := self.curve:
            rule = "the lowest error" if self.rule == "best" else "the one-SE rule"
            summary = (
                f"{self.method.label} with {curve.describe(self.value)}, chosen by {rule} on "
                f"{len(curve.fold_sizes)} folds."
            )
            if curve.at_edge:
                summary += " The lowest error is at the edge of the grid."
        if scale in ("log", "sqrt"):
            function = "logarithm" if scale == "log" else "square root"
            summary += f" It fits the {function} of the response."
        if self.is_yes_or_no:
            summary += f" {YES_OR_NO}"
        if note := self.data.column_note:
            summary += f" {note}"
        # An estimator that reads the table itself fills its own gaps, and may drop what we refuse.
        reads_table = isinstance(self.method, Estimator) and self.method.reads_table
        rows, gaps = self.data.whole.split.n_train, "" if reads_table else self.data.gap_note
        return About(self.method.name, self.value, self.rule, rows, summary, self.plan.note, gaps)

    @cached_property
    def flattened(self) -> FittedModel | None:
        """The model as equations in its raw inputs, if it amounts to that."""
        return flattened(self.model, self.data.frame)

    @cached_property
    def assessed(self) -> list[tuple[Assessment, HeldOutRows]]:
        """For each response, what the folds show."""
        fits = nested_fits(self.data, self.method, self.plan, self.rule, self.grid)
        # A table that is sorted by a column may be sorted by its time.
        ordered = self.plan.ordered or self.plan.queue is not None
        assessor = Assessor(self.flattened or self.model, self.data, fits, ordered)
        return [assessor.assess(number) for number in range(len(self.model.responses))]

    @cached_property
    def _terms(self) -> Terms:
        fold = self.fit.fold
        weights = None if self.data.weights is None else self.data.weights[fold.split.train]
        return Terms(fold.design.coding, fold.training_matrix, weights)

    def twins(self) -> tuple[tuple[str, ...], ...]:
        """Name each set of twins of which the model uses any."""
        if not (equations := self.model.equations):
            return ()
        used = np.any([equation.support for equation in equations], axis=0)
        names = self._terms.coding.terms
        sets = (members for members in self._terms.twin_sets() if used[members].any())
        return tuple(tuple(map(str, names[members].tolist())) for members in sets)

    def importance(self, resamples: int, seed: int) -> pd.DataFrame:
        """See `TunedModel.importance`."""
        if not self.model.equations:
            raise ValueError(
                "importance needs the coefficients of one of hdreg's methods. For your own "
                "estimator, use sklearn.inspection.permutation_importance on held-out rows."
            )
        if not isinstance(resamples, Integral) or resamples < 2:
            raise ValueError(f"resamples must be a whole number, at least 2, not {resamples!r}.")
        terms = self._terms

        def refit(rows: Indices) -> list[Floats]:
            fit = fit_at(self.data.take(rows).whole, self.method, self.value)
            return [terms.aligned(fit.fold.design.coding, coef) for coef in np.atleast_2d(fit.coef)]

        # A resample with one class, or one value of y, has nothing to fit.
        draws = resampled_rows(self._units(), resamples, seed)
        usable = [rows for rows in draws if np.ptp(self.data.Y[rows], axis=0).any()]
        fits = across(refit, usable, *work_of(self.data, [self.method]))
        refits = [next(fits) for _ in tracked(usable, "Resampling", "fits")]
        if not refits:
            raise ValueError("y is constant in every resample, so no term has any importance.")
        tables = [
            terms.table(equation.coef, [refit[number] for refit in refits], self._unit(number))
            for number, equation in enumerate(self.model.equations)
        ]
        if len(tables) == 1:
            return tables[0]
        return pd.concat(tables, keys=self.model.responses, names=["response"])

    def _units(self) -> Indices:
        """Number the sets of rows that a resample draws whole."""
        n = len(self.data.y)
        if self.plan.groups is not None:
            return pd.factorize(self.plan.groups)[0]
        if self.plan.ordered and not self.model.classes:
            return np.arange(n) // round(n ** (1 / 3))  # the block bootstrap's usual length
        return np.arange(n)

    def _unit(self, number: int) -> float:
        """Return what effects are measured in."""
        y = self.data.Y[:, number]
        spread = float(np.sqrt(np.cov(y, aweights=self.data.weights, ddof=0)))
        return 1.0 if self.model.classes or spread == 0 else spread

    def leverage(self) -> Floats | None:
        """Return each row's leverage among the components, or the columns, that the model uses."""
        if not (equations := self.model.equations):
            return None
        fold = self.fit.fold
        matrix = _with_lone_levels_averaged(fold.training_matrix, fold.design.coding)
        if self.model.projection:
            columns = self.model.projection.scores(matrix)
        else:
            columns = matrix[:, np.any([equation.coef != 0 for equation in equations], axis=0)]
        n = len(columns)
        leverage = np.full(len(self.data.y), 1 / n)
        if not columns.any():
            return leverage
        U, singular, _ = svd(unit_columns(columns - columns.mean(axis=0))[0])
        # With as many directions as rows every leverage is 1, so only the leading ones count.
        rank = min(np.count_nonzero(singular > REDUNDANT * singular[0]), max(1, n // 4))
        leverage[fold.split.train] += np.sum(U[:, :rank] ** 2, axis=1)
        return leverage


def _with_lone_levels_averaged(matrix: Floats, coding: Coding) -> Floats:
    """Give the average level to each row that is alone in its level, as when it was held out.

    A level of its own would give the row a leverage of 1, however usual its other inputs are.
    """
    matrix = matrix.copy()
    for term in coding.levels:
        dummies = matrix[:, coding.columns_of(coding.terms.get_loc(term))]  # a view
        level = (dummies @ np.arange(1, dummies.shape[1] + 1)).astype(np.intp)
        alone = np.bincount(level)[level] == 1
        if not alone.all():
            dummies[alone] = dummies[~alone].mean(axis=0)
    return matrix
