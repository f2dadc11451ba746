"""The check that autograd is given tensors."""

from torch import Tensor


def expect_tensors(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Tensor):
            raise TypeError(f"{name} holds {type(value).__name__} data, but gradients need tensors")
