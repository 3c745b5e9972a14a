"""Multigrid has the same hierarchy on any rank count, on grids whose coarse levels stay spread."""

import json

import numpy as np
import pytest
from launching import finish, has_open_mpi, start

COMMON = """
    equation = { source = "sin(9000*x*y + 700*z) + x"; remove_mean = true; };
    solver = { method = "multigrid"; tolerance = 0; max_iterations = 2; };
"""
PERIODIC = 'boundary = { all = { type = "periodic"; }; };'
PLATES = """regions = ({ name = "plates"; value = 0;
    where = "y + z < 0.003 || (abs(y + z - 0.335) < 0.007 && x < 0.4)"; });"""
JUMP = "equation.conductivity=sin(9*x + 14*y + 11*z) > 0 ? 100 : 1"

CASES = {
    "constant": (3, 'grid = { size = [290, 263]; centering = "cell"; };'),
    "even periodic": (2, "grid = { size = [280, 268]; };" + PERIODIC),
    "odd periodic with plates": (3, "grid = { size = [277, 271]; };" + PERIODIC + PLATES, JUMP),
    "halved along x alone": (3, "grid = { size = [9001, 9]; };", JUMP),
    "out of slices": (5, "grid = { size = [20000, 9]; x = [0, 4000]; };" + PERIODIC),
    "constant solid": (5, "grid = { size = [57, 54, 55]; };"),
    "solid with plates": (3, "grid = { size = [54, 53, 55]; };" + PERIODIC + PLATES, JUMP),
}


@pytest.mark.parametrize("name", CASES)
def test_two_cycles_give_the_same_iterate(solve, command, backend, features, tmp_path, name):
    if "mpi" not in features or not has_open_mpi():
        pytest.skip("no Open MPI")
    ranks, text, *changes = CASES[name]
    alone = solve(COMMON + text, *changes, "--output", "one.npy")
    words = [command, "problem.cfg", "--json", "--output", "many.npy"]
    for change in (f"kernel.backend={backend}", *changes):
        words += ["--set", change]
    shared = json.loads(finish(start(ranks, *words, cwd=tmp_path))[0])

    assert shared["ranks"] == ranks
    assert shared["residual"] == pytest.approx(alone["residual"], rel=0.01)
    expected = np.load(tmp_path / "one.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "many.npy"), expected, rtol=0, atol=1e-5 * abs(expected).max()
    )
