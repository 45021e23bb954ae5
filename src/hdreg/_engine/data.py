"""A reader's table, with all that must be repeated inside each of its folds."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from hdreg._engine.default_folds import line_up
from hdreg._engine.fold import Coded, Fold
from hdreg._engine.losses import LogLoss, Loss, SquaredError
from hdreg._engine.queue import Queue
from hdreg._engine.response import Response, read_response, read_weights
from hdreg._engine.splits import Plan, read_groups
from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.lazy import lazy
from hdreg._solvers.table import CrossProducts, Split
from hdreg._tables.columns import has_identifiers, with_levels_merged
from hdreg._tables.design import Design, code
from hdreg._tables.frames import as_table, has_names, is_numpy_numbers
from hdreg._tables.gaps import gap_note
from hdreg._tables.identifiers import counter_note, counters, false_inputs
from hdreg._tables.preparation import check_prepare

# Folds are fitted together until there are this many, or they could hold this many numbers.
BATCH_FOLDS = 10
BATCH_NUMBERS = 30_000_000


@dataclass(eq=False)
class Data:
    """Rows of X and y, to be prepared, filled, coded and scaled afresh in each training set."""

    frame: pd.DataFrame
    y: Floats  # a vector, or a column for each response. Two classes are 0 and 1
    response: Response
    weights: Floats | None
    groups: NDArray[Any] | None
    scale: bool
    prepare: Any
    include: tuple[Hashable, ...]
    named: bool  # whether X came with names; if not, a reader's own code gets it as an array
    column_note: str = ""  # the columns that a reader should look at: counters, and merged levels
    # Judged once, on all the rows, since within a fold the levels of any category have fewer.
    has_identifiers: bool = False
    false_inputs: dict[Hashable, str] = field(default_factory=dict)  # each with the reason

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        scale: bool = True,
        prepare: Any = None,
        include: Any = None,
        classes: bool | None = None,
        named: bool | None = None,
        groups: Any = None,
    ) -> Self:
        """Check what a user gave. The cells of X wait until a method needs them as numbers."""
        check_prepare(prepare)
        frame = as_table(X)
        values, response = read_response(y, X, len(frame), classes)
        if len(frame) < 2:
            raise ValueError(f"A regression needs at least 2 rows, and X has {len(frame)}.")
        weights = read_weights(sample_weight, X, len(frame))
        groups = read_groups(groups, X, len(frame))
        if isinstance(include, str) or not np.iterable(include):
            include = () if include is None else [include]
        named = has_names(X) if named is None else named
        include, counting = tuple(include), counters(frame)
        suspects = false_inputs(frame, counting, values, groups)
        refused = {name: why for name, why in suspects.items() if name not in include}
        merge_note, has_ids = "", False
        if not is_numpy_numbers(frame):
            frame, merge_note = with_levels_merged(frame)
            has_ids = has_identifiers(frame)
        note = " ".join(filter(None, [counter_note(counting), merge_note]))
        options = (bool(scale), prepare, include, named)
        return cls(frame, values, response, weights, groups, *options, note, has_ids, refused)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out of a pickle what can be computed again."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def has_classes(self) -> bool:
        return self.response.classes is not None

    @property
    def Y(self) -> Floats:
        """`y` with a column for each response, even if there is one."""
        return self.y.reshape(len(self.y), -1)

    @lazy
    def loss(self) -> Loss:
        if self.has_classes:
            return LogLoss()
        if self.y.ndim == 1 or not self.scale:
            return SquaredError(np.ones(self.Y.shape[1]))
        deviations = self.y - np.average(self.y, axis=0, weights=self.weights)
        variances = np.average(deviations**2, axis=0, weights=self.weights)
        return SquaredError(np.where(np.ptp(self.y, axis=0) > 0, variances, 1.0))

    @lazy
    def design(self) -> Design:
        """The table in numbers, unprepared and with its gaps. Coding learns only the levels."""
        return code(self.frame, self.y, gaps=True, refused=self.false_inputs)

    @lazy
    def shared(self) -> Coded | None:
        """The numbers that all folds can use, or None if each must prepare or fill its own."""
        if self.prepare is not None or self.design.has_gaps:
            return None
        return Coded(self, self.design, np.arange(len(self.y)))

    @lazy
    def whole(self) -> Fold:
        """The fold that trains on every row."""
        return Fold(self, self._without_weightless(Split(len(self.y), np.arange(0))))

    @lazy
    def gap_note(self) -> str:
        """Say how many gaps are filled, if any are."""
        if self.prepare is not None or (self.shared and not self.design.coding.levels):
            return ""
        return gap_note(self.frame)

    def false_outputs(self, outputs: pd.Index) -> dict[Hashable, str]:
        """Find the first column that `prepare` made of each false input, going by its name."""
        found = {}
        for name, why in self.false_inputs.items():
            names = {str(name), *(f"{name}_{value}" for value in self.frame[name].unique())}
            made = [output for output in outputs if str(output).rpartition("__")[2] in names]
            if made and made[0] not in self.include:
                found[made[0]] = why
        return found

    def weight_of(self, rows: Indices) -> float:
        return float(len(rows) if self.weights is None else self.weights[rows].sum())

    def take(self, rows: Indices) -> Self:
        """Return some of the rows, with categories coded as they are here."""
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        part = replace(
            self, frame=self.frame.iloc[rows], y=self.y[rows], weights=weights, groups=groups
        )
        if self.prepare is None:
            part.__dict__["design"] = self.design.take(rows)
        return part

    def copy(self) -> Self:
        """Return the same data, safe from what a user later does to their own objects."""
        prepare = None if self.prepare is None else clone(self.prepare)
        return replace(self, frame=self.frame.copy(), y=self.y.copy(), prepare=prepare)

    def as_given(self) -> tuple[Any, Any]:
        """Return X and y as a user would give them: y in its labels, and an array as an array."""
        names, classes = self.response
        if self.y.ndim > 1:
            y: Any = pd.DataFrame(self.y, self.frame.index, list(names))
        else:
            values = self.y if classes is None else pd.Index(classes)[self.y.astype(int)]
            y = pd.Series(values, self.frame.index, name=names[0])
        return (self.frame, y) if self.named else (self.frame.to_numpy(), y.to_numpy())

    def line_up(self) -> Queue:
        return line_up(self.frame, self.Y[:, 0], self.has_classes)

    def plan(self, cv: Any, count: int = 5) -> Plan:
        """Check a user's `cv`. One that names a kind of folds gets `count` of them."""
        return Plan.make(cv, self.groups, self.has_classes, self.line_up, count)

    def splits(self, plan: Plan) -> list[Split]:
        """Cut the rows into folds, and check that each can be fitted and scored."""
        splits = [self._without_weightless(split) for split in plan.splits(self.frame, self.y)]
        # A fold that holds out only weightless rows has nothing to say.
        splits = [split for split in splits if len(split.test)]
        if not splits or any(split.n_train < 2 for split in splits):
            raise ValueError(
                "sample_weight is zero for so many rows that a fold has none to score, or fewer "
                "than two to fit. Drop those rows before they are cut into folds."
            )
        if labels := self.response.classes:
            for split in splits:
                if np.ptp(trained := self.y[split.train]) == 0:
                    raise ValueError(
                        f"One fold has no training row of the class {labels[int(1 - trained[0])]!r}"
                        ". A number of folds, or StratifiedKFold, shares each class among the "
                        "folds. That takes two separate rows or groups of it, and three if the "
                        "tuning is nested."
                    )
        return splits

    def batches(self, splits: list[Split]) -> Iterator[list[Fold]]:
        """Yield the folds a few at a time, so that memory does not grow with their number."""
        size, shared = self.batch_size, self.shared
        at_once = splits if len(splits) <= size else []
        products = CrossProducts(shared.table, at_once) if shared else None
        for start in range(0, len(splits), size):
            yield [Fold(self, split, products) for split in splits[start : start + size]]

    @property
    def batch_size(self) -> int:
        n, p = self.frame.shape if self.prepare is not None else self.design.matrix.shape
        numbers_each = p * min(n, p) if self.shared else 2 * n * p
        return max(1, min(BATCH_FOLDS, BATCH_NUMBERS // numbers_each))

    def _without_weightless(self, split: Split) -> Split:
        """Leave out the rows of weight zero, which must not count even as rows."""
        if self.weights is None or self.weights.all():
            return split
        test, train = (rows[self.weights[rows] > 0] for rows in (split.test, split.train))
        return Split(split.n, test, train)
