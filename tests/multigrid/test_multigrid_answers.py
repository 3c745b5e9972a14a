"""Multigrid's answers, against direct solves and closed forms."""

from functools import partial

import numpy as np
import pytest
from multigrid_cases import DISC, INSULATED, electrode, fine_grained, noise, point, random_problem
from scipy import sparse
from scipy.sparse.linalg import spsolve

import poisson


@pytest.fixture
def solve(backend):
    return partial(poisson.solve, method="multigrid", backend=backend)


def assemble(problem):
    """The matrix of a random_problem(), per unit volume; and what holds each cell to zero."""
    shape = problem["source"].shape
    k = np.broadcast_to(problem["conductivity"], shape)
    fixed = problem["regions"][0]["where"] > 0 if "regions" in problem else np.zeros(shape, bool)
    number = np.arange(k.size).reshape(shape)
    held = np.broadcast_to(problem["reaction"], shape).copy()
    ties = sparse.csr_matrix((k.size, k.size))
    for axis, name in enumerate("zyx"[-len(shape) :]):
        h = problem[name][1] / shape[axis]
        for end, shift, edge in (("min", 1, 0), ("max", -1, -1)):
            side = problem["boundary"][f"{name}_{end}"]
            beyond = partial(np.roll, shift=shift, axis=axis)
            at_side = np.zeros(shape, bool)
            np.moveaxis(at_side, axis, 0)[edge] = side["type"] != "periodic"
            transfer = {"dirichlet": np.inf, "robin": side.get("transfer")}.get(side["type"])
            if transfer:
                held += at_side / (h / (2 * k) + 1 / transfer) / h
            held += (~at_side & beyond(fixed)) * 2 * k / h**2
            tie = (~at_side & ~beyond(fixed)) * 2 / (1 / k + 1 / beyond(k)) / h**2
            pairs = (number.ravel(), beyond(number).ravel())
            ties += sparse.csr_matrix((tie.ravel(), pairs), ties.shape)
    matrix = sparse.diags(held.ravel() + ties.sum(axis=1).A1) - ties
    return matrix.tocsr(), held, ~fixed


def solve_directly(problem):
    matrix, held, free = assemble(problem)
    source, singular = problem["source"], not held.any()
    if singular:
        source = source - source.mean()
        free.flat[0] = False
    u = np.zeros(source.shape)
    u[free] = spsolve(matrix[free.ravel()][:, free.ravel()].tocsc(), source[free])
    return u - u.mean() if singular else u


@pytest.mark.parametrize("seed", range(60))
def test_random_problems(solve, seed):
    problem = random_problem(seed)
    u, report = solve(tolerance=1e-9, **problem)
    expected = solve_directly(problem)
    assert report.status == "converged"
    assert report.iterations <= 14
    np.testing.assert_allclose(u, expected, rtol=0, atol=1e-7 * abs(expected).max())


@pytest.mark.parametrize(("precision", "error"), [("float64", 1e-9), ("float32", 1e-4)])
def test_random_blocks(solve, precision, error):
    size = (90, 77)
    sides = {
        f"{a}_{end}": {"type": "dirichlet", "value": 0} for a in "xy" for end in ("min", "max")
    }
    problem = {"source": noise(size), "x": (0, 1), "y": (0, 1), "reaction": 0.0, "boundary": sides}
    problem |= fine_grained(size)["blocks"]
    with pytest.warns(poisson.ConvergenceWarning, match="stagnated"):
        u, _ = solve(tolerance=1e-20, precision=precision, **problem)
    expected = solve_directly(problem)
    np.testing.assert_allclose(u, expected, rtol=0, atol=error * abs(expected).max())


def test_small_insulated_block(solve):
    source = noise((3, 4, 8))
    _, report = solve(
        source=source - source.mean(),
        centering="cell",
        boundary={"all": INSULATED},
        tolerance=1e-10,
    )
    assert report.status == "converged"


def test_long_box(solve):
    _, report = solve(
        size=(65, 65), x=(0, 12), boundary="x^2-y^2", exact="x^2-y^2", tolerance=1e-12
    )
    assert report.iterations <= 10
    assert report.error.max < 1e-8


@pytest.mark.parametrize(("size", "indices"), [((65, 65), (33, 33)), ((17, 17, 17), (0, 0, 0))])
def test_one_point_holds_an_insulated_body(solve, size, indices):
    u, report = solve(
        size=size,
        boundary={"all": INSULATED},
        regions=electrode(point(size, *indices), 1),
        tolerance=1e-12,
    )
    assert report.status == "converged"
    np.testing.assert_allclose(u, 1, rtol=0, atol=1e-9)


def test_flow_past_a_conductor(solve):
    _, report = solve(
        size=(64, 64),
        centering="cell",
        sampling="point",
        conductivity=f"{DISC} ? 1000 : 1",
        boundary={"x_min": 0, "x_max": 1, "all": INSULATED},
        tolerance=1e-10,
    )
    assert report.status == "converged"
    assert report.inflow["x_max"] == pytest.approx(1.795158, abs=5e-7)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("exponent", [-66, 66])
def test_units_do_not_matter(solve, precision, exponent):
    def scaled(factor):
        source = factor * noise((33, 33))
        return solve(source=source, conductivity=factor, precision=precision, tolerance=1e-4)

    (u, report), (plain, plain_report) = scaled(2.0**exponent), scaled(1)
    assert report.iterations == plain_report.iterations
    np.testing.assert_array_equal(u, plain)


@pytest.mark.parametrize("exponent", [-700, -140, 140, 700])
def test_fields_beyond_the_range_of_float32(solve, exponent):
    u, _ = solve(source=2.0**exponent * noise((50, 50)), tolerance=1e-10)
    plain, _ = solve(source=noise((50, 50)), tolerance=1e-10)
    np.testing.assert_allclose(u / 2.0**exponent, plain, rtol=0, atol=1e-13)


def test_first_guess_far_from_the_answer(solve):
    u, report = solve(source=noise((50, 50)), initial="1e60 * x", tolerance=1e-10)
    plain, _ = solve(source=noise((50, 50)), tolerance=1e-10)
    assert report.status == "converged"
    np.testing.assert_allclose(u, plain, rtol=0, atol=1e-11)
