//! Blending features, and its gradients.

use pointmill::backend::{CompositeBackwardJob, CompositeJob, View};
use pointmill::{Blend, CompositeOptions, Input, Layers, Wanted};
use pyo3::prelude::*;

use crate::arguments::{Any, choice, per_axis, set};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};
use crate::rasterize::{discs, footprint};

/// `indices`, `distance2`, `radius`, `footprint`, `opacity`, `features`, `blend` and `background`.
type BlendArguments<'py> =
    (Any<'py>, Any<'py>, Any<'py>, String, Option<Any<'py>>, Any<'py>, String, Any<'py>);

fn parts<'a>(
    engine: &Engine,
    (indices, distance2, radius, shape, opacity, features, blend, background): &'a BlendArguments<
        '_,
    >,
) -> PyResult<(Layers<'a>, View<'a>, CompositeOptions)> {
    use Blend::{Alpha, Nearest, Normalized, Over};
    let blends =
        [("alpha", Alpha), ("over", Over), ("normalized", Normalized), ("nearest", Nearest)];
    let options = CompositeOptions::new(choice("blend", blend, &blends)?)
        .background(per_axis("background", background)?);
    let (indices, distance2) = (engine.view(indices)?, engine.view(distance2)?);
    let layers = Layers::new(Input::new(indices), Input::new(distance2), discs(engine, radius)?)
        .footprint(footprint(shape)?);
    let layers = set(layers, engine.optional_view(opacity)?.map(Input::new), Layers::opacity);
    Ok((layers, engine.view(features)?, options))
}

/// With `into`, which holds the images and any coverage, the call is recorded in a graph.
#[pyfunction]
pub fn composite<'py>(
    py: Python<'py>,
    engine: &Engine,
    blended: BlendArguments<'py>,
    coverage: bool,
    into: Option<(Any<'py>, Option<Any<'py>>)>,
) -> Returned<'py> {
    let (layers, features, options) = parts(engine, &blended)?;
    let options = &options.coverage(coverage);
    if let Some((images, coverage)) = &into {
        let (images, coverage) = (&engine.view(images)?, engine.optional_view(coverage)?);
        // SAFETY: `record` says why the arrays last, and the outputs are new.
        return engine.record(py, |aside| unsafe {
            aside.prepare_composite_layers(layers, features, options, images, coverage.as_ref())
        });
    }
    engine.run(py, |backend| {
        let drawn =
            backend.composite_layers(&CompositeJob::of_layers(layers, features, options)?)?;
        Ok((Arrays::default().and(&drawn.images).and(&drawn.coverage), Kept::Nothing))
    })
}

/// `wanted` and the result have the features, distance2, radius, opacity and background.
#[pyfunction]
pub fn composite_backward<'py>(
    py: Python<'py>,
    engine: &Engine,
    blended: BlendArguments<'py>,
    of_images: Any<'py>,
    of_coverage: Option<Any<'py>>,
    wanted: [bool; 5],
) -> Returned<'py> {
    let (layers, rows, options) = parts(engine, &blended)?;
    let (of_images, of_coverage) = (engine.view(&of_images)?, engine.optional_view(&of_coverage)?);
    let [features, distance2, radius, opacity, background] = wanted;
    let wanted = Wanted::default().features(features).distance2(distance2).radius(radius);
    let wanted = wanted.opacity(opacity).background(background);
    engine.run(py, |backend| {
        let forward = CompositeJob::of_layers(layers, rows, &options)?;
        let job = CompositeBackwardJob::new(forward, of_images, of_coverage, wanted)?;
        let found = backend.composite_backward(&job)?;
        let arrays = Arrays::default().and(&found.features).and(&found.distance2);
        Ok((arrays.and(&found.radius).and(&found.opacity).and(&found.background), Kept::Nothing))
    })
}
