"""LAS and LAZ files, as laspy and LASzip write and read them."""

import json
from itertools import permutations
from pathlib import Path

import laspy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import pointmill, run, survey, warnings_of

LASZIP = laspy.LazBackend.Laszip
WHITE = {"red": [65280], "green": [65280], "blue": [65280]}
GAIN = laspy.ExtraBytesParams("gain", "u2", "in dB", scales=[0.01], offsets=[-5], no_data=[65535])
TILT = laspy.ExtraBytesParams("tilt", "3f4", "a vector")
# Where a header has these.
POINTS_START, RECORD_COUNT, POINT_COUNT = 96, 100, 107


def flight(point_format, count=60_000):
    """Every field changes at random, by steps of every size, among several channels and clocks."""
    random = np.random.default_rng(point_format)
    las = survey(point_format, np.zeros(count), [TILT])
    records = las.points.array.view(np.uint8).reshape(count, -1)
    records[:] = random.integers(0, 256, records.shape) * (random.random(records.shape) < 0.3)
    for axis in "XYZ":
        las[axis] = random.integers(-200, 300, count).cumsum()
    if point_format not in (0, 2):
        steps = random.choice([0, 1, 1, 1, 2, 12, 600, -3, -40], count) * 1e-5
        las.gps_time = 3e8 + steps.cumsum() + 1e6 * random.choice(5, count, p=[0.9, *[0.025] * 4])
    return las


def patch(name, at, value, size=4):
    data = bytearray(Path(name).read_bytes())
    data[at : at + size] = value.to_bytes(size, "little")
    Path(name).write_bytes(data)


def definitions(name):
    extras = laspy.read(name).point_format.extra_dimensions
    return {one.name: (one.dtype, one.description, str(one.scales)) for one in extras}


# laspy takes the bounds of the random floats, some of which are NaN.
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("point_format", range(11))
def test_laszip_and_pointmill_read_what_the_other_compresses(point_format):
    source = flight(point_format)
    source.write("plain.las")
    pointmill("convert", "plain.las", "-o", "ours.laz")
    ours = laspy.read("ours.laz", laz_backend=LASZIP)
    assert ours.points.array.tobytes() == source.points.array.tobytes()

    source.write("theirs.laz", laz_backend=LASZIP)
    assert pointmill("convert", "theirs.laz", "-o", "back.las")["warnings"] == []
    assert laspy.read("back.las").points.array.tobytes() == source.points.array.tobytes()


def compressed(count):
    """The bytes of `in.laz` before its points, and its chunks without their table."""
    survey(1, np.arange(count)).write("in.laz")
    data = Path("in.laz").read_bytes()
    start = laspy.read("in.laz").header.offset_to_point_data
    return data[:start], data[start + 8 : int.from_bytes(data[start : start + 8], "little")]


def test_the_oldest_laz_has_no_chunks():
    head, chunk = compressed(5)
    Path("in.laz").write_bytes(head + chunk)
    description = head.index(b"laszip encoded") + 52
    patch("in.laz", description, 1, size=2)
    patch("in.laz", description + 12, 0)
    assert laspy.read("in.laz", laz_backend=LASZIP).x[4] == 4
    summary = pointmill("info", "in.laz")
    assert (summary["points"], summary["max"]) == (5, [4, 0, 0])


def test_a_laz_file_that_ends_before_its_table_is_read_with_a_warning():
    head, chunks = compressed(110_000)
    Path("in.laz").write_bytes(head + len(head).to_bytes(8, "little") + chunks)
    summary = pointmill("info", "in.laz")
    assert (summary["points"], summary["max"]) == (110_000, [109_999, 0, 0])
    assert "unfinished" in warnings_of(summary)


@pytest.mark.parametrize("name", ["in.las", "in.laz"])
@pytest.mark.parametrize("count", [0, 200])
def test_points_that_the_header_does_not_count_are_warned_of(name, count):
    flight(3, 500).write(name)
    patch(name, POINT_COUNT, count)
    summary = pointmill("info", name)
    assert summary["points"] == count
    assert "the header counts" in warnings_of(summary)


def test_a_header_may_count_a_record_that_is_not_there():
    survey(0, [1, 2]).write("in.las")
    patch("in.las", RECORD_COUNT, 1)
    assert pointmill("info", "in.las")["max"] == [2, 0, 0]


@pytest.mark.parametrize("inputs", [*permutations(["colour.las", "plain.las", "new.las"])])
def test_a_merge_has_a_point_format_for_every_field(inputs):
    survey(3, [0], scan_angle_rank=[-30], classification=[2], **WHITE).write("colour.las")
    survey(1, [1], scan_angle_rank=[12], classification=[6]).write("plain.las")
    survey(6, [2], scan_angle=[1234], classification=[40]).write("new.las")
    summary = pointmill("convert", *inputs, "-o", "out.laz")
    merged = laspy.read("out.laz")
    merged.points = merged.points[np.argsort(merged.X)]
    assert summary["fields"][3:] == list(pointmill("info", "out.laz")["fields"][3:])
    assert (merged.point_format.id, summary["dropped_fields"]) == (7, [])
    assert {"red", "overlap"} <= set(summary["incomplete_fields"])
    assert_array_equal(merged.red, [65280, 0, 0])
    assert_array_equal(merged.classification, [2, 6, 40])
    assert_array_equal(merged.scan_angle, [-5000, 2000, 1234])


@pytest.mark.parametrize("inputs", [("keys.las", "wkt.las"), ("wkt.las", "keys.las")])
def test_geotiff_keys_and_wkt_can_state_one_system(inputs):
    survey(1, [1]).write("plain.las")
    for name, minor, point_format in [("keys.las", 2, 1), ("wkt.las", 4, 6)]:
        options = {"a_srs": "EPSG:32633", "minor_version": minor, "dataformat_id": point_format}
        flags = [f"--writers.las.{key}={value}" for key, value in options.items()]
        run("pdal", "translate", "plain.las", name, *flags)
        assert pointmill("info", name)["crs_name"] == "WGS 84 / UTM zone 33N (EPSG:32633)"
    assert "coordinate system" not in warnings_of(pointmill("convert", *inputs, "-o", "out.las"))
    summary = json.loads(run("pdal", "info", "--summary", "out.las"))["summary"]
    assert "32633" in summary["srs"]["wkt"]


@pytest.mark.parametrize(
    ("arguments", "gains"),
    [
        (["sample", "in.las", "--cell-size=9", "--reduce=mean"], [1500]),
        (["convert", "in.las", "bare.las"], [1000, 65535, 2000, 65535]),
        (["convert", "bare.las", "in.las"], [65535, 1000, 65535, 2000]),
    ],
)
def test_extra_bytes_keep_their_definitions_and_no_data_is_missing(arguments, gains):
    source = survey(6, [1, 2, 3], [GAIN, TILT], tilt=np.ones((3, 3)))
    source.points.array["gain"] = [1000, 65535, 2000]
    source.write("in.las")
    survey(3, [4]).write("bare.las")
    pointmill(*arguments, "-o", "out.las")
    assert definitions("out.las") == definitions("in.las")
    assert_array_equal(laspy.read("out.las").points.array["gain"], gains)
    assert "descriptions of: gain" in warnings_of(pointmill(*arguments, "-o", "out.npz"))
    assert_allclose(
        np.load("out.npz")["gain"], [np.nan if n == 65535 else n / 100 - 5 for n in gains]
    )
