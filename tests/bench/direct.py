"""Times repeated solves by the direct method, with their confirmation, beside a transform solver.

The peer is a few lines of CuPy or SciPy, and confirms nothing. Each figure is a median, and the
exit status is 1 if a solve does not converge or the two answers differ.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import poisson

CHANNEL = {"all": {"type": "periodic"}, "z_min": {"flux": 0}, "z_max": {"flux": 0}}
OPEN = {"all": {"type": "open"}}
CASES = {
    "cuda": ["1025^2", "8193^2", "513^3", "channel 512^3", "open 256^3", "1001^2", "301^3"],
    "cpu": ["2049^2", "129^3"],
}


class Peer:
    def __init__(self, device: str, threads: int):
        self.on_gpu = device == "cuda"
        self.xp = importlib.import_module("cupy" if self.on_gpu else "numpy")
        self.fft = importlib.import_module("cupyx.scipy.fft" if self.on_gpu else "scipy.fft")
        self.options = {} if self.on_gpu else {"workers": threads}

    def eigenvalues(self, angles: list[Any], cells: int) -> Any:
        grids = self.xp.meshgrid(*angles, indexing="ij", sparse=True)
        return sum((2 * cells * self.xp.sin(angle / 2)) ** 2 for angle in grids)

    def sines(self, values: Any) -> Any:
        """The sine transform along each axis. CuPy has none of type 1, so it extends the lines."""
        if not self.on_gpu:
            return self.fft.dstn(values, type=1, **self.options)
        for _ in range(values.ndim):
            points = values.shape[-1]
            odd = self.xp.zeros((*values.shape[:-1], 2 * points + 2))
            odd[..., 1 : points + 1] = values
            values = self.xp.moveaxis(-2 * self.fft.rfft(odd).imag[..., 1:-1], -1, 0)
        return values

    def fixed_sides(self, source: Any) -> Callable[[], Any]:
        cells = len(source) - 1
        angles = [np.pi * self.xp.arange(1, cells) / cells] * source.ndim
        factors = 1 / (self.eigenvalues(angles, cells) * (2 * cells) ** source.ndim)
        inner = source[(slice(1, -1),) * source.ndim].copy()
        return lambda: self.sines(self.sines(inner) * factors)

    def channel(self, source: Any) -> Callable[[], Any]:
        cells, fft, options = len(source), self.fft, self.options
        half = np.pi * self.xp.arange(cells) / cells
        eigenvalues = self.eigenvalues([half, 2 * half, 2 * half[: cells // 2 + 1]], cells)
        eigenvalues[0, 0, 0] = np.inf
        factors = 1 / eigenvalues

        def solve() -> Any:
            modes = fft.rfft2(fft.dct(source, axis=0, **options), **options) * factors
            return fft.idct(fft.irfft2(modes, source.shape[1:], **options), axis=0, **options)

        return solve

    def open_space(self, source: Any) -> Callable[[], Any]:
        """Hockney's convolution on a doubled grid, with 1 / (4 pi r) or its mean over a cell."""
        cells, fft, options = len(source), self.fft, self.options
        steps = self.xp.minimum(self.xp.arange(2 * cells), self.xp.arange(2 * cells, 0, -1))
        r = self.xp.sqrt(sum(s**2 for s in self.xp.meshgrid(*[steps] * 3, sparse=True)))
        r[0, 0, 0] = 1 / 2.38008
        kernel = fft.rfftn(1 / (4 * np.pi * r * cells**2), **options)

        def solve() -> Any:
            modes = fft.rfftn(source, r.shape, **options) * kernel
            return fft.irfftn(modes, r.shape, **options)[:cells, :cells, :cells]

        return solve

    def seconds(self, solve: Callable[[], Any]) -> float:
        start = time.perf_counter()
        solve()
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()
        return time.perf_counter() - start


def compare(case: str, peer: Peer, options: argparse.Namespace) -> bool:
    kind, _, size = case.rpartition(" ")
    points, dimensions = map(int, size.split("^"))
    source = peer.xp.random.default_rng(0).random((points,) * dimensions)
    keywords, make_peer, bound = {
        "": ({}, peer.fixed_sides, 1e-10),
        "channel": (
            {"centering": "cell", "boundary": CHANNEL, "remove_mean": True},
            peer.channel,
            1e-10,
        ),
        # The two differ by their errors of discretisation.
        "open": ({"centering": "cell", "boundary": OPEN}, peer.open_space, 1e-4 + 2 / points**2),
    }[kind]
    solve = make_peer(source)
    with poisson.Simulation(
        source=source, method="direct", backend=options.device, threads=options.threads, **keywords
    ) as simulation:
        reports = [simulation.solve() for _ in range(1 + options.repeats)]
        u = simulation.field()
    inner = u if kind else u[(slice(1, -1),) * dimensions]
    difference = float(abs(inner - solve()).max() / abs(u).max())
    ours = statistics.median(report.seconds.solve for report in reports[1:])
    theirs = statistics.median(peer.seconds(solve) for _ in range(options.repeats))
    times = (f"{1e3 * each:.3g} ms" for each in (ours, theirs, reports[0].seconds.setup))
    fields = reports[0].memory / source.nbytes
    cells = [case, *times, f"{fields:.2f}", str(reports[-1].iterations), f"{difference:.0e}"]
    print("| " + " | ".join(cells) + " |", flush=True)
    return reports[-1].status == "converged" and difference < bound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="such as 129^3, or 'channel 64^3'")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    peer = Peer(options.device, options.threads)
    print("| problem | solve | peer | set-up | fields | iterations | difference |")
    print("|---" * 7 + "|")
    agreed = [compare(case, peer, options) for case in options.cases or CASES[options.device]]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
