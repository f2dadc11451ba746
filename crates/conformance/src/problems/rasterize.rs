//! Rasterize with composite chained to it, bin with its padded form, and project.

use ndarray::{Array2, Ix2};
use pointmill::{Blend, CompositeOptions, Engine, Fragments, Input, RasterizeOptions};

use super::builders::{engine_camera, set};
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output, Refusal};
use crate::reference::Float;
use crate::reference::rasterize::{self as reference, Camera, Radius, Scene};

/// Lays out the scene's arrays and hands them to `call`, after which they are gone.
fn with_scene<R>(
    scene: &Scene,
    layout: Layout,
    engine: &Engine,
    call: impl for<'a> FnOnce(
        Input<'a, f32, Ix2>,
        pointmill::Radius<'a>,
        RasterizeOptions,
    ) -> pointmill::Result<R>,
) -> pointmill::Result<R> {
    let options = RasterizeOptions::new(scene.image).clip(scene.near, scene.far);
    let options = options.footprint(scene.footprint);
    let options = set(options, scene.batch_splits.clone(), RasterizeOptions::batch_splits);
    let points = layout.place(&scene.points, engine)?;
    match &scene.radius {
        &Radius::Uniform(radius) => call(points.input(), radius.into(), options),
        Radius::PerPoint(radii) => {
            let radii = layout.place(radii, engine)?;
            call(points.input(), pointmill::Radius::per_point(radii.input()), options)
        }
    }
}

fn push_fragments(output: &mut Output, fragments: &reference::Fragments) {
    output.push("indices", &fragments.indices);
    output.push("depth", &fragments.depth);
    output.push("distance2", &fragments.distance2);
    output.push_dropped("dropped", fragments.dropped);
}

fn fetch_fragments(output: &mut Output, fragments: &Fragments) -> Result<(), Refusal> {
    output.fetch("indices", &fragments.indices)?;
    output.fetch("depth", &fragments.depth)?;
    output.fetch("distance2", &fragments.distance2)?;
    output.push_dropped("dropped", fragments.dropped.read()?);
    Ok(())
}

#[derive(Clone)]
pub(crate) struct Rasterize {
    pub scene: Scene,
    pub k: usize,
    /// If there are any, they are composited with every blend.
    pub features: Option<Array2<f32>>,
    pub background: Vec<f64>,
    pub layout: Layout,
}

const BLENDS: [(&str, Blend); 3] =
    [("alpha", Blend::Alpha), ("normalized", Blend::Normalized), ("nearest", Blend::Nearest)];

impl Rasterize {
    pub fn new(scene: Scene, k: usize) -> Self {
        Self { scene, k, features: None, background: vec![0.0], layout: Layout::Packed }
    }
}

impl Problem for Rasterize {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let fragments = self.scene.rasterize(self.k)?;
        let mut output = Output::default();
        push_fragments(&mut output, &fragments);
        if let Some(features) = &self.features {
            let layers = self.scene.layers(&fragments);
            for (name, blend) in BLENDS {
                output.push(name, &layers.composite(features, blend, &self.background));
            }
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let fragments = with_scene(&self.scene, self.layout, engine, |points, radius, options| {
            engine.rasterize(points, radius, &options.k(self.k))
        })?;
        let mut output = Output::default();
        fetch_fragments(&mut output, &fragments)?;
        if let Some(features) = &self.features {
            let features = self.layout.place(features, engine)?;
            for (name, blend) in BLENDS {
                let options = CompositeOptions::new(blend).background(self.background.clone());
                output.fetch(name, &engine.composite(&fragments, features.input(), &options)?)?;
            }
        }
        Ok(output)
    }
}

#[derive(Clone)]
pub(crate) struct Bin {
    pub scene: Scene,
    pub bin_size: usize,
    /// Also pads each bin to this many slots.
    pub slots: Option<usize>,
    pub layout: Layout,
}

impl Bin {
    pub fn new(scene: Scene, bin_size: usize) -> Self {
        Self { scene, bin_size, slots: None, layout: Layout::Packed }
    }
}

impl Problem for Bin {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let bins = self.scene.bin(self.bin_size)?;
        let mut output = Output::default();
        output.push("row_splits", &bins.row_splits());
        output.push("point_indices", &bins.point_indices());
        output.push_dropped("dropped", bins.dropped);
        if let Some(slots) = self.slots {
            output.push("padded", &bins.padded(slots)?);
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let bins = with_scene(&self.scene, self.layout, engine, |points, radius, options| {
            engine.bin_points(points, radius, self.bin_size, &options)
        })?;
        let mut output = Output::default();
        output.fetch("row_splits", &bins.row_splits)?;
        output.fetch("point_indices", &bins.point_indices)?;
        output.push_dropped("dropped", bins.dropped.read()?);
        if let Some(slots) = self.slots {
            output.fetch("padded", &engine.pad_bins(&bins, slots)?)?;
        }
        Ok(output)
    }
}

pub(crate) struct Project<T> {
    pub points: Array2<T>,
    pub camera: Camera,
    /// Also rasterizes the result with this radius, without copying it from the device.
    pub radius: Option<f32>,
    pub layout: Layout,
}

impl<T: Float> Problem for Project<T> {
    fn needs_f64(&self) -> bool {
        T::IS_F64
    }

    fn reference(&self) -> Outcome {
        let projected = self.camera.project(&self.points);
        let mut output = Output::default();
        output.push("projected", &projected);
        if let Some(radius) = self.radius {
            let scene = Scene::new(projected, Radius::Uniform(radius), self.camera.image);
            push_fragments(&mut output, &scene.rasterize(1)?);
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let image = self.camera.image;
        let points = self.layout.place(&self.points, engine)?;
        let projected = engine.project(points.input(), &engine_camera(&self.camera))?;
        let mut output = Output::default();
        output.fetch("projected", &projected)?;
        if let Some(radius) = self.radius {
            let fragments = engine.rasterize(&projected, radius, &RasterizeOptions::new(image))?;
            fetch_fragments(&mut output, &fragments)?;
        }
        Ok(output)
    }
}
