"""Under `norm = "error"`, "converged" promises the field and the flows to ten tolerances."""

import re

import numpy as np
import pytest
from network import SIDES, Material, exact_solution
from scipy import ndimage

import poisson

INSULATED = "all = { flux = 0; };"
CELLS = 'centering = "cell";'
COPPER = f"""grid = {{ size = [128, 128]; {CELLS} }};
equation = {{ conductivity = "x < 0.125 ? 400 : 0.026"; }};
boundary = {{ x_min = 100; x_max = 20; {INSULATED} }};"""
FILM = f"""grid = {{ size = [33, 33]; }}; equation = {{ conductivity = 0.03; }};
boundary = {{ x_min = {{ transfer = 1e4; ambient = 100; }}; x_max = 20; {INSULATED} }};"""
RING = f"""grid = {{ size = [32, 32]; {CELLS} }};
equation = {{ conductivity = "abs(hypot(x - 0.5, y - 0.5) - 0.3) < 0.05 ? 1e-9 : 1"; }};
boundary = {{ x_min = 100; x_max = 20; {INSULATED} }};"""
FAR_AMBIENT = """grid = { size = [33, 33]; }; equation = { source = 1; };
boundary = { x_min = { transfer = 1e-9; ambient = 1e6; }; all = 0; };"""
COPPER_FLOW = 80 / (0.125 / 400 + 0.875 / 0.026)
FILM_FLOW = 80 / (1e-4 + 1 / 0.03)


@pytest.mark.parametrize("method", ["auto", "jacobi"])
@pytest.mark.parametrize(
    ("problem", "x", "value", "flow"),
    [
        (COPPER, 0.6, 20 + COPPER_FLOW * 0.4 / 0.026, COPPER_FLOW),
        (FILM, 0.5, 20 + FILM_FLOW * 0.5 / 0.03, FILM_FLOW),
        (RING, 0.5, 60, None),
    ],
    ids=["copper", "film", "ring"],
)
def test_a_contrast_does_not_hide_the_error(solve, method, problem, x, value, flow):
    settings = f"solver.method={method}", f"output.probes=([{x}, 0.5])", "solver.max_iterations=4e5"
    report = solve(problem, *settings, status=None)
    if problem is RING and method == "jacobi":  # It would take 1e11 sweeps.
        assert report["status"] == "max_iterations"
        assert report["estimated_error"] > 0.1
        return
    assert report["status"] == "converged"
    assert max(report["estimated_error"], report["residual"]) <= 1e-6
    assert report["probes"] == [pytest.approx(value, abs=80e-5)]
    if flow:
        flows = report["inflow"]["x_min"], -report["inflow"]["x_max"]
        assert flows == pytest.approx((flow, flow), rel=1e-5)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-4, 1e-6])
@pytest.mark.parametrize("contrast", [1e3, 1e5, 1e7])
@pytest.mark.parametrize(("shape", "layer"), [((1, 500), 250), ((8, 200), 199)])
def test_a_guess_that_is_off_by_a_constant_gives_the_right_flow(
    backend, shape, layer, contrast, tolerance
):
    """Its residual lies along the sides, and every later correction is orthogonal to that."""
    k = np.full(shape, contrast)
    k[:, layer] = 1
    flow = 1 / np.mean(1 / k)
    exact = 1 - flow * (np.cumsum(1 / k, axis=1) - 0.5 / k) / shape[1]
    sides = {"x_min": 1, "x_max": 0, "all": {"flux": 0}}
    keywords = {"conductivity": k, "centering": "cell", "boundary": sides, "initial": exact + 1e-3}
    _, report = poisson.solve(**keywords, tolerance=tolerance, backend=backend)
    assert report.status == "converged"
    flows = report.inflow["x_min"], -report.inflow["x_max"]
    assert flows == pytest.approx((flow, flow), rel=10 * tolerance)


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
def test_a_far_ambient_does_not_pass_zero_for_the_answer(backend, method):
    u, report = poisson.solve(text=FAR_AMBIENT, method=method, backend=backend)
    assert report.status == "converged"
    assert u.max() == pytest.approx(0.1142, abs=5e-5)


def across(conductivity, backend):
    sides = {"x_min": 1, "x_max": 0, "all": {"flux": 0}}
    return poisson.solve(
        conductivity=conductivity, centering="cell", boundary=sides, backend=backend
    )[1]


def test_flows_through_scattered_conductors(backend):
    y, x = (np.mgrid[0:128, 0:128] + 0.5) / 128
    grains = np.sin(37 * x + 3 * np.sin(23 * y)) * np.sin(41 * y + 3 * np.sin(29 * x)) > 0.3
    report = across(np.where(grains, 1e3, 1e-3), backend)
    assert report.status == "converged"
    assert report.inflow["x_min"] == pytest.approx(0.002126, abs=5e-7)
    assert report.inflow["x_max"] == pytest.approx(-report.inflow["x_min"], rel=2e-5)


@pytest.mark.parametrize(("shape", "share"), [((200, 200), 0.62), ((40, 40, 40), 0.35)])
@pytest.mark.parametrize(("rest", "most"), [(0, 25), (1e-4, 40), (1e-8, 40)])
def test_the_promise_takes_few_cycles_near_percolation(backend, shape, share, rest, most):
    report = across(np.where(np.random.default_rng(0).random(shape) < share, 1.0, rest), backend)
    assert report.status == "converged"
    assert report.inflow["x_min"] > 1e-6
    assert report.iterations <= most


def test_a_sample_that_no_path_crosses_lets_nothing_through(backend):
    report = across(1.0 * (np.random.default_rng(0).random((40, 40, 40)) < 0.33), backend)
    assert report.status == "converged"
    assert max(map(abs, report.inflow.values())) < 1e-12


def random_conductivity(random, shape, contrast, voids):
    noise = ndimage.gaussian_filter(random.standard_normal(shape), random.choice([0, 1, 2.5]))
    rank = noise.ravel().argsort().argsort().reshape(shape) / noise.size
    layers = random.random(shape[-1]) * np.ones(shape)
    share = [rank > random.uniform(0.1, 0.9), rank, layers > 0.5, 0 * rank][random.integers(4)]
    k = 10 ** random.uniform(-6, 6) * contrast ** (1.0 * share)
    return k * (random.random(shape) > random.uniform(0, 0.5)) if voids else k


def random_material(seed, most_digits):
    """Conductivities and films, taken over a cell's width, span at most so many digits."""
    random = np.random.default_rng(seed)
    shape = [(24, 28), (3, 150), (90, 2), (8, 9, 10), (2, 14, 17)][random.integers(5)]
    spacing = tuple(10 ** random.uniform(-3, 1) * random.choice([1, 1, 1, 0.3], len(shape)))
    contrast = 10.0 ** random.choice([most_digits, random.uniform(0, most_digits)])
    k = random_conductivity(random, shape, contrast, voids=seed % 3 == 0)
    least, level = k[k > 0].min(), random.choice([0, 0, 300])

    def side():
        film = least * contrast ** random.random() / spacing[0]
        value = level + random.uniform(-100, 100)
        kinds = [{"flux": 0}, {"value": value}, {"transfer": film, "ambient": value}]
        return [*kinds, {"flux": 0}, {"flux": random.normal() * film}][random.integers(5)]

    sides = {name: side() for name in SIDES[: 2 * len(shape)]}
    drain = least / (spacing[0] * max(shape)) ** 2
    source = random.choice([0, 100]) * drain * (random.standard_normal(shape) + random.normal())
    spot = np.zeros(shape, bool)
    spot[tuple(slice(at, at + 2) for at in random.integers(0, np.array(shape) - 1))] = True
    regions = [{"name": "spot", "where": spot, "value": level + 50.0}] * (seed % 5 == 0)
    return Material(k, sides, spacing, source, random.choice([0, 0, 0, drain]), regions)


def broken_promise(material, u, report, tolerance):
    """The greater of the two errors, as a share of what is promised."""
    exact, inflows, largest = exact_solution(material)
    assert np.array_equal(np.isnan(u), np.isnan(exact))
    span = np.nanmax(exact) - np.nanmin(exact)
    rounding = (1e-9 if report.precision == "float64" else 1e-3) * np.nanmax(abs(exact))
    of_field = np.nanmax(abs(u - exact)) / (
        10 * tolerance * span if span > 1e-9 * rounding else rounding + 1e-300
    )
    off = max(abs(report.inflow[name] - flow) for name, flow in inflows.items())
    return max(of_field, off / (10 * tolerance * largest) if largest else 0)


@pytest.mark.parametrize("digits", [2, 8, 12])
def test_multigrid_keeps_the_promise_on_random_materials(backend, digits):
    for seed in range(100 * digits, 100 * digits + 40):
        material, tolerance = random_material(seed, digits), [1e-6, 1e-6, 1e-3][seed % 7 % 3]
        u, report = poisson.solve(**material.keywords(), tolerance=tolerance, backend=backend)
        assert report.status in (["converged"] if digits <= 8 else ["converged", "stagnated"]), seed
        if report.status == "converged":
            assert broken_promise(material, u, report, tolerance) <= 1, seed


@pytest.mark.parametrize(("digits", "precision"), [(0, "float64"), (3, "float64"), (1, "float32")])
def test_jacobi_keeps_the_promise_on_random_materials(backend, digits, precision):
    settings = {"method": "jacobi", "max_iterations": 200000, "precision": precision}
    tolerance, converged = 1e-6 if precision == "float64" else 1e-3, 0
    for seed in range(2000, 2024):
        material = random_material(seed, digits)
        u, report = poisson.solve(
            **material.keywords(), **settings, tolerance=tolerance, backend=backend
        )
        converged += report.status == "converged"
        if report.status == "converged":
            assert broken_promise(material, u, report, tolerance) <= 1, seed
    assert converged >= 10


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
def test_an_implicit_step_keeps_the_promise(backend, method):
    """A step of backward Euler is a steady problem with a reaction of 1 / step."""
    for seed in range(3000, 3012):
        material = random_material(seed, 8 if method == "multigrid" else 2)
        material.reaction = material.conductivity.max() ** 0.5 / (20 * material.spacing[0]) ** 2
        material.reaction *= material.conductivity[material.conductivity > 0].min() ** 0.5
        start = np.random.default_rng(seed).normal(300, 30, material.source.shape)
        time = {"scheme": "backward_euler", "step": 1 / material.reaction, "steps": 1}
        keywords = material.keywords() | {"reaction": 0, "initial": start, "time": time}
        u, report = poisson.solve(**keywords, method=method, backend=backend)
        material.source = material.source + material.reaction * start
        exact = exact_solution(material)[0]
        assert report.status == "completed", seed
        assert np.nanmax(abs(u - exact)) <= 1e-5 * (np.nanmax(exact) - np.nanmin(exact)), seed


def test_a_step_that_rounding_spoils_ends_the_run(solve):
    """Sweeps in float32 cannot move a conductor behind a poor one."""
    step = "time={scheme=backward_euler; step=1e15; steps=1}", "equation.initial=0"
    sweeps = "solver={method=jacobi; precision=float32}", "grid.sampling=point"
    report = solve(RING, *step, *sweeps, status=3)
    assert (report["status"], report["iterations"]) == ("stagnated", 0)


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
@pytest.mark.parametrize(
    ("keywords", "value"),
    [
        ({"boundary": 3}, 3),
        ({"initial": "x * y"}, 0),
        ({"source": 40, "reaction": 20, "boundary": {"all": {"flux": 0}}}, 2),
        ({"boundary": 300, "conductivity": "1 + x", "initial": "300 + 1e-7 * x"}, 300),
    ],
)
def test_a_flat_answer_is_right_to_rounding(backend, method, keywords, value):
    u, report = poisson.solve(size=(17, 21), **keywords, method=method, backend=backend)
    assert report.status == "converged"
    assert abs(u - value).max() <= 1e-11 * max(value, 1)


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
@pytest.mark.parametrize("middle", [1, 2, 0], ids=["uniform", "layered", "parted"])
@pytest.mark.parametrize(
    ("precision", "size", "tolerance"), [("float64", 1e-12, 1e-6), ("float32", 1, 1e-3)]
)
def test_the_level_of_a_singular_guess_hides_nothing(
    backend, method, middle, precision, size, tolerance
):
    k = np.ones((5, 32))
    k[2] = middle
    mode = size * np.cos(np.pi * (np.arange(32) + 0.5) / 32)
    source = k * mode * (64 * np.sin(np.pi / 64)) ** 2
    material = Material(k, {"all": {"flux": 0}}, (1 / 32, 1 / 5), source)
    settings = {"method": method, "precision": precision, "tolerance": tolerance}
    u, report = poisson.solve(**material.keywords(), **settings, initial=300, backend=backend)
    assert report.status == "converged"
    assert np.nanmax(abs(u - mode)) <= 10 * tolerance * 2 * size


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
def test_flows_that_cancel_are_zero_to_rounding(backend, method):
    sides = {"y_min": "sin(2 * pi * x)", "y_max": 0, "all": {"type": "periodic"}}
    _, report = poisson.solve(size=(20, 17), boundary=sides, method=method, backend=backend)
    assert report.status == "converged"
    assert max(map(abs, report.inflow.values())) <= 1e-10


@pytest.mark.parametrize(("precision", "gap"), [("float32", 1e-6), ("float64", 1e-15)])
def test_a_flow_that_rounding_hides_is_not_called_zero(solve, precision, gap):
    plates = f"equation.conductivity=abs(x - 0.5) < 0.25 ? {gap} : 1"
    report = solve(COPPER, plates, f"solver.precision={precision}", status=3)
    assert report["status"] == "stagnated"
    assert report["estimated_error"] > 1e-3


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_stagnated_run_names_a_tolerance_that_it_meets(solve, method, precision):
    settings = f"solver={{method={method}; precision={precision}}}", "grid.size=[16, 12]"
    report = solve(COPPER, *settings, "solver.tolerance=1e-30", status=3)
    assert report["status"] == "stagnated"
    advice = re.search(r"solver.tolerance to (\S+), which is reachable", report["explanation"])
    assert solve(COPPER, *settings, f"solver.tolerance={advice[1]}")["status"] == "converged"


def test_a_residual_at_its_floor_does_not_hold_back_a_right_answer(backend):
    """A heated conductor behind an insulator: all of its heat leaves through that."""
    k = np.where(np.arange(256) < 16, 1e-8, 1) * np.ones((8, 1))
    sides = {"x_min": 0, "all": {"flux": 0}}
    _, report = poisson.solve(
        conductivity=k, source="x > 0.5", centering="cell", boundary=sides, backend=backend
    )
    assert report.residual > 1e-6
    assert report.status == "converged"
    assert report.inflow["x_min"] == pytest.approx(-0.5, rel=1e-5)


@pytest.mark.parametrize("problem", [COPPER, FILM], ids=["copper", "film"])
def test_sweeps_past_the_residual_give_the_same_bits_by_every_route(
    solve, features, tmp_path, problem
):
    def outcome(*settings):
        report = solve(
            problem, "grid.size=[16, 12]", "solver.method=jacobi", *settings, "-o", "u.npy"
        )
        return report["iterations"], (tmp_path / "u.npy").read_bytes()

    whole = outcome()
    assert whole[0] > outcome("solver.norm=residual")[0] + 200
    for kernel in "strategy=per_row", "strategy=per_entry", "strategy=tiled", "depth=7":
        assert outcome(f"kernel.{kernel}") == whole
    if "hdf5" in features:
        early = f"solver.max_iterations={whole[0] - 100}", "output.checkpoint=run.h5"
        solve(problem, "grid.size=[16, 12]", "solver.method=jacobi", *early, status=3)
        assert outcome("--resume", "run.h5") == whole


@pytest.mark.parametrize("size", [(300, 300), (40, 40, 40)])
@pytest.mark.parametrize(
    "keywords",
    [{"source": 1}, {"boundary": {"y_max": 1, "all": 0}}, {"text": FILM}],
    ids=["source", "lid", "mild film"],
)
def test_constant_coefficients_take_one_more_cycle_at_most(backend, size, keywords):
    keywords = keywords | {"size": size, "method": "multigrid", "backend": backend}
    if "text" in keywords:
        keywords["conductivity"] = 1e3
    by_error, by_residual = (poisson.solve(**keywords, norm=n)[1] for n in ("error", "residual"))
    assert by_residual.iterations <= by_error.iterations <= by_residual.iterations + 1
