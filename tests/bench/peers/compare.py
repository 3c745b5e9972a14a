"""Runs poisson and its peers on the same problems, and prints a Markdown table.

Rows also go to standard error as they come. The exit status is 1 if an answer differs, or if
poisson itself could not run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from problem import REPEATS, Problem

HERE = Path(__file__).resolve().parent
PROBLEMS = {
    "cuda": [
        Problem(16384, sweeps=40, long_run=2800),
        Problem(1024, sweeps=400, long_run=50000),
        Problem(16384, precision="float32", sweeps=40, long_run=5600),
        Problem(768, 3, sweeps=20, long_run=300),
        Problem(256, sweeps=400, long_run=50000),
        Problem(1025),
        Problem(8193),
        Problem(513, 3),
    ],
    "cpu": [Problem(6000, sweeps=40, long_run=640), Problem(2049), Problem(129, 3)],
}
SMALL = [Problem(65, sweeps=40, long_run=200), Problem(65), Problem(17, 3)]
# Each program, with whether it takes sweeps (True) and solves (False).
PROGRAMS = {
    "cuda": {"poisson": {True, False}, "cupy": {True, False}, "jax": {True}, "torch": {True}},
    "cpu": {"poisson": {True, False}, "loop": {True}, "hypre": {False}, "scipy": {False}},
}
# Open MPI, kept to this machine's shared memory.
LAUNCHER = [
    *("env", "OMP_NUM_THREADS=1", "mpirun", "--allow-run-as-root", "--oversubscribe"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "plm", "isolated"),
    *("--mca", "oob_tcp_if_include", "lo"),
]
WHOLE_COMMAND = """
grid = { size = [%d, %d]; };
equation = { source = "exp(-50*((x - 0.3)^2 + (y - 0.6)^2))"; };
solver = { method = "multigrid"; norm = "residual"; tolerance = 1e-8; };
"""


def count_cores():
    """Those that this process may use, without their second hardware threads."""
    paths = [
        Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        for cpu in os.sched_getaffinity(0)
    ]
    return len({path.read_text() if path.exists() else path for path in paths})


def rows_of(command, name, options):
    """The lines of JSON that a command prints; and then why it failed, if it did."""
    with tempfile.TemporaryFile("w+") as errors:
        limited = ["timeout", "-k", "2", str(options.seconds), *map(str, command)]
        with subprocess.Popen(limited, stdout=subprocess.PIPE, stderr=errors, text=True) as child:
            for line in child.stdout:
                if line.startswith('{"program"'):
                    yield json.loads(line)
        errors.seek(0)
        if child.returncode:
            why = "out of time" if child.returncode == 124 else errors.read()[-300:]
            yield {"program": name, "skipped": why or f"exit status {child.returncode}"}


def c_driver(name, options):
    """Compiles it where it is to run."""
    if name != "loop" and options.hypre:
        return options.hypre
    program = options.scratch / name
    with_hypre = ["mpicc", "-I/usr/include/hypre", "-lHYPRE", "-lm"]
    compiler, *flags = ["gcc", "-march=native", "-fopenmp"] if name == "loop" else with_hypre
    command = [compiler, "-O3", HERE / f"{name}.c", "-o", program, *flags]
    subprocess.run(command, check=True, capture_output=True, text=True)
    return program


def run_c_driver(name, problems, options):
    try:
        program = c_driver(name, options)
    except (OSError, subprocess.CalledProcessError) as error:
        yield {"program": name, "skipped": f"cannot compile: {getattr(error, 'stderr', error)}"}
        return
    for problem in problems:
        if name == "loop":
            command = [program, problem.nodes, problem.sweeps]
        else:
            command = [*LAUNCHER, "-n", options.cores, program, *problem[:2]]
        for row in rows_of(command, name, options):
            yield {**row, "problem": problem}


def run_program(name, device, problems, options):
    if name in ("loop", "hypre"):
        return run_c_driver(name, problems, options)
    command = [sys.executable, "-B", HERE / "drivers.py", name, device, json.dumps(problems)]
    return rows_of(command, name, options)


def judge(row, ours, problem):
    """Our speed over the row's, and whether the answers agree as far as rounding or 1e-8 allow."""
    if row["program"] == "poisson":
        return "", ""
    if ours is None:
        return "", "not checked"
    gaps = [abs(a / b - 1) for a, b in zip(row["answer"], ours["answer"])]
    allowed = 1e-9 if problem.sweeps and problem.precision == "float64" else 1e-5
    word = "same" if all(gap <= allowed for gap in gaps) else "DIFFERS"
    return f"{row['seconds'] / ours['seconds']:.2f}", f"{word} ({max(gaps):.0e})"


def table_line(*cells):
    return "| " + " | ".join(" ".join(str(c).replace("|", "/").split()) for c in cells) + " |"


def format_row(row, ours, problem):
    if "skipped" in row:
        return table_line(problem or "", row["program"], "skipped", "", "", row["skipped"][:200])
    if problem.sweeps:
        figure = f"{1e-9 * problem.points * problem.sweeps / row['seconds']:.4g} GLUP/s"
    else:
        figure = f"{1e3 * row['seconds']:.4g} ms"
    return table_line(problem, row["program"], figure, *judge(row, ours, problem), row["note"])


def compare(device, names, options):
    """Prints one device's table, and returns whether all is well."""
    problems = SMALL if options.small else PROBLEMS[device]
    ours, lines = {}, {problem: [] for problem in [*problems, None]}
    for name in names:
        kinds = PROGRAMS[device][name]
        suited = [problem for problem in problems if bool(problem.sweeps) in kinds]
        for row in run_program(name, device, suited, options):
            problem = Problem(*row["problem"]) if "problem" in row else None
            if name == "poisson" and "skipped" not in row:
                ours[problem] = row
            lines[problem].append(format_row(row, ours.get(problem), problem))
            print(lines[problem][-1], file=sys.stderr, flush=True)
    print(f"\n### {device}" + (f", {options.cores} cores\n" if device == "cpu" else "\n"))
    print(table_line("problem", "program", "result", "poisson's lead", "answer", "settings"))
    text = "\n".join(line for group in lines.values() for line in group)
    print("|---" * 6 + "|\n" + text, flush=True)
    return "DIFFERS" not in text and len(ours) == len(problems)


def time_command(nodes, device, options):
    """The median seconds of the whole, of its set-up, solve and output, and of the rest."""
    (options.scratch / "whole.cfg").write_text(WHOLE_COMMAND % (nodes, nodes))
    program = os.path.abspath(shutil.which(options.command) or options.command)
    # Python's own time limit polls, which would add up to 50 ms.
    command = ["timeout", str(options.seconds), program, "whole.cfg", "--json", "-o", "u.npy"]
    command += ["--set", f"kernel.backend={device}"]
    samples = []
    for _ in range(REPEATS):
        (options.scratch / "u.npy").unlink(missing_ok=True)
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=options.scratch)
        whole = time.perf_counter() - start
        parts = [json.loads(output)["seconds"][part] for part in ("setup", "solve", "output")]
        samples.append([whole, *parts, whole - sum(parts)])
    return [statistics.median(column) for column in zip(*samples)]


def time_whole_command(device, options):
    """The tiny grid shows what any run costs."""
    lines = []
    for nodes in [65] if options.small else [4096, 65]:
        try:
            medians = time_command(nodes, device, options)
        except (OSError, subprocess.SubprocessError) as error:
            print(f"\nThe whole command on {device} is skipped: {error}", flush=True)
            return False
        cells = (f"{1e3 * median:.1f} ms" for median in medians)
        lines.append(table_line(f"multigrid, {nodes}^2, {device}", *cells))
    print("\n" + table_line("to a written .npy", "whole", "set-up", "solve", "output", "the rest"))
    print("|---" * 6 + "|\n" + "\n".join(lines), flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*dict.fromkeys([*PROGRAMS["cuda"], *PROGRAMS["cpu"]]), "whole"]
    parser.add_argument("--device", choices=PROGRAMS, help="default: cpu, and cuda if it is there")
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, help="poisson always runs"
    )
    parser.add_argument("--cores", type=int, default=count_cores(), help="threads, and MPI ranks")
    parser.add_argument("--seconds", type=int, default=300, help="the limit for each program")
    parser.add_argument("--small", action="store_true", help="tiny grids, to try the drivers")
    parser.add_argument("--command", default="poisson", help="the poisson program")
    parser.add_argument("--hypre", type=Path, help="hypre.c, already compiled")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.cores)
    devices = [options.device] if options.device else list(PROGRAMS)
    if not options.device and not shutil.which("nvidia-smi"):
        print("cuda is skipped: there is no NVIDIA driver.")
        devices = ["cpu"]
    well = True
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for device in devices:
            if options.only != ["whole"]:
                chosen = [name for name in PROGRAMS[device] if name in ("poisson", *options.only)]
                well &= compare(device, chosen, options)
            if "whole" in options.only:
                well &= time_whole_command(device, options)
    return 0 if well else 1


if __name__ == "__main__":
    sys.exit(main())
