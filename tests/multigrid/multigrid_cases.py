"""Problems for the multigrid tests, as keywords of poisson.solve()."""

import numpy as np

INSULATED = {"type": "neumann", "flux": 0}
PERIODIC = {"type": "periodic"}
DISC = "(x-0.5)^2 + (y-0.5)^2 < 0.09"


def noise(size, seed=1):
    return np.random.default_rng(seed).uniform(-1, 1, size[::-1])


def point(size, *indices):
    """A mask with one point set; indices are listed x first."""
    mask = np.zeros(size[::-1])
    mask[indices[::-1]] = 1
    return mask


def electrode(where, value=0):
    return [{"name": "electrode", "where": where, "value": value}]


def hard_problems(size):
    """What a plain geometric cycle fails on. Each is added to a noisy source."""
    middle = [n // 2 for n in size]
    dropped = [n // 4 * 2 for n in size]  # No coarse level has this point.
    plate = np.zeros(size[::-1])
    plate[..., size[1] // 4 : size[1] // 2, dropped[0]] = 1
    seam = np.zeros(size[::-1])
    seam[..., 0] = 1
    floating = {"boundary": {"all": INSULATED}, "remove_mean": True}
    wrapped = {"boundary": {"all": PERIODIC}, "remove_mean": True}
    cells = {"centering": "cell"}
    return {
        "long": {"x": (0, 100)},
        "tall": {"y": (0, 100), **cells},
        "long and insulated": {"x": (0, 100), **floating},
        "conductor": {"conductivity": f"{DISC} ? 1e4 : 1", **cells},
        "hole": {"conductivity": f"{DISC} ? 1 : 1e4", **cells},
        "ring": {"conductivity": "abs(hypot(x-0.5, y-0.5) - 0.3) < 0.03 ? 1e4 : 1", **cells},
        "chequers": {"conductivity": "sin(7*pi*x) * sin(7*pi*y) > 0 ? 1e4 : 1", **cells},
        "slanted layers": {"conductivity": "sin(30*x + 17*y) > 0 ? 1e4 : 1", **cells},
        "point": {"regions": electrode(point(size, *dropped)), **floating},
        "next point": {"regions": electrode(point(size, *[n | 1 for n in middle])), **floating},
        "plate": {"regions": electrode(plate), **floating},
        "plate on the seam": {"regions": electrode(seam), **wrapped},
        "periodic": wrapped,
        "insulated nodes": floating,
        "insulated cells": {**floating, **cells},
    }


def fine_grained(size):
    """Conductivities of 1 and 1e4 in patterns that are too fine for the coarse levels."""
    index = np.indices(size[::-1])
    chance = np.random.default_rng(2).random(size[::-1])
    patterns = {
        "grains": chance < 0.25,
        "mixture": chance < 0.5,
        "blocks": chance[tuple(index // 3)] < 0.5,
        "chequers": (index // 3).sum(axis=0) % 2,
        "layers": chance.ravel()[index[0]] < 0.5,
        "slanted layers": (index[0] + index[1]) % 7 < 3,
        "walls": (index % 11 > 0).all(axis=0),
    }
    return {
        name: {"conductivity": np.where(good, 1e4, 1), "centering": "cell"}
        for name, good in patterns.items()
    }


def random_problem(seed):
    """Cells with any sides, on a grid that has several levels. Its own data are all zero but for
    the source, so that assemble() is short."""
    rng = np.random.default_rng(seed)
    dimensions = int(rng.choice([2, 3]))
    size = [int(n) for n in rng.integers(*{2: (24, 90), 3: (8, 18)}[dimensions], dimensions)]
    if rng.random() < 0.25:
        size[rng.integers(dimensions)] = int(rng.integers(3, 6))
    shape = size[::-1]
    problem = {"size": size, "centering": "cell", "source": noise(size, seed), "boundary": {}}
    for axis in "xyz"[:dimensions]:
        problem[axis] = (0, float(10 ** rng.uniform(-0.7, 0.7)))
        wraps = rng.random() < 0.3
        for end in ("min", "max"):
            robin = {"type": "robin", "transfer": float(10 ** rng.uniform(-2, 2)), "ambient": 0}
            side = [{"type": "dirichlet", "value": 0}, INSULATED, robin][rng.integers(3)]
            problem["boundary"][f"{axis}_{end}"] = PERIODIC if wraps else side
    problem["conductivity"] = 10 ** rng.uniform(0, 1.5, shape) if rng.random() < 0.5 else 3.0
    problem["reaction"] = [0.0, 0.0, 40.0, rng.uniform(0, 9, shape)][rng.integers(4)]
    if rng.random() < 0.4:
        where = rng.random(shape) < 0.01
        where.flat[0] = True
        problem["regions"] = electrode(where.astype(float))
    problem["remove_mean"] = True
    return problem
