"""Running the program that POINTMILL names, and making files for it with laspy."""

import json
import os
import subprocess

import laspy
import numpy as np


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def pointmill(*arguments):
    return json.loads(run(os.environ["POINTMILL"], *arguments, "--json"))


def refusal(*arguments):
    """The message of a run that must fail."""
    ended = subprocess.run([os.environ["POINTMILL"], *arguments], capture_output=True, text=True)
    assert ended.returncode == 1
    return ended.stderr


def warnings_of(summary):
    return "\n".join(summary["warnings"])


def survey(point_format, x, extras=(), **columns):
    """Points along the x axis, in steps of a millimetre."""
    las = laspy.create(point_format=point_format)
    las.header.scales, las.header.offsets = np.full(3, 0.001), np.zeros(3)
    las.add_extra_dims(list(extras))
    las.xyz = np.outer(x, [1, 0, 0])
    for name, values in columns.items():
        las[name] = np.asarray(values)
    return las
