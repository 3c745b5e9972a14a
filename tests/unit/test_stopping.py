"""Jacobi's method stops at the first iterate that meets the tolerance, and says why it stopped."""

import math
import re

import numpy as np
import pytest

KERNELS = [
    ("kernel.strategy=per_entry",),
    ("kernel.strategy=fused", "kernel.depth=3"),
    ("kernel.strategy=fused", "kernel.depth=8"),
    ("kernel.strategy=auto",),
]
JACOBI = "--set", "solver={method=jacobi; norm=residual}"
BUMP = 'equation = { source = "2*pi^2*sin(pi*x)*sin(pi*y)"; };'


@pytest.fixture
def solve(solve):
    """By Jacobi's method, and to the residual unless the problem names another norm."""

    def by_sweeps(problem, *settings, **options):
        defaults = "solver.method=jacobi" if "norm" in problem else JACOBI[1]
        return solve(problem, defaults, *settings, **options)

    return by_sweeps


def square(points, rest=""):
    return f"grid = {{ size = [{points}, {points}]; }}; {rest}"


def norms_by_sweep(conductivity, source, weight, sweeps):
    """Nodes of the unit square, held at 0 on the left and insulated elsewhere.

    Returns each norm for iterates 0 to `sweeps`.
    """
    n = len(source)
    width = np.r_[0.5, np.ones(n - 2), 0.5]
    volume = np.outer(width, width) / (n - 1) ** 2
    resistivity = 1 / conductivity
    across_x = 2 / (resistivity[:, 1:] + resistivity[:, :-1]) * width[:, None]
    across_y = 2 / (resistivity[1:] + resistivity[:-1]) * width
    face_x, face_y = np.pad(across_x, [(0, 0), (1, 1)]), np.pad(across_y, [(1, 1), (0, 0)])
    diagonal = face_x[:, 1:] + face_x[:, :-1] + face_y[1:] + face_y[:-1]
    u = np.zeros((n, n))
    norms = {"residual": [], "change": [np.inf], "max_change": [np.inf]}
    for _ in range(sweeps + 1):
        flow_x = face_x * np.diff(u, axis=1, prepend=0, append=0)
        flow_y = face_y * np.diff(u, axis=0, prepend=0, append=0)
        residual = source * volume + np.diff(flow_x, axis=1) + np.diff(flow_y, axis=0)
        residual[:, 0] = 0
        change = weight * residual / diagonal
        u += change
        norms["residual"].append(np.linalg.norm(residual / volume) / np.linalg.norm(source[:, 1:]))
        norms["change"].append(np.linalg.norm(change))
        norms["max_change"].append(np.abs(change).max())
    return {name: np.array(values[: sweeps + 1]) for name, values in norms.items()}


def tolerances_between_records(norms, rng, count):
    """Tolerances that each iterate meets or misses by far more than rounding."""
    lowest = np.minimum.accumulate(norms)
    firsts = 2 + np.flatnonzero(lowest[2:] < (1 - 1e-6) * lowest[1:-1])
    places = np.unique(np.geomspace(1, len(firsts), 40).astype(int)) - 1
    for first in firsts[rng.choice(places, count, replace=False)]:
        yield first, math.sqrt(lowest[first] * lowest[first - 1])


@pytest.mark.parametrize("norm", ["residual", "change", "max_change"])
@pytest.mark.parametrize("contrast", [1, 100])
@pytest.mark.parametrize("weight", [1, 0.7])
def test_first_crossing_where_the_norm_wobbles(solve, tmp_path, norm, contrast, weight):
    rng = np.random.default_rng(contrast + len(norm))
    conductivity = contrast ** rng.random((9, 9))
    # A point source keeps the residual on one colour of the checkerboard at a time.
    source = np.zeros((9, 9))
    source[0, 8] = 1
    np.save(tmp_path / "k.npy", conductivity)
    np.save(tmp_path / "f.npy", source)
    material = 'conductivity = { file = "k.npy"; };' if contrast > 1 else ""
    problem = f"""equation = {{ source = {{ file = "f.npy"; }}; {material} }};
        boundary = {{ x_min = 0; all = {{ type = "neumann"; flux = 0; }}; }};
        solver = {{ norm = "{norm}"; weight = {weight}; }};"""
    norms = norms_by_sweep(conductivity, source, weight, 1500)[norm]
    if weight == 1 and norm == "residual":
        assert (np.diff(norms) > 0).sum() > 100
    for first, tolerance in tolerances_between_records(norms, rng, 3):
        for kernel in KERNELS:
            report = solve(square(9, problem), f"solver.tolerance={tolerance!r}", *kernel)
            assert (report["status"], report["iterations"]) == ("converged", first), kernel
            assert report["norm"] == pytest.approx(norms[first], rel=1e-7)


def bump_count(points, tolerance):
    return math.ceil(math.log(tolerance) / math.log(math.cos(math.pi / (points - 1))))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float64", 0.999), ("float64", 1e-9), ("float32", 1e-2)]
)
def test_closed_form_count(solve, kernel, precision, tolerance):
    settings = f"solver.precision={precision}", f"solver.tolerance={tolerance}"
    assert solve(square(33, BUMP), *settings, *kernel)["iterations"] == bump_count(33, tolerance)


@pytest.mark.parametrize("kernel", KERNELS[1:])
@pytest.mark.parametrize("first", [3, 70, 700, 2500])
def test_unmeasured_passes_miss_no_crossing(solve, backend, kernel, first):
    # Large enough for passes to go unmeasured. Each mode fades by its own factor in a sweep.
    points = 2101 if backend == "cuda" else 201
    waves = np.array([14, 4, 2]) * (points - 1) // 100
    sizes = np.array([1, 0.1, 0.01])
    source = "+".join(f"{a}*sin({k}*pi*x)*sin({k}*pi*y)" for a, k in zip(sizes, waves))
    fading = np.cos(waves * np.pi / (points - 1))
    before, after = (np.linalg.norm(sizes * fading**k) for k in (first - 1, first))
    tolerance = math.sqrt(before * after) / float(np.linalg.norm(sizes))
    problem = square(points, f'equation = {{ source = "{source}"; }};')
    report = solve(problem, f"solver.tolerance={tolerance!r}", *kernel)
    assert (report["status"], report["iterations"]) == ("converged", first)


@pytest.mark.parametrize(
    ("problem", "verdict", "status"),
    [
        (
            "equation = { reaction = 1.6e5; source = 1.6e5; }; boundary = { all = 1; };",
            "converged",
            0,
        ),
        ("equation = { source = 1e40; };", "diverged", 3),
    ],
)
def test_a_sudden_end_is_seen_at_once(solve, problem, verdict, status):
    # The first reaches its answer exactly, and the second overflows.
    settings = square(201, problem), "solver.precision=float32", "solver.tolerance=1e-14"
    for kernel in KERNELS:
        report = solve(*settings, *kernel, status=status)
        assert report["status"] == verdict
        limit = f"solver.max_iterations={report['iterations'] - 1}"
        assert solve(*settings, *kernel, limit, status=3)["status"] == "max_iterations"


def test_limit_and_tolerance_meet(solve):
    count = bump_count(17, 1e-6)
    report = solve(square(17, BUMP), f"solver.max_iterations={count}")
    assert (report["status"], report["iterations"]) == ("converged", count)
    report = solve(square(17, BUMP), f"solver.max_iterations={count - 1}", status=3)
    assert (report["status"], report["iterations"]) == ("max_iterations", count - 1)
    assert report["residual"] == pytest.approx(math.cos(math.pi / 16) ** (count - 1), rel=1e-6)


def test_no_tolerance_runs_past_the_rounding_floor(solve):
    report = solve(square(5, BUMP), "solver.tolerance=0", "solver.max_iterations=9001")
    assert (report["status"], report["iterations"]) == ("completed", 9001)


def test_float32_stagnates_soon_after_progress_ends(solve):
    settings = "solver.precision=float32", "solver.tolerance=1e-8"
    report = solve(square(129, BUMP), *settings, status=3)
    assert report["status"] == "stagnated"
    assert 3e-5 < report["residual"] < 4e-4
    assert report["iterations"] < 1.5 * bump_count(129, report["residual"])


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize(
    "extra", ["solver.weight=1", "solver.weight=0.3", "equation.conductivity=1+9*x*y"]
)
def test_a_stagnated_run_names_a_tolerance_that_it_meets(run, solve, backend, precision, extra):
    # Rounding leaves a rough source's two colours at different fields.
    problem = square(33, 'equation = { source = "sin(999*x*y+99*x)"; };')
    settings = f"solver.precision={precision}", extra
    report = solve(problem, *settings, "solver.tolerance=1e-30", status=3)
    assert report["status"] == "stagnated"
    assert report["iterations"] < 60000
    words = [word for key in (*settings, f"kernel.backend={backend}") for word in ("--set", key)]
    advice = run("problem.cfg", *JACOBI, *words, "--set", "solver.tolerance=1e-30", status=3).stderr
    reachable = re.findall(r"\d\.?\d*e-\d+", advice)[-1]
    assert solve(problem, *settings, f"solver.tolerance={reachable}")["status"] == "converged"


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_flat_norm_is_not_stagnation(solve, precision):
    # The middle of a long strip rises evenly until the far sides are felt.
    problem = """grid = { size = [1025, 3]; y = [0.0, 0.003]; }; equation = { source = 1; };
        boundary = { all = 0; y_min = { type = "periodic"; }; y_max = { type = "periodic"; }; };
        solver = { norm = "max_change"; tolerance = 1e-12; max_iterations = 13000; };"""
    first = solve(problem, f"solver.precision={precision}", "solver.max_iterations=1", status=3)
    report = solve(problem, f"solver.precision={precision}", status=3)
    assert report["status"] == "max_iterations"
    assert report["norm"] == pytest.approx(first["norm"], rel=2e-3)


def test_a_checkerboard_needs_damping(run, solve):
    problem = """grid = { size = [8, 8]; }; boundary = { all = { type = "periodic"; }; };
        equation = { source = "(y == 0) * ((x == 0) - (x == 0.125))"; };"""
    assert solve(problem)["status"] == "converged"
    undamped = solve(problem, "solver.weight=1", "solver.max_iterations=20000", status=3)
    assert undamped["status"] == "max_iterations"
    words = "--set", "solver={weight=1;max_iterations=99}"
    assert "leave solver.weight out" in run("problem.cfg", *JACOBI, *words, status=3).stderr


@pytest.mark.parametrize("side", ["x_min", "all"])
def test_a_negligible_source_does_not_change_the_count(solve, side):
    problem = square(17, f"boundary = {{ {side} = 1000; }};")
    counts = {solve(problem, f"equation.source={f}")["iterations"] for f in (0, 1e-20)}
    assert len(counts) == 1
    assert counts.pop() > 100


@pytest.mark.parametrize("level", [0, 298.15])
def test_kelvins_are_as_accurate_as_degrees(solve, level):
    report = solve(f"""
        grid = {{ size = [40, 40]; x = [0.0, 0.01]; y = [0.0, 0.01]; centering = "cell"; }};
        equation = {{ conductivity = 400; source = 1e5; }};
        boundary = {{ x_min = {level}; all = {{ type = "neumann"; flux = 0; }}; }};
        output = {{ probes = ([0.01, 0.005]); }};""")
    assert report["probes"][0] - level == pytest.approx(0.0125, abs=1e-7)


@pytest.mark.parametrize(
    "data",
    [
        "",
        "boundary = { all = 7.3; }; equation = { initial = 7.3; };",
        'boundary = { all = "x*y"; }; equation = { initial = "x*y"; };',
    ],
)
def test_a_first_guess_can_be_the_answer(solve, data):
    report = solve(square(20, data))
    assert (report["status"], report["iterations"]) == ("converged", 0)
    assert report["residual"] < 1e-14


WARM_PLATE = """boundary = { all = 300; }; equation = { initial = 300; };
    solver = { precision = "float32"; };"""


@pytest.mark.parametrize(("method", "status"), [("jacobi", 3), ("multigrid", 0)])
def test_a_bump_is_not_taken_for_rounding(solve, tmp_path, method, status):
    settings = f"solver.method={method}", "equation.initial=300+sin(pi*x)*sin(pi*y)"
    solve(square(257, WARM_PLATE), *settings, "--output", "u.npy", status=status)
    assert status == 3 or np.abs(np.load(tmp_path / "u.npy") - 300).max() < 1e-3


@pytest.mark.parametrize("method", ["jacobi", "multigrid"])
def test_a_source_is_not_taken_for_rounding(solve, method):
    # It lifts the middle by 0.07, which is thousands of units in the last place.
    settings = f"solver.method={method}", "equation.source=1"
    assert solve(square(257, WARM_PLATE), *settings, status=3)["status"] == "stagnated"


def test_no_useless_tolerance_is_recommended(run):
    problem = square(257, WARM_PLATE)
    advice = run("-", *JACOBI, "--set", "equation.source=1", input=problem, status=3).stderr
    assert "float64" in advice
    assert "solver.tolerance" not in advice


@pytest.mark.parametrize(
    "change",
    [
        "equation.source=1e-5",
        "equation.initial=300.00003",
        "equation.conductivity=1+99*x*y",
        "equation={reaction='7+x';source='300*(7+x)'}",
        "boundary.all={type=robin;transfer=0.3;ambient=300}",
        "regions.core={where='x<0.3';value=300}",
    ],
)
def test_a_level_first_guess_passes_in_float32(solve, change):
    report = solve(square(65, WARM_PLATE), change)
    assert (report["status"], report["iterations"]) == ("converged", 0)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_units_do_not_matter(solve, tmp_path, precision):
    results = set()
    for scale in ("1", "2^(-66)", "2^66"):
        data = f'equation = {{ conductivity = "{scale}"; source = "{scale}"; }};'
        settings = f"solver.precision={precision}", "solver.tolerance=1e-4"
        report = solve(square(33, data), *settings, "--output", "u.npy")
        results.add((report["iterations"], (tmp_path / "u.npy").read_bytes()))
    assert len(results) == 1


@pytest.mark.parametrize("norm", ["residual", "change"])
@pytest.mark.parametrize("power", [-700, 700])
def test_squares_neither_underflow_nor_overflow(solve, norm, power):
    def count(scale):
        tolerance = 1e-6 * (scale if norm == "change" else 1)
        settings = f"solver.norm={norm}", f"solver.tolerance={tolerance!r}"
        return solve(square(9), f"equation.source={scale!r}", *settings)["iterations"]

    assert count(2.0**power) == count(1.0)


@pytest.mark.parametrize("norm", ["residual", "change", "max_change"])
def test_overflow_is_divergence_at_the_same_sweep(solve, norm):
    problem = """grid = { size = [33, 33]; x = [0.0, 32.0]; y = [0.0, 32.0]; };
        equation = { source = 1e37; }; solver = { precision = "float32"; };"""
    reports = [solve(problem, f"solver.norm={norm}", *kernel, status=3) for kernel in KERNELS]
    assert {report["status"] for report in reports} == {"diverged"}
    assert len({report["iterations"] for report in reports}) == 1
