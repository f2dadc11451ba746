//! Rasterizing with a block for each tile of pixels. See `tile_lists.c` and `tile_select.c`.

use pointmill_core::{Image, RasterizeJob, Result, check_count};
use pointmill_kernels::abi::{CHUNK_ROUNDS, SWEEP_FRAGMENTS, TILE_WIDTH};
use pointmill_kernels::tile_lists::{RasterizeAllot, RasterizeCount, RasterizeList};
use pointmill_kernels::tile_select::{RasterizeSelect, RasterizeThin};

use super::scene::{Discs, Planes};
use crate::call::Call;

/// A point is listed in at most this many cells.
const CELLS_OF_A_POINT: usize = 4;

/// # Safety
/// The discs are the job's, and the planes have its shape.
pub unsafe fn draw(
    call: &Call,
    job: &RasterizeJob<'_>,
    discs: &Discs,
    widest_pixels: f32,
    planes: &Planes,
) -> Result<()> {
    call.takes("rasterize.lists");
    let tile_height = call.limits.threads / TILE_WIDTH as usize;
    let levels = pyramid(job.scene().image(), tile_height);
    let (clouds, cloud_cells) = (job.shape()[0], levels.iter().sum::<usize>() as u32);
    let cells = check_count("tiles of pixels", clouds as u128 * u128::from(cloud_cells))?;
    let (Discs { points, left_out, .. }, scene) = (discs, discs.scene);
    let (radii, batch) = (discs.radii.as_deref(), discs.batch.as_deref());
    let listings = &call.filled(&[cells], 0)?;
    // Each list is rounded up to four entries. The places' room later holds the thinned lists.
    let room = [CELLS_OF_A_POINT, discs.count + cells];
    let (lists, thinned) = (&call.array(&room)?, &call.array(&room)?);
    let (places, chunk) = (&thinned.cast(), CHUNK_ROUNDS as usize * call.limits.threads);
    // A crowded list's last chunk may be short, so it has fewer than two for each whole one.
    let most_chunks =
        if discs.count > chunk { 2 * CELLS_OF_A_POINT * discs.count / chunk } else { 0 };
    let (chunks, chunk_count) = (&call.array(&[most_chunks])?, &call.scalar()?);
    let allotted = &call.scalar()?;
    let count =
        RasterizeCount { scene, points, radii, batch, cloud_cells, listings, places, left_out };
    let allot = RasterizeAllot {
        cells: cells as u32,
        cloud_cells,
        tiles: levels[0] as u32,
        listings,
        allotted,
        chunks,
        chunk_count,
    };
    let list = RasterizeList { scene, points, radii, batch, cloud_cells, listings, places, lists };
    let (k, deep) = (job.k() as u32, job.k() > SWEEP_FRAGMENTS as usize);
    let thin = RasterizeThin {
        deep,
        scene,
        points,
        radii,
        cloud_cells,
        listings,
        chunks,
        chunk_count,
        lists,
        k,
        thinned,
    };
    // A disc that is no wider than a level's cells touches at most 2 x 2 of them.
    let fits = |level: &usize| (tile_height << level) as f32 >= 2.0 * widest_pixels + 1.0;
    let select = RasterizeSelect {
        deep,
        scene,
        points,
        radii,
        levels: (0..levels.len()).find(fits).map_or(levels.len(), |last| last + 1) as u32,
        cloud_cells,
        listings,
        lists,
        thinned,
        k,
        indices: &planes.indices,
        depth: &planes.depth,
        distance2: &planes.distance2,
    };
    // SAFETY: each cell of each cloud's pyramid has a listing, and the lists and the chunks have room
    // for the most that can be counted.
    unsafe {
        call.launch(call.covering(discs.count), &count)?;
        call.launch(call.covering(cells), &allot)?;
        call.launch(call.covering(discs.count), &list)?;
        call.launch(most_chunks, &thin)?;
        call.launch(clouds * levels[0], &select)
    }
}

/// The cells of each level, up to the first that any disc fits.
fn pyramid(image: Image, tile_height: usize) -> Vec<usize> {
    let tiles = [image.width.div_ceil(TILE_WIDTH as usize), image.height.div_ceil(tile_height)];
    let coarser = |&[x, y]: &[usize; 2]| (x > 2 || y > 2).then(|| [x.div_ceil(2), y.div_ceil(2)]);
    std::iter::successors(Some(tiles), coarser).map(|[x, y]| x * y).collect()
}
