//! The kernels of pointmill as embedded OpenCL C, and the modules that they are built into.
//!
//! The files in `portable/` are compiled for CUDA too, behind another prelude.

/// What the portable files need before them on OpenCL.
pub const PRELUDE: &str = include_str!("../prelude.cl");

/// A kernel that tells whether a device's arithmetic can give the one answer.
pub const SELF_TEST: &str = include_str!("../self_test.cl");

/// Kernels that are compiled and loaded together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after its file")]
pub enum Module {
    Primitives,
    Sort,
    SortBuckets,
    Grid {
        f64: bool,
        three_axes: bool,
    },
    Voxelize,
    Reduce {
        f64: bool,
    },
    Sample,
    Invert,
    Rasterize,
    /// The selection of `Rasterize`, with twice as many fragments in a sweep.
    RasterizeDeep,
    Project {
        f64: bool,
    },
    MarchingCubes {
        f64: bool,
    },
}

/// One file of `portable/`.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile {
    /// Its name, with the extension.
    pub name: &'static str,
    /// Its text.
    pub text: &'static str,
}

macro_rules! files {
    ($($name:literal),*) => {
        vec![$(SourceFile { name: $name, text: include_str!(concat!("../portable/", $name)) }),*]
    };
}

impl Module {
    /// Every module, in every variant.
    pub fn all() -> Vec<Self> {
        let mut all = vec![
            Self::Primitives,
            Self::Sort,
            Self::SortBuckets,
            Self::Voxelize,
            Self::Sample,
            Self::Invert,
            Self::Rasterize,
            Self::RasterizeDeep,
        ];
        for f64 in [false, true] {
            all.extend([true, false].map(|three_axes| Self::Grid { f64, three_axes }));
            all.extend([Self::Reduce { f64 }, Self::Project { f64 }, Self::MarchingCubes { f64 }]);
        }
        all
    }

    /// Its files, in the order in which they follow a prelude.
    pub fn files(self) -> Vec<SourceFile> {
        let own = match self {
            Self::Primitives => files!["marks.cl", "primitives.cl"],
            Self::Sort => files!["sort_tile.cl", "sort.cl"],
            Self::SortBuckets => files!["sort_tile.cl", "sort_buckets.cl"],
            Self::Grid { .. } => files!["grid_layout.cl", "grid.cl"],
            Self::Voxelize => files!["marks.cl", "grid_layout.cl", "voxelize.cl"],
            Self::Reduce { .. } => files!["reduce.cl"],
            Self::Sample => files!["sample.cl"],
            Self::Invert => files!["invert.cl"],
            Self::Rasterize => {
                files!["scene.cl", "bin.cl", "composite.cl", "rasterize.cl", "tiles.cl"]
            }
            Self::RasterizeDeep => files!["scene.cl", "rasterize.cl", "tiles.cl"],
            Self::Project { .. } => files!["project.cl"],
            Self::MarchingCubes { .. } => files!["marks.cl", "volume.cl", "marching_cubes.cl"],
        };
        [files!["common.cl"], own].concat()
    }

    /// Whether its `real` is f64.
    pub fn is_f64(self) -> bool {
        match self {
            Self::Grid { f64, .. }
            | Self::Reduce { f64 }
            | Self::Project { f64 }
            | Self::MarchingCubes { f64 } => f64,
            _ => false,
        }
    }

    /// How many of a pixel's fragments the rasterizer selects at once.
    pub fn fragments_in_a_sweep(self) -> usize {
        if self == Self::RasterizeDeep { 16 } else { 8 }
    }

    fn has_three_axes(self) -> bool {
        matches!(self, Self::Grid { three_axes: true, .. })
    }

    /// The compiler's flags that select this variant.
    pub fn defines(self) -> [String; 4] {
        // Buckets often average a power of two, and a tile of just that size would split half of them.
        let spare_items = if self == Self::SortBuckets { 4 } else { 0 };
        [
            format!("-DSPARE_ITEMS={spare_items}"),
            format!("-DKEEP={}", self.fragments_in_a_sweep()),
            format!("-DREAL_BITS={}", if self.is_f64() { 64 } else { 32 }),
            format!("-DTHREE_AXES={}", u8::from(self.has_three_axes())),
        ]
    }

    /// A name for files, such as `grid_f64_3d`.
    pub fn name(self) -> String {
        let stem = match self {
            Self::Primitives => "primitives",
            Self::Sort => "sort",
            Self::SortBuckets => "sort_buckets",
            Self::Grid { .. } => "grid",
            Self::Voxelize => "voxelize",
            Self::Reduce { .. } => "reduce",
            Self::Sample => "sample",
            Self::Invert => "invert",
            Self::Rasterize => "rasterize",
            Self::RasterizeDeep => "rasterize_deep",
            Self::Project { .. } => "project",
            Self::MarchingCubes { .. } => "marching_cubes",
        };
        let real = if self.is_f64() { "_f64" } else { "" };
        format!("{stem}{real}{}", if self.has_three_axes() { "_3d" } else { "" })
    }
}
