//! What a caller chooses.

use crate::vector::IDENTITY;
use crate::{Error, PerAxis, Result};

/// Which side of the level is the inside of the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inside {
    /// Values less than the level, as in a signed distance field.
    #[default]
    Below,
    /// Values greater than the level, as in CT or occupancy.
    Above,
}

/// How to mesh.
#[derive(Clone, Debug, Default)]
pub struct MeshOptions {
    pub(super) level: f64,
    pub(super) inside: Inside,
    pub(super) min_weight: f64,
    spacing: Option<PerAxis>,
    origin: Option<PerAxis>,
    pose: Option<[[f64; 4]; 3]>,
    affine: Option<[[f64; 4]; 3]>,
    pub(super) index_offset: [i64; 3],
    pub(super) normals: bool,
    pub(super) edges: bool,
    pub(super) active_cells: bool,
    pub(super) clean_up: bool,
}

impl MeshOptions {
    /// The surface at `level` (rounded to f32), inside below, in grid coordinates.
    pub fn new(level: f64) -> Self {
        Self { level, ..Self::default() }
    }

    /// Which side of the level is the inside.
    pub fn inside(mut self, inside: Inside) -> Self {
        self.inside = inside;
        self
    }

    /// Samples whose weight is not above this (rounded to f32; default 0) are unobserved.
    pub fn min_weight(mut self, min_weight: f64) -> Self {
        self.min_weight = min_weight;
        self
    }

    /// The distance between samples along x, y and z.
    pub fn spacing(mut self, spacing: impl Into<PerAxis>) -> Self {
        self.spacing = Some(spacing.into());
        self
    }

    /// The position of the first sample.
    pub fn origin(mut self, origin: impl Into<PerAxis>) -> Self {
        self.origin = Some(origin.into());
        self
    }

    /// The rows of a 3 × 4 matrix that is applied after spacing and origin.
    pub fn pose(mut self, pose: [[f64; 4]; 3]) -> Self {
        self.pose = Some(pose);
        self
    }

    /// The rows of the whole map from grid to world, in place of spacing, origin and pose.
    pub fn affine(mut self, affine: [[f64; 4]; 3]) -> Self {
        self.affine = Some(affine);
        self
    }

    /// Whole numbers that are added to every sample's x, y and z, before the affine. Chunks of one
    /// volume then give the same vertices along the borders that they share.
    pub fn index_offset(mut self, offset: [i64; 3]) -> Self {
        self.index_offset = offset;
        self
    }

    /// Also gives unit normals, from the volume's gradient.
    pub fn normals(mut self, wanted: bool) -> Self {
        self.normals = wanted;
        self
    }

    /// Also gives the two samples that each vertex lies between. Not with `clean_up` or blocks.
    pub fn edges(mut self, wanted: bool) -> Self {
        self.edges = wanted;
        self
    }

    /// Also gives the cells that gave faces. Not together with `clean_up`.
    pub fn active_cells(mut self, wanted: bool) -> Self {
        self.active_cells = wanted;
        self
    }

    /// Welds the vertices that land on one sample, and drops the faces that this collapses.
    ///
    /// A vertex lands on a sample if its grid position, in the vertices' type, equals that of either
    /// end of its edge (the lower end first). The lowest of such vertices stands for them all.
    /// Vertices that no remaining face uses are dropped too; the order of the rest is kept.
    pub fn clean_up(mut self, wanted: bool) -> Self {
        self.clean_up = wanted;
        self
    }

    /// These options, for a volume that has a `spacing` and an `origin` of its own.
    #[doc(hidden)]
    pub fn placed_by(&self, spacing: f64, origin: [f64; 3]) -> Result<Self> {
        let placements = [
            ("spacing", self.spacing.is_some()),
            ("origin", self.origin.is_some()),
            ("affine", self.affine.is_some()),
            ("index_offset", self.index_offset != [0; 3]),
        ];
        if let Some((name, _)) = placements.into_iter().find(|&(_, is_set)| is_set) {
            let rule = "this volume has its own spacing and origin; a pose can move its mesh";
            return Err(Error::invalid(name, "set", rule));
        }
        Ok(self.clone().spacing(spacing).origin(origin))
    }

    /// Refuses what no volume can be meshed with.
    pub(super) fn check(&self) -> Result<()> {
        for (name, value) in [("level", self.level), ("min_weight", self.min_weight)] {
            if !(value as f32).is_finite() {
                let rule = "it must be finite as an f32";
                return Err(Error::invalid(name, format_args!("{value:?}"), rule));
            }
        }
        if self.clean_up && self.active_cells {
            let rule = "clean_up drops faces, so the cells' face counts would not fit the mesh";
            return Err(Error::invalid("active_cells", "set", rule));
        }
        if self.clean_up && self.edges {
            let rule = "clean_up welds vertices, so one could stand for several edges";
            return Err(Error::invalid("edges", "set", rule));
        }
        Ok(())
    }

    /// Refuses an `index_offset` that takes a sample from `least` to `greatest` out of the i32s.
    pub(super) fn check_offset(&self, least: i64, greatest: [i64; 3]) -> Result<()> {
        for ((axis, offset), greatest) in "xyz".chars().zip(self.index_offset).zip(greatest) {
            let (low, high) = (i64::from(i32::MIN) - least, i64::from(i32::MAX) - greatest);
            if !(low..=high).contains(&offset) {
                let value = format_args!("{:?}", self.index_offset);
                let rule =
                    format!("its {axis} must be from {low} to {high}, so that indices fit an i32");
                return Err(Error::invalid("index_offset", value, rule));
            }
        }
        Ok(())
    }

    pub(super) fn grid_to_world(&self) -> Result<[[f64; 4]; 3]> {
        if let Some(affine) = self.affine {
            if self.spacing.is_some() || self.origin.is_some() || self.pose.is_some() {
                let rule =
                    "it takes the place of spacing, origin and pose, and one of those is set";
                return Err(Error::invalid("affine", format_args!("{affine:?}"), rule));
            }
            return Ok(affine);
        }
        let axes = |name: &str, values: &Option<PerAxis>, default: f64| {
            values.as_ref().map_or(Ok(vec![default; 3]), |values| values.expand(name, 3, "axis"))
        };
        let (s, o) = (axes("spacing", &self.spacing, 1.0)?, axes("origin", &self.origin, 0.0)?);
        Ok(self.pose.unwrap_or(IDENTITY).map(|[a, b, c, d]| {
            [a * s[0], b * s[1], c * s[2], ((a * o[0] + b * o[1]) + c * o[2]) + d]
        }))
    }
}
