//! One attribute of a merge: the type and the meaning that serve every file.

use crate::meaning::{Change, Conversion, Extent, Fill, LasOrigin, Meaning, Profile, Range, Steps};
use crate::values::Scalar;

/// The attribute as one file has it.
pub(super) struct Member {
    pub part: usize,
    /// Its place among that file's attributes.
    pub index: usize,
    pub profile: Profile,
}

pub(super) struct Column {
    pub name: String,
    pub scalar: Option<Scalar>,
    pub meaning: Meaning,
    pub members: Vec<Member>,
    /// One for each member.
    pub conversions: Vec<Conversion>,
    /// Whether intensities of different scales had to be left as they are.
    pub has_mixed_scales: bool,
}

impl Column {
    /// `is_lacking` says that some file does not have the attribute.
    pub fn new(members: Vec<Member>, is_lacking: bool) -> Self {
        let profiles: Vec<_> = members.iter().map(|member| &member.profile).collect();
        let first = profiles[0];
        let all_agree = |same: &dyn Fn(&Profile) -> bool| profiles.iter().all(|one| same(one));
        let ranges = if first.is_intensity() {
            intensity_ranges(&profiles)
        } else {
            profiles.iter().map(|one| one.meaning.range).collect()
        };
        let known = ranges.iter().flatten().next().copied();
        let differ = ranges.iter().flatten().any(|&range| Some(range) != known);
        let has_unknown = (profiles.iter().zip(&ranges))
            .any(|(one, range)| range.is_none() && !one.extent.is_empty());
        let is_rescaled = differ && !has_unknown;
        let has_fine_angles = profiles.iter().any(|one| one.is("scan_angle"));
        let change = |(one, range): (&&Profile, &Option<Range>)| match *range {
            Some(from) if is_rescaled && from != Range::WORD => {
                Change::Rescale { from, to: Range::WORD }
            }
            _ if has_fine_angles && one.is("scan_angle_rank") => Change::ToSteps(Steps::SCAN_ANGLE),
            _ => Change::None,
        };
        let changes: Vec<_> = profiles.iter().zip(&ranges).map(change).collect();

        let is_changed = changes.iter().any(|&change| change != Change::None);
        let keeps_type = !is_changed
            && all_agree(&|one| {
                (one.scalar, one.meaning.no_data) == (first.scalar, first.meaning.no_data)
            });
        let (scalar, no_data) = if keeps_type && (!is_lacking || first.meaning.no_data.is_some()) {
            (first.scalar, first.meaning.no_data)
        } else {
            let has_gaps = is_lacking || profiles.iter().any(|one| one.meaning.no_data.is_some());
            common_type(&profiles, &changes, has_gaps)
        };
        let fill = no_data.map_or(Fill::Natural, Fill::NoData);
        let conversion = |(one, &change): (&&Profile, &Change)| Conversion {
            no_data: one.meaning.no_data,
            change,
            scalar,
            fill,
        };

        let origins = || profiles.iter().filter_map(|one| one.meaning.las.clone());
        // Colour stays as a LAS file has it only if all of it comes from such files.
        let keeps_origin = !first.is_color() || origins().count() == profiles.len();
        let las = origins().find(|origin| *origin == LasOrigin::Standard).or(origins().next());
        let meaning = Meaning {
            range: if is_rescaled { Some(Range::WORD) } else { known.filter(|_| !has_unknown) },
            no_data,
            steps: first
                .meaning
                .steps
                .filter(|_| all_agree(&|one| one.meaning.steps == first.meaning.steps)),
            clock: profiles.iter().find_map(|one| one.meaning.clock),
            las: las.filter(|_| keeps_origin),
            is_described: profiles.iter().any(|one| one.meaning.is_described),
        };
        let name = match first.standard {
            _ if has_fine_angles && is_changed => "scan_angle",
            Some(standard) if !all_agree(&|one| one.name == first.name) => standard.name,
            _ => &first.name,
        };
        Self {
            name: name.into(),
            scalar,
            meaning,
            conversions: profiles.iter().zip(&changes).map(conversion).collect(),
            has_mixed_scales: has_unknown && known.is_some(),
            members,
        }
    }
}

/// A dim tile must not be brightened, so files of one type are judged together, and all whole
/// numbers but those of an 8-bit type are taken to be on one scale.
fn intensity_ranges(profiles: &[&Profile]) -> Vec<Option<Range>> {
    let has_fractions = profiles.iter().any(|one| one.meaning.range == Some(Range::FRACTION));
    let own = |one: &Profile| match one.meaning.range {
        Some(range) if range.is_stated => Some(range),
        Some(_)
            if has_fractions && one.scalar?.is_float() && Range::FRACTION.covers(&one.extent) =>
        {
            Some(Range::FRACTION)
        }
        _ => None,
    };
    let of_type = Scalar::ALL.map(|scalar| {
        let alike = profiles.iter().filter(|one| one.scalar == Some(scalar) && own(one).is_none());
        let extent = alike.fold(Extent::default(), |extent, one| extent.with(one.extent));
        Range::of_intensity(scalar, &extent).filter(|_| !extent.is_empty() || scalar == Scalar::U8)
    });
    let has_16_bits = of_type.contains(&Some(Range::WORD));
    let range = |one: &&Profile| {
        let scalar = one.scalar?;
        own(one).or(match of_type[scalar as usize] {
            Some(range) if range.is_counts() && has_16_bits && scalar.size() > 1 => {
                Some(Range::WORD)
            }
            range => range,
        })
    };
    profiles.iter().map(range).collect()
}

/// The narrowest type that holds every member, and its value for a gap if that is not NaN.
fn common_type(
    profiles: &[&Profile],
    changes: &[Change],
    has_gaps: bool,
) -> (Option<Scalar>, Option<i128>) {
    let changed_type = |(one, change): (&&Profile, &Change)| match change {
        Change::Rescale { .. } if one.extent.missing > 0 => Some(Scalar::F32),
        Change::Rescale { .. } => Some(Scalar::U16),
        Change::ToSteps(_) if one.scalar == Some(Scalar::I8) => Some(Scalar::I16),
        _ => one.scalar,
    };
    let types: Option<Vec<_>> = profiles.iter().zip(changes).map(changed_type).collect();
    let Some(types) = types else { return (None, None) };
    let mut candidates = Scalar::ALL.into_iter().filter(|scalar| scalar.is_float() || !has_gaps);
    if let Some(scalar) = candidates.find(|wide| types.iter().all(|&own| wide.includes(own))) {
        return (Some(scalar), None);
    }
    // No type includes 64-bit integers together with gaps, floats or the other sign.
    let holds_all = |scalar: Scalar| {
        profiles
            .iter()
            .zip(&types)
            .all(|(one, &own)| scalar.includes(own) || one.extent.fits(scalar))
    };
    let has_gaps = has_gaps || profiles.iter().any(|one| one.extent.missing > 0);
    let scalar = [Scalar::F64, Scalar::I64, Scalar::U64].into_iter().find(|&one| holds_all(one));
    (scalar, scalar.and_then(Scalar::spare_value).filter(|_| has_gaps))
}
