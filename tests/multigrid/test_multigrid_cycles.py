"""How many cycles multigrid needs to reduce the residual of a noisy source by 1e8."""

import pytest
from multigrid_cases import PERIODIC, fine_grained, hard_problems, noise

import poisson


@pytest.fixture
def cycles(backend):
    def count(size, **settings):
        with poisson.Simulation(
            source=noise(size), method="multigrid", tolerance=1e-8, backend=backend, **settings
        ) as simulation:
            report = simulation.solve()
        assert report.status == "converged"
        assert report.residual <= 1e-8
        return report.iterations

    return count


@pytest.mark.parametrize("centering", ["node", "cell"])
@pytest.mark.parametrize(
    ("dimensions", "sizes"),
    [(2, [64, 65, 66, 97, 127, 256, 257, 383, 521]), (3, [24, 31, 32, 33, 34, 47, 65])],
)
def test_constant_coefficients(cycles, centering, dimensions, sizes):
    counts = [cycles((n,) * dimensions, centering=centering) for n in sizes]
    assert max(counts) <= 6, counts
    assert counts[-1] <= counts[0] + 1, counts


@pytest.mark.parametrize("name", hard_problems((8, 8)))
@pytest.mark.parametrize(("dimensions", "sizes"), [(2, [64, 127, 257]), (3, [24, 39])])
def test_hard_problems(cycles, name, dimensions, sizes):
    grids = [(n,) * dimensions for n in sizes]
    counts = [cycles(size, **hard_problems(size)[name]) for size in grids]
    assert max(counts) <= 16, counts
    assert counts[-1] <= counts[0] + 4, counts


@pytest.mark.parametrize("name", fine_grained((8, 8)))
@pytest.mark.parametrize("size", [(131, 128), (27, 24, 25)])
def test_fine_grained_media(cycles, name, size):
    assert cycles(size, **fine_grained(size)[name]) <= 25


@pytest.mark.parametrize(
    "size", [(3, 3), (4, 3), (3, 70000), (70000, 3), (5, 2003), (3, 3, 3), (3, 101, 4), (997, 3, 3)]
)
def test_thin_grids(cycles, size):
    lengths = {axis: (0, n) for axis, n in zip("xyz", size)}
    assert cycles(size, **lengths) <= 6
    assert cycles(size, centering="cell", **lengths) <= 6


@pytest.mark.parametrize("size", [(3, 70000), (70000, 3)])
def test_thin_grids_on_a_square(cycles, size):
    assert cycles(size) <= 6


@pytest.mark.parametrize("conductivity", [1, "1 + x*y"])
@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("axis", ["x", "z"])
def test_thin_periodic_sheet(cycles, axis, layers, conductivity):
    size = (layers, 64, 64) if axis == "x" else (64, 64, layers)
    sheet = {axis: (0, 1e-3), "boundary": {f"{axis}_min": PERIODIC, f"{axis}_max": PERIODIC}}
    assert cycles(size, centering="cell", conductivity=conductivity, **sheet) <= 6


@pytest.mark.parametrize("reaction", [1e2, 1e5, 1e9, 1e60])
def test_reaction_only_helps(cycles, reaction):
    assert cycles((129, 129), reaction=reaction) <= cycles((129, 129))


def test_weakly_held_body(cycles):
    """Its softest mode is beyond float32."""
    sides = {"all": {"type": "robin", "transfer": 1e-5, "ambient": 0}}
    assert cycles((130, 130), boundary=sides) <= 7


@pytest.mark.parametrize("size", [(75, 60), (21, 26, 19)])
@pytest.mark.parametrize("name", ["long", "periodic", "conductor", "plate"])
def test_every_strategy_smooths_alike(cycles, size, name):
    problem = hard_problems(size)[name]
    kernels = [{"strategy": each} for each in ("per_row", "per_entry", "tiled", "fused")]
    kernels += [{"strategy": "fused", "depth": 3}, {"strategy": "tiled", "block": (7, 5)}]
    assert len({cycles(size, kernel=kernel, **problem) for kernel in kernels}) == 1
