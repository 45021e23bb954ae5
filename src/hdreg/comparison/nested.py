"""Score several methods on the same outer folds, with each one's tuning nested inside."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hdreg._engine.data import Data
from hdreg._engine.fits import Fit
from hdreg._engine.fold import Fold
from hdreg._engine.method import Method, NotApplicable
from hdreg._engine.nesting import check_rule, fit_at, tuned_fits, work_of
from hdreg._engine.splits import INNER_FOLDS, Plan
from hdreg._engine.tuning import held_out_loss
from hdreg._numerics.algebra import Floats
from hdreg._numerics.progress import tracked
from hdreg._numerics.threads import across, one_thread
from hdreg._solvers.table import Split
from hdreg.comparison.result import Comparison, Recipe
from hdreg.methods import find_method
from hdreg.methods.estimator import Estimator
from hdreg.methods.subsets import QuickBestSubset

OUTER_FOLDS = 10
DEFAULTS = ("baseline", "ols", "forward", QuickBestSubset(), "pcr", "pls", "ridge", "lasso")
DEFAULTS_FOR_SEVERAL = ("baseline", "ols", "pcr", "pls", "ridge")
DEFAULTS_FOR_CLASSES = ("baseline", "ridge", "lasso", "elastic_net")


@one_thread()
def compare_methods(
    X: Any,
    y: Any,
    methods: Any = None,
    cv: Any = OUTER_FOLDS,
    inner_cv: Any = INNER_FOLDS,
    groups: Any = None,
    *,
    scale: bool = True,
    rule: str = "best",
    sample_weight: Any = None,
    include: Any = None,
    prepare: Any = None,
) -> Comparison:
    """Score several methods by nested cross-validation.

    In each outer fold, every method is tuned and refitted on the training rows alone, as
    `TunedRegressor` or `TunedClassifier` would do it, and scored on the rows held out.

    Parameters
    ----------
    X, y
        As in `cv_curve`: y may be one response, several, or two classes. Unless you name the
        `methods`, a y of only two numbers, such as 0 and 1, is two classes too.
    methods : list, or dict with a name for each, optional
        Any of ``"baseline"`` (the training mean), ``"ols"``, the methods of `cv_curve`, and
        scikit-learn estimators or pipelines of your own. Those are fitted as they stand, with
        categories dummy coded unless they have an encoder or a ``ColumnTransformer``, and gaps
        filled unless they have an imputer or accept NaN. By default: the baseline, least squares,
        forward and best-subset selection, PCR, PLS, ridge and the lasso, less any that is undefined
        or too slow; or for classes, the baseline, ridge, the lasso and the elastic net. A method
        that is named but does not apply is an error.
    cv : int, "blocks", "shuffle" or scikit-learn splitter
        The folds that score, as in `cv_curve`, but ten by default. Fewer can leave even a large
        difference within the noise.
    inner_cv : int or scikit-learn splitter
        The folds of each training set that tune. A number of them is of the same kind as `cv`:
        in blocks, shuffled, in whole groups, or forwards in time.
    groups : array of shape (n,), optional
        Labels, such as batches, for rows that must stay in the same fold. A group splitter inside
        an estimator of your own gets them too.
    scale : bool
        Whether our methods standardise the columns in each training set.
    rule : {"best", "best_1se"}
        How the inner folds choose. Score the rule that you will use.
    sample_weight : array of shape (n,), optional
        How much each row counts in fitting and in scoring.
    include : list of column names, optional
        Terms that our methods always keep and never penalise. The baseline stays the mean.
    prepare : scikit-learn transformer, optional
        A step before every method, fitted afresh in each outer and inner fold.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from hdreg import compare_methods
    >>> from hdreg.datasets import load_diabetes
    >>> data = load_diabetes()
    >>> methods = {"PLS": "pls", "lasso": "lasso", "neighbours": KNeighborsRegressor()}
    >>> result = compare_methods(data.X, data.y, methods)
    >>> result.table["within_noise"].to_dict()
    {'PLS': True, 'lasso': True, 'neighbours': False}
    >>> result.beats_baseline
    True
    """
    check_rule(rule)
    data = Data.of(X, y, sample_weight, scale, prepare, include, groups=groups)
    is_two_numbers = not data.has_classes and data.y.ndim == 1 and len(pd.unique(data.y)) == 2
    if is_two_numbers and methods is None:
        data = Data.of(X, y, sample_weight, scale, prepare, include, classes=True, groups=groups)
    entries = _entries(methods, data)
    outer = data.plan(cv, OUTER_FOLDS)
    splits = data.splits(outer)
    inner = outer.inside(inner_cv, splits, data.line_up)
    if len(splits) < 2:
        raise ValueError("cv gave one fold. Telling a difference from noise takes at least two.")

    contest = _Contest(data, inner, rule, entries, may_drop_out=methods is None)
    results = across(contest.score, splits, *work_of(data, list(entries.values())))
    scored, baseline = zip(
        *(next(results) for _ in tracked(splits, "Comparing", "folds")), strict=True
    )

    # The final model is tuned on the user's own kind of folds, if they chose one.
    final_cv = cv if isinstance(cv, str) else inner_cv if isinstance(outer.cv, int) else outer.cv
    kept = {label: method for label, method in entries.items() if label not in contest.left_out}
    losses = {label: np.array([fold[label].losses for fold in scored]) for label in kept}
    index, labels = pd.RangeIndex(1, len(splits) + 1, name="fold"), pd.Index(kept, name="method")
    chosen = {
        label: [fold[label].value for fold in scored] for label in kept if kept[label].parameters
    }
    held_out_weight = sum(data.weight_of(split.test) for split in splits)
    return Comparison(
        pd.DataFrame({label: data.loss.combined(losses[label]) for label in kept}, index, labels),
        pd.DataFrame(chosen, index).rename_axis(columns="method"),
        {label: contest.left_out[label] for label in entries if label not in kept},
        held_out_weight / sum(data.weight_of(split.train) for split in splits),
        pd.Series(data.loss.combined(np.array(baseline)), index, name="baseline"),
        outer.note,
        _methods=kept,
        _loss=data.loss,
        _gap_note=data.gap_note if any(map(_has_gaps_filled, kept.values())) else "",
        _column_note=data.column_note,
        _by_response=pd.DataFrame(
            [losses[label].mean(axis=0) for label in kept], labels, list(data.response.names)
        ),
        _auc=[_auc([fold[label] for fold in scored]) for label in kept]
        if data.has_classes
        else None,
        _recipe=Recipe(data.copy(), final_cv, rule, outer),
    )


def _entries(methods: Any, data: Data) -> dict[str, Method]:
    """Return each method under the label that it is to have."""
    if methods is None:
        several = DEFAULTS_FOR_SEVERAL if data.y.ndim > 1 else DEFAULTS
        methods = DEFAULTS_FOR_CLASSES if data.has_classes else several
    if isinstance(methods, Mapping):
        entries = {str(label): find_method(entry, data) for label, entry in methods.items()}
    else:
        entries = {}
        for entry in [methods] if isinstance(methods, str) or hasattr(methods, "fit") else methods:
            method = find_method(entry, data)
            if entries.setdefault(method.name, method) is not method:
                raise ValueError(f"Two methods are called {method.name}. Name them, in a dict.")
    if not entries:
        raise ValueError("methods is empty. Name at least one, or leave it out to compare all.")
    for label, method in entries.items():
        if isinstance(method, Estimator):  # so that its errors can say which one it is
            method.name = method.label = label
    return entries


def _has_gaps_filled(method: Method) -> bool:
    if isinstance(method, Estimator):
        return not (method.reads_table or method.takes_gaps)
    return method.reads_numbers


class _Score(NamedTuple):
    """How one method did in one outer fold."""

    value: Any  # that its inner folds chose
    losses: Floats  # for each response
    pairs: float = 0  # of held-out rows in different classes, weighted
    auc: float = 0  # the share of those that it put in the right order


class _Contest:
    """The methods, of which those that nobody asked for may drop out along the way."""

    def __init__(
        self, data: Data, inner: Plan, rule: str, entries: dict[str, Method], may_drop_out: bool
    ) -> None:
        self.data, self.inner, self.rule = data, inner, rule
        self.entries, self.may_drop_out = entries, may_drop_out
        self.left_out: dict[str, str] = {}

    def score(self, split: Split) -> tuple[dict[str, _Score], Floats]:
        """Score each method in one outer fold, and the baseline whether or not it is one."""
        fold = Fold(self.data, split)
        while True:
            running = {label: m for label, m in self.entries.items() if label not in self.left_out}
            try:
                fits = tuned_fits(fold, self.inner, list(running.values()), self.rule)
                break
            except NotApplicable as error:
                if not self.may_drop_out or error.method is None:
                    raise NotApplicable(f"{error} Take that method out of methods.") from None
                self.left_out.setdefault(error.method.name, str(error))
        baseline = fit_at(fold, find_method("baseline", self.data), None)
        return dict(zip(running, map(_score, fits), strict=True)), held_out_loss(baseline)[0]


def _score(fit: Fit) -> _Score:
    data, predictions = fit.fold.data, fit.predictions()
    score = _Score(fit.value, held_out_loss(fit, predictions)[0])
    if not data.has_classes or np.ptp(classes := data.y[fit.rows]) == 0:
        return score
    from sklearn.metrics import roc_auc_score

    weights = None if data.weights is None else data.weights[fit.rows]
    auc = roc_auc_score(classes, predictions.departures[0, 0], sample_weight=weights)
    pairs = data.weight_of(fit.rows[classes == 0]) * data.weight_of(fit.rows[classes == 1])
    return score._replace(pairs=pairs, auc=float(auc))


def _auc(scores: list[_Score]) -> float:
    """Pool the pairs that share a fold. Ranking across folds would compare different models."""
    pairs = sum(score.pairs for score in scores)
    return sum(score.auc * score.pairs for score in scores) / pairs if pairs else np.nan
