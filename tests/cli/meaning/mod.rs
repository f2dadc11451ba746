//! Random attributes through every pair of formats: each value keeps its meaning, or is reported.

mod account;
mod random;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use pointmill_io::{Cloud, Encoding, PointFiles, ReadOptions, WriteOptions, Written, write_points};

use account::{Score, check, spelled};

use crate::support::Folder;

/// How often each pair is tried, unless `POINTMILL_TEST_ROUNDS` says otherwise.
const ROUNDS: u64 = 2;

type Kind = (&'static str, Option<Encoding>);

/// The files of the last two have no names for their columns, and so cannot join a merge.
const KINDS: [Kind; 14] = [
    ("las", None),
    ("laz", None),
    ("ply", None),
    ("ply", Some(Encoding::Ascii)),
    ("pcd", Some(Encoding::Binary)),
    ("pcd", Some(Encoding::Ascii)),
    ("pcd", Some(Encoding::Compressed)),
    ("xyz", None),
    ("csv", None),
    ("tsv", None),
    ("pts", None),
    ("npz", None),
    ("npy", None),
    ("bin", None),
];

/// A file that has been written, and read again.
struct Saved {
    path: PathBuf,
    options: ReadOptions,
    account: Written,
    cloud: Cloud,
}

impl Saved {
    fn new(
        stem: PathBuf,
        (extension, encoding): Kind,
        write: impl FnOnce(&Path, &WriteOptions) -> Written,
    ) -> Self {
        let path = stem.with_extension(extension);
        let account =
            write(&path, &encoding.into_iter().fold(Default::default(), WriteOptions::encoding));
        let options = match extension {
            "npy" | "bin" => ReadOptions::default().columns(&account.fields),
            _ => ReadOptions::default(),
        };
        let mut file = PointFiles::open([&path], &options).unwrap();
        if extension != "pts" {
            assert_eq!(file.files().next().unwrap().1.fields, account.fields);
        }
        Self { cloud: file.read_all().unwrap(), path, options, account }
    }

    fn random(stem: PathBuf, kind: Kind, random: &mut Rng, score: &mut Score) -> Self {
        let cloud = random::cloud(random);
        let saved =
            Self::new(stem, kind, |path, options| write_points(path, &cloud, options).unwrap());
        check(&cloud, &cloud, &saved.cloud, &saved.account, score);
        saved
    }

    /// Streams `parts` into one file, and gives what became of each.
    fn joined(parts: &[&Self], stem: PathBuf, kind: Kind, score: &mut Score) -> Vec<Cloud> {
        let paths = parts.iter().map(|part| &part.path);
        let mut files = PointFiles::open(paths, &parts[0].options).unwrap();
        let mut whole = Self::new(stem, kind, |path, options| files.write(path, options).unwrap());
        whole.account.warnings.extend(files.warnings());
        let mut start = 0;
        let mut share = |part: &Self| {
            start += part.cloud.len();
            let share = whole.cloud.select(&Vec::from_iter(start - part.cloud.len()..start));
            check(&part.cloud, files.empty_cloud(), &share, &whole.account, score);
            share
        };
        parts.iter().map(|part| share(part)).collect()
    }
}

/// Runs `case` with a seed of its own for each pair, and makes sure that excuses are the exception.
fn for_each_pair(kinds: &[Kind], case: impl Fn(&Folder, [Kind; 2], &mut Rng, &mut Score)) {
    let (folder, mut score, mut failures) = (Folder::new(), Score::default(), Vec::new());
    let pairs = kinds.iter().flat_map(|&one| kinds.iter().map(move |&other| [one, other]));
    let rounds = std::env::var("POINTMILL_TEST_ROUNDS").map_or(ROUNDS, |it| it.parse().unwrap());
    for (seed, pair) in (0..).zip((0..rounds).flat_map(|_| pairs.clone())) {
        let run = || case(&folder, pair, &mut Rng::with_seed(seed), &mut score);
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            eprintln!("that was seed {seed}, with {pair:?}");
            failures.push(seed);
        }
    }
    assert_eq!(failures, [0; 0], "these seeds fail");
    assert!(score.kept > 4 * score.reported, "{} kept, {} reported", score.kept, score.reported);
}

#[test]
fn through_every_pair_of_formats() {
    for_each_pair(&KINDS, |folder, [from, to], random, score| {
        let source = Saved::random(folder.path("source"), from, random, score);
        Saved::joined(&[&source], folder.path("copy"), to, score);
    });
}

#[test]
fn through_merges_in_both_orders() {
    for_each_pair(&KINDS[..12], |folder, kinds, random, score| {
        let one = Saved::random(folder.path("one"), kinds[0], random, score);
        let other = Saved::random(folder.path("other"), kinds[1], random, score);
        let to = KINDS[random.usize(..KINDS.len())];
        let forward = Saved::joined(&[&one, &other], folder.path("forward"), to, score);
        let backward = Saved::joined(&[&other, &one], folder.path("backward"), to, score);
        for (forward, backward) in forward.iter().zip(backward.iter().rev()) {
            for name in ["red", "intensity", "classification", "gps_time", "nx", "heat"] {
                assert_eq!(spelled(forward, name), spelled(backward, name), "{name}");
            }
        }
    });
}
