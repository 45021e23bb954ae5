"""Other packages' penalised paths. Each takes a training set and returns the held-out predictions.

`loosening` multiplies the package's default tolerance. adelie needs NumPy 1, so it runs in an
environment of its own, where ``python peers.py`` answers the same requests as glmnet.R.
"""

import shlex
import sys
import warnings
from time import process_time

import numpy as np


def celer_path(Z, y, new, alphas, l1_ratio, classes, loosening):
    import celer

    _, coef, _ = celer.celer_path(Z, y - y.mean(), "lasso", alphas=alphas, tol=1e-6 * loosening)
    return new @ coef + y.mean()


def sklearn_path(Z, y, new, alphas, l1_ratio, classes, loosening):
    from sklearn.linear_model import enet_path

    stop = {"tol": 1e-4 * loosening, "max_iter": 10**6}
    return new @ enet_path(Z, y - y.mean(), l1_ratio=l1_ratio, alphas=alphas, **stop)[1] + y.mean()


def skglm_path(Z, y, new, alphas, l1_ratio, classes, loosening):
    import skglm

    if not classes:
        model = skglm.ElasticNet(l1_ratio=l1_ratio, fit_intercept=False, tol=1e-4 * loosening)
        return new @ model.path(Z, y - y.mean(), alphas)[1] + y.mean()
    model = skglm.SparseLogisticRegression(l1_ratio=l1_ratio, warm_start=True, tol=1e-4 * loosening)
    fits = (model.set_params(alpha=alpha).fit(Z, y) for alpha in alphas)
    return np.column_stack([new @ fit.coef_.ravel() + fit.intercept_ for fit in fits])


def glum_path(Z, y, new, alphas, l1_ratio, classes, loosening):
    from glum import GeneralizedLinearRegressor

    family = "binomial" if classes else "normal"
    model = GeneralizedLinearRegressor(
        family=family,
        alpha=list(alphas),
        l1_ratio=l1_ratio,
        alpha_search=True,
        gradient_tol=1e-4 * loosening,
    ).fit(Z, y)
    return new @ model.coef_path_.T + model.intercept_path_


def adelie_path(Z, y, new, alphas, l1_ratio, classes, loosening):
    import adelie

    family = adelie.glm.binomial(y) if classes else adelie.glm.gaussian(y)
    stop = {"tol": 1e-7 * loosening, "irls_tol": 1e-7 * loosening, "max_iters": 10**8}
    fit = adelie.grpnet(
        Z, family, alpha=l1_ratio, lmda_path=alphas, early_exit=False, progress_bar=False, **stop
    )
    return (fit.betas @ new.T).T + fit.intercepts


def cross_validate(path, X, y, folds, alphas, l1_ratio, classes, loosening, limit):
    """Return the CPU time of the paths alone, and the curve. Give up once `limit` is passed."""
    seconds, losses = 0.0, []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # coordinate descent does not always converge
        small = np.array(X[:: max(1, len(X) // 40), :10], order="F")
        path(small, y[:: max(1, len(X) // 40)].copy(), small, alphas[:2], l1_ratio, classes, 1)
        for fold in np.unique(folds):  # by now it is imported and compiled
            train, measured = folds != fold, y[folds == fold, None]
            Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
            given = np.asfortranarray(Z[train]), y[train], Z[~train]
            start = process_time()
            fits = path(*given, alphas, l1_ratio, classes, loosening)
            if (seconds := seconds + process_time() - start) > limit:
                return np.inf, np.full(len(alphas), np.nan)
            loss = np.logaddexp(0, (1 - 2 * measured) * fits) if classes else (measured - fits) ** 2
            losses.append(loss.mean(axis=0))
    return seconds, np.mean(losses, axis=0)


def answer(request):
    file, *numbers = shlex.split(request)
    n, p, _ = map(int, numbers[:3])
    l1_ratio, classes, loosening, limit = map(float, numbers[3:])
    X, y, folds, alphas = np.split(np.fromfile(file), n * np.array([p, p + 1, p + 2]))
    problem = X.reshape(p, n).T, y, folds, alphas, l1_ratio, bool(classes)
    return cross_validate(adelie_path, *problem, loosening, limit)


if __name__ == "__main__":
    for line in sys.stdin:
        seconds, curve = answer(line)
        print(seconds, *curve, flush=True)
