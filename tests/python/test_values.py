"""Results are plain values."""

import copy
import gzip
import io
import pickle
import re
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import ROOT, TORCH_DEVICES, arrays_of, assert_same, cloud, every_call
from torch.utils import _pytree as pytree

import pointmill
from pointmill import _libraries
from pointmill._results import Result, Value


def results_of(convert):
    return [result for result in every_call(convert, size=200) if isinstance(result, Result)]


def saved_and_loaded(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()))


def rebuilt(value):
    leaves, tree = pytree.tree_flatten(value)
    return pytree.tree_unflatten(leaves, pytree.treespec_loads(pytree.treespec_dumps(tree)))


def assert_equal_results(got, expected):
    assert_same(got, expected)
    assert [(type(each), each.dropped) for each in got] == [
        (type(each), each.dropped) for each in expected
    ]


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, replace, rebuilt, lambda value: pickle.loads(pickle.dumps(value))],
)
def test_a_duplicate_is_as_good_as_the_original(convert, duplicate):
    results = results_of(convert)
    assert any(result.dropped.total for result in results)
    # PyTorch learns of our classes when we first see a tensor.
    pointmill.sample(torch.zeros(1, 3), 1)
    assert_equal_results([duplicate(result) for result in results], results)


def test_the_pickles_of_version_0_2_load_whole():
    # Beside each result is what it held, as Python's own lists and numbers.
    with gzip.open(ROOT / "interface/stored/0.2/results.pickle.gz") as file:
        stored = pickle.load(file)
    assert len({type(result) for result, _, _ in stored}) == 10
    for result, values, dropped in stored:
        assert {name: np.asarray(getattr(result, name)).tolist() for name in values} == values
        assert result.dropped == pointmill.Dropped(**dropped)


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_torch_load_takes_results_by_default(device):
    results = results_of(lambda array: torch.tensor(array, device=device))
    assert_equal_results(saved_and_loaded(results), results)


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_results_move_to_a_device_as_tensors(convert, device):
    results = results_of(convert)
    moved = [result.to(device) for result in results]
    assert_equal_results(moved, results)
    assert {tensor.device.type for tensor in arrays_of(moved)} == {device}


@pytest.mark.gpu
def test_a_dataloader_pins_results():
    voxels = pointmill.voxelize(cloud(), 0.5)
    (pinned,) = torch.utils.data.DataLoader([voxels], batch_size=None, pin_memory=True)
    assert all(tensor.is_pinned() for tensor in arrays_of(pinned))
    assert_equal_results([pinned.to("cuda", non_blocking=True)], [voxels])


def test_the_tree_of_a_result_does_not_depend_on_its_data():
    one, other = (pointmill.voxelize(torch.tensor(cloud(n)), 1, range=(0, 1)) for n in (9, 99))
    assert one.dropped != other.dropped
    assert pytree.tree_structure(one) == pytree.tree_structure(other)
    assert_equal_results([pytree.tree_map(torch.clone, one)], [one])


def test_help_gives_the_type_and_shape_of_each_array():
    classes = [kind for kind in vars(pointmill).values() if isinstance(kind, type)]
    values = [kind for kind in classes if issubclass(kind, Value)]
    assert len(values) >= 10
    for kind in values:
        for field in fields(kind):
            if "Array" in str(field.type):
                assert re.search(rf"^ +{field.name}: .*\[.+\]", kind.__doc__, re.M), field.name


@pytest.mark.parametrize(
    ("module", "version", "library"),
    [("torch", "2.1.2+cu118", "PyTorch"), ("cupy", "12.3", "CuPy")],
)
def test_an_old_library_is_refused_plainly(monkeypatch, module, version, library):
    modules = {module: SimpleNamespace(__version__=version)}
    monkeypatch.setattr(_libraries, "sys", SimpleNamespace(modules=modules))
    with pytest.raises(RuntimeError, match=re.escape(f"{library} is version {version}, but")):
        getattr(_libraries, library)()


def test_a_seed_of_none_is_a_fresh_one_on_each_call():
    kept = {pointmill.sample(cloud(), 1, "random", seed=None).indices.tobytes() for _ in range(3)}
    assert len(kept) == 3
