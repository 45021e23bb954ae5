"""A reader's own scikit-learn estimator, as a method with nothing to tune."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from hdreg._engine.fits import Fit
from hdreg._engine.fold import Fold, Predictions
from hdreg._engine.grid import Grid
from hdreg._engine.method import Method
from hdreg._engine.splits import ignores_groups
from hdreg._numerics.algebra import Floats, Indices

_ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
# A probability of 0 for a class that occurs would make the log loss infinite.
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class EstimatorFit(Fit):
    estimator: Any  # fitted
    reads_table: bool  # whether it takes the table as it is, and not dummy coded
    takes_gaps: bool  # whether it takes the coded table with its gaps, and not filled
    held_out_rows: Any

    def predictions(self) -> Predictions:
        if self.method.for_classes:
            probabilities = self.estimator.predict_proba(self.held_out_rows)[:, 1]
            predicted = logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        else:
            predict = getattr(self.estimator, "_predict_quietly", self.estimator.predict)
            predicted = predict(self.held_out_rows)
        m = self.fold.data.Y.shape[1]
        departures = np.asarray(predicted, dtype=float).reshape(len(self.rows), m).T
        return Predictions(np.zeros((m, 1)), departures[None])


class Estimator(Method):
    """Fits a copy of the estimator as it stands. `scale` and `include` do not touch it."""

    several_responses = True
    reads_numbers = False

    def __init__(self, estimator: Any, for_classes: bool) -> None:
        self.estimator, self.for_classes = estimator, for_classes
        self.name = self.label = type(estimator).__name__
        if for_classes and not hasattr(estimator, "predict_proba"):
            raise ValueError(
                f"y holds two classes, which are scored by log loss, and {self.name} has no "
                "predict_proba. Use a classifier that gives probabilities."
            )
        parts = [estimator, *estimator.get_params().values()]
        self.reads_table = any(map(_reads_tables, parts))
        self.takes_gaps = _takes_gaps(estimator)

    def fit_folds(self, folds: Sequence[Fold], grid: Grid) -> Iterator[Fit]:
        for fold in folds:
            data, train = fold.data, fold.split.train
            table = self._table(fold)
            training, held_out = (
                table.iloc[rows].copy() if data.named else table.iloc[rows].to_numpy(copy=True)
                for rows in (fold.own_split.train, fold.own_split.test)
            )
            y = data.y[train].astype(int) if self.for_classes else data.y[train]
            estimator = clone(self.estimator)
            options: dict[str, Any] = {}
            if data.groups is not None:
                options |= _hand_over_groups(estimator, training, y, data.groups[train])
            if data.weights is not None:
                options |= dict.fromkeys(self._weight_arguments(), data.weights[train])
            try:
                # The arguments are addressed by step, which metadata routing would refuse.
                with config_context(enable_metadata_routing=False if options else None):
                    fitted = estimator.fit(training, y, **options)
            except Exception as error:
                error.add_note(f"This came from the method {self.name!r}.")
                raise
            yield EstimatorFit(
                self, fold, grid, "", fitted, self.reads_table, self.takes_gaps, held_out
            )

    def _table(self, fold: Fold) -> pd.DataFrame:
        """Dummy code any categories and fill any gaps, unless the estimator does so itself."""
        frame = fold.frame
        if self.reads_table:
            return frame
        all_numbers = all(dtype.kind in "fiub" for dtype in frame.dtypes)
        needs_no_check = self.takes_gaps and not fold.data.false_inputs
        if all_numbers and (needs_no_check or not fold.unfilled.has_gaps):
            return frame
        design = fold.unfilled if self.takes_gaps else fold.design
        names = frame.columns if all_numbers else list(map(str, design.coding.columns))
        return pd.DataFrame(design.matrix, frame.index, names)

    def _weight_arguments(self) -> list[str]:
        names, reaches_the_model = _weight_arguments(self.estimator)
        if not reaches_the_model:
            raise ValueError(
                f"The method {self.name!r} takes no sample_weight, so it cannot be fitted to "
                "weighted rows. Leave out either it or the weights."
            )
        return names


def _reads_tables(part: Any) -> bool:
    """Say whether this is an encoder, or one of hdreg's own estimators."""
    return isinstance(part, _ENCODERS) or (hasattr(part, "equation") and hasattr(part, "fit"))


def _takes_gaps(estimator: Any) -> bool:
    """Say whether it accepts NaN, or has an imputer among its parts."""
    parts = [estimator, *estimator.get_params().values()]
    if any(type(part).__module__.startswith("sklearn.impute") for part in parts):
        return True
    steps = [step for _, step in _steps(estimator)] or [estimator]
    return all(hasattr(s, "__sklearn_tags__") and get_tags(s).input_tags.allow_nan for s in steps)


def _steps(estimator: Any) -> list[tuple[str, Any]]:
    """Return the parts that are fitted to the same rows, with the prefix for their arguments."""
    if isinstance(estimator, Pipeline):
        return [(f"{name}__", step) for name, step in estimator.steps if hasattr(step, "fit")]
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return [("", estimator.regressor)]
    return []


def _hand_over_groups(estimator: Any, X: Any, y: Floats, groups: Indices) -> dict[str, Any]:
    """Return the arguments that pass on the groups. A part with none gets its folds."""
    if steps := _steps(estimator):
        return {
            prefix + name: groups
            for prefix, step in steps
            for name in _hand_over_groups(step, X, y, groups)
        }
    cv: Any = getattr(estimator, "cv", None)
    if hasattr(cv, "split") and ignores_groups(cv):
        return {}
    if has_fit_parameter(estimator, "groups"):
        return {"groups": groups}
    if hasattr(cv, "split"):
        estimator.set_params(cv=list(cv.split(X, y, groups)))
    return {}


def _weight_arguments(estimator: Any) -> tuple[list[str], bool]:
    """Name the arguments of `fit` that take weights, and say whether the last step has one."""
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    if not (steps := [("", estimator.estimator)] if is_search else _steps(estimator)):
        takes = has_fit_parameter(estimator, "sample_weight")
        return ["sample_weight"] if takes else [], takes
    found = [(prefix, *_weight_arguments(step)) for prefix, step in steps]
    return [prefix + name for prefix, names, _ in found for name in names], found[-1][2]
