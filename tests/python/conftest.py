import numpy as np
import pytest
from support import BACKENDS


def pytest_ignore_collect(collection_path, config):
    # It has no GPU tests, and a GPU machine need not have Dask.
    return (collection_path.name == "test_dask.py" and config.option.markexpr == "gpu") or None


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Each of POINTMILL_TEST_BACKENDS. One that is missing fails."""
    return request.param


@pytest.fixture(
    params=[
        "numpy",
        "torch-cpu",
        pytest.param("torch-cuda", marks=pytest.mark.gpu),
        pytest.param("cupy", marks=pytest.mark.gpu),
    ]
)
def convert(request):
    """Turns a NumPy array into each kind of array."""
    library, _, device = request.param.partition("-")
    if library == "torch":
        import torch

        return lambda array: torch.tensor(array, device=device)
    if library == "cupy":
        import cupy

        return cupy.asarray
    return np.array
