"""Seeded problems with voids, and their solution as networks of resistors, by SciPy."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve


@dataclass
class Network:
    """Over all points of the grid, in the order of a file."""

    links: sparse.csr_matrix  # The conductances between points.
    volume: np.ndarray
    sinks: np.ndarray  # The conductances to ambients and sides, and the reaction.
    supply: np.ndarray
    value: np.ndarray  # Of the fixed points; NaN at the others.
    exchange: dict = field(default_factory=dict)  # For each side: its points, sinks and supply.


class Porous:
    """Any data may stand in a void, so NaN does. Arrays and `sides` are in NumPy's order."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.cells = bool(seed & 1)
        dimensions = 3 if seed & 2 else 2
        self.shape = tuple(map(int, rng.integers(3, 7 if dimensions == 3 else 13, dimensions)))
        self.void = rng.random(self.shape) < rng.choice([0.1, 0.4, 0.6])
        self.held = (rng.random(self.shape) < 0.04) & (rng.random() < 0.3)
        centre = (1,) * dimensions
        self.void[centre] = self.held[centre] = False
        self.conductivity = np.where(self.void, 0, rng.uniform(0.5, 2, self.shape))
        self.void &= ~self.held

        def data(low, high):
            return np.where(self.void, np.nan, rng.uniform(low, high, self.shape))

        self.source, self.initial, self.capacity = data(-9, 20), data(0, 1), data(1, 2)
        self.reaction = data(5, 9) * (rng.random(self.shape) < rng.choice([0, 0, 0.03]))
        kinds = ["neumann"] + ["dirichlet", "robin"] * (rng.random() < 0.7)
        self.periodic = rng.random(dimensions) < 0.3
        self.sides = {
            (axis, end): (rng.choice(kinds), data(-1, 2), data(1, 5) * (data(0, 1) < 0.7))
            for axis in np.flatnonzero(~self.periodic)
            for end in (0, -1)
        }

    def side_name(self, axis, end):
        return "xyz"[len(self.shape) - 1 - axis] + ("_max" if end else "_min")

    def settings(self):
        """The keywords of poisson.solve."""
        boundary = {
            self.side_name(axis, end): {"type": "periodic"}
            for axis in np.flatnonzero(self.periodic)
            for end in (0, -1)
        }
        for side, (kind, data, transfer) in self.sides.items():
            boundary[self.side_name(*side)] = {
                "dirichlet": {"type": "dirichlet", "value": data},
                "neumann": {"type": "neumann", "flux": data},
                "robin": {"type": "robin", "transfer": transfer, "ambient": data},
            }[kind]
        return {
            "size": self.shape[::-1],
            "centering": "cell" if self.cells else "node",
            "conductivity": self.conductivity,
            "source": self.source,
            "reaction": self.reaction,
            "initial": self.initial,
            "remove_mean": True,
            "boundary": boundary,
            "regions": [{"name": "pins", "where": self.held, "value": 3}] * bool(self.held.any()),
        }

    def widths(self, axis):
        """The spacing, and each point's width."""
        halved = not self.cells and not self.periodic[axis]
        spacing = 1 / (self.shape[axis] - halved)
        widths = np.full(self.shape, spacing)
        np.moveaxis(widths, axis, 0)[[0, -1]] = spacing / (1 + halved)
        return spacing, widths.ravel()

    def network(self):
        number = np.arange(self.void.size).reshape(self.shape)
        void, held = self.void.ravel(), self.held.ravel()
        volume = np.prod([self.widths(axis)[1] for axis in range(number.ndim)], axis=0)
        resistivity = 1 / np.where(void | held, 1, self.conductivity.ravel())
        net = Network(
            sparse.csr_matrix((number.size,) * 2),
            volume,
            np.nan_to_num(self.reaction.ravel()) * volume,
            np.nan_to_num(self.source.ravel()) * volume,
            np.full(number.size, np.nan),
        )
        for axis in reversed(range(number.ndim)):
            spacing, widths = self.widths(axis)
            area, half = volume / widths, np.where(held, 0, resistivity * spacing / 2)
            rows = np.moveaxis(number, axis, 0)
            ends = None if self.periodic[axis] else -1
            a, b = rows[:ends].ravel(), np.roll(rows, -1, 0)[:ends].ravel()
            conducts = ~(void[a] | void[b] | (held[a] & held[b]))
            a, b = a[conducts], b[conducts]
            length = np.where((held[a] | held[b]) & (not self.cells), 2, 1)
            weights = area[a] / (length * (half[a] + half[b]))
            net.links += sparse.csr_matrix((weights, (a, b)), net.links.shape)
            for end in () if self.periodic[axis] else (0, -1):
                points = rows[end].ravel()
                self.add_side(net, (axis, end), points[~(void | held)[points]], area, half)
        net.links += net.links.T
        net.value[held] = 3
        return net

    def add_side(self, net, side, points, area, half):
        kind, data, transfer = self.sides[side]
        data, transfer = data.ravel()[points], transfer.ravel()[points]
        if kind == "dirichlet" and not self.cells:
            net.value[points] = data
            return
        weight = np.zeros(points.size)
        if kind == "robin":
            weight = area[points] * transfer / (1 + self.cells * transfer * half[points])
        elif kind == "dirichlet":
            weight = area[points] / half[points]
        supply = data * (area[points] if kind == "neumann" else weight)
        net.sinks[points] += weight
        net.supply[points] += supply
        net.exchange[self.side_name(*side)] = points, weight, supply

    def system(self):
        """The network, which points are solved for, and their matrix, right side and anchors."""
        net = self.network()
        fixed = ~np.isnan(net.value)
        free = ~fixed & ~self.void.ravel()
        matrix = sparse.diags(net.sinks + net.links @ np.ones(free.size)) - net.links
        right = net.supply + net.links @ np.nan_to_num(net.value)
        anchors = net.sinks + net.links @ fixed > 0
        return net, free, matrix.tocsr()[free][:, free], right[free], anchors[free]

    def steady(self):
        """The field, the report's counts and mean, and the inflows where no node is fixed."""
        net, free, matrix, right, anchors = self.system()
        count, part = connected_components(matrix != 0)
        volume, u, means, isolated = net.volume[free], np.zeros(right.size), [0], 0
        for mine in (part == index for index in range(count)):
            block, weights = matrix[mine][:, mine], volume[mine][None]
            if anchors[mine].any():
                u[mine] = spsolve(block.tocsc(), right[mine])
                continue
            bordered = sparse.bmat([[block, weights.T], [weights, None]], "csc")
            *u[mine], mean = spsolve(bordered, np.append(right[mine], 0))
            means.append(mean)
            isolated += mine.sum()
        net.value[free] = u
        figures = {"active": free.sum(), "isolated": isolated, "voids": self.void.sum()}
        figures["removed_mean"] = max(means, key=abs)
        inflow = {
            name: (supply - weight * net.value[points]).sum()
            for name, (points, weight, supply) in net.exchange.items()
        }
        return net.value.reshape(self.shape), figures, inflow

    def stepped(self, theta, step, steps):
        """The field after steps of the theta method."""
        net, free, matrix, right, _ = self.system()
        inertia = sparse.diags((self.capacity.ravel() * net.volume)[free] / step)
        u = self.initial.ravel()[free]
        for _ in range(steps):
            u = u + spsolve((inertia + theta * matrix).tocsc(), right - matrix @ u)
        net.value[free] = u
        return net.value.reshape(self.shape)
