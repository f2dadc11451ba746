//! The gradients of neighbours' squared distances. See `distance_gradients.c`.

use pointmill_core::gradients::{Distance2BackwardJob, Distance2Gradients};
use pointmill_core::{AnyElement, DType, Result};
use pointmill_kernels::distance_gradients::DistanceGradients;
use pointmill_kernels::launch::Real;

use super::readers::Readers;
use super::sums::{Terms, strides_of};
use crate::array::Array;
use crate::invert::Grouping;
use crate::links::Checked;
use crate::staging::Matrix;

/// The whole pass.
pub fn distance2(
    call: &dyn Grouping,
    job: &Distance2BackwardJob<'_>,
) -> Result<Distance2Gradients<AnyElement>> {
    call.require_f64("gradients")?;
    let (links, dtype, columns) =
        (&Checked::new(call, job.links())?, job.points().dtype(), job.dimensions());
    let (points, gradient) = (&call.matrix(job.points())?, call.packed(job.gradient())?);
    let given = job.queries().map(|queries| call.matrix(queries)).transpose()?;
    let queries = given.as_ref().unwrap_or(points);
    let pull = |[own, others]: [&Matrix<Real>; 2],
                pairs: &Readers,
                gradient: &Array<Real>,
                earlier: Option<&Array<Real>>| {
        let adder = pairs.terms.adder(call, columns)?;
        let totals = call.sized(dtype.size(), &[pairs.terms.lists, columns])?;
        let kernel = |sums| DistanceGradients {
            f64: dtype == DType::F64,
            sums,
            splits: pairs.terms.splits.as_deref(),
            partials: &adder.partials,
            own: &own.memory,
            own_strides: strides_of(own),
            others: &others.memory,
            strides: strides_of(others),
            indices: &pairs.lists,
            gradient,
            positions: pairs.positions.as_deref(),
            earlier: earlier.map(|earlier| &**earlier),
            totals: &totals,
        };
        // SAFETY: each of `own` has a list of `others`, whose entries have gradients.
        unsafe { adder.add(call, 1, kernel) }.map(|()| totals)
    };
    let (splits, width) = (links.splits.clone(), links.width as usize);
    let terms = Terms { lists: links.lists, entries: links.count, splits, width };
    let found = Readers { terms, lists: links.indices.clone(), positions: None };
    let of_queries = pull([queries, points], &found, &gradient, None)?;

    let mut moved = [Some(gradient)];
    let finders = Readers::carrying(call, links, &mut moved, dtype.size())?;
    let gradient = moved[0].as_ref().expect("it has just been given");
    let of_points =
        pull([points, queries], &finders, gradient, given.is_none().then_some(&of_queries))?;
    let of_queries = given.is_some().then(|| of_queries.shaped(dtype, &[links.lists, columns]));
    Ok(job.result(of_points.shaped(dtype, &[links.limit, columns]), of_queries))
}
