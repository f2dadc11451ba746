//! The gradients of what is read through lists of indices.

use ndarray::{Array1, Array2, Array3};
use pointmill::Reduction;

use super::terms::Terms;
use crate::reference::Float;

/// That of `features`, from the `gradient` of their reduction over `lists`.
pub fn reduce<T: Float>(
    features: &Array2<T>,
    lists: &[Vec<usize>],
    reduction: Reduction,
    gradient: &Array2<T>,
) -> Array2<T> {
    let reduced = crate::reference::reduce::reduce(features, lists, reduction);
    let mut terms = Terms::new(features.nrows(), features.ncols());
    for (list, members) in lists.iter().enumerate() {
        let holder = |column: usize| {
            let holds =
                |&row: &usize| features[[row, column]].order(reduced[[list, column]]).is_eq();
            members.iter().position(holds)
        };
        let is_chosen = !matches!(reduction, Reduction::Sum | Reduction::Mean);
        let holders: Vec<_> = (0..features.ncols()).filter(|_| is_chosen).map(holder).collect();
        for (place, &row) in members.iter().enumerate() {
            terms.give(row, |column| match (reduction, gradient[[list, column]]) {
                (Reduction::Sum, given) => given,
                (Reduction::Mean, given) => given / T::of(members.len() as f64),
                (_, given) if holders[column] == Some(place) => given,
                _ => T::zero(),
            });
        }
    }
    terms.sums()
}

/// That of the points, from the `gradient` of their padded voxels.
pub fn padded<T: Float>(point_to_voxel: &Array1<i32>, gradient: &Array3<T>) -> Array2<T> {
    let (voxels, slots, columns) = gradient.dim();
    let (mut taken, mut result) = (vec![0; voxels], Array2::zeros((point_to_voxel.len(), columns)));
    for (point, &voxel) in point_to_voxel.iter().enumerate() {
        let Ok(voxel) = usize::try_from(voxel) else { continue };
        if taken[voxel] < slots {
            result.row_mut(point).assign(&gradient.slice(ndarray::s![voxel, taken[voxel], ..]));
        }
        taken[voxel] += 1;
    }
    result
}

/// Those of the points and of any queries. `found` has each query's neighbours, or -1, each with the
/// gradient of its squared distance.
pub fn distance2<T: Float>(
    points: &Array2<T>,
    queries: Option<&Array2<T>>,
    dimensions: usize,
    found: &[Vec<(i64, T)>],
) -> (Array2<T>, Option<Array2<T>>) {
    let asking = queries.unwrap_or(points);
    let [mut of_points, mut of_queries] =
        [points, asking].map(|rows| Terms::new(rows.nrows(), dimensions));
    for (query, entries) in found.iter().enumerate() {
        for &(point, given) in entries {
            let Ok(point) = usize::try_from(point) else {
                of_queries.give(query, |_| T::zero());
                continue;
            };
            let term =
                |axis| (T::of(2.0) * given) * (points[[point, axis]] - asking[[query, axis]]);
            of_points.give(point, term);
            of_queries.give(query, |axis| -term(axis));
        }
    }
    match queries {
        Some(_) => (of_points.sums(), Some(of_queries.sums())),
        None => ((of_points.sums() + of_queries.sums()).mapv(T::canonical), None),
    }
}
