//! Marching cubes of a sparse volume.

use pointmill::backend::MeshJob;
use pointmill::{Blocks, Input};
use pyo3::prelude::*;

use crate::arguments::{Any, set};
use crate::engine::{Engine, Returned};
use crate::marching_cubes::{MeshArguments, offset, options, outputs};

#[pyfunction]
pub fn marching_cubes_blocks<'py>(
    engine: &Engine,
    blocks: Any<'py>,
    block_coords: Any<'py>,
    weights: Option<Any<'py>>,
    attributes: Option<Any<'py>>,
    arguments: MeshArguments<'py>,
    index_offset: Option<Any<'py>>,
    triangles: bool,
) -> Returned<'py> {
    let (options, dtype) = options(arguments)?;
    let options = offset(options, index_offset)?;
    let (samples, coords) = (engine.view(&blocks)?, engine.view(&block_coords)?);
    let mut volume = Blocks::new(Input::new(samples), Input::new(coords));
    volume = set(volume, engine.optional_view(&weights)?.map(Input::new), Blocks::weights);
    volume = set(volume, engine.optional_view(&attributes)?.map(Input::new), Blocks::attributes);
    engine.run(blocks.py(), |backend| {
        let mesh = backend.marching_cubes(&MeshJob::of_blocks(volume, dtype, &options)?)?;
        outputs(backend, mesh, triangles)
    })
}
