"""The operations under PyTorch's compiler, exporter, tracer and transforms."""

import inspect
import io
import warnings

import pytest
import torch
from support import TORCH_DEVICES, arrays_of, assert_same, cloud, every_input, every_result
from torch.utils._python_dispatch import TorchDispatchMode

import pointmill
import pointmill.torch as ops

SIZE = 60
ON_EACH_DEVICE = pytest.mark.parametrize("device", TORCH_DEVICES)
FUNCTIONS = [name for name in ops.__all__ if inspect.isfunction(getattr(ops, name))]
CAMERA = [[9.0, 0, 8], [0, 9, 6], [0, 0, 1]]


def inputs_on(device, seed=0, learning=True):
    """Those of `every_result`. The points, the radii, the volume and the queries learn."""
    tensors = every_input(lambda array: torch.tensor(array, device=device), SIZE)
    for place in (0, 1, 3, 6):
        tensors[place].mul_(1 + seed / 4).requires_grad_(learning)
    return tensors


def everything(*inputs):
    return every_result(ops, inputs, size=SIZE)


def with_gradients(results, inputs):
    """The results, what they left out, and the gradient of each one that has any."""
    learning = [tensor for tensor in inputs if tensor.requires_grad]
    outputs = [array for array in arrays_of(results) if array.requires_grad]
    assert len(outputs) >= 15
    gradients = [
        torch.autograd.grad(
            each.square().sum(), learning, retain_graph=True, materialize_grads=True
        )
        for each in outputs
    ]
    # Adding 0 makes -0 the same as the 0 that an unused input gets.
    return results, [[each + 0 for each in found] for found in gradients]


def assert_same_results(got, expected):
    assert_same(got, expected)
    assert [getattr(each, "dropped", None) for each in got] == [
        getattr(each, "dropped", None) for each in expected
    ]


@pytest.mark.parametrize("name", [*FUNCTIONS, "NeighborIndex"])
def test_each_function_has_the_parameters_of_its_namesake(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    assert parameters(ops) == parameters(pointmill)


def test_every_operation_is_there():
    operations = {name for name, each in vars(pointmill).items() if hasattr(each, "__wrapped__")}
    assert len(operations) >= 14
    assert operations <= {*FUNCTIONS}
    assert all(hasattr(torch.ops.pointmill, name) for name in operations)


@ON_EACH_DEVICE
def test_the_values_are_those_of_the_plain_functions(device):
    expected = every_result(pointmill, every_input(size=SIZE), size=SIZE)
    assert_same_results(everything(*inputs_on(device)), expected)
    with torch.inference_mode():
        assert_same_results(everything(*inputs_on(device, learning=False)), expected)


def test_gradients_are_the_same_bytes_on_each_backend(backend):
    inputs = inputs_on("cpu")
    got = with_gradients(every_result(ops, inputs, backend, SIZE), inputs)
    assert_same(got, with_gradients(everything(*inputs), inputs))


@pytest.mark.gpu
def test_gradients_of_cuda_tensors_are_the_same_bytes():
    on_host, on_gpu = inputs_on("cpu"), inputs_on("cuda")
    expected = with_gradients(everything(*on_host), on_host)
    assert_same(with_gradients(everything(*on_gpu), on_gpu), expected)


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "pointmill":
            self.calls[operator] = args
        return operator(*args, **(kwargs or {}))


@ON_EACH_DEVICE
def test_opcheck_passes_each_operator(device):
    inputs, pose = inputs_on(device), torch.eye(4, requires_grad=True)
    with Recorder() as recorder:
        with_gradients(everything(*inputs), inputs)
        ops.project(inputs[0], CAMERA, (4, 4), pose.expand(2, 4, 4)).sum().backward()
    assert len(recorder.calls) == 14 + 7
    for operator, args in recorder.calls.items():
        learns = "backward" not in str(operator) or "reduce" in str(operator)
        fresh = [
            arg.detach().requires_grad_(learns and arg.requires_grad)
            if torch.is_tensor(arg)
            else arg
            for arg in args
        ]
        torch.library.opcheck(operator, fresh)


@ON_EACH_DEVICE
def test_everything_compiles_into_one_graph(device):
    compiled = torch.compile(everything, fullgraph=True, backend="aot_eager")
    for seed in (0, 1):
        inputs = inputs_on(device, seed)
        got, expected = compiled(*inputs), everything(*inputs)
        assert_same_results(got, expected)
        learning = [tensor for tensor in inputs if tensor.requires_grad]
        gradients = [
            torch.autograd.grad(
                sum(each.tanh().sum() for each in arrays_of(results) if each.requires_grad),
                learning,
            )
            for results in (got, expected)
        ]
        # PyTorch adds the gradients of an input's many uses in an order of its own.
        torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_a_batch_vector_is_exported():
    def batched(points, batch):
        scene = points, 0.3, (5, 6)
        return [
            ops.voxelize_padded(points, 0.5, max_points_per_voxel=2, batch=batch),
            ops.sample(points, 0.5, range=(-1, 1), dense_table=True, batch=batch),
            ops.sample_farthest(points, 3, batch=batch),
            ops.composite(ops.rasterize(*scene, batch=batch), points),
            ops.bin_points(*scene, 2, batch=batch),
            ops.bin_points(*scene, 2, batch=batch, max_points_per_bin=40),
            ops.knn(points, 2, points, batch=batch, query_batch=batch),
        ]

    points, rows = torch.tensor(cloud(40)), torch.arange(40)
    program = torch.export.export(Module(batched), ((points, rows // 20),), strict=False)
    assert_same(program.module()((points, rows // 9)), batched(points, rows // 9))


def step(points, batch, pose):
    """Data-dependent sizes, from one operation into the next."""
    voxels = ops.voxelize(points, 0.5, batch=batch, range=(-1, [1, 1, 0.5]), batch_column=True)
    centres, splits = ops.reduce(points, voxels), voxels.batch_splits
    smooth = ops.reduce(centres, ops.knn(centres, 3, batch_splits=splits), "max")
    seen = ops.project(centres, CAMERA, (12, 17), pose)
    image = ops.composite(ops.rasterize(seen, 0.3, (12, 17), 2), smooth, "over", background=1.0)
    return image, voxels.coords


@ON_EACH_DEVICE
def test_inductor_trains_through_sizes_that_depend_on_the_data(device):
    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    for size in (50, 70):
        points = torch.tensor(cloud(size), device=device, requires_grad=True)
        pose = (torch.eye(4) + 3 * torch.eye(4)[2, :, None] * torch.eye(4)[3]).requires_grad_()
        inputs = points, torch.arange(size, device=device) // 30, pose
        got, expected = compiled(*inputs), step(*inputs)
        assert_same(got, expected)
        gradients = [torch.autograd.grad(each[0].sum(), (points, pose)) for each in (got, expected)]
        assert gradients[0][1].count_nonzero() == 12
        torch.testing.assert_close(*gradients)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return self.function(*inputs)


@ON_EACH_DEVICE
def test_everything_is_exported_saved_and_loaded(device):
    file, other = io.BytesIO(), inputs_on(device, seed=1)
    example = inputs_on(device, learning=False)
    torch.export.save(torch.export.export(Module(everything), (example,), strict=False), file)
    loaded = torch.export.load(io.BytesIO(file.getvalue())).module()
    got, expected = loaded(other), everything(*other)
    assert_same_results(got, expected)
    assert_same(with_gradients(got, other), with_gradients(expected, other))


def test_a_result_is_an_input_of_an_exported_program_of_any_size():
    def pooled(size):
        points = torch.tensor(cloud(size))
        return points, pointmill.voxelize(points, 0.5, range=(-1, 0.5))

    example, free = pooled(90), {0: torch.export.Dim.AUTO}
    shapes = [(free, [free, free, free, None, None])]
    program = torch.export.export(
        Module(ops.reduce), (example,), dynamic_shapes=shapes, strict=False
    )
    assert_same(program.module()(pooled(40)), pointmill.reduce(*pooled(40)))


@pytest.mark.filterwarnings("ignore:.*jit.trace.* is deprecated")
def test_a_trace_follows_new_inputs():
    def arrays(*inputs):
        return tuple(arrays_of(everything(*inputs)))

    traced, other = (
        torch.jit.trace(arrays, inputs_on("cpu"), check_trace=False),
        inputs_on("cpu", 1),
    )
    assert_same(traced(*other), arrays(*other))
    with pytest.raises(RuntimeError, match=r"use pointmill\.torch\.NeighborIndex"):
        torch.jit.trace(lambda points: pointmill.NeighborIndex(points).knn(1).indices, other[0])


@pytest.mark.parametrize("fullgraph", [False, True])
def test_plain_functions_are_compiled_too_and_still_warn(fullgraph):
    def centres(points):
        return pointmill.reduce(points, pointmill.voxelize(points, 0.5)) + 1

    torch.compiler.reset()
    compiled = torch.compile(centres, fullgraph=fullgraph, backend="eager")
    points = torch.tensor(cloud(50))
    assert_same(compiled(points), centres(points))
    with pytest.warns(UserWarning, match=r"use pointmill\.torch\.reduce"):
        assert not compiled(points.clone().requires_grad_()).requires_grad


def test_each_plain_function_that_cuts_a_graph_warns():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        every_result(pointmill, inputs_on("cpu"), size=SIZE)
    assert {warning.filename.rpartition("/")[2] for warning in caught} == {"support.py"}
    assert {str(warning.message).split()[0].removeprefix("pointmill.") for warning in caught} == {
        *("reduce", "spread", "voxelize_padded", "invert_neighbors", "marching_cubes"),
        *("project", "rasterize", "composite", "knn", "radius_neighbors"),
    }
    points = torch.tensor(cloud(50), requires_grad=True)
    with pytest.warns(UserWarning, match="pointmill.NeighborIndex gives no gradients"):
        pointmill.NeighborIndex(points).knn(1)
    with pytest.warns(UserWarning, match="pointmill.composite gives no gradients"):
        pointmill.composite(ops.rasterize(points, 0.1, (4, 4)), points.detach())


@pytest.mark.filterwarnings("error")
def test_nothing_warns_where_no_gradient_is_lost():
    inputs = inputs_on("cpu")
    with_gradients(everything(*inputs), inputs)
    with torch.no_grad():
        every_result(pointmill, inputs, size=SIZE)


@ON_EACH_DEVICE
def test_func_grad_is_autograds(device):
    def loss(points, radii, volume):
        changed = points, radii, inputs[2], volume, *inputs[4:]
        floats = [each for each in arrays_of(everything(*changed)) if each.is_floating_point()]
        return sum(each.tanh().sum() for each in floats)

    inputs = inputs_on(device)
    learning = inputs[0], inputs[1], inputs[3]
    got = torch.func.grad(loss, (0, 1, 2))(*learning)
    torch.testing.assert_close(got, torch.autograd.grad(loss(*learning), learning))


def test_func_grad_is_compiled():
    def loss(points):
        return ops.reduce(points, ops.knn(points, 2)).square().sum()

    points, gradient = torch.tensor(cloud(9)), torch.func.grad(loss)
    assert_same(
        torch.compile(gradient, fullgraph=True, backend="aot_eager")(points), gradient(points)
    )


def test_a_radius_that_changes_is_not_compiled_again_and_again():
    def image(points, radius):
        return ops.composite(ops.rasterize(points, radius, (4, 4)), points)

    points, compiled = (
        torch.tensor(cloud(9)),
        torch.compile(image, fullgraph=True, backend="aot_eager"),
    )
    for radius in (0.1 * step for step in range(1, 12)):
        assert_same(compiled(points, radius), image(points, radius))


def test_tensors_without_data_give_shapes():
    nearest = ops.knn(torch.empty(2, 5, 3, device="meta"), 4)
    assert (nearest.indices.shape, nearest.indices.is_meta) == ((10, 4), True)


def test_vmap_and_jacrev():
    features, lists = torch.tensor(cloud(6)), (torch.tensor([[0, 1], [2, 3], [0, -1]]), None)

    def greatest(rows):
        return ops.reduce(rows, lists, "max")

    assert_same(torch.func.vmap(greatest, 1, 1)(features), greatest(features))
    expected = torch.autograd.functional.jacobian(greatest, features)
    assert torch.equal(torch.func.jacrev(greatest)(features), expected)


def test_forward_mode_is_refused():
    lists = torch.tensor([[0, 1]]), None
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        ops.reduce(torch.autograd.forward_ad.make_dual(torch.ones(2), torch.ones(2)), lists)


@ON_EACH_DEVICE
def test_autocast_leaves_geometry_in_full_precision(device):
    inputs = inputs_on(device)
    expected = with_gradients(everything(*inputs), inputs)
    layer, points = torch.nn.Linear(4, 2).to(device), inputs[0].detach()
    with torch.autocast(device, torch.bfloat16):
        assert_same(with_gradients(everything(*inputs), inputs), expected)
        features, voxels = layer(points), ops.voxelize(points, 0.5)
        results = [
            ops.reduce(features, voxels, "max"),
            ops.reduce(features, voxels, keep_dtype=True),
            ops.composite(ops.rasterize(points, 0.3, (8, 8)), features),
            ops.knn(features, 2).distance2,
        ]
    assert [each.dtype for each in results] == [torch.float32, torch.bfloat16, *[torch.float32] * 2]
    for each in results:
        (gradient,) = torch.autograd.grad(each.sum(), layer.weight, retain_graph=True)
        assert gradient.dtype == torch.float32
        assert gradient.abs().min() > 0


def test_pytorchs_generator_draws_a_missing_seed():
    def pick(points):
        return ops.sample(points, 1, "random", seed=None).indices

    points = torch.tensor(cloud())
    for draw in pick, torch.compile(pick, fullgraph=True, backend="aot_eager"):
        torch.manual_seed(0)
        first, second = draw(points), draw(points)
        torch.manual_seed(0)
        assert torch.equal(draw(points), first)
        assert not torch.equal(first, second)
