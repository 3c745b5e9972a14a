"""Compares ranks with threads on the CPU, and measures the memory of a rank.

Usage: python3 tests/bench/ranks.py PATH/TO/poisson [POINTS [SWEEPS]]
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "mpi"))
from launching import finish, start

REPEATS = 5
# Stands between the launcher and a rank, and reports the rank's peak memory in kilobytes.
WEIGH = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], close_fds=False).returncode
print("peak", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""
LIMIT_REACHED = 3


def rate(words, ranks, threads):
    words = [*words, "--json", "--set", f"kernel.threads={threads}"]
    if ranks == 1:
        output = subprocess.run(words, capture_output=True, check=False).stdout
    else:
        output, _ = finish(start(ranks, *words, crowded=False), LIMIT_REACHED)
    return json.loads(output)["glups"]


def compare_rates(words):
    rates = {(1, 2): [], (2, 1): []}
    for _ in range(REPEATS):
        for shape, values in rates.items():
            values.append(rate(words, *shape))
    for (ranks, threads), values in rates.items():
        print(
            f"{ranks} ranks x {threads} threads: {statistics.median(values):.2f} GLUP/s "
            f"({min(values):.2f} to {max(values):.2f})"
        )
    ratio = statistics.median(rates[2, 1]) / statistics.median(rates[1, 2])
    print(f"ranks reach {100 * ratio:.0f} % of threads")


def weigh_ranks(words, folder):
    for method in ("jacobi", "multigrid"):
        settings = f"solver.method={method}", "solver.tolerance=0", "solver.max_iterations=2"
        options = [word for setting in settings for word in ("--set", setting)]
        for ranks in (1, 2, 4, 8):
            command = *words, *options, "--output", folder / "u.npy"
            _, errors = finish(start(ranks, sys.executable, "-c", WEIGH, *command))
            peaks = [int(line.split()[1]) for line in errors.splitlines() if line[:5] == "peak "]
            print(f"{method}, {ranks} ranks: at most {max(peaks) * 1024e-6:.0f} MB each")


def main(program, points=6000, sweeps=1000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "square.cfg").write_text(f"""
            grid = {{ size = [{points}, {points}]; }};
            equation = {{ source = "sin(3*x)*y"; }};
            solver = {{ method = "jacobi"; max_iterations = {sweeps}; }};
            kernel = {{ backend = "cpu"; }};""")
        words = program, folder / "square.cfg", "--quiet"
        compare_rates(words)
        weigh_ranks(words, folder)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
