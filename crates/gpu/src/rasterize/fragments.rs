//! Each pixel's nearest points: by splatting for a few small discs a pixel, else from lists of the
//! points near each tile. See `rasterize.cl` and `tiles.cl`.

use pointmill_core::DType::{F32, I32};
use pointmill_core::{Fragments, Image, KeptRadius, RasterizeJob, Result, check_count};

use super::scene::{Discs, count_left_out};
use crate::Module::{Rasterize, RasterizeDeep};
use crate::backend::Path;
use crate::call::{Array, Call, NONE, NULL};

/// One work-item walks a whole disc when splatting, so discs must be small.
const WIDEST_SPLAT_PIXELS: f32 = 4.0;
/// A splat takes an atomic for each slot that it passes.
const MOST_SPLAT_SLOTS: usize = 2;
/// `CHUNK / GROUP` in `tiles.cl`.
const CHUNK_ROUNDS: usize = 32;
/// `TILE_WIDTH` in `tiles.cl`.
const TILE_WIDTH: usize = 16;
/// A point is listed in at most this many cells.
const CELLS_OF_A_POINT: usize = 4;

/// The indices, depths and squared distances.
type Planes = [Array; 3];

pub fn rasterize(call: &Call<'_>, job: &RasterizeJob<'_>) -> Result<Fragments> {
    let (discs, shape) = (Discs::new(call, job.scene())?, job.shape());
    let planes = [call.array(4, &shape)?, call.array(4, &shape)?, call.array(4, &shape)?];
    let radius = discs.parameters.radius;
    let widest = job.scene().image().radius_of_pixels(WIDEST_SPLAT_PIXELS);
    let small = discs.radii.is_none() && radius <= widest && job.k() <= MOST_SPLAT_SLOTS;
    let splats = call.forced.map_or(small, |path| path == Path::Splat);
    if splats && call.limits.has_atomic64 {
        splat(call, &discs, shape, &planes)?;
    } else {
        select(call, job, &discs, &planes)?;
    }
    let per_point = |radii: Array| KeptRadius::PerPoint(radii.shaped(F32, &[discs.count]));
    let [indices, depth, distance2] = planes;
    // SAFETY: each index is -1 or one of the scene's points.
    Ok(unsafe {
        job.result(
            indices.shaped(I32, &shape),
            depth.shaped(F32, &shape),
            distance2.shaped(F32, &shape),
            discs.radii.clone().map_or(KeptRadius::Uniform(radius), per_point),
            call.dropped(count_left_out)?,
        )
    })
}

fn splat(call: &Call<'_>, discs: &Discs<'_>, shape: [usize; 4], planes: &Planes) -> Result<()> {
    let nearest = call.filled(8, &shape, NONE)?;
    let (k, slots) = (shape[3] as u32, shape.iter().product::<usize>());
    discs.for_each("rasterize_splat", &[&k, &nearest, call.report()?])?;
    let [indices, depth, distance2] = planes;
    call.launch(
        Rasterize,
        "rasterize_resolve",
        call.looping(slots),
        &[
            &discs.parameters,
            &discs.points,
            &nearest,
            &k,
            &(slots as u64),
            indices,
            depth,
            distance2,
        ],
    )
}

fn select(
    call: &Call<'_>,
    job: &RasterizeJob<'_>,
    discs: &Discs<'_>,
    planes: &Planes,
) -> Result<()> {
    let levels = pyramid(job.scene().image(), call.limits.group as usize / TILE_WIDTH);
    let (clouds, cloud_cells) = (job.shape()[0], levels.iter().sum::<usize>() as u32);
    let cells = check_count("tiles of pixels", clouds as u128 * u128::from(cloud_cells))?;
    let (counts, report) = (call.filled(4, &[cells], 0)?, call.report()?);
    discs.for_each("rasterize_list", &[&cloud_cells, &counts, NULL, NULL, report])?;
    let starts = call.scan(&counts, 1, cells)?;
    let lists = call.array(4, &[CELLS_OF_A_POINT, discs.count])?;
    discs.for_each("rasterize_list", &[&cloud_cells, &counts, &starts, &lists, report])?;
    let chunks = CELLS_OF_A_POINT * discs.count / (CHUNK_ROUNDS * call.limits.group as usize);
    let (lengths, k) = (call.array(4, &[chunks])?, job.k() as u32);
    let module = if job.k() > Rasterize.fragments_in_a_sweep() { RasterizeDeep } else { Rasterize };
    call.launch(
        module,
        "rasterize_thin",
        chunks,
        &[
            &discs.parameters,
            &discs.points,
            &discs.radii,
            &(cells as u32),
            &cloud_cells,
            &starts,
            &lists,
            &k,
            &lengths,
        ],
    )?;
    let [indices, depth, distance2] = planes;
    call.launch(
        module,
        "rasterize_select",
        clouds * levels[0],
        &[
            &discs.parameters,
            &discs.points,
            &discs.radii,
            &(levels.len() as u32),
            &cloud_cells,
            &starts,
            &lists,
            &lengths,
            &k,
            indices,
            depth,
            distance2,
        ],
    )
}

/// The cells of each level, up to the first that any disc fits.
fn pyramid(image: Image, tile_height: usize) -> Vec<usize> {
    let tiles = [image.width.div_ceil(TILE_WIDTH), image.height.div_ceil(tile_height)];
    let coarser = |&[x, y]: &[usize; 2]| (x > 2 || y > 2).then(|| [x.div_ceil(2), y.div_ceil(2)]);
    std::iter::successors(Some(tiles), coarser).map(|[x, y]| x * y).collect()
}
