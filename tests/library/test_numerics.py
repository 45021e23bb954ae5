"""The shared SVD and the policy on threads."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

from hdreg import cv_curve
from hdreg._numerics import threads
from hdreg._numerics.algebra import svd
from hdreg._numerics.threads import LONG, across, one_thread
from hdreg._numerics.tridiagonal import Tridiagonal


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def thread_of(_):
    return threading.get_ident()


@pytest.fixture
def two_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to set")
        yield


def test_an_svd_that_does_not_converge_is_done_the_other_way(monkeypatch):
    def fail(*args, **kwargs):  # which tables fail depends on the processor
        raise np.linalg.LinAlgError("SVD did not converge")

    monkeypatch.setattr(np.linalg, "svd", fail)
    A = np.random.default_rng(0).normal(size=(7, 4))
    U, s, Vt = svd(A)
    assert_allclose(U * s @ Vt, A)


def test_blas_gets_its_threads_back_after_nested_calls_and_errors(two_threads):
    with pytest.raises(KeyError), one_thread():
        with one_thread():
            assert blas_threads() == {1}
        assert blas_threads() == {1}
        raise KeyError
    assert blas_threads() == {2}


def test_long_items_run_side_by_side_and_come_back_in_order(two_threads):
    both = threading.Barrier(2, timeout=60)

    def meet(item):
        both.wait()
        return item, blas_threads()

    with one_thread():
        assert list(across(meet, range(6), LONG)) == [(item, {1}) for item in range(6)]


def test_short_large_and_nested_work_stays_on_its_thread(two_threads):
    here = {threading.get_ident()}
    assert set(across(thread_of, range(4), LONG / 2)) == here
    assert set(across(thread_of, range(4), LONG, memory=1e18)) == here

    def inner_threads(_):
        return set(across(thread_of, range(4), LONG)) - {threading.get_ident()}

    assert not any(across(inner_threads, range(3), LONG))


def test_a_limit_of_one_thread_is_kept():
    with threadpool_limits(1):
        assert set(across(thread_of, range(4), LONG)) == {threading.get_ident()}


def test_an_error_in_one_item_stops_the_rest(two_threads):
    seen = []

    def fail(item):
        seen.append(item)
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        list(across(fail, range(100), LONG))
    assert len(seen) <= 3


@pytest.mark.parametrize("method", ["pls", "ridge", "forward", "lasso"])
def test_folds_that_share_cross_products_give_the_same_curve_in_threads(
    method, two_threads, monkeypatch
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 160))
    y = X[:, :5].sum(axis=1) + rng.normal(size=400)
    in_turn = cv_curve(X, y, method).folds
    monkeypatch.setattr(threads, "LONG", 0)
    assert_allclose(cv_curve(X, y, method).folds, in_turn, rtol=1e-12)


@pytest.mark.parametrize("rank", [3, 90])
def test_the_two_factors_multiply_to_the_eigenvectors(rank):
    A = np.random.default_rng(0).normal(size=(rank, 70))
    S = A.T @ A
    reduced = Tridiagonal(S.copy())
    values, W = reduced.eigenvectors()
    V = reduced.Q_times(W)
    assert_allclose(values, np.linalg.eigvalsh(S)[::-1], atol=1e-11)
    assert_allclose(V * values @ V.T, S, atol=1e-11)
    assert_allclose(reduced.times_Q(A) @ W, A @ V, atol=1e-12)
