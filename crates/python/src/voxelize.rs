//! Grouping points by grid cell.

use pointmill::backend::{PaddedBackwardJob, PaddedJob, VoxelizeJob};
use pointmill::interop::PaddedOutputs;
use pointmill::{AxisOrder, Order, VoxelizeOptions};
use pyo3::prelude::*;

use crate::arguments::{self, Any, GridArguments, choice, count, set, splits};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

/// With `into`, which holds the padded arrays, the call is recorded in a graph.
#[pyfunction]
pub fn voxelize<'py>(
    engine: &Engine,
    points: Any<'py>,
    grid: GridArguments<'py>,
    batch_splits: Option<Any<'py>>,
    max_points_per_voxel: Option<i64>,
    max_voxels: Option<i64>,
    order: &str,
    axis_order: &str,
    point_to_voxel: bool,
    padded: bool,
    into: Option<[Any<'py>; 5]>,
) -> Returned<'py> {
    let orders = [("key", Order::Key), ("first-seen", Order::FirstSeen)];
    let axis_orders = [("xyz", AxisOrder::Xyz), ("zyx", AxisOrder::Zyx)];
    let mut options = VoxelizeOptions::new(arguments::grid(grid)?)
        .order(choice("order", order, &orders)?)
        .axis_order(choice("axis_order", axis_order, &axis_orders)?)
        .point_to_voxel(point_to_voxel);
    options = set(options, splits(batch_splits)?, VoxelizeOptions::batch_splits);
    if let Some(cap) = max_points_per_voxel {
        options = options.max_points_per_voxel(count("max_points_per_voxel", cap)?);
    }
    if let Some(cap) = max_voxels {
        options = options.max_voxels(count("max_voxels", cap)?);
    }
    let view = engine.view(&points)?;
    if let Some([voxels, coords, counts, batch_splits, point_to_voxel]) = &into {
        let into = PaddedOutputs {
            voxels: engine.view(voxels)?,
            coords: engine.view(coords)?,
            counts: engine.view(counts)?,
            batch_splits: engine.view(batch_splits)?,
            point_to_voxel: engine.view(point_to_voxel)?,
        };
        // SAFETY: `record` says why the arrays last, and the outputs are new.
        return engine.record(points.py(), |aside| unsafe {
            aside.prepare_voxelize_padded(view, &options, &into)
        });
    }
    engine.run(points.py(), |backend| {
        if padded {
            let blocks = backend.voxelize_padded(&PaddedJob::new(view, &options)?)?;
            let arrays = Arrays::default().and(&blocks.voxels).and(&blocks.coords);
            let arrays = arrays.and(&blocks.counts).and(&blocks.batch_splits);
            return Ok((arrays.and(&blocks.point_to_voxel), Kept::Counts(blocks.dropped)));
        }
        let lists = backend.voxelize(&VoxelizeJob::new(view, &options)?)?;
        let arrays = Arrays::default().and(&lists.coords).and(&lists.point_indices);
        let arrays = arrays.and(&lists.row_splits).and(&lists.batch_splits);
        Ok((arrays.and(&lists.point_to_voxel), Kept::Counts(lists.dropped)))
    })
}

#[pyfunction]
pub fn padded_backward<'py>(
    engine: &Engine,
    gradient: Any<'py>,
    point_to_voxel: Any<'py>,
) -> Returned<'py> {
    let (view, owners) = (engine.view(&gradient)?, engine.view(&point_to_voxel)?);
    engine.run(gradient.py(), |backend| {
        Ok(Arrays::only(backend.voxelize_padded_backward(&PaddedBackwardJob::new(view, owners)?)?))
    })
}
