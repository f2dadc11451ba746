"""The package's public names and signatures are as interface/python.txt records them."""

import dataclasses
import importlib
import inspect
import os
import pkgutil

from support import ROOT

import pointmill


def signature(function):
    """Names, kinds and defaults. Annotations are printed differently by each Python."""
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    return found.replace(parameters=bare, return_annotation=found.empty)


def describe(name, value):
    if not inspect.isclass(value):
        yield f"{name}{signature(value)}"
        return
    yield f"class {name}"
    if name.startswith("pointmill.torch.") and value is getattr(pointmill, value.__name__, None):
        return
    fields = value.__dataclass_fields__ if dataclasses.is_dataclass(value) else ()
    names = list(fields) or getattr(value, "_fields", ())
    yield from (f"{name}.{field}" for field in names if not field.startswith("_"))
    special = ("__call__", "__len__") if names else ("__init__", "__call__", "__len__")
    for key, member in inspect.getmembers(value):
        if key.startswith("_") and key not in special:
            continue
        # What a class inherits from PyTorch changes with its version.
        if inspect.isfunction(member) and member.__module__.startswith("pointmill"):
            yield f"{name}.{key}{signature(member)}"
        elif isinstance(member, property):
            yield f"{name}.{key}"


def test_the_public_names_and_signatures_are_as_recorded():
    inner = [found.name for found in pkgutil.iter_modules(pointmill.__path__)]
    public = ["pointmill", *(f"pointmill.{name}" for name in inner if not name.startswith("_"))]
    lines = [
        line
        for module in map(importlib.import_module, public)
        for name in module.__all__
        for line in describe(f"{module.__name__}.{name}", getattr(module, name))
    ]
    path = ROOT / "interface/python.txt"
    if "UPDATE_EXPECT" in os.environ:
        path.write_text("\n".join(lines) + "\n")
    assert lines == path.read_text().splitlines()
