//! The discs that binning and rasterizing both read. See `discs.h`.

use pointmill_core::{Dropped, DroppedCounts, RadiusView, Result, Scene};
use pointmill_kernels::abi::{self, Axis, LeftOut};
use pointmill_kernels::radii::CheckRadii;

use crate::array::Array;
use crate::call::Call;
use crate::status::{Scalar, first_fault};

/// A scene on the device.
pub struct Discs {
    /// What kernels know of it.
    pub scene: abi::Scene,
    /// The centres.
    pub points: Array<f32>,
    /// A checked copy, which later changes to the caller's array do not reach.
    pub radii: Option<Array<f32>>,
    /// Where each cloud begins, if there are several.
    pub batch: Option<Array<i64>>,
    /// The points that are not drawn, which one kernel counts.
    pub left_out: Scalar<LeftOut>,
    /// The number of points.
    pub count: usize,
}

/// The arrays of fragments, each with a word for each slot of each pixel.
pub struct Planes {
    /// The points.
    pub indices: Array<u32>,
    /// Their depths.
    pub depth: Array<u32>,
    /// Their squared distances from the pixel's centre.
    pub distance2: Array<u32>,
}

impl Discs {
    /// Puts the scene on the device, and checks its radii.
    pub fn new(call: &Call, scene: &Scene<'_>) -> Result<Self> {
        let (points, count) = (call.matrix(scene.points())?, scene.points().shape()[0]);
        let (radius, radii) = match scene.radius() {
            RadiusView::Uniform(radius) => (*radius, None),
            RadiusView::PerPoint(view) => (0.0, Some(checked(call, scene, call.owned(view)?)?)),
        };
        let [x, y] = scene.axes().map(|axis| Axis {
            span: axis.span,
            half_span: axis.half,
            inverse: (axis.pixels as f32).recip(),
            per_unit: axis.pixels as f32 / axis.span,
            pixels: axis.pixels as u32,
        });
        let (batch, left_out) = (call.batch(scene.batch())?, call.scalar()?);
        let scene = abi::Scene {
            row_stride: points.row_stride,
            column_stride: points.column_stride,
            x,
            y,
            radius,
            nearest: scene.near(),
            furthest: scene.far(),
            points: count as u32,
            clouds: scene.batch().clouds() as u32,
            unused: 0,
        };
        Ok(Self { scene, points: points.memory, radii, batch, left_out, count })
    }

    /// The points not drawn. They are fetched only if the caller asks, so the call need not wait.
    pub fn dropped(&self) -> DroppedCounts {
        let left_out = self.left_out.clone();
        DroppedCounts::deferred(move || {
            let (left_out, mut dropped) = (left_out.read()?, Dropped::default());
            dropped.non_finite = left_out.non_finite as usize;
            dropped.clipped = left_out.outside as usize;
            Ok(dropped)
        })
    }
}

fn checked(call: &Call, scene: &Scene<'_>, radii: Array<f32>) -> Result<Array<f32>> {
    let (count, fault) = (scene.points().shape()[0], &call.scalar()?);
    // SAFETY: there is a radius for each point, and a fault is the position of one.
    unsafe {
        call.launch(
            call.looping(count),
            &CheckRadii { radii: &radii, count: count as u32, fault },
        )?;
        let Some(point) = first_fault(fault.read()?) else { return Ok(radii) };
        Err(scene.bad_radius(point, f32::from_bits(call.fetch(&radii, point, 4)?.value as u32)))
    }
}
