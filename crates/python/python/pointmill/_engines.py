"""The engines of this process, each opened on first use."""

import os
from contextlib import suppress
from dataclasses import dataclass

from pointmill import _native

_BACKENDS = ("cuda", "opencl", "cpu")

# Each stream's engine has a memory pool, and a program may make any number of streams.
# PyTorch deals out 32 of each priority in turn, so many are remembered while they hold little.
_MOST_STREAMS = 256
_SMALL_POOLS = 1 << 30
_MOST_BUSY_STREAMS = 32

_named: dict[str, _native.Engine] = {}
_on_streams: dict[tuple[int, int], _native.Engine] = {}
_beside_graphs: dict[int, _native.Engine] = {}


@dataclass(frozen=True)
class Device:
    """A device that can run the operations."""

    backend: str
    """What to pass as ``backend`` to use it, such as ``"cuda:0"``."""
    name: str
    is_gpu: bool


def devices(backend: str | None = None) -> list[Device]:
    """List this machine's devices: CUDA, then OpenCL, then the CPU.

    Given ``"cpu"``, ``"cuda"`` or ``"opencl"``, list only that backend's, or raise a
    ``RuntimeError`` that says why it has none.
    """
    if backend is not None:
        found = _native.devices(backend)
        return [Device(f"{backend}:{index}", name, is_gpu) for index, name, is_gpu in found]
    return [device for each in _BACKENDS for device in _devices_or_none(each)]


def release_memory() -> None:
    """Give back the memory that is pooled for later calls, on every device. Results stay valid."""
    for engine in [*_named.values(), *_on_streams.values(), *_beside_graphs.values()]:
        engine.release_memory()


def _devices_or_none(backend: str) -> list[Device]:
    try:
        return devices(backend)
    except RuntimeError:
        return []


def _open(backend: str) -> _native.Engine:
    if backend == "auto":
        for device in (device for each in _BACKENDS for device in _devices_or_none(each)):
            if device.is_gpu:
                with suppress(RuntimeError):
                    return named_engine(device.backend)
        return named_engine("cpu")
    name, colon, index = str(backend).partition(":")
    if name not in _BACKENDS or (colon and not index.isdecimal()):
        raise ValueError(
            f'backend is {backend!r}, but it must be "auto", "cpu", "cuda" or "opencl", '
            'with an optional device number as in "cuda:1"'
        )
    return _native.Engine(name, int(index) if colon else None)


def named_engine(backend: str) -> _native.Engine:
    # There is no lock for a fork to catch held; threads that race here agree on one engine.
    return _named.get(backend) or _named.setdefault(backend, _open(backend))


def stream_engine(index: int, address: int) -> _native.Engine:
    engine = _on_streams.get((index, address))
    if engine is None:
        _forget_old_streams()
        engine = _on_streams.setdefault((index, address), _native.Engine.on_stream(index, address))
    return engine


def _forget_old_streams() -> None:
    """Make room for one more. Nothing tells us that a stream has been destroyed."""
    pooled = 0
    for newer, (stream, engine) in enumerate(reversed(_on_streams.copy().items()), start=1):
        pooled += engine.pooled()
        if newer >= (_MOST_STREAMS if pooled <= _SMALL_POOLS else _MOST_BUSY_STREAMS):
            _on_streams.pop(stream, None)
            # A result that is still alive keeps the whole pool.
            engine.release_memory()


def capturing_engine(index: int, address: int) -> _native.Engine:
    known = _beside_graphs.get(index)
    aside = known or _beside_graphs.setdefault(index, _native.Engine.beside_graphs(index))
    return aside.capturing(address)


def forget_engines() -> None:
    _beside_graphs.clear()
    _named.clear()
    _on_streams.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_engines)
