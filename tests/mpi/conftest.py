import pytest
from launching import has_open_mpi


@pytest.fixture(scope="session")
def open_mpi(features):
    if "mpi" not in features or not has_open_mpi():
        pytest.skip("no Open MPI")
