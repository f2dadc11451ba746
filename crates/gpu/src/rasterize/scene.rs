//! The discs that binning and rasterizing both read. See `scene.cl`.

use bytemuck::{Pod, Zeroable};
use pointmill_core::{Dropped, RadiusView, Result, Scene};

use crate::Module::Rasterize;
use crate::call::{Array, AsArgument, Call, Report, by_value, first_fault};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Axis {
    span: f32,
    half_span: f32,
    pixels: u32,
}

/// Mirrors `Scene` in `scene.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SceneParameters {
    row_stride: i64,
    column_stride: i64,
    axes: [Axis; 2],
    pub radius: f32,
    nearest: f32,
    furthest: f32,
    points: u32,
    clouds: u32,
    unused: u32,
}
by_value!(SceneParameters);

pub struct Discs<'a> {
    call: &'a Call<'a>,
    pub parameters: SceneParameters,
    pub points: Array,
    /// A checked copy, which later changes to the caller's array do not reach.
    pub radii: Option<Array>,
    pub batch: Option<Array>,
    pub count: usize,
}

impl<'a> Discs<'a> {
    pub fn new(call: &'a Call<'a>, scene: &Scene<'_>) -> Result<Self> {
        let (points, count) = (call.matrix(scene.points())?, scene.points().shape()[0]);
        let (radius, radii) = match scene.radius() {
            RadiusView::Uniform(radius) => (*radius, None),
            RadiusView::PerPoint(view) => (0.0, Some(checked(call, scene, call.owned(view)?)?)),
        };
        let parameters = SceneParameters {
            row_stride: points.row_stride,
            column_stride: points.column_stride,
            axes: scene.axes().map(|axis| Axis {
                span: axis.span,
                half_span: axis.half,
                pixels: axis.pixels as u32,
            }),
            radius,
            nearest: scene.near(),
            furthest: scene.far(),
            points: count as u32,
            clouds: scene.batch().clouds() as u32,
            unused: 0,
        };
        let batch = call.batch(scene.batch())?;
        Ok(Self { call, parameters, points: points.memory, radii, batch, count })
    }

    /// Launches a kernel that takes the scene, points, radii and batch, with a work-item a point.
    pub fn for_each(&self, name: &'static str, rest: &[&dyn AsArgument]) -> Result<()> {
        let Self { call, parameters, points, radii, batch, count } = self;
        let leading: [&dyn AsArgument; 4] = [parameters, points, radii, batch];
        call.launch(Rasterize, name, call.covering(*count), &[&leading, rest].concat())
    }
}

fn checked(call: &Call<'_>, scene: &Scene<'_>, radii: Array) -> Result<Array> {
    let count = scene.points().shape()[0];
    let groups = call.looping(count);
    call.launch(Rasterize, "check_radii", groups, &[&radii, &(count as u32), call.report()?])?;
    let Some(point) = first_fault(call.read_report()?.bad) else { return Ok(radii) };
    Err(scene.bad_radius(point, f32::from_bits(call.fetch(&radii, point, 4)?.value as u32)))
}

pub fn count_left_out(report: &Report, dropped: &mut Dropped) {
    dropped.non_finite = report.non_finite as usize;
    dropped.clipped = report.outside as usize;
}
