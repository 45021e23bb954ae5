"""A symmetric matrix's eigenvectors as two factors, S = QW diag(λ) WᵀQᵀ, where QᵀSQ is tridiagonal.

`numpy.linalg.eigh` finds the same two, and spends a third of its time multiplying them together.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack, lapack

from hdreg._numerics.algebra import Floats

BLOCK = 64  # LAPACK gets room to work on this many columns at once


class Tridiagonal:
    """S reduced to three diagonals, with Q held as a product of reflections. S is overwritten."""

    def __init__(self, S: Floats) -> None:
        n, packed = len(S), np.asfortranarray(S.T)
        self._diagonal, self._beside, self._scales = np.empty(n), np.empty(n - 1), np.empty(n - 1)
        found, room = (self._diagonal, self._beside, self._scales), np.empty(BLOCK * n)
        _call("dsytrd", b"L", n, packed, n, *found, room, len(room))
        self._normals = np.asfortranarray(packed[1:, :-1])  # Q leaves the first coordinate alone

    def eigenvectors(self) -> tuple[Floats, Floats]:
        """Return the eigenvalues, largest first, and W."""
        n = len(self._diagonal)
        negated, W = -self._diagonal, np.empty((n, n), order="F")  # LAPACK puts the smallest first
        room, counts = np.empty(n * n + 4 * n + 1), np.empty(5 * n + 3, dtype=np.intc)
        _call("dstevd", b"V", n, negated, -self._beside, W, n, room, len(room), counts, len(counts))
        return -negated, W

    def Q_times(self, columns: Floats) -> Floats:
        return self._reflect(columns.T, "T").T

    def times_Q(self, rows: Floats) -> Floats:
        return self._reflect(rows, "N")

    def _reflect(self, rows: Floats, transpose: str) -> Floats:
        rows = np.array(rows, order="F")
        room = BLOCK * (len(rows) + 2 * BLOCK)
        rows[:, 1:] = lapack.dormqr(
            "R", transpose, self._normals, self._scales, rows[:, 1:], room, overwrite_c=True
        )[0]
        return rows


def _call(name: str, *arguments: bytes | int | np.ndarray) -> None:
    """Call LAPACK while other threads run. SciPy's usual wrappers of these would stop them all."""

    def pointer(argument: bytes | int | np.ndarray) -> Any:
        if isinstance(argument, np.ndarray):
            return ctypes.c_void_p(argument.ctypes.data)
        return argument if isinstance(argument, bytes) else ctypes.byref(ctypes.c_int(argument))

    status = ctypes.c_int()
    _routine(name)(*map(pointer, arguments), ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")


@cache
def _routine(name: str) -> Any:
    """Find a routine among those that SciPy exports for compiled code."""
    capsule = cython_lapack.__pyx_capi__[name]
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    get_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = get_name(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = get_address(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature)
    return ctypes.CFUNCTYPE(None)(address)
