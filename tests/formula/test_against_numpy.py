"""Seeded random formulas, sampled by a simulation, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import special

import poisson

SIZE = (37, 9, 3)
BOX = {"x": (-2, np.sqrt(3)), "y": (-1.1, np.pi), "z": (0.3, np.sqrt(0.8))}
NUDGE = 1e-13

# The text with its operands, its precedence, theirs, and its meaning.
CHOICE, EITHER, BOTH, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
OPERATORS = [
    ("{} + {}", SUM, (SUM, PRODUCT), np.add),
    ("{} - {}", SUM, (SUM, PRODUCT), np.subtract),
    ("{} * {}", PRODUCT, (PRODUCT, SIGN), np.multiply),
    ("{} / {}", PRODUCT, (PRODUCT, SIGN), np.divide),
    ("-{}", SIGN, (SIGN,), np.negative),
    ("{}^{}", POWER, (ATOM, SIGN), np.power),
    ("{} < {}", COMPARISON, (SUM, SUM), np.less),
    ("{} >= {}", COMPARISON, (SUM, SUM), np.greater_equal),
    ("{} && {}", BOTH, (BOTH, COMPARISON), np.logical_and),
    ("{} or {}", EITHER, (EITHER, BOTH), np.logical_or),
    ("{} ? {} : {}", CHOICE, (EITHER, CHOICE, CHOICE), np.where),
]
SAME_NAME = "sin cos tan sinh cosh tanh exp expm1 log log2 log10 log1p sqrt cbrt abs sign floor"
UNARY = {
    **{name: getattr(np, name) for name in f"{SAME_NAME} ceil rint trunc".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in SAME_NAME.split()[:6]},
    **{name: getattr(special, name) for name in ("erf", "erfc", "j0", "j1")},
}
BINARY = {
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "mod": np.mod,
    "min": np.minimum,
    "max": np.maximum,
    "avg": lambda a, b: (a + b) / 2,
}
FUNCTIONS = [(name + "({})", ATOM, (CHOICE,), f) for name, f in UNARY.items()]
FUNCTIONS += [(name + "({}, {})", ATOM, (CHOICE, CHOICE), f) for name, f in BINARY.items()]


def nudged(rng, values):
    values[1:] *= 1 + NUDGE * rng.uniform(-1, 1, values[1:].shape)
    return values


def random_formula(rng, variables, depth, least=CHOICE):
    """The text, with no needless bracket, and the values: as they are, and with each step nudged.

    Where those differ much, or a step is not finite, rounding decides and the point is left out.
    """
    if depth == 0:
        text = str(rng.choice(["x", "y", "z", "x", "y", "2", "3", "0.37"]))
        ones = np.ones((9, *SIZE[::-1]))
        return text, nudged(rng, variables[text] * ones) if text in variables else float(
            text
        ) * ones
    forms = OPERATORS if rng.random() < 0.6 else FUNCTIONS
    form, level, levels, function = forms[rng.integers(len(forms))]
    operands = [
        random_formula(rng, variables, rng.integers(depth // 2, depth), at) for at in levels
    ]
    values = nudged(rng, function(*(value for _, value in operands)).astype(float))
    for _, value in operands:
        values[~np.isfinite(value)] = np.nan
    text = form.format(*(text for text, _ in operands))
    return f"({text})" if level < least else text, values


@pytest.mark.parametrize("seed", range(4))
def test_random_formulas_have_numpys_values(backend, seed):
    rng = np.random.default_rng(seed)
    options = {"centering": "cell", "max_iterations": 0, "tolerance": 0, "backend": backend}
    options["sampling"] = "point"
    compared = 0
    with poisson.Simulation(size=SIZE, **BOX, **options) as simulation, np.errstate(all="ignore"):
        variables = dict(zip("xyz", simulation.grid.coordinates()))
        for _ in range(150):
            text, values = random_formula(rng, variables, 5)
            simulation.solve(initial=f"abs({text}) < 1e100 ? ({text}) : 0")
            spread, size = np.ptp(values, axis=0), np.abs(values[0])
            sure = (spread <= 1e3 * NUDGE * size) & (size < 1e99)
            error = np.abs(simulation.field() - values[0])
            assert np.all(error[sure] <= (spread + NUDGE * size)[sure]), text
            compared += sure.mean()
    assert compared > 60
