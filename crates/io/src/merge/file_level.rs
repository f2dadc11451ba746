//! What the files of a merge state about all of their points, and where they disagree.

use super::part::Part;
use crate::meaning::{LasOrigin, Schema, crs};

/// The merged file's schema, still without the meanings of its attributes.
pub(super) fn schema(parts: &[&Part], warnings: &mut Vec<String>) -> Schema {
    let schemas = || parts.iter().map(|part| &*part.empty.schema);
    let first = &*parts[0].empty.schema;
    let stated = || schemas().filter_map(|schema| schema.crs.as_deref());
    // Of several texts for one system the longest says the most, and WKT more than a code.
    let crs = stated().next().and_then(|first| {
        stated().filter(|other| crs::are_same(first, other)).rev().max_by_key(|text| text.len())
    });
    let from_las = || parts.iter().filter(|part| part.empty.schema.las.is_some());
    let header_part = (from_las().find(|part| has_waveforms(part)))
        .filter(|part| part.empty.crs().is_some() || crs.is_none())
        .or(from_las().find(|part| part.empty.crs().is_some()))
        .or(from_las().next());
    let las = header_part.and_then(|part| part.empty.schema.las.clone());

    let mut warn = |one: &Part, other: &Part, difference: &str| {
        warnings.push(format!("{} and {} {difference}", one.label, other.label))
    };
    let mut with_crs = parts.iter().filter(|part| part.empty.crs().is_some());
    if let Some(first) = with_crs.next() {
        for other in
            with_crs.filter(|other| !have_one_crs(&first.empty.schema, &other.empty.schema))
        {
            warn(first, other, "state different coordinate systems; no point is reprojected");
        }
    }
    if let Some(header_part) = header_part {
        let is_other = |part: &&&Part| !std::ptr::eq(**part, *header_part) && has_waveforms(part);
        for other in parts.iter().filter(is_other) {
            warn(header_part, other, "refer to waveforms of their own, which are not joined");
        }
    }
    let viewpoint =
        first.viewpoint.filter(|_| schemas().all(|one| one.viewpoint == first.viewpoint));
    if viewpoint.is_none() && schemas().any(|schema| schema.viewpoint.is_some()) {
        warnings.push("the inputs' viewpoints differ, so none is kept".into());
    }

    let has_other_header = |schema: &Schema| {
        schema.las.as_ref().map(|header| &header.block) != las.as_ref().map(|header| &header.block)
    };
    Schema {
        meanings: Default::default(),
        crs: crs.map(Into::into),
        geo_keys: header_part.map_or(Vec::new(), |part| part.empty.schema.geo_keys.clone()),
        in_degrees: schemas().any(|schema| schema.in_degrees),
        grid: first.grid.filter(|_| schemas().all(|schema| schema.grid == first.grid)),
        decimals: schemas().filter_map(|schema| schema.decimals).max(),
        viewpoint,
        is_merged: schemas().any(has_other_header),
        las,
    }
}

fn has_waveforms(part: &Part) -> bool {
    part.empty.schema.meaning("wavepacket_offset").las == Some(LasOrigin::Standard)
}

fn have_one_crs(one: &Schema, other: &Schema) -> bool {
    match (one.crs.as_deref(), other.crs.as_deref()) {
        (Some(crs::USER_DEFINED), Some(crs::USER_DEFINED)) => one.geo_keys == other.geo_keys,
        (one, other) => one.zip(other).is_none_or(|(one, other)| crs::are_same(one, other)),
    }
}
