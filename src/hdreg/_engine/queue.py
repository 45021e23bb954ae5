"""Cut rows that have been lined up into folds: as blocks, or as short runs dealt in turn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdreg._numerics.algebra import Floats, Indices

# With fewer runs the two at the ends are long extrapolations. With more, a sorted record that also
# drifts is scored too much on rows whose neighbours trained the model.
RUNS = 15


@dataclass(frozen=True, eq=False)
class Queue:
    """The rows of a table, lined up to be cut into folds."""

    places: Indices  # rows with the same place stay together
    strata: Indices  # each one is shared among all the folds
    jumps: Floats | None  # from the row above, if the table is to be cut into runs
    note: str

    def take(self, rows: Indices) -> Self:
        jumps = None if self.jumps is None else self.jumps[rows]
        return replace(self, places=self.places[rows], strata=self.strata[rows], jumps=jumps)

    def cut(self, k: int) -> list[Indices]:
        """Return the rows of each fold: k of them, unless the rows have fewer places."""
        _, first_row, place_of, sizes = np.unique(self.places, True, True, True)
        k, strata = min(k, len(sizes)), self.strata[first_row]
        fold, dealt = np.empty(len(sizes), dtype=np.intp), 0
        for number, stratum in enumerate(np.unique(strata)):
            (members,) = np.nonzero(strata == stratum)
            if len(members) < k:
                fold[members], dealt = (dealt + np.arange(len(members))) % k, dealt + len(members)
            elif self.jumps is None:
                fold[members] = _blocks(sizes[members], k)
            else:
                rounds = int(np.ceil(RUNS / k * sizes[members].sum() / len(place_of)))
                runs = _runs(sizes[members], self.jumps[first_row[members]], rounds * k)
                # Each stratum starts at another fold, lest one fold get the start of them all.
                fold[members] = (runs + number) % k
        return [np.flatnonzero(fold[place_of] == number) for number in range(k)]


def _blocks(sizes: Indices, k: int) -> Indices:
    """Number k blocks of these places. With one row in each place, they are `KFold`'s."""

    def even(n: int) -> Indices:
        return np.repeat(np.arange(k), n // k + (np.arange(k) < n % k))

    blocks = even(sizes.sum())[np.cumsum(sizes) - (sizes + 1) // 2]
    # A place with more rows than a block holds can leave a block empty.
    return blocks if np.bincount(blocks, minlength=k).all() else even(len(sizes))


def _runs(sizes: Indices, jumps: Floats, count: int) -> Indices:
    """Number about equal runs of these places, moving each cut to the largest jump nearby."""
    count = min(count, len(sizes))
    cuts = np.flatnonzero(np.diff(_blocks(sizes, count))) + 1
    lengths, moved = np.diff(cuts, prepend=0, append=len(sizes)), []
    for cut, before, after in zip(cuts, lengths, lengths[1:], strict=False):
        nearby = np.arange(cut - before // 2, cut + (after + 1) // 2)
        # Only a jump that stands out is worth uneven folds.
        stands_out = jumps[nearby].max() > 1.25 * jumps[cut]
        moved.append(nearby[jumps[nearby].argmax()] if stands_out else cut)
    return np.searchsorted(moved, np.arange(len(sizes)), side="right")
