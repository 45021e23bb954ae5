"""Principal component regression and partial least squares, for every number of components.

On the principal axes, X is the diagonal matrix of singular values s, y is the vector c = Uᵀy, and
fitted values f come from the coefficients V(f / s). Components beyond the rank add nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from hdreg._numerics.algebra import WORST_CONDITION, Floats, Indices
from hdreg._numerics.progress import with_progress
from hdreg._numerics.threads import across
from hdreg._solvers.axes import Spectrum
from hdreg._solvers.kernel_pls import kernel_pls
from hdreg._solvers.nipals import Components, nipals
from hdreg._solvers.on_axes import OnAxes
from hdreg._solvers.products import Products, can_share
from hdreg._solvers.solution import Solution
from hdreg._solvers.training import Training

Multiply = Callable[[Floats], Floats]  # acts on one row for each fold
RoundTrip = Callable[[Floats], tuple[Floats, Floats]]  # from t, to Zᵀt and ZZᵀt
PASS = 25  # a component's products take as long as the cross-products of this many columns
TALL_PASS = 65  # the same in a tall table, of which few columns stay in the cache
KERNEL_STEP = 8  # the same for a product with ZᵀZ, were the table square
_NEGLIGIBLE = 1e-14  # of the length of y
_TINY = np.finfo(float).tiny  # spares a division by zero


def pcr_components(training: Training, count: int) -> Components:
    """Return the leading principal components, each with its largest weight positive."""
    spectrum = training.spectrum
    s, C, V = spectrum.s[:count], spectrum.C[:count], spectrum.F_times(spectrum.W[:, :count])
    signs = np.sign(V[np.abs(V).argmax(axis=0), np.arange(len(s))])
    directions = V * signs
    return Components(directions, directions, directions, C.T * signs / s, s**2)


def pls_components(training: Training, count: int) -> Components:
    """Return the leading PLS components. If X is scaled, so are several responses."""
    spreads = training.centring.spreads[training.table.p :]
    units = np.where((spreads > 0) & training.scale, spreads, 1.0)
    found = nipals(training.A, training.B / units, min(count, training.most_columns))
    return found._replace(y_loadings=found.y_loadings * units[:, None])


def pcr(training: Training, counts: Indices) -> OnAxes:
    """Return the model for each number of principal components."""
    slopes = training.spectrum.C.T / training.spectrum.s
    return OnAxes(training, lambda axes: _added_up(axes, slopes, counts))


def pls_of_several(training: Training, counts: Indices) -> Solution:
    """Return the coefficients for each number of PLS components, which the responses share."""
    found = pls_components(training, int(counts.max()))
    coef = _added_up(found.rotations, found.y_loadings, counts)
    return Solution(coef, f"{training.compact.route}, NIPALS")


def _added_up(rotations: Floats, y_loadings: Floats, counts: Indices) -> Floats:
    """Return the coefficients that the first so many components give."""
    k = min(rotations.shape[1], int(counts.max()))
    coef = np.zeros((k + 1, len(y_loadings), len(rotations)))
    np.cumsum(y_loadings.T[:k, :, None] * rotations.T[:k, None], axis=0, out=coef[1:])
    return coef[np.minimum(counts, k)].transpose(2, 0, 1)


def pls(trainings: Sequence[Training], counts: Indices) -> Iterable[Solution]:
    """Return, for each set of one response, the coefficients for each number of PLS components.

    A few components need only a few products with Z. Many, or a table on which products lose too
    many digits, are found on the principal axes.
    """
    n, p, steps = trainings[0].n_rows, trainings[0].n_columns, int(counts.max())
    if _kernels_pay(trainings, steps) and (found := kernel_pls(trainings, counts)):
        route = "cross-products, kernel steps"
    elif _sharing_pays(trainings, steps):
        Z = Products(trainings)
        found, route = _by_products(Z.times, Z.there_and_back, Z.y, counts), "shared products"
    elif 2 * steps <= p < n and _have_like_triangles(trainings):
        found, route = _by_triangles(trainings, counts), "cross-products, Krylov steps"
    else:
        found, route = [], ""
    if not found:
        return (models.solution() for models in pls_on_axes(trainings, counts))
    return [Solution(coef, route) for coef in found]


def _kernels_pay(trainings: Sequence[Training], steps: int) -> bool:
    """Say whether cross-products, and a pass over each fold's for each component, cost least."""
    n, p, folds = trainings[0].n_rows, trainings[0].n_columns, len(trainings)
    cost = p + KERNEL_STEP * steps * folds * p / n
    return 2 * steps <= p < n and cost < TALL_PASS * steps and can_share(trainings)


def _sharing_pays(trainings: Sequence[Training], steps: int) -> bool:
    """Say whether two passes over the table for each component cost less than cross-products."""
    n, p, folds = trainings[0].n_rows, trainings[0].n_columns, len(trainings)
    cross_products = p + 2 * folds * p * p / n if p < n else 2 * folds * n
    return 2 * steps <= min(n, p) and PASS * steps < cross_products and can_share(trainings)


def _have_like_triangles(trainings: Sequence[Training]) -> bool:
    p = trainings[0].n_columns
    return all(each.compact.well_conditioned and each.n_columns == p for each in trainings)


def _by_triangles(trainings: Sequence[Training], counts: Indices) -> list[Floats]:
    A, b = np.array([each.A for each in trainings]), np.array([each.b for each in trainings])

    def times(weights: Floats) -> Floats:
        return (A @ weights[:, :, None])[:, :, 0]

    def there_and_back(scores: Floats) -> tuple[Floats, Floats]:
        weights = (scores[:, None] @ A)[:, 0]
        return weights, times(weights)

    return _by_products(times, there_and_back, b, counts)


def _scores(gram: Multiply, y: Floats, steps: int, passes: int) -> tuple[Floats, Floats, Floats]:
    """Return each fold's orthonormal PLS scores, y's coefficients on them, and how they were made.

    The first k scores span ZZᵀy, ..., (ZZᵀ)ᵏy, and `gram` multiplies by ZZᵀ. Column k of the
    triangle `mix` gives the k-th product in terms of the scores. All folds take each step
    together, because the steps are too small to be worth a call each.
    """
    scores = np.zeros((len(y), steps, y.shape[1]))
    mix, sizes = np.zeros((len(y), steps, steps)), np.zeros((len(y), steps))
    score, residual, nothing = y, y.copy(), _NEGLIGIBLE**2 * np.vecdot(y, y)
    for k in range(steps):
        score, earlier, made_of = gram(score), scores[:, :k], mix[:, :k, k]
        for _ in range(passes):
            overlap = np.vecdot(earlier, score[:, None])
            score -= (overlap[:, None] @ earlier)[:, 0]
            made_of += overlap
        mix[:, k, k] = length = np.sqrt(np.vecdot(score, score))
        score = np.divide(score, length[:, None] + _TINY, out=scores[:, k])
        sizes[:, k] = size = np.vecdot(score, residual)
        residual -= size[:, None] * score
        if k % 16 == 15 and (np.vecdot(residual, residual) <= nothing).all():
            return scores[:, : k + 1], sizes[:, : k + 1], mix[:, : k + 1, : k + 1]
    return scores, sizes, mix


def _spectra(trainings: Sequence[Training]) -> list[Spectrum]:
    found = across(lambda training: training.spectrum, trainings, trainings[0].work)
    done = (count for count, _ in enumerate(found, start=1))
    for _ in with_progress(done, "Factorising", "folds", len(trainings)):
        pass
    return [training.spectrum for training in trainings]


def pls_on_axes(trainings: Sequence[Training], counts: Indices) -> list[OnAxes]:
    """Return, for each set of one response, the model for each number of PLS components."""
    spectra = _spectra(trainings)
    width = max(1, *(len(spectrum.s) for spectrum in spectra))
    variances, y = np.zeros((2, len(trainings), width))
    for i, (s, C) in enumerate((spectrum.s, spectrum.C) for spectrum in spectra):
        variances[i, : len(s)], y[i, : len(s)] = (s / s[:1]) ** 2, C[:, 0]
    # Removing the earlier scores leaves rounding error, which each further pass shrinks by about
    # twelve digits. It must end up well below the smallest variance.
    passes = 2 + int(-np.log10(variances.min(where=variances > 0, initial=1)) // 12)
    scores, sizes, _ = _scores(lambda t: variances * t, y, min(int(counts.max()), width), passes)
    # Counts past the last step repeat its model.
    steps, repeats = np.unique(np.minimum(counts, sizes.shape[1]) - 1, return_inverse=True)
    fitted = (sizes[:, :, None] * scores).cumsum(axis=1)[:, steps]

    def combine(on_axes: Floats, axes: Floats) -> Floats:
        combined = on_axes @ axes.T
        return (combined if np.array_equal(steps + 1, counts) else combined[repeats]).T

    return [
        OnAxes(training, partial(combine, f[:, : len(spectrum.s)] / spectrum.s))
        for training, f, spectrum in zip(trainings, fitted, spectra, strict=True)
    ]


def _by_products(
    times: Multiply, there_and_back: RoundTrip, y: Floats, counts: Indices
) -> list[Floats]:
    """Return the coefficients, or an empty list if they cannot be trusted."""
    weights: list[Floats] = []

    def gram(score: Floats) -> Floats:
        weight, product = there_and_back(score)
        weights.append(weight)
        return product

    length = np.sqrt(np.vecdot(y, y))[:, None]
    scores, sizes, mix = _scores(gram, y / (length + _TINY), int(counts.max()), passes=2)
    new = mix.diagonal(axis1=1, axis2=2)
    if not new.min() * WORST_CONDITION**2 > mix.max():
        return []
    # Once the fit has converged, further scores are rounding error, and costly to map back.
    sizes[np.maximum.accumulate(np.abs(sizes[:, ::-1]), axis=1)[:, ::-1] < _NEGLIGIBLE] = 0
    sizes *= length
    # Z W = T mix, so the fit T q has the coefficients W mix⁻¹ q.
    combinations = (np.linalg.inv(mix) * sizes[:, None]).cumsum(axis=2)
    W = np.stack(weights, axis=1)
    missed = times((combinations[:, None, :, -1] @ W)[:, 0]) - (sizes[:, None] @ scores)[:, 0]
    if not (np.abs(missed) <= 1e-11 * length).all():
        return []
    return list((combinations[:, :, np.minimum(counts, len(weights)) - 1].mT @ W).mT)
