//! Rasterizing with its gradient, and binning.

use pointmill::backend::{BinJob, PadBinsJob, RasterizeBackwardJob, RasterizeJob};
use pointmill::interop::FragmentOutputs;
use pointmill::{Footprint, Input, Radius, RasterizeOptions};
use pyo3::prelude::*;
use pyo3::types::PyFloat;

use crate::arguments::{Any, choice, count, image, set, splits};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

pub fn footprint(name: &str) -> PyResult<Footprint> {
    choice("footprint", name, &[("disc", Footprint::Disc), ("pixel", Footprint::Pixel)])
}

pub fn discs<'a>(engine: &Engine, radius: &'a Any<'_>) -> PyResult<Radius<'a>> {
    Ok(match radius.cast::<PyFloat>() {
        Ok(radius) => (radius.value() as f32).into(),
        Err(_) => Radius::per_point(Input::new(engine.view(radius)?)),
    })
}

fn options(
    image_size: &Any<'_>,
    batch_splits: Option<Any<'_>>,
    near: f32,
    far: f32,
) -> PyResult<RasterizeOptions> {
    let options = RasterizeOptions::new(image(image_size)?).clip(near, far);
    Ok(set(options, splits(batch_splits)?, RasterizeOptions::batch_splits))
}

/// With `into`, which holds the three planes, the call is recorded in a graph.
#[pyfunction]
pub fn rasterize<'py>(
    engine: &Engine,
    points: Any<'py>,
    radius: Any<'py>,
    image_size: Any<'py>,
    batch_splits: Option<Any<'py>>,
    near: f32,
    far: f32,
    k: i64,
    shape: &str,
    into: Option<[Any<'py>; 3]>,
) -> Returned<'py> {
    let options = options(&image_size, batch_splits, near, far)?.k(count("k", k)?);
    let options = options.footprint(footprint(shape)?);
    let (view, radius) = (engine.view(&points)?, discs(engine, &radius)?);
    if let Some([indices, depth, distance2]) = &into {
        let into = FragmentOutputs {
            indices: engine.view(indices)?,
            depth: engine.view(depth)?,
            distance2: engine.view(distance2)?,
        };
        // SAFETY: `record` says why the arrays last, and the outputs are new.
        return engine.record(points.py(), |aside| unsafe {
            aside.prepare_rasterize(view, radius, &options, &into)
        });
    }
    engine.run(points.py(), |backend| {
        let pixels = backend.rasterize(&RasterizeJob::new(view, radius, &options)?)?;
        let arrays = Arrays::default().and(&pixels.indices).and(&pixels.depth);
        Ok((arrays.and(&pixels.distance2), Kept::Counts(pixels.dropped)))
    })
}

#[pyfunction]
pub fn bin_points<'py>(
    engine: &Engine,
    points: Any<'py>,
    radius: Any<'py>,
    image_size: Any<'py>,
    batch_splits: Option<Any<'py>>,
    near: f32,
    far: f32,
    bin_size: i64,
    max_points_per_bin: Option<i64>,
) -> Returned<'py> {
    let options = options(&image_size, batch_splits, near, far)?;
    let bin_size = count("bin_size", bin_size)?;
    let slots = max_points_per_bin.map(|cap| count("max_points_per_bin", cap)).transpose()?;
    let (view, radius) = (engine.view(&points)?, discs(engine, &radius)?);
    engine.run(points.py(), |backend| {
        let bins = backend.bin_points(&BinJob::new(view, radius, bin_size, &options)?)?;
        let padded = slots.map(|slots| backend.pad_bins(&PadBinsJob::new(&bins, slots)?));
        let arrays = Arrays::default().and(&bins.point_indices).and(&bins.row_splits);
        Ok((arrays.and_buffer(padded.transpose()?), Kept::Counts(bins.dropped)))
    })
}

#[pyfunction]
pub fn rasterize_backward<'py>(
    engine: &Engine,
    points: Any<'py>,
    indices: Any<'py>,
    of_depth: Option<Any<'py>>,
    of_distance2: Option<Any<'py>>,
) -> Returned<'py> {
    let (view, indices) = (engine.view(&points)?, engine.view(&indices)?);
    let (depth, distance2) =
        (engine.optional_view(&of_depth)?, engine.optional_view(&of_distance2)?);
    engine.run(points.py(), |backend| {
        let job = RasterizeBackwardJob::new(view, indices, depth, distance2)?;
        Ok(Arrays::only(backend.rasterize_backward(&job)?))
    })
}
