import os
from typing import Any, TypeAlias, final

from typing_extensions import Self

__all__ = [
    "VERSION",
    "DepthFolder",
    "Engine",
    "PointFile",
    "Record",
    "Tree",
    "Tsdf",
    "bin_points",
    "composite",
    "composite_backward",
    "devices",
    "distance2_backward",
    "invert",
    "keep_parts",
    "knn",
    "marching_cubes",
    "marching_cubes_backward",
    "marching_cubes_blocks",
    "padded_backward",
    "project",
    "project_backward",
    "radius_neighbors",
    "rasterize",
    "rasterize_backward",
    "read_points",
    "read_volume",
    "reduce",
    "reduce_backward",
    "sample",
    "sample_farthest",
    "sample_files",
    "smooth",
    "spread",
    "stores_f32",
    "topology",
    "voxelize",
    "write_mesh",
    "write_points",
]

VERSION: str

_Path: TypeAlias = str | os.PathLike[str]
_Returned: TypeAlias = tuple[list[Any], Record]
_Grid: TypeAlias = tuple[object, object, object, object, object]
_Cloud: TypeAlias = tuple[object, object, object]
_Search: TypeAlias = tuple[_Cloud, object, object]
_Blended: TypeAlias = tuple[object, object, object, str, object, object, str, object]
_Views: TypeAlias = tuple[object, list[tuple[Any, Any]], bool, object]
_MeshOptions: TypeAlias = tuple[float, str, float, tuple[object, ...], str, tuple[bool, bool, bool]]
_ReadOptions: TypeAlias = tuple[list[str] | None, str | None, str | None, str | None]
_Source: TypeAlias = tuple[list[_Path], _ReadOptions, list[str], object]
_Columns: TypeAlias = list[tuple[str, Any]]

@final
class Engine:
    def __new__(cls, backend: str, index: int | None) -> Self: ...
    @staticmethod
    def on_stream(index: int, address: int) -> Engine: ...
    @staticmethod
    def beside_graphs(index: int) -> Engine: ...
    def capturing(self, address: int) -> Engine: ...
    def pooled(self) -> int: ...
    def release_memory(self) -> None: ...

@final
class Record:
    def dropped(self) -> list[int]: ...

@final
class Tree:
    def __new__(cls, engine: Engine, cloud: _Cloud) -> Self: ...
    def usable_backend(self) -> str: ...

@final
class Tsdf:
    def __new__(
        cls, engine: Engine, settings: tuple[object, ...], blocks: tuple[object, ...] | None
    ) -> Self: ...
    @staticmethod
    def load(engine: Engine, path: _Path) -> Tsdf: ...
    def save(self, path: _Path) -> None: ...
    def settings(self) -> tuple[float, float, tuple[float, float, float], float | None, bool]: ...
    def block_count(self) -> int: ...
    def integrate(
        self,
        depth: object,
        color: object,
        intrinsics: object,
        pose: object,
        depth_scale: float | None,
        near: float,
        far: float,
    ) -> tuple[int, int, int]: ...
    def mesh(self, arguments: _MeshOptions, triangles: bool) -> _Returned: ...
    def blocks(self) -> _Returned: ...

@final
class DepthFolder:
    def __new__(
        cls, folder: _Path, intrinsics: list[float] | None, depth_scale: float | None, color: bool
    ) -> Self: ...
    def counts(self) -> tuple[int, int, int]: ...
    def read(self, index: int) -> tuple[Any, list[float], list[list[float]], Any, float, _Path]: ...

@final
class PointFile:
    def __new__(cls, metadata: bytes, len: int, columns: _Columns) -> Self: ...
    def metadata(self, len: int, columns: _Columns) -> bytes: ...
    def points(self) -> Any: ...
    def attributes(self) -> _Columns: ...
    def crs(self) -> str | None: ...
    def select(self, rows: object) -> PointFile: ...

def devices(backend: str) -> list[tuple[int, str, bool]]: ...
def stores_f32(path: _Path, options: _ReadOptions) -> bool: ...
def read_points(source: _Source) -> tuple[PointFile, list[str]]: ...
def write_points(
    path: _Path,
    source: PointFile | None,
    points: object,
    attributes: _Columns,
    crs: str | None,
    narrow: bool,
    scale: float | None,
    encoding: str | None,
) -> tuple[list[str], list[str]]: ...
def sample_files(
    engine: Engine,
    source: _Source,
    grid: _Grid,
    rule: str,
    by: str,
    seed: int,
    reduce: str | None,
    labels: list[str],
) -> tuple[PointFile, list[int], list[str], list[str]]: ...
def read_volume(
    path: _Path, array: str | None, volume: int | None, label: int | None
) -> tuple[Any, Any, list[list[float]] | None, Any]: ...
def write_mesh(
    path: _Path,
    vertices: object,
    faces: object,
    normals: object,
    colors: object,
    space: str | None,
    narrow: bool,
) -> None: ...
def voxelize(
    engine: Engine,
    points: object,
    grid: _Grid,
    batch_splits: object,
    max_points_per_voxel: int | None,
    max_voxels: int | None,
    order: str,
    axis_order: str,
    point_to_voxel: bool,
    padded: bool,
    into: object,
) -> _Returned: ...
def padded_backward(engine: Engine, gradient: object, point_to_voxel: object) -> _Returned: ...
def reduce(
    engine: Engine,
    features: object,
    as_bfloat16: bool,
    indices: object,
    row_splits: object,
    reduction: str,
) -> _Returned: ...
def reduce_backward(
    engine: Engine,
    gradient: object,
    indices: object,
    row_splits: object,
    rows: int,
    reduction: str,
    features: object,
) -> _Returned: ...
def spread(engine: Engine, rows: object, owners: object, fill: int) -> _Returned: ...
def sample(
    engine: Engine,
    points: object,
    grid: _Grid,
    batch_splits: object,
    rule: str,
    column: int,
    seed: int,
    coords: bool,
    counts: bool,
    point_to_cell: bool,
    dense_table: bool,
) -> _Returned: ...
def invert(
    engine: Engine,
    indices: object,
    row_splits: object,
    num_targets: int,
    attributes: object,
    padding: int | None,
    permutation: bool,
) -> _Returned: ...
def knn(
    engine: Engine, searched: _Search, k: int, radius: float | None, exclude_self: bool
) -> _Returned: ...
def radius_neighbors(
    engine: Engine, searched: _Search, radius: float, exclude_self: bool, distances: bool
) -> _Returned: ...
def distance2_backward(
    engine: Engine,
    points: object,
    queries: object,
    dimensions: int | None,
    indices: object,
    row_splits: object,
    gradient: object,
) -> _Returned: ...
def sample_farthest(engine: Engine, cloud: _Cloud, count: object, start: object) -> _Returned: ...
def rasterize(
    engine: Engine,
    points: object,
    radius: object,
    image_size: object,
    batch_splits: object,
    near: float,
    far: float,
    k: int,
    shape: str,
    into: object,
) -> _Returned: ...
def rasterize_backward(
    engine: Engine, points: object, indices: object, of_depth: object, of_distance2: object
) -> _Returned: ...
def bin_points(
    engine: Engine,
    points: object,
    radius: object,
    image_size: object,
    batch_splits: object,
    near: float,
    far: float,
    bin_size: int,
    max_points_per_bin: int | None,
) -> _Returned: ...
def composite(engine: Engine, blended: _Blended, coverage: bool, into: object) -> _Returned: ...
def composite_backward(
    engine: Engine, blended: _Blended, of_images: object, of_coverage: object, wanted: list[bool]
) -> _Returned: ...
def project(engine: Engine, points: object, views: _Views) -> _Returned: ...
def project_backward(
    engine: Engine, points: object, views: _Views, gradient: object, wants_cameras: bool
) -> _Returned: ...
def marching_cubes_backward(
    engine: Engine, volume: object, arguments: _MeshOptions, edges: object, gradient: object
) -> _Returned: ...
def marching_cubes(
    engine: Engine,
    volume: object,
    weights: object,
    attributes: object,
    arguments: _MeshOptions,
    index_offset: object,
    edges: bool,
    triangles: bool,
) -> _Returned: ...
def marching_cubes_blocks(
    engine: Engine,
    blocks: object,
    block_coords: object,
    weights: object,
    attributes: object,
    arguments: _MeshOptions,
    index_offset: object,
    triangles: bool,
) -> _Returned: ...
def keep_parts(
    vertices: int, faces: object, largest: bool, min_faces: int
) -> tuple[Any, Any, int, int]: ...
def smooth(
    engine: Engine, vertices: object, faces: object, normals: object, rounds: int
) -> tuple[Any, Any]: ...
def topology(vertices: object, faces: object) -> tuple[int, int, int, int, bool]: ...
