"""Cross-validate one method over its whole grid."""

from typing import Any

import numpy as np
import pandas as pd

from hdreg._engine.data import Data
from hdreg._engine.method import Method, given_parameters
from hdreg._engine.splits import Plan
from hdreg._engine.tuning import tune
from hdreg._numerics.threads import one_thread
from hdreg.curves.curve import Curve, HeldOut
from hdreg.methods import find_method


@one_thread()
def cv_curve(
    X: Any,
    y: Any,
    method: str | Method = "pls",
    cv: Any = 5,
    grid: Any = None,
    *,
    scale: bool = True,
    groups: Any = None,
    sample_weight: Any = None,
    include: Any = None,
    prepare: Any = None,
) -> Curve:
    """Cross-validate one method at every value of its hyperparameters.

    Filling, centring, scaling and selection are repeated inside each fold, so the errors are those
    of the equivalent scikit-learn pipeline.

    Parameters
    ----------
    X : DataFrame or array of shape (n, p)
        The predictors. Categorical columns are dummy coded. A gap in a number is filled by the
        median of the training rows, and a gap in a category is a level of its own.
    y : Series or array of shape (n,), or a table of several responses
        Numbers are scored by squared error. Two labels (text, booleans or a category) are classes,
        which are fitted by logistic regression and scored by log loss.
    method : str or Method
        ``"pls"``, ``"pcr"``, ``"ridge"``, ``"lasso"``, ``"elastic_net"``, ``"relaxed_lasso"``,
        ``"forward"``, ``"backward"``, ``"best"``, or a `Method` of your own. The first three take
        several responses. Classes take ``"ridge"``, ``"lasso"`` and ``"elastic_net"``.
    cv : int, "blocks", "shuffle", scikit-learn splitter or list of (train, test) positions
        A number gives consecutive blocks, unless the table is sorted by y or by a column: then
        short runs are dealt to the folds in turn. Copies of a row stay in one fold. With `groups`
        a number means ``GroupKFold(cv)``, or a fold for each if they are fewer. ``"blocks"`` and
        ``"shuffle"`` give five folds of that kind, and a splitter is obeyed as it stands.
    grid : list, dict of lists, or DataFrame, optional
        The values to try: components (from 1), `alpha`, or size (columns, from 0). By default,
        every count that all folds can fit, or 100 penalties, and smaller ones too for as long as
        the lowest error may lie below them. For two hyperparameters, a dict such as
        ``{"l1_ratio": [0.5, 1]}`` is crossed with the defaults of any that it leaves out, and a
        DataFrame has a row for each setting.
    scale : bool
        Whether to divide each column by its standard deviation in the training rows. Columns are
        always centred. Several responses are put on one scale too, in PLS and in the mean error.
    groups : array of shape (n,), optional
        Labels, such as batches, for rows that must stay in the same fold.
    sample_weight : array of shape (n,), optional
        How much each row counts in filling, scaling, fitting and scoring. A weight of 2 is the
        same as two copies of the row in one fold. `prepare` is fitted without weights.
    include : list of column names, optional
        Terms that are in every model and never penalised. Components and sizes count what is added
        to them. The columns of an array are called ``"x0"``, ``"x1"`` and so on.
    prepare : scikit-learn transformer, optional
        A step, such as an imputer or a spectral filter, that is fitted afresh to the training
        rows of each fold. It gets the table as it is, missing values included.

    Returns
    -------
    Curve

    Notes
    -----
    `alpha` and `l1_ratio` are scikit-learn's. What an `l1_ratio` means depends on the units of y,
    so the default ones are converted to those units, and give the same fit in any. The relaxed
    lasso's `gamma`, and `alpha` for classes, are glmnet's gamma and lambda.

    Components beyond the rank of a fold add nothing to its model. A categorical term enters a
    subset whole, and each size has the model that a search with that ``max_size`` ends on.
    A held-out row whose level no training row has is predicted as the average level is.

    The lowest error on a curve is optimistic, because it was chosen for being lowest.
    `compare_methods` scores a tuned model on rows that took no part in the tuning.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from hdreg import cv_curve
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> curve = cv_curve(X, y, method="pls")
    >>> curve.best_1se
    2
    """
    data = Data.of(X, y, sample_weight, scale, prepare, include, groups=groups)
    found = find_method(method, data)
    if not found.parameters:
        raise ValueError(
            f"The method {found.name!r} has nothing to tune, so it has no curve. "
            "Score it with compare_methods."
        )
    return curve_of(data, found, data.plan(cv), grid)


def curve_of(data: Data, method: Method, plan: Plan, grid: Any) -> Curve:
    """Run :func:`cv_curve` on a table that has been checked already."""
    splits = data.splits(plan)
    (scores,) = tune(data, [method], splits, grid, keep_predictions=True)
    index, tests = scores.grid.index(), [split.test for split in splits]
    fold_numbers = pd.RangeIndex(1, len(splits) + 1, name="fold")
    bases, departures = zip(*scores.predictions, strict=True)
    given = given_parameters(method, grid)
    return Curve(
        method.name,
        pd.DataFrame(data.loss.combined(scores.losses), index, fold_numbers, copy=False),
        tuple(map(len, tests)),
        plan.note,
        routes=scores.routes,
        _method=method,
        _loss=data.loss,
        _gap_note=data.gap_note,
        _column_note=data.column_note,
        _responses=data.response.names,
        _by_response=scores.losses.mean(axis=1) if data.y.ndim > 1 else None,
        _fold_weights=tuple(map(data.weight_of, tests)),
        _ceilings={
            p.name: min(p.most, scores.most_columns if p.counts_columns else np.inf)
            for p in method.parameters
            if p.name in given
        },
        _held_out=HeldOut(data.frame.index, tests, bases, departures, data.response.names),
    )
