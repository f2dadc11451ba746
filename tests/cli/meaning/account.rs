//! Holding a file to the account that was given of it.

use pointmill_io::{Cloud, Values, Written};

const CHANNELS: [&str; 3] = ["red", "green", "blue"];

/// How many attributes came through whole, and how many had to be excused by the account.
#[derive(Default)]
pub struct Score {
    pub kept: usize,
    pub reported: usize,
}

/// Each value as exact text. A missing one is empty.
pub fn spelled(cloud: &Cloud, name: &str) -> Option<Vec<String>> {
    let no_data = cloud.no_data(name);
    let whole =
        |whole: i128| if Some(whole) == no_data { String::new() } else { whole.to_string() };
    let real = |real: f64| if real.is_nan() { String::new() } else { real.to_string() };
    Some(match &*cloud.attribute(name)? {
        Values::Text(texts) => texts.clone(),
        Values::I64(all) => all.iter().map(|&one| whole(one.into())).collect(),
        Values::U64(all) => all.iter().map(|&one| whole(one.into())).collect(),
        _ => cloud.numbers(name)?.into_iter().map(real).collect(),
    })
}

/// Text has the fewest digits that give a number back in its own type.
fn are_equal(old: &str, new: &str, was_f32: bool) -> bool {
    let narrow = |text: &str| text.parse::<f64>().ok().map(|number| number as f32);
    let is_real = |text: &str| text.contains(['.', 'e']) || text.len() > 20;
    let reals = old.parse::<f64>().ok().zip(new.parse::<f64>().ok());
    old == new
        || (was_f32 && narrow(old).is_some() && narrow(old) == narrow(new))
        || (reals.is_some_and(|(old, new)| old == new) && (is_real(old) || is_real(new)))
}

/// Panics unless each value of `before` is in `after` as it was meant, or is in the account.
///
/// `merged` has the names that the writer was given.
pub fn check(before: &Cloud, merged: &Cloud, after: &Cloud, account: &Written, score: &mut Score) {
    assert!(before.coordinates().iter().eq(after.coordinates().iter()));
    let is_dropped = |name: &str| account.dropped.iter().any(|other| other == name);
    if before.crs().is_some() && !is_dropped("CRS") {
        assert_eq!(after.crs_name(), before.crs_name());
    }
    let channels = CHANNELS.map(|channel| before.own_name(channel));
    let has_color =
        CHANNELS.iter().all(|name| merged.own_name(name).is_some_and(|it| !is_dropped(it)));
    if let Some(colors) = before.colors().filter(|_| has_color) {
        let new = after.colors().expect("colours");
        for (old, new) in colors.as_flattened().iter().zip(new.as_flattened()) {
            assert!(
                old.is_nan() || (old - new).abs() <= 1.01 / 255.0,
                "a colour {old} became {new}"
            );
        }
        score.kept += 1;
    }
    for attribute in before.attributes().iter().filter(|it| !channels.contains(&Some(&it.name))) {
        let name = merged.own_name(&attribute.name).expect("a merge keeps every attribute");
        if is_dropped(name) {
            score.reported += 1;
            continue;
        }
        let renamed = account.renamed.iter().find(|(old, _)| old == name);
        let new_name = renamed.map_or(name, |(_, new)| new);
        let is_told = |phrases: &[&str]| {
            let is_about =
                |warning: &&String| warning.contains(name) || warning.contains(&attribute.name);
            let mut warnings = account.warnings.iter().filter(is_about);
            warnings.any(|warning| phrases.iter().any(|phrase| warning.contains(phrase)))
        };
        if is_told(&["will read as packed colour"]) {
            score.reported += 1;
            continue;
        }
        let new = spelled(after, new_name).unwrap_or_else(|| panic!("{name} vanished"));
        let (old, mut is_kept) = (spelled(before, &attribute.name).unwrap(), true);
        let was_f32 = matches!(attribute.values, Values::F32(_));
        for (old, new) in old.iter().zip(&new).filter(|(old, new)| !are_equal(old, new, was_f32)) {
            let is_excused = match old.is_empty() {
                true => is_told(&["have no value, and are written as"]),
                false => is_told(&["is scaled from", "as fractions"]) && name.ends_with("ntensity"),
            };
            assert!(is_excused, "{name}: {old:?} became {new:?}");
            is_kept = false;
        }
        assert_same_order(&old, &new, name);
        *if is_kept { &mut score.kept } else { &mut score.reported } += 1;
    }
}

/// Rescaling may not blank an attribute.
fn assert_same_order(old: &[String], new: &[String], name: &str) {
    let number = |text: &String| text.parse::<f64>().ok();
    let pairs = old.iter().zip(new).filter_map(|(old, new)| number(old).zip(number(new)));
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by(|one, other| one.0.total_cmp(&other.0));
    assert!(pairs.is_sorted_by_key(|pair| pair.1), "{name}: {pairs:?}");
    if let [least, .., greatest] = pairs[..] {
        assert_eq!(least.0 < greatest.0, least.1 < greatest.1, "{name}: {pairs:?}");
    }
}
