"""Which rows train a model and which score it, in outer folds and in the folds inside them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import model_selection as ms

from hdreg._engine.queue import Queue
from hdreg._errors import suggest
from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.table import Split, is_partition
from hdreg._tables.frames import check_same_rows

INNER_FOLDS = 5
KINDS = ("blocks", "shuffle")


@dataclass(frozen=True, eq=False)
class Plan:
    """A way to cut some rows into folds: by a splitter, by groups, or by the default rule."""

    cv: Any  # a splitter, or a number of folds if there are groups or a queue
    groups: NDArray[Any] | None = None
    queue: Queue | None = None
    classes: bool = False  # whether y has classes, which each fold should have its share of

    @classmethod
    def make(
        cls,
        cv: Any,
        groups: NDArray[Any] | None,
        classes: bool,
        line_up: Callable[[], Queue],
        count: int,
    ) -> Self:
        """Check a user's `cv`. One that names a kind of folds gets `count` of them."""
        if isinstance(cv, str):
            return cls(_named(cv, count, groups, classes), groups, None, classes)
        if isinstance(cv, Integral):
            if int(cv) < 2:
                raise ValueError(f"Cross-validation needs at least 2 folds, not {cv}.")
            return cls(int(cv), groups, line_up() if groups is None else None, classes)
        splitter = ms.check_cv(cv)
        if groups is not None and ignores_groups(splitter):
            raise ValueError(
                "This cv ignores groups, so rows of one group could both train and score a model. "
                "Use a splitter such as GroupKFold, give cv a number of folds, or leave groups out."
            )
        return cls(splitter, groups, None, classes)

    @property
    def note(self) -> str:
        """A sentence or two on which folds these are."""
        cv = self.cv
        if self.queue:
            return self.queue.note
        if isinstance(cv, int | GroupBlocks) or type(cv) is ms.GroupKFold:
            return "The folds keep each group whole."
        if type(cv) in (ms.KFold, ms.StratifiedKFold) and cv.shuffle:
            return "The rows are shuffled into folds."
        if type(cv) is ms.KFold:
            return "The folds are consecutive blocks of rows."
        if type(cv).__name__.startswith("_"):  # scikit-learn's wrapper for a list
            return "The folds are those listed in cv."
        return f"The folds come from {type(cv).__name__}."

    @property
    def ordered(self) -> bool:
        """Whether the folds treat the rows as a record, in which neighbours may be alike."""
        if self.queue:
            return self.queue.jumps is None
        in_blocks = type(self.cv) is ms.KFold and not self.cv.shuffle
        return in_blocks or isinstance(self.cv, ms.TimeSeriesSplit | GroupBlocks)

    def splits(self, X: Any, y: Floats) -> list[Split]:
        """Cut the rows into folds."""
        n, cv = len(y), self.cv
        if self.queue:
            return _from_queue(self.queue, cv, y if self.classes else None)
        if type(cv) is ms.LeaveOneOut and n > 2:  # it would list n² training rows
            return [Split(n, test) for test in np.arange(n)[:, None]]
        if isinstance(cv, int):
            kind = ms.StratifiedGroupKFold if self.classes else ms.GroupKFold
            cv = kind(_at_most_one_each(cv, self.groups))
        elif type(cv) is ms.GroupKFold and cv.shuffle and self.groups is not None:
            count = _at_most_one_each(cv.n_splits, self.groups)
            cv = ms.GroupKFold(count, shuffle=True, random_state=cv.random_state)
        return _checked(cv.split(X, y, self.groups), n)

    def inside(self, inner_cv: Any, outer: list[Split], line_up: Callable[[], Queue]) -> "Plan":
        """Return the plan for the inner folds. A number of them follows the kind of the outer."""
        if isinstance(inner_cv, str):
            return replace(
                self, cv=_named(inner_cv, INNER_FOLDS, self.groups, self.classes), queue=None
            )
        if np.iterable(inner_cv):
            raise ValueError(
                "inner_cv must be a number or a splitter, as each training set differs."
            )
        if not isinstance(inner_cv, Integral):
            groups = None if ignores_groups(inner_cv) else self.groups
            return Plan(ms.check_cv(inner_cv), groups, None, self.classes)
        cv, k = self.cv, int(inner_cv)
        if k < 2:
            raise ValueError(f"inner_cv needs at least 2 folds, not {k}.")
        if isinstance(cv, GroupBlocks):
            return replace(self, cv=GroupBlocks(k))
        if isinstance(cv, int) or self.groups is not None:
            return replace(self, cv=k)
        if isinstance(cv, ms.TimeSeriesSplit):
            return replace(self, cv=ms.TimeSeriesSplit(k, gap=cv.gap))
        if hasattr(cv, "random_state") and getattr(cv, "shuffle", True):
            seed = cv.random_state if isinstance(cv.random_state, Integral) else 0
            return replace(self, cv=_shuffled(k, self.classes, seed))
        if isinstance(cv, ms.KFold | ms.StratifiedKFold):
            return replace(self, cv=type(cv)(k))
        if len(outer) > 2 and type(cv) is not ms.LeaveOneOut and is_partition(outer):
            # Folds made by hand may keep rows together for reasons of their own.
            labels = np.empty(outer[0].n, dtype=np.intp)
            for number, split in enumerate(outer):
                labels[split.test] = number
            return replace(self, cv=k, groups=labels)
        return replace(self, cv=k, queue=line_up())

    def take(self, rows: Indices) -> Self:
        """Return the same plan for some of the rows."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, groups=groups, queue=self.queue and self.queue.take(rows))


@dataclass(frozen=True)
class GroupBlocks:
    """A splitter for consecutive blocks of whole groups, in the order that they first appear."""

    n_splits: int

    def split(self, X: Any, y: Any, groups: Any) -> list[tuple[Indices, Indices]]:
        places = pd.factorize(groups)[0]
        count = _at_most_one_each(self.n_splits, groups)
        tests = Queue(places, np.zeros_like(places), None, "").cut(count)
        return [(np.delete(np.arange(len(places)), test), test) for test in tests]


def ignores_groups(splitter: Any) -> bool:
    """Say whether this is one of scikit-learn's splitters that take no notice of groups."""
    return type(splitter).__module__.startswith("sklearn.") and not (
        splitter.get_metadata_routing().consumes("split", ["groups"])
    )


def read_groups(groups: Any, X: Any, n: int) -> NDArray[Any] | None:
    """Check a user's `groups` against their X, which has n rows."""
    if groups is None:
        return None
    labels = np.array(groups)
    if labels.shape != (n,):
        raise ValueError(
            f"groups needs one label for each of the {n} rows, but has shape {labels.shape}."
        )
    check_same_rows(X, groups, "groups")
    if pd.isna(labels).any():
        raise ValueError("groups has missing labels. Label those rows, or drop them.")
    return labels


def _named(kind: str, k: int, groups: NDArray[Any] | None, classes: bool) -> Any:
    if kind not in KINDS:
        raise ValueError(
            f"cv must be a number of folds, 'blocks', 'shuffle' or a splitter, not {kind!r}. "
            + suggest(kind, KINDS)
        )
    if kind == "blocks":
        return ms.KFold(k) if groups is None else GroupBlocks(k)
    if groups is None:
        return _shuffled(k, classes, 0)
    return ms.GroupKFold(k, shuffle=True, random_state=0)


def _shuffled(k: int, classes: bool, seed: Any) -> Any:
    return (ms.StratifiedKFold if classes else ms.KFold)(k, shuffle=True, random_state=seed)


def _at_most_one_each(k: int, groups: Any) -> int:
    """Return k, or a fold for each group if they are fewer."""
    return max(2, min(k, len(pd.unique(groups))))


def _from_queue(queue: Queue, k: int, classes: Floats | None) -> list[Split]:
    n = len(queue.places)
    tests = queue.cut(k)
    if k > n or not all(1 <= len(test) <= n - 2 for test in tests):
        raise ValueError(f"{n} rows cannot be cut into {k} folds. Use fewer folds, or more rows.")
    if classes is not None and any(np.ptp(np.delete(classes, test)) == 0 for test in tests):
        # One block of time holds all of a class, so each class is cut into blocks of its own.
        tests = replace(queue, strata=classes.astype(np.intp)).cut(k)
    return [Split(n, test) for test in tests]


def _checked(pairs: Iterable[Any], n: int) -> list[Split]:
    positions, splits = np.arange(n), []
    for number, pair in enumerate(pairs, start=1):
        try:
            train, test = (positions[rows] for rows in pair)
        except IndexError as error:
            raise ValueError(
                f"Fold {number} must give rows by position, from 0 to {n - 1}."
            ) from error
        if len(train) < 2 or len(test) < 1:
            raise ValueError(
                f"Fold {number} has {len(train)} training and {len(test)} held-out rows. "
                "Each fold needs at least 2 and 1."
            )
        used = np.zeros(n, dtype=bool)
        used[train] = True
        if used[test].any():
            raise ValueError(f"Fold {number} trains on rows that it also holds out.")
        used[test] = True
        the_rest = len(train) + len(test) == n and used.all()
        splits.append(Split(n, test, None if the_rest else np.sort(train)))
    if not splits:
        raise ValueError("cv gave no folds. A generator can be used only once: pass the splitter.")
    return splits
