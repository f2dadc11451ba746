//! Matching the attributes of several files, and bringing each file's batches to the result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::column::{Column, Member};
use super::file_level;
use super::part::Part;
use crate::attribute::Attribute;
use crate::cloud::Cloud;
use crate::coordinates::Coordinates;
use crate::meaning::vocabulary::{bare_name, make_unique};
use crate::meaning::{Change, Conversion, Profile};
use crate::values::{Scalar, Values};

pub(crate) struct Merge {
    /// No points, but the coordinate type, the attributes and the schema of the result.
    pub empty: Cloud,
    pub warnings: Vec<String>,
    /// The attributes that some file lacks.
    pub incomplete: Vec<String>,
    columns: Vec<Column>,
}

impl Merge {
    /// Marks the attributes whose meaning or common type depends on their values.
    pub fn watch(parts: &mut [Part]) {
        let (is_merge, files) = (parts.len() > 1, speakers(parts).count());
        for members in matched(parts) {
            let first = &members[0].profile;
            let all_are = |scalar| members.iter().all(|member| member.profile.scalar == scalar);
            let is_uniform = all_are(first.scalar)
                && members.len() == files
                && members
                    .iter()
                    .all(|member| member.profile.meaning.no_data == first.meaning.no_data);
            let has_64_bits = members
                .iter()
                .any(|member| matches!(member.profile.scalar, Some(Scalar::I64 | Scalar::U64)));
            for Member { part, index, profile } in &members {
                let is_watched = match profile.scalar {
                    None => false,
                    Some(Scalar::U8) if !has_64_bits => false,
                    Some(_) if profile.is_color() => true,
                    // These stay as they are, whatever their scale.
                    Some(_) if profile.is_intensity() => !all_are(Some(Scalar::U16)),
                    Some(_) if profile.is("gps_time") && profile.meaning.clock.is_none() => {
                        is_merge
                    }
                    Some(_) => has_64_bits && !is_uniform,
                };
                parts[*part].watched.extend(is_watched.then_some(index));
            }
        }
    }

    /// The merge of `parts`, by what is known of them so far.
    pub fn new(parts: &[Part]) -> Self {
        let speaking: Vec<_> = speakers(parts).map(|(_, part)| part).collect();
        let mut warnings = Vec::new();
        let mut schema = file_level::schema(&speaking, &mut warnings);
        let column = |members: Vec<Member>| {
            let is_lacking = members.len() < speaking.len();
            Column::new(members, is_lacking)
        };
        let mut columns: Vec<_> = matched(parts).into_iter().map(column).collect();
        make_unique(columns.iter_mut().map(|column| &mut column.name));
        let lacking = columns.iter().filter(|column| column.members.len() < speaking.len());
        let incomplete: Vec<_> = lacking.map(|column| column.name.clone()).collect();
        if !incomplete.is_empty() {
            warnings.push(format!(
                "not every input has these, so some points have no value: {}",
                incomplete.join(", ")
            ));
        }
        for column in &columns {
            warn_of_differences(column, parts, &mut warnings);
            schema.meanings.insert(column.name.clone(), column.meaning.clone());
        }

        let is_f32 = |part: &Part| matches!(part.empty.coordinates(), Coordinates::F32(_));
        let coordinates = match parts.iter().all(is_f32) {
            true => Coordinates::F32(Vec::new()),
            false => Coordinates::F64(Vec::new()),
        };
        let layout =
            |part: &Part| part.empty.records.as_ref().map(|records| records.layout.clone());
        let keeps_records = layout(speaking[0]).is_some()
            && speaking.iter().all(|part| layout(part) == layout(speaking[0]))
            && columns.iter().all(|column| {
                let unchanged =
                    column.members.iter().map(|member| Conversion::none(&member.profile));
                unchanged.eq(column.conversions.iter().copied())
            });
        let mut empty = Cloud::new(coordinates);
        if keeps_records {
            empty.records = speaking[0].empty.records.clone();
        } else {
            for column in &columns {
                empty
                    .replace(Attribute::new(&column.name, Values::missing(column.scalar, None, 0)));
            }
        }
        empty.schema = Arc::new(schema);
        Self { empty, warnings, incomplete, columns }
    }

    /// A batch of the file with this number, as a batch of the result.
    pub fn conform(&self, part: usize, mut batch: Cloud) -> Cloud {
        if batch.is_empty() {
            return self.empty.clone();
        }
        if self.empty.records.is_none() {
            let (len, mut own) = (batch.len(), batch.take_attributes());
            let attribute = |column: &Column| {
                let values = match column.members.binary_search_by_key(&part, |member| member.part)
                {
                    Ok(at) => {
                        let values = std::mem::replace(
                            &mut own[column.members[at].index].values,
                            Values::Text(Vec::new()),
                        );
                        column.conversions[at].apply_owned(values)
                    }
                    Err(_) => Values::missing(column.scalar, column.meaning.no_data, len),
                };
                Attribute::new(&column.name, values)
            };
            let attributes = self.columns.iter().map(attribute).collect();
            let mut coordinates = batch.into_coordinates();
            if let (Coordinates::F32(_), Coordinates::F64(_)) =
                (&coordinates, self.empty.coordinates())
            {
                coordinates = Coordinates::F64(coordinates.iter().collect());
            }
            batch = Cloud::with_attributes(coordinates, attributes);
        }
        batch.schema = self.empty.schema.clone();
        batch
    }
}

/// The files that have points, or else the first, with their numbers.
fn speakers(parts: &[Part]) -> impl Iterator<Item = (usize, &Part)> {
    let none_has_points = !parts.iter().any(|part| part.has_points);
    let all = parts.iter().enumerate();
    all.filter(move |(number, part)| part.has_points || (none_has_points && *number == 0))
}

/// The attributes that are the same thing, in the order in which they first appear.
fn matched(parts: &[Part]) -> Vec<Vec<Member>> {
    // A stand-in is its own attribute if some file has it beside the standard one.
    let ordinary: HashSet<_> = (speakers(parts).flat_map(|(_, part)| &part.profiles))
        .filter(|profile| profile.standard.is_none())
        .map(|profile| bare_name(&profile.name))
        .collect();
    let (mut groups, mut places) = (Vec::<Vec<Member>>::new(), HashMap::new());
    for (part, file) in speakers(parts) {
        let mut profiles = file.profiles.clone();
        for profile in &mut profiles {
            let is_own = ordinary.contains(&bare_name(&profile.name));
            profile.standard =
                profile.standard.filter(|standard| !(standard.is_stand_in && is_own));
        }
        Profile::judge(&mut profiles);
        let has_both_angles = ["scan_angle", "scan_angle_rank"]
            .iter()
            .all(|name| profiles.iter().any(|profile| profile.is(name)));
        let key = |profile: &Profile| match profile.standard {
            Some(_) if profile.is("scan_angle_rank") && !has_both_angles => "scan_angle".into(),
            Some(standard) => standard.name.to_owned(),
            None => format!(" {}", bare_name(&profile.name)),
        };
        let mut keys: Vec<_> = profiles.iter().map(key).collect();
        make_unique(keys.iter_mut());
        for (index, (key, profile)) in keys.into_iter().zip(profiles).enumerate() {
            let place = *places.entry(key).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[place].push(Member { part, index, profile });
        }
    }
    groups
}

fn warn_of_differences(column: &Column, parts: &[Part], warnings: &mut Vec<String>) {
    let Column { name, members, .. } = column;
    let label = |member: &Member| &parts[member.part].label;
    let mut with_clock = members.iter().filter(|member| member.profile.meaning.clock.is_some());
    if let Some(first) = with_clock.next() {
        for other in with_clock.filter(|other| other.profile.meaning.clock != column.meaning.clock)
        {
            warnings.push(format!(
                "{} and {} count GPS time from different moments; no time is converted",
                label(first),
                label(other)
            ));
        }
    }
    for (member, conversion) in members.iter().zip(&column.conversions) {
        if let Change::Rescale { from, to } = conversion.change
            && (member.profile.is_intensity() || !from.covers(&member.profile.extent))
        {
            let (label, name) = (label(member), &member.profile.name);
            warnings
                .push(format!("{label}: {name} is scaled from the range {from} to that of {to}"));
        }
    }
    if column.has_mixed_scales {
        warnings.push(format!("{name} is on no usual scale in some input, so none is rescaled"));
    }
    if column.scalar.is_none() && members.iter().any(|member| member.profile.scalar.is_some()) {
        warnings.push(format!("{name} becomes text, as no type of number holds it in every input"));
    }
}
