//! Rasterizing with a block for each tile of pixels. See `tile_lists.c` and `tile_select.c`.

use pointmill_core::{Image, RasterizeJob, Result, check_count};
use pointmill_kernels::abi::{CHUNK_ROUNDS, SWEEP_FRAGMENTS, TILE_WIDTH};
use pointmill_kernels::tile_lists::RasterizeList;
use pointmill_kernels::tile_select::{RasterizeSelect, RasterizeThin};

use super::scene::{Discs, Planes};
use crate::primitives::Primitives;

/// A point is listed in at most this many cells.
const CELLS_OF_A_POINT: usize = 4;

/// # Safety
/// The discs are the job's, and the planes have its shape.
pub unsafe fn draw(
    call: &dyn Primitives,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    planes: &Planes,
) -> Result<()> {
    call.takes("rasterize.lists");
    let levels = pyramid(job.scene().image(), call.limits.threads / TILE_WIDTH as usize);
    let (clouds, cloud_cells) = (job.shape()[0], levels.iter().sum::<usize>() as u32);
    let cells = check_count("tiles of pixels", clouds as u128 * u128::from(cloud_cells))?;
    let (Discs { points, left_out, .. }, scene) = (discs, discs.scene);
    let (radii, batch) = (discs.radii.as_deref(), discs.batch.as_deref());
    let (counts, lists) =
        (&call.filled(&[cells], 0)?, &call.array(&[CELLS_OF_A_POINT, discs.count])?);
    let count = RasterizeList {
        scene,
        points,
        radii,
        batch,
        cloud_cells,
        counts,
        starts: None,
        lists: None,
        left_out,
    };
    // SAFETY: there is a count for each cell of each cloud's pyramid.
    let starts = &unsafe {
        call.launch(call.covering(discs.count), &count)?;
        call.scan(counts, 1, cells)?.starts
    };
    let list = RasterizeList { starts: Some(starts), lists: Some(lists), ..count };

    let chunks = CELLS_OF_A_POINT * discs.count / (CHUNK_ROUNDS as usize * call.limits.threads);
    let (lengths, k) = (&call.array(&[chunks])?, job.k() as u32);
    let (deep, cells) = (k > SWEEP_FRAGMENTS, cells as u32);
    let thin =
        RasterizeThin { deep, scene, points, radii, cells, cloud_cells, starts, lists, k, lengths };
    let select = RasterizeSelect {
        deep,
        scene,
        points,
        radii,
        levels: levels.len() as u32,
        cloud_cells,
        starts,
        lists,
        lengths,
        k,
        indices: &planes.indices,
        depth: &planes.depth,
        distance2: &planes.distance2,
    };
    // SAFETY: the lists have room for the most entries that were counted, and each whole chunk of
    // them has a length.
    unsafe {
        call.launch(call.covering(discs.count), &list)?;
        call.launch(chunks, &thin)?;
        call.launch(clouds * levels[0], &select)
    }
}

/// The cells of each level, up to the first that any disc fits.
fn pyramid(image: Image, tile_height: usize) -> Vec<usize> {
    let tiles = [image.width.div_ceil(TILE_WIDTH as usize), image.height.div_ceil(tile_height)];
    let coarser = |&[x, y]: &[usize; 2]| (x > 2 || y > 2).then(|| [x.div_ceil(2), y.div_ceil(2)]);
    std::iter::successors(Some(tiles), coarser).map(|[x, y]| x * y).collect()
}
