"""Multigrid on several ranks, on grids whose coarse levels stay spread."""

import json

import numpy as np
import pytest
from launching import finish, has_open_mpi, start

COMMON = """
    equation = { source = "sin(9000*x*y) + x"; remove_mean = true; };
    solver = { method = "multigrid"; tolerance = 0; max_iterations = 2; };
"""
PERIODIC = 'boundary = { all = { type = "periodic"; }; };'
JUMP = "equation.conductivity=sin(9*x + 14*y) > 0 ? 20 : 1"
SOLID_JUMP = "equation.conductivity=sin(9*x + 14*y + 11*z) > 0 ? 20 : 1"
SOLID_SOURCE = "equation.source=sin(9000*x*y + 7000*z*z) + z"


def plates(axis):
    """One on the periodic seam of the axis that is cut, and one where the first slab ends."""
    where = f"{axis} == 0 || (abs({axis} - 0.335) < 0.01 && x < 0.4)"
    return f'regions = ({{ name = "plates"; value = 0; where = "{where}"; }});'


CASES = {
    "constant": (3, 'grid = { size = [290, 263]; centering = "cell"; };'),
    "even periodic": (2, "grid = { size = [280, 268]; };" + PERIODIC),
    "odd with plates": (3, "grid = { size = [277, 271]; };" + PERIODIC + plates("y"), JUMP),
    "halved along x alone": (3, "grid = { size = [9001, 9]; };", JUMP),
    "out of slices": (5, "grid = { size = [20000, 9]; x = [0, 4000]; };" + PERIODIC),
    "constant solid": (5, "grid = { size = [57, 54, 55]; };", SOLID_SOURCE),
    "solid plates": (
        3,
        'grid = { size = [54, 53, 55]; sampling = "point"; };' + PERIODIC + plates("z"),
        SOLID_JUMP,
    ),
}


@pytest.fixture
def share(command, backend, features, tmp_path):
    """Solves on several ranks the file that `solve` has left, and returns the report."""
    if "mpi" not in features or not has_open_mpi():
        pytest.skip("no Open MPI")

    def solve_on(ranks, *changes):
        words = [command, "problem.cfg", "--json", "--output", "many.npy"]
        for change in (f"kernel.backend={backend}", *changes):
            words += ["--set", change]
        return json.loads(finish(start(ranks, *words, cwd=tmp_path))[0])

    return solve_on


@pytest.mark.parametrize("name", CASES)
def test_two_geometric_cycles_give_the_same_iterate(solve, share, tmp_path, name):
    ranks, text, *changes = CASES[name]
    alone = solve(COMMON + text, *changes, "--output", "one.npy")
    shared = share(ranks, *changes)

    assert shared["ranks"] == ranks
    assert shared["residual"] == pytest.approx(alone["residual"], rel=0.01)
    expected = np.load(tmp_path / "one.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "many.npy"), expected, rtol=0, atol=1e-5 * abs(expected).max()
    )


def test_layers_take_at_most_one_more_cycle(solve, share):
    layers = "equation.conductivity=sin(3000*y*y) > 0 ? 1e4 : 1"
    changes = layers, "solver.tolerance=1e-8", "solver.max_iterations=25"
    alone = solve(COMMON + 'grid = { size = [90, 200]; centering = "cell"; };', *changes)
    assert share(2, *changes)["iterations"] <= alone["iterations"] + 1


@pytest.mark.usefixtures("share")
@pytest.mark.parametrize("ranks", [2, 3])
def test_aggregation(build_dir, backend, ranks):
    finish(start(ranks, build_dir / "tests/multigrid/test_aggregation", backend))
