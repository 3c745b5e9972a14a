"""An independent solver for the discrete equation, exact at any contrast.

Gaussian elimination is written without a subtraction (Grassmann, Taksar and Heyman, 1985), and
flows come from each fixed value's share in each point, so nothing cancels.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import connected_components

SIDES = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"]


@dataclass
class Material:
    """A problem on cells of width `spacing`. A side is {"value"}, {"flux"} or Robin's two keys."""

    conductivity: np.ndarray
    sides: dict
    spacing: tuple
    source: np.ndarray
    reaction: float = 0.0
    regions: list = field(default_factory=list)

    def keywords(self):
        size = self.conductivity.shape[::-1]
        box = {axis: (0, n * h) for axis, n, h in zip("xyz", size, self.spacing)}
        uniform = np.ptp(self.conductivity) == 0
        return {
            "size": size,
            "centering": "cell",
            "conductivity": float(self.conductivity.max()) if uniform else self.conductivity,
            "source": self.source,
            "reaction": self.reaction,
            "remove_mean": True,
            "boundary": self.sides,
            "regions": self.regions,
            **box,
        }


def eliminate(ties, sink, loads):
    """Solves (diag(ties 1 + sink) - ties) u = loads. A part with no sink ends in a 0."""
    ties, sink, loads = (np.array(a, np.longdouble) for a in (ties, sink, loads))
    pivots = np.zeros_like(sink)
    for k in range(len(sink)):
        later = k + 1 + np.flatnonzero(ties[k, k + 1 :])
        pivots[k] = ties[k, later].sum() + sink[k]
        share = ties[k, later] / pivots[k] if len(later) else np.zeros(0)
        ties[np.ix_(later, later)] += np.outer(share, ties[k, later])
        sink[later] += share * sink[k]
        loads[later] += np.outer(share, loads[k])
    for k in reversed(range(len(sink))):
        later = k + 1 + np.flatnonzero(ties[k, k + 1 :])
        loads[k] = (loads[k] + ties[k, later] @ loads[later]) / pivots[k] if pivots[k] else 0
    return loads


def assemble(material):
    """The ties between free points, each terminal's ties and value, and the flux of each side."""
    k, volume = material.conductivity, np.prod(material.spacing)
    owner = np.full(k.shape, -1)
    for number, region in enumerate(material.regions):
        owner[region["where"]] = number
    free = (owner < 0) & (k > 0)
    index = np.cumsum(free).reshape(k.shape) - 1
    ties = np.zeros((free.sum(),) * 2)
    terminals = {r["name"]: (np.zeros(len(ties)), r["value"]) for r in material.regions}
    fluxes = {}
    for axis, h in enumerate(material.spacing):
        k_, free_, index_, owner_ = (np.moveaxis(a, -1 - axis, 0) for a in (k, free, index, owner))
        half_cell = 2 * k_ * volume / h**2
        for here, there in (np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1]):
            both = free_[here] & free_[there]
            in_series = 1 / (1 / half_cell[here][both] + 1 / half_cell[there][both])
            ties[index_[here][both], index_[there][both]] = in_series
            for number, region in enumerate(material.regions):
                beside = free_[here] & (owner_[there] == number)
                terminals[region["name"]][0][index_[here][beside]] += half_cell[here][beside]
        for end in 0, -1:
            name, there = SIDES[2 * axis - end], np.zeros(len(ties))
            side, points = material.sides[name], index_[end][free_[end]]
            if "flux" in side:
                there[points] = side["flux"] * volume / h
                fluxes[name] = there
            else:
                film = h / volume / side.get("transfer", np.inf)
                there[points] = 1 / (1 / half_cell[end][free_[end]] + film)
                terminals[name] = there, side.get("value", side.get("ambient"))
    return free, ties, terminals, fluxes


def exact_solution(material):
    """The field, NaN where nothing conducts; the inflows; and the largest flow."""
    free, ties, terminals, fluxes = assemble(material)
    volume = np.prod(material.spacing)
    supply = volume * material.source[free]
    terminals[None] = np.full(len(ties), material.reaction * volume), 0
    weights = np.array([w for w, _ in terminals.values()]).T
    values = np.array([v for _, v in terminals.values()], np.longdouble)
    sink, load = weights.sum(1), supply + sum(fluxes.values())
    part = connected_components(ties > 0)[1]
    isolated = np.bincount(part, sink)[part] == 0

    def part_mean(a):
        return (np.bincount(part, np.asarray(a, float)) / np.bincount(part))[part] * isolated

    solved = eliminate(ties, sink, np.column_stack([weights, load - part_mean(load)]))
    shares, loaded = solved[:, :-1], solved[:, -1]
    u = np.full(free.shape, np.nan)
    u[free] = shares @ values + loaded - part_mean(loaded)
    for region in material.regions:
        u[region["where"]] = region["value"]
    inflows = {name: flux.sum() for name, flux in fluxes.items()}
    for name, (w, value) in terminals.items():
        if name:
            inflows[name] = float(w @ (shares @ (value - values) - loaded))
    return u, inflows, max(abs(supply).sum(), *map(abs, inflows.values()))
