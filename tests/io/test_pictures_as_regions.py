"""A picture as `where` is cut halfway to its end that is not 0."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

import poisson

Y, X = np.mgrid[-16:17, -16:17]
DISC = X**2 + Y**2 < 90
CLEAN = np.where(DISC, 0, 255).astype(np.uint8)
SMOOTHED = np.clip(128 + 3 * (X**2 + Y**2 - 90), 0, 255).astype(np.uint8)
PROBLEM = """grid = { size = [33, 33]; }; solver = { method = "jacobi"; tolerance = 0; };
regions = ( { name = "disc"; where = { file = "disc.png"; range = [1, 0]; }; value = 1; } );
"""


@pytest.fixture(autouse=True)
def _needs_png(features):
    if "png" not in features:
        pytest.skip("this build has no libpng")


def compressed(levels):
    file = io.BytesIO()
    Image.fromarray(levels).save(file, "JPEG", quality=75)
    return np.array(Image.open(file))


@pytest.mark.parametrize(
    ("levels", "ends"),
    [
        (CLEAN, [1, 0]),
        (np.minimum(CLEAN, 254), [1, 0]),
        (compressed(np.minimum(CLEAN, 254)), [1, 0]),
        (SMOOTHED, [-7, 0]),
        (255 - SMOOTHED, None),
    ],
)
def test_a_flawed_picture_gives_the_clean_region(backend, tmp_path, levels, ends):
    Image.fromarray(levels).save(tmp_path / "disc.png")
    where = {"file": tmp_path / "disc.png", **({"range": ends} if ends else {})}
    options = {"max_iterations": 0, "tolerance": 0, "backend": backend}
    u, _ = poisson.solve(size=(33, 33), regions=[{"where": where, "value": 1}], **options)
    assert np.array_equal(u == 1, DISC)


def test_a_checkpoint_resumes_with_the_rule_that_it_was_written_with(
    solve, source_dir, tmp_path, features
):
    if "hdf5" not in features:
        pytest.skip("this build has no HDF5")
    Image.fromarray(SMOOTHED).save(tmp_path / "disc.png")
    shutil.copy(source_dir / "tests/io/checkpoint-v1-picture.h5", tmp_path / "old.h5")  # 2 sweeps.
    solve(PROBLEM, "solver.max_iterations=2", "output.checkpoint=new.h5")
    for name, region in (("old.h5", SMOOTHED < 255), ("new.h5", DISC)):
        for sweeps in (4, 6):
            settings = f"solver.max_iterations={sweeps}", f"output.checkpoint={name}"
            solve(PROBLEM, *settings, "--resume", name, "--output", "u.npy")
            assert np.array_equal(np.load(tmp_path / "u.npy") == 1, region)

    with poisson.Simulation(tmp_path / "problem.cfg", max_iterations=8) as simulation:
        simulation.solve()
        simulation.resume(tmp_path / "old.h5")
        assert np.array_equal(simulation.field() == 1, SMOOTHED < 255)
        simulation.solve()
        assert np.array_equal(simulation.field() == 1, DISC)
