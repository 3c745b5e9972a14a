"""Parts that voids cut off are the same, with the same means, however the slabs cut them."""

import json

import numpy as np
import pytest
from launching import finish, start

pytestmark = pytest.mark.usefixtures("open_mpi")

POROUS = """
    equation = { conductivity = { file = "k.npy"; }; remove_mean = true;
                 source = { file = "f.npy"; }; initial = { file = "f.npy"; }; };
    boundary = { all = { type = "neumann"; flux = "x - 0.3"; }; };
    solver = { tolerance = 0; max_iterations = 12; };
"""
CELLS, PERIODIC = "grid.centering=cell", 'boundary.all={ type = "periodic"; }'
PIN = 'regions=({ name = "pin"; where = "abs(y - 0.5) < 0.03 && x < 0.5"; value = 2; })'
CRACKS = 'equation.conductivity="mod(y, 0.24) > 1e-3 && hypot(x - 0.5, y - 0.5) > 0.2"'
SPOT = 'equation.source="hypot(x - 0.2, y - 0.5) < 0.1"'

# The ranks, the shape, the share of points that conduct, and other settings.
CASES = {
    "held at the top": (3, (31, 40), 0.6, CELLS, "boundary.y_max=1"),
    "nodes": (2, (30, 41), 0.6, "boundary.y_min=x", "boundary.x_max=y", PIN),
    "periodic": (2, (24, 30), 0.55, PERIODIC),
    "cracks": (3, (12, 14), 1, CELLS, CRACKS, SPOT, "boundary.y_max=1"),
    "periodic cracks": (2, (14, 9), 1, PERIODIC, CRACKS, SPOT),
    "one part": (3, (12, 9), 0.97, CELLS),
    "nothing isolated": (3, (12, 9), 0.97, CELLS, "boundary.y_max=1"),
    "a slice each": (3, (3, 14, 15), 0.3, PERIODIC, "solver.precision=float32"),
    "solid": (3, (14, 9, 11), 0.35, "boundary.z_min=1"),
}


@pytest.fixture
def launch(command, backend, tmp_path):
    def launch_case(name, *arguments):
        ranks, shape, porosity, *changes = CASES[name]
        rng = np.random.default_rng(7)
        np.save(tmp_path / "k.npy", rng.random(shape) < porosity)
        np.save(tmp_path / "f.npy", rng.normal(size=shape) * 10.0 ** rng.integers(-4, 4, shape))
        (tmp_path / "a.cfg").write_text(f"grid = {{ size = {list(shape[::-1])}; }};" + POROUS)
        for count in (1, ranks):
            words = [command, "a.cfg", "--json", "--output", f"{count > 1}.npy"]
            for change in (f"kernel.backend={backend}", *changes, *arguments):
                words += ["--set", change]
            yield start(count, *words, cwd=tmp_path)

    return launch_case


@pytest.mark.parametrize("name", CASES)
def test_the_same_bits(launch, tmp_path, name):
    alone, shared = (json.loads(finish(process)[0]) for process in launch(name))
    assert (tmp_path / "True.npy").read_bytes() == (tmp_path / "False.npy").read_bytes()
    assert (alone["isolated"] == 0) == (name == "nothing isolated")
    for key in ("voids", "active", "isolated", "removed_mean"):
        assert shared[key] == alone[key]
    assert shared["source"] == pytest.approx(alone["source"], abs=1e-4)


@pytest.mark.parametrize("conductivity", ["1", "y < 0.3 ? 1e4 : 1", '{ file = "k.npy"; }'])
def test_sweeps_to_an_estimated_error_end_alike(launch, tmp_path, conductivity):
    sweeps = "solver={ method = jacobi; tolerance = 1e-6; max_iterations = 1e6; }"
    film = "boundary.y_min={ transfer = 1e4; ambient = 100; }"
    settings = f"equation.conductivity={conductivity}", sweeps, film
    alone, shared = (json.loads(finish(each)[0]) for each in launch("nothing isolated", *settings))
    assert alone["residual"] < 1e-6 / 2**0.5  # So the estimate has lowered the target.
    assert (shared["status"], shared["iterations"]) == ("converged", alone["iterations"])
    assert (tmp_path / "True.npy").read_bytes() == (tmp_path / "False.npy").read_bytes()


def test_the_same_part_is_refused(launch):
    source = 'equation.source="y > 0.6"', 'boundary.all={ type = "neumann"; flux = 0; }'
    processes = launch("nodes", "equation.remove_mean=false", *source)
    alone, shared = (
        [line for line in finish(process, 2)[1].splitlines() if "cuts off" in line]
        for process in processes
    )
    assert len(alone) == 1
    assert shared == alone
