//! The discs that binning and rasterizing both read. See `discs.h`.

use pointmill_core::{Dropped, DroppedCounts, RadiusView, Result, Scene, View};
use pointmill_kernels::abi::{self, Axis, LeftOut};
use pointmill_kernels::radii::CheckRadii;

use crate::array::Array;
use crate::call::Call;
use crate::fault::Fault;
use crate::status::{Scalar, Status};

/// A scene on the device.
#[derive(Clone)]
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
    bad_radius: Option<Fault>,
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
    /// Puts the scene on the device, and waits to check its radii.
    pub fn new(call: &Call, scene: &Scene<'_>) -> Result<Self> {
        let discs = Self::unchecked(call, scene)?;
        if let Some(bad_radius) = &discs.bad_radius {
            check(bad_radius, &discs.left_out.status()?)?;
        }
        Ok(discs)
    }

    /// The same without the wait. A disc with a bad radius is not drawn, and [`dropped`](Self::dropped)
    /// is then the error.
    pub fn unchecked(call: &Call, scene: &Scene<'_>) -> Result<Self> {
        let (points, count) = (call.matrix(scene.points())?, scene.points().shape()[0]);
        let (radius, radii) = match scene.radius() {
            RadiusView::Uniform(radius) => (*radius, None),
            RadiusView::PerPoint(view) => (0.0, Some(checked(call, view)?)),
        };
        let (radii, bad_radius) = radii.unzip();
        let [x, y] = scene.axes().map(axis_of);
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
        Ok(Self { scene, points: points.memory, radii, batch, left_out, count, bad_radius })
    }

    /// The points not drawn. They are fetched only if the caller asks, so the call need not wait.
    pub fn dropped(&self) -> DroppedCounts {
        let (left_out, bad_radius) = (self.left_out.clone(), self.bad_radius.clone());
        DroppedCounts::deferred(move || {
            let status = left_out.status()?;
            bad_radius.iter().try_for_each(|bad_radius| check(bad_radius, &status))?;
            let (left_out, mut dropped) = (status.get(&left_out), Dropped::default());
            dropped.non_finite = left_out.non_finite as usize;
            dropped.clipped = left_out.outside as usize;
            Ok(dropped)
        })
    }
}

/// An axis as kernels know it.
pub fn axis_of(axis: pointmill_core::Axis) -> Axis {
    Axis {
        span: axis.span,
        half_span: axis.half,
        inverse: (axis.pixels as f32).recip(),
        per_unit: axis.pixels as f32 / axis.span,
        pixels: axis.pixels as u32,
    }
}

fn check(bad_radius: &Fault, status: &Status) -> Result<()> {
    let error = |(point, bits)| Err(Scene::bad_radius(point, f32::from_bits(bits)));
    bad_radius.found(status).map_or(Ok(()), error)
}

fn checked(call: &Call, view: &View<'_>) -> Result<(Array<f32>, Fault)> {
    let (given, radii) = (&call.packed::<f32>(view)?, call.array(&[view.len()])?);
    let (count, bad_radius) = (view.len() as u32, Fault::new(call)?);
    let kernel = CheckRadii { given, count, radii: &radii, fault: &bad_radius.position };
    // SAFETY: both arrays have a radius for each point, and a fault is the position of one.
    unsafe {
        call.launch(call.looping(view.len()), &kernel)?;
        bad_radius.fetch(call, &given.cast())?;
    }
    Ok((radii, bad_radius))
}
