//! Thinning a stream of points to one in each cell.

use pointmill::{Dropped, Engine, Rule};
use pointmill_io::{Cloud, Coordinates, PointFiles};

use crate::calls::Calls;
use crate::error::Result;
use crate::extremes;
use crate::matrix::{Float, Matrix};
use crate::means::Means;
use crate::options::{Keep, SampleOptions};
use crate::survivors::Survivors;

/// What is left of some files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sampled {
    /// One point for each occupied cell, in the order of the files. Centroids are in the order of
    /// their cells' first points.
    pub cloud: Cloud,
    /// The points that were in no cell. [`PointFiles::counts`] has those that a filter left out.
    pub dropped: Dropped,
    /// The attributes that hold means.
    pub averaged: Vec<String>,
}

enum Method {
    Rule(Rule),
    Extreme { attribute: String, is_highest: bool },
    Mean(Means),
}

/// Keeps one point of `files` in each occupied cell, exactly as one call on all of them would.
///
/// The files may be of any size. What is kept must fit host memory a few times over, but need not
/// fit the device. Afterwards, [`PointFiles::warnings`] tells what was odd about the files.
pub fn sample(engine: &Engine, files: &mut PointFiles, options: &SampleOptions) -> Result<Sampled> {
    // Values of different files can be compared and added only once they are on one scale.
    if !matches!(options.keep, Keep::Rule(_)) && files.files().len() > 1 {
        files.settle()?;
    }
    let mut method = match &options.keep {
        &Keep::Rule(rule) => Method::Rule(rule),
        &Keep::Extreme { ref attribute, is_highest } => {
            Method::Extreme { attribute: files.numeric_attribute(attribute)?, is_highest }
        }
        Keep::Mean => Method::Mean(Means::new(files, &options.labels)?),
    };
    let mut calls = Calls::new(engine, &options.grid, options.batch);
    let survivors = match files.empty_cloud().coordinates() {
        Coordinates::F32(_) => thin::<f32>(files, &mut calls, &mut method),
        Coordinates::F64(_) => thin::<f64>(files, &mut calls, &mut method),
    }?;
    let mut cloud = files.join(survivors.into_pieces())?;
    let averaged = match method {
        Method::Mean(means) => means.apply(&mut cloud)?,
        _ => Vec::new(),
    };
    Ok(Sampled { cloud, dropped: calls.dropped, averaged })
}

/// Thins the survivors together with each new lot of points, while the next lot is being read.
/// No score depends on another point, so this keeps what one call on everything would.
fn thin<T: Float>(
    files: &mut PointFiles,
    calls: &mut Calls,
    method: &mut Method,
) -> Result<Survivors> {
    let (mut matrix, mut survivors) = (Matrix::<T>::new(Vec::new()), Survivors::default());
    files.rewind();
    let mut lot = files.read(calls.lot_size(0))?;
    while !lot.is_empty() {
        let (earlier, next_size) = (survivors.len(), calls.lot_size(survivors.len()));
        let fresh = survivors.add(lot);
        tracing::debug!(target: "pointmill", earlier, fresh = survivors.len() - earlier, "thinning");
        let mut next = Ok(Vec::new());
        // A thread of its own would leave the caller's pool, the only live one in a forked child.
        rayon::in_place_scope(|scope| -> Result<()> {
            scope.spawn(|_| next = files.read(next_size));
            let pieces = survivors.pieces();
            let rows = matrix.fill(pieces)?;
            let kept = match method {
                Method::Rule(rule) => calls.winners(rows.view(), *rule),
                Method::Extreme { attribute, is_highest } => {
                    extremes::winners(calls, rows, pieces, attribute, *is_highest)
                }
                Method::Mean(means) => {
                    means.add(calls.groups(rows.view())?, earlier, &pieces[fresh..])
                }
            }?;
            survivors.retain(&kept);
            Ok(())
        })?;
        lot = next?;
    }
    Ok(survivors)
}
