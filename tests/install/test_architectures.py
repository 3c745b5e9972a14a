"""Which GPUs `configure` compiles for, with a pretended toolkit and pretended cards."""

import os
import shutil
import subprocess

import pytest

OLD, NEW = "52 70 75 80 86 89 90 90a", "75 80 86 89 90 100 110 103 120 121"
SCRIPT = """
    m4_include([{macros}])
    AC_INIT([x], [1])
    _POISSON_CUDA_ARCH
    echo $CUDA_ARCH_FLAGS
"""


@pytest.fixture(scope="module")
def script(source_dir, tmp_path_factory):
    if not shutil.which("autoconf"):
        pytest.skip("no autoconf")
    folder = tmp_path_factory.mktemp("configure")
    text = SCRIPT.format(macros=source_dir / "m4/poisson_cuda.m4")
    (folder / "configure.ac").write_text(text.replace("\n    ", "\n"))
    subprocess.run(["autoconf", "--warnings=none"], cwd=folder, check=True)
    return folder / "configure"


@pytest.mark.parametrize(
    ("wish", "known", "cards", "expected"),
    [
        ("", OLD, "9.0", [75, 80, 90]),
        ("", NEW, "9.0", [75, 80, 90, 100, 120]),
        ("sm_90,8.0", NEW, "12.0", [80, 90]),
        ("native", NEW, "12.0 8.6 12.0", [86, 120]),
        ("native", OLD, "10.0 7.0", [90]),
        ("native", OLD, "7.0", [75, 80, 90]),
        ("native", NEW, "No devices were found", [75, 80, 90, 100, 120]),
    ],
)
def test_chooses(script, tmp_path, wish, known, cards, expected):
    mocks = {"nvcc": f"printf 'sm_%s\\n' {known}", "nvidia-smi": f"printf '%s\\n' {cards}"}
    for name, body in mocks.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.defpath}", "NVCC": "nvcc", "with_cuda_arch": wish}
    flags = subprocess.check_output([script], cwd=tmp_path, env=variables, text=True).split()
    assert flags == [
        *(f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in expected),
        f"-gencode=arch=compute_{expected[-1]},code=compute_{expected[-1]}",
    ]
