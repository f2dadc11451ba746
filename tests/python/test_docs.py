"""The examples, and the code in the manual."""

import re
import runpy
import sys

import pytest
from support import ROOT

# The examples take a GPU if there is one, so they belong to both selections.
ANY_MACHINE = pytest.mark.parametrize("_", ["", pytest.param("gpu", marks=pytest.mark.gpu)])


@pytest.fixture
def run_example(capsys, monkeypatch):
    def run(name, *arguments):
        # In this process, PyTorch is imported already.
        path = str(ROOT / "crates/python/examples" / name)
        monkeypatch.setattr(sys, "argv", [path, *arguments])
        runpy.run_path(path, run_name="__main__")
        return capsys.readouterr().out

    return run


def last_column(printed):
    return [float(line.split()[-1]) for line in printed.splitlines()]


@ANY_MACHINE
def test_the_detector_pipeline_gives_two_batches(_, run_example):
    assert run_example("detector_input.py").count("a batch of shape [4, 496, 432, 4]") == 2


@ANY_MACHINE
def test_fitting_an_image_converges(_, run_example):
    errors = last_column(run_example("fit_image.py"))
    assert errors[-1] < errors[0] / 50


@ANY_MACHINE
def test_fitting_a_pose_converges(_, run_example):
    errors = last_column(run_example("fit_pose.py"))
    assert errors[-1] < 0.01 < 0.25 < errors[0]


@ANY_MACHINE
def test_fitting_a_shape_converges(_, run_example):
    distances = last_column(run_example("fit_shape.py"))
    assert distances[-1] < distances[0] / 15


@pytest.mark.parametrize("compiler", ["aot_eager", pytest.param("inductor", marks=pytest.mark.gpu)])
def test_the_segmentation_network_learns(run_example, compiler):
    right = last_column(run_example("segment.py", "--compiler", compiler))
    assert right[0] < 0.6 < 0.9 < right[-1]


def test_the_kpconv_pyramid_thins_out_and_keeps_its_labels(run_example):
    printed = run_example("kpconv_pyramid.py")
    fine, middle, coarse = map(int, re.findall(r"(\d+) points", printed))
    assert 40_000 > fine > 2 * middle > 4 * coarse > 0
    agreeing = [float(share) for share in re.findall(r"([\d.]+)% agree", printed)]
    assert len(agreeing) == 2
    assert min(agreeing) > 85


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/python-training.md", "docs/python-migration.md"]
)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})
