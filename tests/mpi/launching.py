"""Starts ranks on this machine alone: over shared memory, and loopback for the launcher."""

import os
import shutil
import subprocess

OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Open MPI keeps what it allocates until the process ends.
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
}
CROWDED = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_NUM_THREADS": "1"}


def has_open_mpi():
    if not shutil.which("mpirun"):
        return False
    version = subprocess.run(["mpirun", "--version"], capture_output=True, text=True, check=False)
    return "Open MPI" in version.stdout


def start(ranks, *words, crowded=True, env=os.environ, **options):
    """Returns the launcher's process. `crowded` allows more ranks than cores."""
    placement = ["--oversubscribe", "--bind-to", "none"] if crowded else []
    return subprocess.Popen(
        ["mpirun", *placement, "-n", str(ranks), *map(str, words)],
        env=env | OPEN_MPI | (CROWDED if crowded else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def finish(process, status=0, timeout=900):
    """Waits for the launcher, checks its exit status, and returns its output and its errors."""
    try:
        output, errors = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.terminate()
        output, errors = process.communicate()
        raise AssertionError(f"the ranks hung:\n{output}{errors}") from None
    assert process.returncode == status, f"status {process.returncode}\n{output}{errors}"
    return output, errors
