"""Turn the engine's final fit into a record that needs no training row."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from hdreg._engine.data import Data
from hdreg._engine.fits import LinearFit
from hdreg._engine.fold import Fold
from hdreg._tables.design import Coding, Levels, encode
from hdreg._tables.gaps import medians
from hdreg._tables.linear import LinearModel
from hdreg._tables.preparation import Preparation, words_of
from hdreg.methods.estimator import EstimatorFit
from hdreg.models.fitted import About, FittedModel, Projection, Scale
from hdreg.models.own import AsNumbers, AsTable, OwnEstimator
from hdreg.models.validity import Inputs, Mask


def record_of(fit: LinearFit | EstimatorFit, about: About, scale: Scale) -> FittedModel:
    """Describe the inputs, and give each response its predictor."""
    fold, data = fit.fold, fit.fold.data
    is_coded = data.prepare is None and not (isinstance(fit, EstimatorFit) and fit.reads_table)
    inputs = Inputs.of(data.frame, data.design.coding.levels if is_coded else None, _unwanted(fit))
    step = fold.preparation
    if step:
        fills = _fills_before(step.transformer, inputs, data)
        step = replace(step, words=_forgetting(step.words, _unwanted(fit)), fills=fills)
        inputs = replace(inputs, used=_not_dropped(step.transformer, inputs.names))
    names = tuple("y" if name is None else str(name) for name in data.response.names)
    record = FittedModel(about, inputs, names, (), scale, data.response.classes)
    if isinstance(fit, EstimatorFit):
        return _with_estimator(record, fit, step)
    return _with_equations(record, fit, step)


def _with_equations(record: FittedModel, fit: LinearFit, step: Preparation | None) -> FittedModel:
    fold, coding, inputs = fit.fold, _coding_for_new_rows(fit.fold), record.inputs
    equations = tuple(
        LinearModel(coding, coef, float(intercept), step)
        for coef, intercept in zip(np.atleast_2d(fit.coef), np.ravel(fit.intercept), strict=True)
    )
    support = np.any([equation.support for equation in equations], axis=0)
    altered = _altered(fold) if step else frozenset[Hashable]()
    if not step:
        inputs = replace(inputs, used=support)
    elif not altered and coding.terms.isin(inputs.names).all():  # it only filled or chose columns
        inputs = replace(inputs, used=inputs.names.isin(coding.terms[support]))
    parts = fit.components()
    projection = Projection(fold.means, fold.multipliers, *parts) if parts else None
    return replace(
        record, inputs=inputs, predictors=equations, projection=projection, altered=altered
    )


def _with_estimator(
    record: FittedModel, fit: EstimatorFit, step: Preparation | None
) -> FittedModel:
    data, table, inputs = fit.fold.data, fit.fold.frame, record.inputs
    hand_over: AsTable | AsNumbers
    if fit.reads_table:
        fills = None if step else _fills_before(fit.estimator, inputs, data)
        hand_over = AsTable(table.columns, _forgetting(words_of(table), _unwanted(fit)), fills)
        if not step:
            inputs = replace(inputs, used=_not_dropped(fit.estimator, inputs.names))
    else:
        coding = _coding_for_new_rows(fit.fold)
        all_numbers = all(dtype.kind in "fiub" for dtype in table.dtypes)
        columns = table.columns if all_numbers else pd.Index(map(str, coding.columns))
        hand_over = AsNumbers(coding, columns, fit.takes_gaps)
    predictors = tuple(
        OwnEstimator(fit.estimator, number, data.has_classes, data.named, step, hand_over)
        for number in range(len(record.responses))
    )
    return replace(record, inputs=inputs, predictors=predictors)


def _unwanted(fit: LinearFit | EstimatorFit) -> set[Hashable]:
    """Name the columns whose labels must not be kept: the groups', and any that a step drops."""
    data, step = fit.fold.data, fit.fold.preparation
    estimator = fit.estimator if isinstance(fit, EstimatorFit) and fit.reads_table else None
    first_reader = step.transformer if step else estimator
    names = data.frame.columns
    return {*data.false_inputs, *names[~_not_dropped(first_reader, names)].tolist()}


def _forgetting(words: Levels, unwanted: set[Hashable]) -> Levels:
    return {name: () if name in unwanted else levels for name, levels in words.items()}


def _coding_for_new_rows(fold: Fold) -> Coding:
    """Return the fold's coding, with the values that stand in for a gap and for a new level."""
    coding, weights = fold.design.coding, fold.data.weights
    if weights is not None:
        weights = weights[fold.split.train]
    is_dummy = coding.terms.isin(list(coding.levels))[coding.term_of]
    matrix = fold.design.matrix if fold.split.n_train == fold.split.n else fold.training_matrix
    if not is_dummy.any():
        return replace(coding, stand_ins=medians(matrix, weights))
    stand_ins = np.average(matrix, axis=0, weights=weights)
    stand_ins[~is_dummy] = medians(matrix[:, ~is_dummy], weights)
    return replace(coding, stand_ins=stand_ins)


def _fills_before(step: Any, inputs: Inputs, data: Data) -> dict[Hashable, Any] | None:
    """Return the medians for a reader's step that has no imputer, and met no gap in training."""
    parts = [step, *step.get_params().values()]
    imputes = any(type(part).__module__.startswith("sklearn.impute") for part in parts)
    if imputes or inputs.had_gaps.any() or not inputs.is_number.any():
        return None
    numbers = data.frame.iloc[:, np.flatnonzero(inputs.is_number)]
    values = medians(encode(numbers, {}), data.weights)
    return dict(zip(numbers.columns.tolist(), values.tolist(), strict=True))


def _not_dropped(step: Any, names: pd.Index) -> Mask:
    """Mark the inputs that a reader's step reads: all but those that a ColumnTransformer drops."""
    first = step[0] if isinstance(step, Pipeline) else step
    if not isinstance(first, ColumnTransformer):
        return np.ones(len(names), dtype=bool)
    read, positions = np.zeros(len(names), dtype=bool), pd.Series(np.arange(len(names)), names)
    for _, transformer, columns in first.transformers_:
        if not (isinstance(transformer, str) and transformer == "drop"):
            ends = [columns.start, columns.stop] if isinstance(columns, slice) else columns
            by_name = any(isinstance(end, str) for end in np.ravel(np.array(ends, dtype=object)))
            read[positions.loc[columns] if by_name else positions.iloc[columns]] = True
    return read


def _altered(fold: Fold) -> frozenset[Hashable]:
    """Return the columns whose values `prepare` changes under the same name, gaps aside."""
    coding, matrix = fold.design.coding, fold.training_matrix
    raw = fold.data.frame.iloc[fold.split.train, :]
    starts = coding.term_of.searchsorted(np.arange(len(coding.terms)))
    return frozenset(
        term
        for term, start in zip(coding.terms.tolist(), starts, strict=True)
        if term in raw.columns and term not in coding.levels
        if not (raw[term].isna() | (raw[term] == matrix[:, start])).all()
    )
