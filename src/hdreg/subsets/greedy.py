"""Forward and backward stepwise search. Both take ``[A b]`` with columns of length 1 or 0.

A term of many columns lowers the RSS more by chance alone, so terms compete on the p-value of
their partial F test. Among terms of one column, that is the order of their RSS.
"""

from bisect import bisect_left
from copy import copy
from typing import Self

import numpy as np
from scipy import linalg, special

from hdreg._numerics.algebra import Floats, Indices, inverse_fit, invertible_triangle, to_beat
from hdreg._numerics.progress import with_progress
from hdreg.subsets.remainder import Remainder


def forward(data: Floats, term_of: Indices, max_size: int, dof: int) -> dict[int, Indices]:
    """Add the most significant term that fits within ``max_size``, until none does.

    With the model so far taken out of the columns and the response, adding column a lowers the
    RSS by (aᵀr)²/aᵀa, where r is the residual. ``dof`` is the empty model's degrees of freedom.
    """
    search = _Forward(data, term_of, max_size, dof)
    path = {0: search.model}
    for _ in with_progress(range(max_size), "Searching", "steps", max_size):
        if not (term := search.best_term(max_size)):
            break
        search.add(term)
        path[search.size] = search.model
    return path


def forward_within(data: Floats, term_of: Indices, sizes: Indices, dof: int) -> dict[int, Indices]:
    """Return, for each size, the model at which `forward` ends if that is its ``max_size``.

    The searches share their steps. A smaller one branches off at the first term it has no room for.
    """
    models: dict[int, Indices] = {}

    def grow(search: _Forward, limits: list[int]) -> None:
        while term := search.best_term(limits[-1]):
            cut = bisect_left(limits, search.size + len(term))
            too_small, limits = limits[:cut], limits[cut:]
            if too_small == [search.size]:
                models[search.size] = search.model
            elif too_small:
                grow(search.branch(), too_small)
            search.add(term)
        models.update(dict.fromkeys(limits, search.model))

    grow(_Forward(data, term_of, int(sizes.max()), dof), sorted(sizes.tolist()))
    return dict(sorted(models.items()))


class _Forward:
    """A forward search, part of the way along."""

    def __init__(self, data: Floats, term_of: Indices, max_size: int, dof: int) -> None:
        self.blocks, self.dof = _blocks(term_of), dof
        self.rest = Remainder(data, list(self.blocks.values()), max_size)
        self.widths = np.bincount(term_of)[term_of]
        self.waiting = np.diff(term_of, prepend=-1) != 0  # the first column of each term
        self.model = np.arange(0)
        self.pending: list[int] = []  # columns of the model that `rest` has yet to take out
        self.merits: Floats | None = None  # of the waiting terms, until one is added

    @property
    def size(self) -> int:
        return len(self.model)

    def branch(self) -> Self:
        other = copy(self)
        other.rest, other.waiting = self.rest.branch(), self.waiting.copy()
        return other

    def best_term(self, max_size: int) -> list[int]:
        """Return the columns of the most significant term that fits, or none if none does."""
        self.waiting &= self.widths <= max_size - self.size
        if not self.waiting.any():
            return []
        if self.merits is None:
            self.rest.blocks.keep(self.waiting)
            for column in self.pending:  # only now, since a search's last term needs no such work
                self.rest.take_out(column)
            self.pending = []
            self.merits, ranks, rss = self.rest.gains(self.waiting)
            if self.blocks:
                gains, ranks = self.merits[self.waiting], ranks[self.waiting]
                dof = self.dof - self.rest.rank - ranks
                self.merits[self.waiting] = _evidence(gains, rss - gains, ranks, dof)
        merits = np.where(self.waiting, self.merits, -1)
        first = int(np.argmax(merits >= to_beat(merits.max())))
        return self.blocks.get(first, [first])

    def add(self, term: list[int]) -> None:
        self.waiting[term[0]], self.merits = False, None
        self.pending = self.pending + term
        self.model = np.sort(np.concatenate([self.model, term]))


def backward(data: Floats, term_of: Indices, max_size: int, dof: int) -> dict[int, Indices]:
    """Start from all the terms that could fit within ``max_size``, and drop the least significant.

    With coefficients β and H = (AᵀA)⁻¹, dropping column j raises the RSS by β_j²/H_jj, and
    dropping a block g of columns raises it by β_gᵀ (H_gg)⁻¹ β_g.
    """
    (kept,) = np.nonzero(np.bincount(term_of)[term_of] <= max_size)
    path = {len(kept): kept}
    if not len(kept):
        return path
    R, varies = (
        invertible_triangle(data[:, [*kept, -1]]),
        np.count_nonzero(data[:, :-1], axis=0) > 0,
    )
    ranks = np.bincount(term_of, varies)[term_of]
    n_terms = len(np.unique(term_of[kept]))
    for _ in with_progress(range(n_terms), "Searching", "steps", n_terms):
        coef, W = inverse_fit(R)
        cost, rss = coef**2 / np.einsum("ij,ij->i", W, W), R[len(kept), -1] ** 2
        blocks = _blocks(term_of[kept])
        for block in blocks.values():
            Q, _ = np.linalg.qr(W[block].T)
            cost[block] = np.sum((R[: len(kept), -1] @ Q) ** 2)
        loss = rss + cost
        if blocks:
            loss = 1 + _evidence(cost, rss, ranks[kept], dof - varies[kept].sum())
        last = np.flatnonzero(to_beat(loss) <= loss.min())[-1]
        leaving = term_of[kept] == term_of[kept[last]]
        start, count = np.argmax(leaving), leaving.sum()
        _, R = linalg.qr_delete(np.eye(len(R)), R, start, count, "col", check_finite=False)
        R, kept = R[:-count], kept[~leaving]
        path[len(kept)] = kept
    return {size: path[size] for size in reversed(path) if size <= max_size}


def _evidence(gain: Floats, rss: Floats | float, rank: Indices, dof: Indices | int) -> Floats:
    """Return −log p for terms of so many columns that lower the RSS by ``gain``, to ``rss``."""
    rss = np.maximum(rss, 1e-20)  # below this, a fit is exact
    a, b, x = np.maximum(dof, 1) / 2, np.maximum(rank, 1) / 2, rss / (rss + gain)
    p = special.betainc(a, b, x)
    # Where p underflows, the first term of its series is all that matters.
    tail = a * np.log(x) + special.xlog1py(b - 1, -x) - np.log(a) - special.betaln(a, b)
    log_p = np.where(p > 1e-290, np.log(np.maximum(p, 1e-290)), tail)
    return np.where((rank > 0) & (dof > 0), -log_p, 0.0)


def _blocks(term_of: Indices) -> dict[int, list[int]]:
    """Return the columns of each term that has several, keyed by the first of them."""
    blocks: dict[int, list[int]] = {}
    for j in np.flatnonzero(term_of[1:] == term_of[:-1]).tolist():
        blocks.setdefault(term_of[j], [j]).append(j + 1)
    return {block[0]: block for block in blocks.values()}
