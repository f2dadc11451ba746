//! A volume that depth frames are fused into.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pointmill::{DepthFrame, SavedBlocks, TsdfOptions};
use pyo3::prelude::*;

use crate::arguments::{self, Any, affine, extract, set};
use crate::engine::{Engine, Returned};
use crate::error::{exception, stream_exception};
use crate::fork::{Local, detached};
use crate::marching_cubes::{MeshArguments, options, outputs};
use crate::outputs::{Arrays, Kept};

/// `spacing`, `truncation`, `origin`, `max_weight` and `color`.
type Settings<Origin> = (f64, Option<f64>, Origin, Option<f64>, bool);
/// The fields of Python's `TsdfBlocks`.
type BlockArrays<'py> = (Any<'py>, Any<'py>, Any<'py>, Option<Any<'py>>, Option<Any<'py>>);

/// The Python half lets one thread use it at a time.
#[pyclass(frozen, module = "pointmill._native")]
pub struct Tsdf {
    volume: Local<Mutex<pointmill::Tsdf>>,
    engine: Py<Engine>,
}

#[pymethods]
impl Tsdf {
    #[new]
    fn new(
        engine: Bound<'_, Engine>,
        settings: Settings<Any<'_>>,
        blocks: Option<BlockArrays<'_>>,
    ) -> PyResult<Self> {
        let (spacing, truncation, origin, max_weight, color) = settings;
        let origin = extract("origin", &origin, "three numbers, for x, y and z")?;
        let mut options = TsdfOptions::new(spacing).origin(origin).color(color);
        options = set(options, truncation, TsdfOptions::truncation);
        options = set(options, max_weight, TsdfOptions::max_weight);
        let saved = blocks.as_ref().map(|blocks| saved(engine.get(), blocks)).transpose()?;
        Self::made(engine.clone(), |engine| {
            let made = match saved {
                Some(saved) => engine.tsdf_from_blocks(&options, saved),
                None => engine.tsdf(&options),
            };
            made.map_err(exception)
        })
    }

    #[staticmethod]
    fn load(engine: Bound<'_, Engine>, path: PathBuf) -> PyResult<Self> {
        Self::made(engine, |engine| {
            pointmill_stream::load_tsdf(engine, &path).map_err(stream_exception)
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.engine.get().usable()?;
        detached(py, || {
            pointmill_stream::save_tsdf(&path, &self.volume()).map_err(stream_exception)
        })
    }

    /// With the defaults filled in, and as they were rounded.
    fn settings(&self) -> Settings<(f32, f32, f32)> {
        let volume = self.volume();
        let (truncation, max_weight) = (volume.truncation().into(), volume.max_weight());
        let (spacing, origin) = (volume.spacing().into(), volume.origin().into());
        (spacing, Some(truncation), origin, max_weight.map(f64::from), volume.has_color())
    }

    fn block_count(&self) -> usize {
        self.volume().block_count()
    }

    /// Gives the fields of Python's `Integrated`.
    fn integrate(
        &self,
        depth: Any<'_>,
        color: Option<Any<'_>>,
        intrinsics: Any<'_>,
        pose: Any<'_>,
        depth_scale: Option<f64>,
        near: f64,
        far: f64,
    ) -> PyResult<(u64, usize, usize)> {
        let engine = self.engine.get();
        engine.usable()?;
        let ((focal, principal), pose) =
            (arguments::intrinsics(&intrinsics)?, affine("pose", &pose)?);
        let mut frame = DepthFrame::from_view(engine.view(&depth)?, focal, principal, pose);
        frame = set(frame.clip(near, far), depth_scale, DepthFrame::depth_scale);
        frame = set(frame, engine.optional_view(&color)?, DepthFrame::color_view);
        let counts = detached(depth.py(), || self.volume().integrate(&frame).map_err(exception))?;
        Ok((counts.updated, counts.missing, counts.clipped))
    }

    fn mesh<'py>(
        &self,
        py: Python<'py>,
        arguments: MeshArguments<'py>,
        triangles: bool,
    ) -> Returned<'py> {
        let (options, _) = options(arguments)?;
        let engine = self.engine.get();
        engine.run(py, |backend| outputs(backend, self.volume().mesh(&options)?, triangles))
    }

    fn blocks<'py>(&self, py: Python<'py>) -> Returned<'py> {
        self.engine.get().run(py, |_| {
            let blocks = self.volume().blocks()?;
            let arrays = Arrays::default().and(&blocks.coords).and(&blocks.values);
            let arrays = arrays.and(&blocks.weights).and(&blocks.colors).and(&blocks.color_weights);
            Ok((arrays, Kept::Nothing))
        })
    }
}

impl Tsdf {
    fn made(
        engine: Bound<'_, Engine>,
        make: impl FnOnce(&pointmill::Engine) -> PyResult<pointmill::Tsdf> + Send,
    ) -> PyResult<Self> {
        let usable = engine.get().usable()?;
        let volume = detached(engine.py(), || make(usable))?;
        Ok(Self { volume: Local::new(Mutex::new(volume)), engine: engine.unbind() })
    }

    fn volume(&self) -> MutexGuard<'_, pointmill::Tsdf> {
        self.volume.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn saved<'a>(
    engine: &Engine,
    (coords, values, weights, colors, color_weights): &'a BlockArrays<'_>,
) -> PyResult<SavedBlocks<'a>> {
    let saved =
        SavedBlocks::from_views(engine.view(coords)?, engine.view(values)?, engine.view(weights)?);
    let colors = engine.optional_view(colors)?.zip(engine.optional_view(color_weights)?);
    Ok(set(saved, colors, |saved, (colors, weights)| saved.color_views(colors, weights)))
}
