"""The problem that every program is given: -laplacian(u) = f, spacing 1, sides at 0, from u = 0."""

import math
import statistics
import time
from typing import NamedTuple

TOLERANCE, REPEATS = 1e-8, 3


class Problem(NamedTuple):
    """A number of Jacobi sweeps; or, with none, a solve to TOLERANCE."""

    nodes: int
    dimensions: int = 2
    precision: str = "float64"
    sweeps: int = 0
    long_run: int = 0  # The sweeps that poisson is timed over, with a tolerance being checked.

    @property
    def shape(self):
        return (self.nodes,) * self.dimensions

    @property
    def points(self):
        return math.prod(self.shape)

    @property
    def inner(self):
        return (slice(1, -1),) * self.dimensions

    def __str__(self):
        task = "Jacobi" if self.sweeps else "solve"
        return f"{task}, {self.nodes}^{self.dimensions}, {self.precision}"


def noise(numbers):
    """Whole numbers below 2^32 that look random, in the same way in every array library."""
    for _ in range(3):
        numbers = ((numbers ^ (numbers >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return numbers


def source(problem, xp):
    """f at all nodes, between -1 and 1, as an array of a library like NumPy."""
    values = noise(xp.arange(problem.points, dtype="int64")).astype("float64") / 2**31 - 1
    return values.astype(problem.precision).reshape(problem.shape)


def answer(u, f):
    """Two sums that stand for u: the first feels its rough part, the second its smooth part."""
    u = u.astype("float64")
    return [float((u * f).sum()), float((u * u).sum())]


def jacobi(padded, f):
    """One sweep over the unknowns, given those with a border of zeros."""
    total = f
    for axis in range(f.ndim):
        for neighbours in (slice(None, -2), slice(2, None)):
            index = [slice(1, -1)] * f.ndim
            index[axis] = neighbours
            total = total + padded[tuple(index)]
    return total * (0.5 / f.ndim)


def median_seconds(work):
    """After a warm-up. `work` must wait for its device."""
    samples = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        work()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[1:])
