"""Least-squares fits of many subsets of columns. One QR serves a whole run of nested ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from hdreg._numerics.algebra import REDUNDANT, Floats, Indices, triangle, unexplained

# With more runs than this, of more columns, a QR for each costs more than one that all share.
MANY_RUNS, MANY_COLUMNS = 8, 60


class Fits(NamedTuple):
    """One entry, or column, for each subset. A redundant column has a coefficient of zero."""

    columns: Indices  # those that any subset has, in rising order
    coef: Floats  # a row for each of them
    rss: Floats
    rank: Indices


def fit_subsets(data: Floats, subsets: Sequence[Indices]) -> Fits:
    """Fit the last column of ``data`` on each subset of the others, which have length 1 or 0."""
    runs: list[tuple[dict[int, None], list[int]]] = []  # an order of entry, and where to stop
    for subset in subsets:
        members = dict.fromkeys(subset.tolist())
        if not runs or not runs[-1][0].keys() <= members.keys():
            runs.append(({}, []))
        runs[-1][0].update(members)
        runs[-1][1].append(len(members))

    columns = np.array(sorted({j for order, _ in runs for j in order}), dtype=np.intp)
    m, done = len(subsets), 0
    fits = Fits(columns, np.zeros((len(columns), m)), np.zeros(m), np.zeros(m, dtype=np.intp))
    if len(runs) > MANY_RUNS and len(columns) > MANY_COLUMNS:
        _fit_branches(data[:, [*columns, -1]], [columns.searchsorted(s) for s in subsets], fits)
        return fits
    for order, sizes in runs:
        entering = np.array([*order, -1])
        kept, coef, rss = _nested_fits(data[:, entering])
        rank, these = np.searchsorted(kept, sizes), slice(done, done := done + len(sizes))
        fits.coef[np.searchsorted(columns, entering[kept]), these] = coef[:, rank]
        fits.rss[these], fits.rank[these] = rss[rank], rank
    return fits


def _fit_branches(data: Floats, subsets: list[Indices], fits: Fits) -> None:
    """Fill in the fits of subsets that are mostly the start of one list of columns, the trunk.

    The trunk is factorised once. Each subset then needs only a small fit of its other columns to
    what its share of the trunk leaves.
    """
    trunk = np.argsort(-np.bincount(np.concatenate(subsets)), kind="stable")
    place = np.argsort(trunk)  # of each column in the trunk
    kept = _nested_fits(data[:, [*trunk, -1]])[0]
    Q, R = linalg.qr(data[:, trunk[kept]], check_finite=False)
    turned = np.asfortranarray(Q.T @ data)
    inverse = linalg.lapack.dtrtri(R[: len(kept)])[0] if len(kept) else np.empty((0, 0))
    for_trunk = np.zeros((len(kept), len(subsets)))  # what each subset's share of it has to fit
    for which, subset in enumerate(subsets):
        places = np.sort(place[subset])
        shared = np.count_nonzero(places == np.arange(len(places)))
        rank, others = int(kept.searchsorted(shared)), trunk[places[shared:]]
        target = turned[:, -1]
        if len(others) and rank < len(turned):
            added, coef, _ = _nested_fits(turned[rank:, [*others, -1]])
            fits.coef[others[added], which] = coef[:, -1]
            target = target - turned[:, others[added]] @ coef[:, -1]
            fits.rank[which] = len(added)
        for_trunk[:rank, which] = target[:rank]
        fits.rss[which] = target[rank:] @ target[rank:]
        fits.rank[which] += rank
    fits.coef[trunk[kept]] += np.triu(inverse) @ for_trunk


def _nested_fits(data: Floats) -> tuple[Indices, Floats, Floats]:
    """Return the columns that add a direction, and the fits on the first 0, 1, 2, ... of them."""
    R, kept = triangle(data), np.arange(data.shape[1] - 1)
    while k := min(len(kept), len(R)):
        weak = np.abs(R.diagonal()[:k]) <= REDUNDANT
        if not weak.any():
            # After nearly collinear columns, a redundant one shows only in the inverse.
            inverse = linalg.lapack.dtrtri(R[:k, :k])[0]
            weak = ~(np.abs(inverse).max(axis=0) < 1 / REDUNDANT)
        if not weak.any():
            # The fit on the first j columns uses only the first j entries of Qᵀb.
            coef = np.zeros((k, k + 1))
            np.cumsum(inverse * R[:k, -1], axis=1, out=coef[:, 1:])
            return kept[:k], coef, unexplained(R)
        kept = np.delete(kept, first := int(weak.argmax()))
        _, R = linalg.qr_delete(np.eye(len(R)), R, first, which="col", check_finite=False)
    return kept, np.zeros((0, 1)), unexplained(R)
