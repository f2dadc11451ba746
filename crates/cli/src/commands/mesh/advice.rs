//! What to say when a mesh is not what its user will have hoped for.

use std::collections::BTreeSet;

use indicatif::HumanCount;
use ndarray::ArrayView3;
use pointmill::finishing::Topology;

/// The least and the greatest finite value.
pub fn value_range(values: ArrayView3<f32>) -> Option<[f32; 2]> {
    let finite = values.iter().filter(|value| value.is_finite());
    finite
        .map(|&value| [value; 2])
        .reduce(|[min, max], [value, _]| [min.min(value), max.max(value)])
}

pub fn no_surface(values: ArrayView3<f32>, level: f64) -> String {
    match value_range(values) {
        Some([min, max]) => {
            format!("there is no surface at --level {level}; the values run from {min} to {max}")
        }
        None => "there is no surface: the volume has no finite value".into(),
    }
}

pub fn no_region(labels: ArrayView3<f32>, label: i64) -> String {
    const SHOWN: usize = 20;
    let mut lowest = BTreeSet::new();
    for whole in labels.iter().filter(|value| value.fract() == 0.0).map(|&value| value as i64) {
        if lowest.last().is_none_or(|&last| lowest.len() <= SHOWN || whole < last)
            && lowest.insert(whole)
            && lowest.len() > SHOWN + 1
        {
            lowest.pop_last();
        }
    }
    let mut words = Vec::from_iter(lowest.iter().take(SHOWN).map(i64::to_string));
    words.extend((lowest.len() > SHOWN).then(|| "...".into()));
    match words.join(", ").as_str() {
        "" => format!("there is no surface for --label {label}; no sample is a whole number"),
        list => format!("there is no surface for --label {label}; the labels are {list}"),
    }
}

/// Marching cubes makes a surface touch itself only where vertices land on a sample.
pub fn pinched(
    topology: &Topology,
    values: ArrayView3<f32>,
    level: f64,
    inside_above: bool,
) -> Option<String> {
    let &Topology { open_edges, non_manifold_edges, collapsed_faces, .. } = topology;
    if non_manifold_edges + collapsed_faces == 0 {
        return None;
    }
    let are_whole = values.iter().all(|value| !value.is_finite() || value.fract() == 0.0);
    let remedy = if are_whole && level.fract() == 0.0 {
        // The same samples stay inside.
        let between = level + if inside_above { 0.5 } else { -0.5 };
        format!("samples equal the level, so take one between whole numbers: --level {between}")
    } else if open_edges == 0 {
        "samples lie at the level or very near it, so move --level a little, or --smooth 1".into()
    } else {
        // With holes it is not meant to be watertight.
        return None;
    };
    let [edges, faces] = [non_manifold_edges, collapsed_faces].map(|it| HumanCount(it as u64));
    Some(format!(
        "the mesh is not watertight: {edges} edges have more than two faces, and {faces} faces \
         are collapsed; {remedy}"
    ))
}
