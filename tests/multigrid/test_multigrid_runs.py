"""How multigrid runs stop, pause and repeat."""

from functools import partial

import numpy as np
import pytest
from multigrid_cases import fine_grained, hard_problems, noise

import poisson

pytestmark = pytest.mark.filterwarnings("ignore::poisson.ConvergenceWarning")

SIZE = (70, 57)
HUMP = "sin(pi*x)*sin(pi*y)"


@pytest.fixture
def solve(backend):
    return partial(poisson.solve, method="multigrid", backend=backend)


@pytest.fixture
def simulation(backend):
    return partial(poisson.Simulation, method="multigrid", backend=backend)


def true_residual(u, source):
    """Of nodes on the unit square with zero sides, relative to the source."""
    u, (ny, nx) = u.astype(float), u.shape
    along_x, along_y = np.diff(u, 2, axis=1)[1:-1], np.diff(u, 2, axis=0)[:, 1:-1]
    inner = source[1:-1, 1:-1]
    residual = inner + along_x * (nx - 1) ** 2 + along_y * (ny - 1) ** 2
    return np.linalg.norm(residual) / np.linalg.norm(inner)


@pytest.mark.parametrize("norm", ["residual", "change", "max_change"])
def test_stops_at_the_first_iterate_that_meets_the_norm(solve, norm):
    source = 1e3 * noise(SIZE)
    iterates = [np.zeros_like(source)]
    iterates += [solve(source=source, tolerance=0, max_iterations=n)[0] for n in range(1, 7)]
    measure = {
        "residual": lambda _, new: true_residual(new, source),
        "change": lambda old, new: np.linalg.norm(new - old),
        "max_change": lambda old, new: abs(new - old).max(),
    }[norm]
    norms = list(map(measure, iterates, iterates[1:]))
    first = next(i for i, value in enumerate(norms) if value <= 1e-6)

    u, report = solve(source=source, norm=norm, tolerance=1e-6)
    assert (report.status, report.iterations) == ("converged", first + 1)
    assert report.norm == pytest.approx(norms[first], rel=1e-4)
    np.testing.assert_array_equal(u, iterates[first + 1])


def test_iteration_limit(solve):
    _, report = solve(source=noise(SIZE), tolerance=1e-12, max_iterations=2)
    assert (report.status, report.iterations) == ("max_iterations", 2)


def test_nothing_to_solve(solve):
    u, report = solve(size=SIZE)
    assert (report.status, report.iterations) == ("converged", 0)
    u, report = solve(size=SIZE, tolerance=0, max_iterations=3)
    assert (report.status, report.iterations) == ("completed", 3)
    assert not u.any()


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("name", ["long", "conductor", "periodic", "insulated nodes", "point"])
def test_stagnates_soon_and_names_a_reachable_tolerance(solve, precision, name):
    problem = {"source": noise(SIZE), "precision": precision, **hard_problems(SIZE)[name]}
    problem["norm"] = "residual"
    settled, report = solve(tolerance=1e-20, **problem)
    assert report.status == "stagnated"
    assert report.iterations <= 25
    assert solve(tolerance=2 * report.residual, **problem)[1].status == "converged"

    # Cycles at the floor must do no harm.
    u, longer = solve(tolerance=0, max_iterations=80, **problem)
    assert longer.status == "completed"
    assert longer.residual < 3 * report.residual
    np.testing.assert_allclose(u, settled, rtol=0, atol=100 * np.spacing(abs(u).max()))


def test_float32_stagnates_with_every_digit_right(solve):
    n = 129
    u, report = solve(size=(n, n), source=f"2*pi^2*{HUMP}", precision="float32", tolerance=1e-8)
    assert report.status == "stagnated"
    assert 3e-5 < report.residual < 3e-4
    half_angle = np.pi / (2 * (n - 1))
    wave = np.sin(np.pi * np.linspace(0, 1, n))
    discrete = np.outer(wave, wave) * (half_angle / np.sin(half_angle)) ** 2
    np.testing.assert_allclose(u, discrete, rtol=0, atol=3e-7)


@pytest.mark.parametrize("material", [{}, {"conductivity": np.where(noise(SIZE, 2) > 0.5, 99, 1)}])
def test_overflow_is_divergence_and_leaves_no_trace(simulation, material):
    with simulation(source=noise(SIZE), precision="float32", tolerance=1e-3, **material) as reused:
        reused.solve()
        before = reused.field()
        assert reused.solve(source=1e38 * (1 + noise(SIZE) ** 2), x=(0, 30), y=(0, 30)).status == (
            "diverged"
        )
        assert reused.solve(source=noise(SIZE)).status == "converged"
        np.testing.assert_allclose(reused.field(), 900 * before, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["long", "conductor", "periodic", "grains"])
def test_reuse_and_pauses_change_no_bit(simulation, solve, name):
    problem = {"tolerance": 1e-10, **(hard_problems(SIZE) | fine_grained(SIZE))[name]}
    with simulation(source=noise(SIZE, 2), **problem) as reused:
        reused.solve()
        for seed in (3, 4, 3):
            fresh, report = solve(source=noise(SIZE, seed), **problem)
            assert reused.solve(source=noise(SIZE, seed)).iterations == report.iterations
            np.testing.assert_array_equal(reused.field(), fresh)
        assert reused.solve(warm_start=True).iterations == 0


def test_frames_and_history_change_no_bit(solve, tmp_path):
    problem = {"source": noise(SIZE), "tolerance": 1e-10}
    plain, report = solve(**problem)
    u, _ = solve(files=[tmp_path / "u.npy"], every=1, history=tmp_path / "h.csv", **problem)
    np.testing.assert_array_equal(u, plain)
    history = np.genfromtxt(tmp_path / "h.csv", delimiter=",", names=True)
    assert history["iteration"][-1] == report.iterations
    frames = sorted(tmp_path.glob("u?*.npy"))
    second, _ = solve(source=noise(SIZE), tolerance=0, max_iterations=2)
    np.testing.assert_array_equal(np.load(frames[1 - report.iterations]), second)


def test_progress_can_interrupt(solve):
    endless = {"tolerance": 0, "max_iterations": 10**9}
    _, report = solve(source=noise(SIZE), progress=lambda _: True, **endless)
    assert report.status == "interrupted"


@pytest.mark.cpu
def test_thread_count_changes_no_bit():
    problem = {"source": noise((300, 200)), "method": "multigrid", "strategy": "per_entry"}
    one, two = (poisson.solve(backend="cpu", threads=n, **problem)[0] for n in (1, 2))
    np.testing.assert_array_equal(one, two)
