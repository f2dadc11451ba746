//! The cases of invert.

use std::fmt::Display;

use ndarray::{Array2, arr2};
use pointmill::{Element, Engine, InvertOptions, NeighborLists};

use super::refusals::{TOO_MANY, invalid, repeated, too_many};
use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Index, Invert};
use crate::reference::invert::{Lists, Rows};

fn lists(indices: &[i64], splits: &[i64], num_targets: usize) -> Lists {
    Lists { indices: indices.into(), rows: Rows::Splits(splits.into()), num_targets, padding: None }
}

/// Rows of random lengths that name random targets, the last one among them.
fn ragged(rng: &mut Rng, entries: usize, rows: usize, targets: usize) -> Lists {
    let target = |entry| if entry == 1 { targets - 1 } else { rng.below(targets) } as i64;
    let indices: Vec<i64> = (0..entries).map(target).collect();
    lists(&indices, &rng.splits(entries, rows), targets)
}

/// Each row names `k` rows within `reach` of itself, as in a search of a sorted cloud.
fn nearest(rng: &mut Rng, rows: usize, k: usize, reach: usize) -> Lists {
    let near = |entry: usize| (entry / k + rng.below(2 * reach + 1)).saturating_sub(reach) % rows;
    let indices = (0..rows * k).map(near).map(|target| target as i64).collect();
    Lists { indices, rows: Rows::Dense([rows, k]), num_targets: rows, padding: None }
}

/// Sets about one in `odds` entries to `value`.
fn with_value(rng: &mut Rng, mut lists: Lists, odds: usize, value: i64) -> Lists {
    lists.indices.iter_mut().filter(|_| rng.one_in(odds)).for_each(|index| *index = value);
    lists
}

fn padded(rng: &mut Rng, lists: Lists, odds: usize, value: i64) -> Lists {
    Lists { padding: Some(value), ..with_value(rng, lists, odds, value) }
}

fn described<I: Index, A: Element>(note: impl Display, problem: Invert<I, A>) -> Call {
    let Lists { indices, num_targets, .. } = &problem.lists;
    let label = format!("{note}: {} {} entries, {num_targets} targets", indices.len(), I::DTYPE);
    Call::new(label, problem)
}

fn bare<I: Index>(note: impl Display, lists: Lists) -> Call {
    let mut problem = Invert::<I>::new(lists, None);
    problem.permutation = false;
    described(note, problem)
}

fn carrying<I: Index, A: Element>(rng: &mut Rng, lists: Lists, width: usize) -> Invert<I, A> {
    let attributes = rng.raw([lists.indices.len(), width]);
    Invert::new(lists, Some(attributes))
}

/// Without attributes; with one f32 for each entry; and as i64 with everything.
fn three_ways(rng: &mut Rng, note: impl Display, lists: Lists) -> Vec<Call> {
    let mut weighted = carrying::<i32, f32>(rng, lists.clone(), 1);
    weighted.permutation = false;
    let mut everything = carrying::<i64, u16>(rng, lists.clone(), 3);
    everything.twice = true;
    vec![bare::<i32>(&note, lists), described(&note, weighted), described(&note, everything)]
}

type Make = fn(&mut Rng) -> Lists;

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported_faults());
    suite.small("errors", |_| errors());
    suite.small("bad-contents", |rng| bad_contents(rng, 300));
    suite.large("bad-contents-far-in", |rng| bad_contents(rng, 40_000));
    suite.small("empty", empty);
    suite.small("attribute-types", |rng| attribute_types(rng, 70, &[1, 3]));
    suite.large("attribute-widths", |rng| attribute_types(rng, 2500, &[0, 1, 2, 3, 4, 8, 16, 33]));
    suite.large("layouts", layouts);
    let makers: [(&str, bool, Make); 19] = [
        ("ragged", true, |rng| ragged(rng, 600, 90, 300)),
        ("dense", true, |rng| nearest(rng, 70, 7, 9)),
        ("padded-with-minus-one", true, |rng| {
            let lists = nearest(rng, 50, 8, 50);
            padded(rng, lists, 3, -1)
        }),
        ("padded-with-n", true, |rng| {
            let lists = ragged(rng, 400, 30, 256);
            padded(rng, lists, 3, 256)
        }),
        ("few-targets", true, |rng| ragged(rng, 1100, 500, 2)),
        ("one-target", false, |rng| ragged(rng, 40_000, 5000, 1)),
        ("one-row", false, |rng| ragged(rng, 40_000, 1, 3000)),
        ("mostly-empty-rows", false, |rng| ragged(rng, 700, 90_000, 40)),
        ("mostly-empty-targets", false, |rng| ragged(rng, 700, 40, 90_000)),
        ("hub", false, |rng| {
            let lists = nearest(rng, 9000, 6, 20);
            with_value(rng, lists, 2, 4500)
        }),
        ("hubs-of-every-size", false, |rng| {
            let mut lists = ragged(rng, 60_000, 7000, 5000);
            lists.indices.iter_mut().for_each(|index| *index = 4999 / (*index + 1));
            lists
        }),
        ("sorted", false, |rng| {
            let mut lists = ragged(rng, 20_000, 900, 3000);
            lists.indices.sort_unstable();
            lists
        }),
        ("descending", false, |rng| {
            let mut lists = ragged(rng, 20_000, 900, 3000);
            lists.indices.sort_unstable_by(|a, b| b.cmp(a));
            lists
        }),
        ("mostly-padding", false, |rng| {
            let lists = nearest(rng, 3000, 16, 3000);
            let once = padded(rng, lists, 2, -7);
            let twice = padded(rng, once, 2, -7);
            padded(rng, twice, 2, -7)
        }),
        ("k-of-1", false, |rng| nearest(rng, 5000, 1, 5000)),
        ("long-dense-rows", false, |rng| nearest(rng, 5, 5000, 5)),
        ("local-400k", false, |rng| nearest(rng, 25_001, 16, 60)),
        ("scattered-300k", false, |rng| ragged(rng, 300_007, 290_000, 310_000)),
        ("scattered-1m", false, |rng| ragged(rng, 1_100_003, 70_000, 70_001)),
    ];
    for (name, small, make) in makers {
        suite.add(name, small, move |rng| {
            let lists = make(rng);
            three_ways(rng, name, lists)
        });
    }
    for bits in [1, 8, 11, 16, 20] {
        suite.large(format_args!("target-bits-{bits}"), move |rng| {
            let around = |targets| {
                let plain = ragged(rng, 3000, 200, targets);
                let with_padding = padded(rng, plain.clone(), 5, targets as i64);
                [bare::<i32>("plain", plain), bare::<i64>("padded", with_padding)]
            };
            [1 << bits, (1 << bits) + 1].into_iter().flat_map(around).collect()
        });
    }
    suite.large("target-bits-25", |rng| {
        vec![bare::<i32>("plain", ragged(rng, 3000, 200, (1 << 24) + 1))]
    });
    // A record that carries 16 bits of its target has only 16 for how far its row is into its tile.
    suite.large("rows-far-apart", |rng| {
        let among = |rows| Lists { num_targets: 4_200_000, ..ragged(rng, 9000, rows, 500_000) };
        [60_000, 90_000].map(among).map(|lists| bare::<i32>("sparse", lists)).into()
    });
    suite.around_blocks("entries", |rng, count| {
        let (square, narrow) = (ragged(rng, count, count, count), ragged(rng, count, 9, 5));
        let mut calls = three_ways(rng, "as many rows", square);
        calls.push(bare::<i32>("few rows", narrow));
        calls
    });
}

fn empty(rng: &mut Rng) -> Vec<Call> {
    let dense = |shape, targets| Lists { rows: Rows::Dense(shape), ..lists(&[], &[], targets) };
    let all_padding = |targets| Lists { padding: Some(-1), ..lists(&[-1; 3], &[0, 1, 3], targets) };
    let cases = [
        ("nothing", lists(&[], &[0], 0)),
        ("empty rows", lists(&[], &[0, 0, 0], 3)),
        ("no dense rows", dense([0, 4], 2)),
        ("k of 0", dense([4, 0], 2)),
        ("all padding", all_padding(2)),
        ("padding and no targets", all_padding(0)),
        ("one entry", lists(&[0], &[0, 0, 1, 1], 1)),
    ];
    cases.map(|(note, lists)| described(note, carrying::<i32, f32>(rng, lists, 2))).into()
}

fn attribute_types(rng: &mut Rng, entries: usize, widths: &[usize]) -> Vec<Call> {
    fn typed<I: Index, A: Element>(rng: &mut Rng, lists: Lists, width: usize) -> Call {
        described(format_args!("{width} {}", A::DTYPE), carrying::<I, A>(rng, lists, width))
    }
    let types = [typed::<i32, u8>, typed::<i64, i16>, typed::<i64, f32>, typed::<i32, f64>];
    let mut calls = Vec::new();
    for &width in widths {
        for typed in types {
            let lists = nearest(rng, entries / 5, 5, 30);
            let lists = if rng.one_in(2) { padded(rng, lists, 6, -1) } else { lists };
            calls.push(typed(rng, lists, width));
        }
    }
    calls
}

fn layouts(rng: &mut Rng) -> Vec<Call> {
    let laid_out = |layout: Layout| {
        let targets = if layout == Layout::Broadcast { 1 } else { 200 };
        let (rows, dense) = (ragged(rng, 1500, 100, targets), nearest(rng, 300, 5, 40));
        let mut rows = carrying::<i64, u8>(rng, rows, 5);
        let mut dense = carrying::<i32, f32>(rng, dense, 2);
        if layout == Layout::Broadcast {
            dense.lists.indices = (0..1500).map(|entry| entry % 5 * 7).collect();
            dense.attributes = Some(Array2::from_shape_fn((1500, 2), |(_, a)| a as f32));
        }
        (rows.layout, dense.layout) = (layout, layout);
        [described(format_args!("{layout:?}"), rows), described(format_args!("{layout:?}"), dense)]
    };
    Layout::ALL.into_iter().flat_map(laid_out).collect()
}

fn bad_contents(rng: &mut Rng, entries: usize) -> Vec<Call> {
    let (rows, end) = (entries / 2, entries as i64);
    let good = ragged(rng, entries, rows, 50);
    let changed = |indices: &[(usize, i64)], splits: &[(usize, i64)]| {
        let mut lists = good.clone();
        indices.iter().for_each(|&(entry, value)| lists.indices[entry] = value);
        if let Rows::Splits(row_splits) = &mut lists.rows {
            splits.iter().for_each(|&(row, value)| row_splits[row] = value);
        }
        lists
    };
    let several = [(rows + 1, 50), (rows + 2, -1), (entries - 1, i32::MAX.into())];
    let dense = Lists { rows: Rows::Dense([rows, 2]), padding: Some(50), ..changed(&several, &[]) };
    let wide_padding = Lists { padding: Some((1 << 32) + 1), ..good.clone() };
    vec![
        bare::<i32>("the first of several indices", changed(&several, &[])),
        bare::<i32>("dense, after padding", dense),
        bare::<i32>("the least index", changed(&[(0, i32::MIN.into())], &[])),
        bare::<i64>("a target in its low bits", changed(&[(entries - 1, (1 << 32) + 3)], &[])),
        bare::<i64>("a negative i64", changed(&[(rows, i64::MIN)], &[])),
        bare::<i32>("no targets", Lists { num_targets: 0, ..good.clone() }),
        bare::<i32>("splits before indices", changed(&[(0, -1)], &[(rows, end - 1)])),
        bare::<i32>("a negative split", changed(&[], &[(rows / 2, -1), (rows - 1, 0)])),
        bare::<i32>("a huge split", changed(&[], &[(rows / 2, i64::MAX)])),
        bare::<i32>("a negative first split", changed(&[], &[(0, i64::MIN)])),
        bare::<i32>("entries and no rows", Lists { rows: Rows::Splits(vec![0]), ..good.clone() }),
        bare::<i32>("splits and no entries", lists(&[], &[0, 5, 0], 2)),
        bare::<i32>("padding that no i32 equals", wide_padding),
    ]
}

/// Faults that other libraries have had.
fn reported_faults() -> Vec<Call> {
    let weighted = |indices: &[i64]| {
        Invert::<i32, i32>::new(lists(indices, &[0, 2, 3], 4), Some(arr2(&[[10], [20], [30]])))
    };
    let split = |entries: usize, splits: &[i64], message: &str| {
        bare::<i64>("bad splits", lists(&vec![0; entries], splits, 2)).error(message)
    };
    let rule = "but it must be at least 0 and less than num_targets, 4";
    vec![
        described("attributes", weighted(&[2, 0, 2]))
            .answer("indices", [0, 0, 1])
            .answer("row_splits", [0, 1, 1, 3, 3])
            .answer("attributes", [20, 10, 30]),
        described("past the end", weighted(&[2, 4, 2])).error(&format!("indices[1] is 4, {rule}")),
        described("negative", weighted(&[2, 0, -1])).error(&format!("indices[2] is -1, {rule}")),
        split(
            3,
            &[0, 1, 2],
            "row_splits[2] is 2, but the last split must be the number of entries, 3",
        ),
        split(
            3,
            &[0, 2, 1, 3],
            "row_splits[2] is 1, but it must not be less than the split before it, 2",
        ),
        split(3, &[1, 3], "row_splits[0] is 1, but the first split must be 0"),
        split(
            2,
            &[0, 4_294_967_298],
            "row_splits[1] is 4294967298, but the last split must be the number of entries, 2",
        ),
        bare::<i32>("no indices", lists(&[], &[0], 2)).answer("row_splits", [0, 0, 0]),
        described("duplicates", Invert::<i64>::new(lists(&[0, 1, 0, 0], &[0, 2, 3, 4], 2), None))
            .answer("indices", [0, 1, 2, 0])
            .answer("row_splits", [0, 3, 4])
            .answer("permutation", [0, 2, 3, 1]),
    ]
}

fn errors() -> Vec<Call> {
    let dense = |shape: [usize; 2]| NeighborLists::dense(repeated(&0i32, shape));
    let with = |shape, options: InvertOptions| {
        move |engine: &Engine| engine.invert_neighbors(dense(shape), &options)
    };
    vec![
        invalid("row_splits is empty, but it must start with 0", |engine| {
            let lists = NeighborLists::ragged(repeated(&0i32, 0), repeated(&0i64, 0));
            engine.invert_neighbors(lists, &InvertOptions::new(1))
        }),
        invalid(
            "padding is 2, but it must not be a target; use -1 or num_targets, 3",
            with([2, 2], InvertOptions::new(3).padding(2)),
        ),
        invalid(
            "the shape of attributes is [4], but it must be that of indices, [2, 2], with at most \
             one more axis",
            move |engine| {
                engine.invert_neighbors(
                    dense([2, 2]).attributes(repeated(&0u8, 4)),
                    &InvertOptions::new(1),
                )
            },
        ),
        too_many("2147483648 entries", with([TOO_MANY / 2, 2], InvertOptions::new(1))),
        too_many("2147483648 rows", with([TOO_MANY, 0], InvertOptions::new(1))),
        too_many("2147483648 targets", with([2, 2], InvertOptions::new(TOO_MANY))),
        bare::<i32>("works afterwards", lists(&[1, 0], &[0, 1, 2], 2)).answer("indices", [1, 0]),
    ]
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    let (entries, rows, targets) = (rng.count(items), rng.count(items) + 1, rng.count(items) + 1);
    let mut lists = match rng.one_in(2) {
        true => ragged(rng, entries, rows, targets),
        false => {
            let (k, reach) = (rng.pick(&[1, 3, 8, 16, 33]), rng.pick(&[1, 30, items]));
            nearest(rng, entries / k, k, reach)
        }
    };
    let (end, odds) = (lists.num_targets as i64, rng.pick(&[1, 2, 20]));
    match rng.below(12) {
        0 | 1 => lists = with_value(rng, lists, odds, end / 2),
        2 | 3 => lists = padded(rng, lists, odds, -1),
        4 | 5 => lists = padded(rng, lists, odds, end),
        6 => lists = with_value(rng, lists, entries / 2 + 1, [end, -1][odds % 2]),
        _ => {}
    }
    if let (Rows::Splits(splits), true) = (&mut lists.rows, rng.one_in(10)) {
        splits[rng.below(rows + 1)] += rng.pick(&[-1, 1, 1 << 32, -(1 << 40)]);
    }
    fn typed<I: Index, A: Element>(rng: &mut Rng, lists: Lists) -> Call {
        let width = rng.pick(&[0, 1, 1, 1, 2, 3, 4, 9]);
        let mut problem = carrying::<I, A>(rng, lists, width);
        problem.attributes = problem.attributes.filter(|_| !rng.one_in(3));
        (problem.permutation, problem.twice) = (rng.one_in(2), rng.one_in(4));
        problem.layout = rng.pick(&Layout::ALL);
        described(format!("{width} {}, {:?}", A::DTYPE, problem.layout), problem)
    }
    let narrow = [typed::<i32, u8>, typed::<i32, i16>, typed::<i32, f32>, typed::<i32, f64>];
    let wide = [typed::<i64, u8>, typed::<i64, i16>, typed::<i64, f32>, typed::<i64, f64>];
    let types = rng.pick(&[narrow, wide]);
    rng.pick(&types)(rng, lists)
}
