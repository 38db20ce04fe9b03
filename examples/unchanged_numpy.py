"""A NumPy program that knows nothing of Tegula. Run it as it is, and with LD_PRELOAD=libtegula-lapack.so.

Usage: unchanged_numpy.py [ORDER [ROUNDS]]
"""

import statistics
import sys
import time
from typing import Callable, TypeVar

import numpy as np

Result = TypeVar("Result")
RESIDUAL_LIMIT = 30


def timed(work: Callable[[], Result], rounds: int) -> tuple[Result, list[float]]:
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, seconds


def report(name: str, seconds: list[float], error: float, order: int) -> bool:
    residual = error / (order * float(np.finfo(float).eps))
    is_right = residual < RESIDUAL_LIMIT
    print(f"{name} of order {order}: first {seconds[0]:.3f} s, median {statistics.median(seconds):.3f} s, "
          f"scaled residual {residual:.2g} {'PASSED' if is_right else 'FAILED'}")
    return is_right


def main(order: int = 2000, rounds: int = 3) -> int:
    generator = np.random.default_rng(0)
    a = generator.standard_normal((order, order))
    b = generator.standard_normal(order)
    symmetric = a + a.T
    norm = np.linalg.norm

    x, seconds = timed(lambda: np.linalg.solve(a, b), rounds)
    solved = report("solve", seconds, float(norm(a @ x - b, 1) / (norm(a, 1) * norm(x, 1))), order)

    (values, vectors), seconds = timed(lambda: np.linalg.eigh(symmetric), rounds)
    misfit = norm(symmetric @ vectors - vectors * values, 1) / norm(symmetric, 1)
    skew = norm(vectors.T @ vectors - np.eye(order), 1)
    decomposed = report("eigh", seconds, float(np.maximum(misfit, skew)), order)
    return 0 if solved and decomposed else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3])))
