//! Fusing one frame: the request, its errors and its result.

use super::bands::Bands;
use super::frame::{DepthFrame, Sensor};
use super::lattice::{Lattice, MAX_SAMPLE_INDEX};
use super::storage::TsdfStorage;
use crate::{Error, ErrorKind, Result, View};

/// What one frame did to a volume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Integrated {
    /// The samples that it updated.
    pub updated: u64,
    /// The pixels that measured nothing: 0, negative, not finite, or 65,535 in a u16 image.
    pub missing: usize,
    /// The pixels nearer than `near` or further than `far`.
    pub clipped: usize,
}

/// A checked request to fuse a frame.
#[derive(Debug)]
pub struct IntegrateJob<'a> {
    depth: View<'a>,
    color: Option<View<'a>>,
    lattice: Lattice,
    sensor: Sensor,
    bands: Bands,
}

impl<'a> IntegrateJob<'a> {
    /// Checks `frame`, for fusing into `volume`.
    pub fn new(volume: &TsdfStorage, frame: &DepthFrame<'a>) -> Result<Self> {
        let (lattice, sensor) = (*volume.lattice(), frame.check()?);
        if frame.color.is_some() && !lattice.color {
            return Err(Error::invalid("color", "given", "the volume was made without color"));
        }
        let bands = Bands::new(&lattice, &sensor)?;
        Ok(Self { depth: frame.depth.clone(), color: frame.color.clone(), lattice, sensor, bands })
    }
}

/// A backend reports the first of these errors that applies, in the order that they have here.
#[doc(hidden)]
impl<'a> IntegrateJob<'a> {
    pub fn depth(&self) -> &View<'a> {
        &self.depth
    }

    pub fn color(&self) -> Option<&View<'a>> {
        self.color.as_ref()
    }

    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    pub fn sensor(&self) -> &Sensor {
        &self.sensor
    }

    pub fn bands(&self) -> &Bands {
        &self.bands
    }

    /// `pixel` is the first whose `reading` is past [`Bands::furthest`].
    pub fn too_far(&self, pixel: usize, reading: f32) -> Error {
        let message = format!(
            "is {reading:?} in world units, but beyond about {:.1e} a reading's band would fill \
             the memory or leave the volume; check depth_scale, or set far",
            self.bands.furthest
        );
        self.refuse(pixel, &message)
    }

    /// Says what a refusal of memory has to do with this frame.
    pub fn no_room(&self, error: Error, deepest: f32) -> Error {
        if error.kind() != ErrorKind::OutOfMemory {
            return error;
        }
        error.advising(format_args!(
            "This frame's furthest reading is {deepest:?} in world units; check \
             depth_scale, set far, or use a larger spacing than {:?}",
            self.lattice.spacing
        ))
    }

    /// `pixel` is the first that would update a sample past [`MAX_SAMPLE_INDEX`].
    pub fn out_of_range(&self, pixel: usize) -> Error {
        let message = format!(
            "would update a sample more than {MAX_SAMPLE_INDEX} spacings from origin, which is \
             as far as a volume reaches"
        );
        self.refuse(pixel, &message)
    }

    pub fn result(&self, updated: u64, missing: usize, clipped: usize) -> Integrated {
        Integrated { updated, missing, clipped }
    }

    fn refuse(&self, pixel: usize, complaint: &str) -> Error {
        let width = self.sensor.size[0];
        let position = [pixel / width, pixel % width];
        Error::new(ErrorKind::TooLarge, format_args!("depth{position:?} {complaint}"))
            .at("depth", &position)
    }
}
