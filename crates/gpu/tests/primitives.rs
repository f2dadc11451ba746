//! Each backend's scan, select and sort against `std`, at sizes around their tiles and far above.
//!
//! They run on the GPU backends that `POINTMILL_TEST_BACKENDS` names, such as `cuda,opencl`.

use std::ops::Range;

use bytemuck::Pod;
use pointmill_core::DType;
use pointmill_cuda::Cuda;
use pointmill_gpu::array::Array;
use pointmill_gpu::lists::sort_into_lists;
use pointmill_gpu::primitives::{Listed, Payload, Primitives, Records};
use pointmill_gpu::tuning::Tuning;
use pointmill_kernels::abi::NONE;
use pointmill_opencl::{OpenCl, Restrictions};

const BUCKETED: Tuning = Tuning {
    fewest_bucketed_records: 1,
    fewest_records_a_key: 0,
    most_probes_in_a_bucket: u32::MAX,
    ..Tuning::MEASURED
};

/// Runs `test` in a call of its own for each backend, tuning and size.
fn on_every_backend(tunings: &[&'static Tuning], test: impl Fn(&dyn Primitives, usize)) {
    let named = std::env::var("POINTMILL_TEST_BACKENDS").unwrap_or_default();
    assert!(
        named.contains("cuda") || named.contains("opencl"),
        "POINTMILL_TEST_BACKENDS names no GPU backend"
    );
    let sizes = |is_gpu: bool| {
        let large = if is_gpu { &[300_000, 9_000_001][..] } else { &[] };
        [&[0, 1, 33, 2048, 4097, 8191, 8192, 16_385], large].concat()
    };
    for &tuning in tunings {
        if named.contains("cuda") {
            let mut cuda = Cuda::new(0).unwrap();
            cuda.state.tuning = tuning;
            sizes(true).into_iter().for_each(|size| test(&cuda.call(), size));
        }
        if named.contains("opencl") {
            let mut opencl = OpenCl::new(0, &Restrictions::default()).unwrap();
            opencl.state.tuning = tuning;
            let is_gpu = opencl.state.pool.device.info().is_gpu;
            sizes(is_gpu).into_iter().for_each(|size| test(&opencl.call(), size));
        }
    }
}

fn random(count: usize, seed: u64) -> Vec<u32> {
    (0..count as u64).map(|i| twox_hash::XxHash64::oneshot(seed, &i.to_le_bytes()) as u32).collect()
}

fn download<T: Pod>(array: &Array<T>, count: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); count];
    let bytes = bytemuck::cast_slice_mut(&mut elements);
    array.clone().shaped(DType::U8, &[bytes.len()]).memory().read(bytes).unwrap();
    elements
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(at) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
        panic!("element {at} of {} is {:?}, not {:?}", found.len(), found[at], expected[at]);
    }
}

#[test]
#[ignore = "needs a GPU backend"]
fn a_scan_sums_each_array_past_32_bits() {
    on_every_backend(&[&Tuning::MEASURED, &Tuning::TINY], |call, count| {
        let values = random(3 * count, 1);
        // SAFETY: there are three arrays of `count`.
        let scanned = unsafe { call.scan(&call.copied(&values).unwrap(), 3, count) }.unwrap();
        let starts = download(&scanned.starts, 3 * (count + 1));
        for (array, starts) in starts.chunks(count + 1).enumerate() {
            let mut expected = vec![0];
            for &value in &values[array * count..][..count] {
                expected.push(expected[expected.len() - 1] + i64::from(value));
            }
            assert_same(starts, &expected);
            assert_eq!(scanned.totals[array].read().unwrap(), expected[count] as u64);
        }
    });
}

#[test]
#[ignore = "needs a GPU backend"]
fn a_selection_lists_the_present_words_or_their_positions_in_order() {
    on_every_backend(&[&Tuning::MEASURED], |call, count| {
        for (stride, one_in) in [(1, 1), (2, 3), (1, 5000)] {
            let mut words = random(stride * count, 2);
            words.iter_mut().filter(|word| **word % one_in != 0).for_each(|word| *word = NONE);
            let (positions, present): (Vec<u32>, Vec<u32>) = (0..)
                .zip(words.iter().copied().step_by(stride))
                .filter(|&(_, word)| word != NONE)
                .unzip();
            let words = call.copied(&words).unwrap();
            for (listed, expected) in [(Listed::Words, present), (Listed::Positions, positions)] {
                // SAFETY: the words were just counted.
                let selected =
                    unsafe { call.select(&words, stride as u32, count, expected.len(), listed) };
                let selected = selected.unwrap();
                assert_same(
                    &download(&selected.values, selected.count.read().unwrap() as usize),
                    &expected,
                );
            }
        }
    });
}

#[test]
#[ignore = "needs a GPU backend"]
fn a_sort_is_stable_and_drops_the_keys_past_its_limit() {
    let layouts: [&[Range<u32>]; 3] = [&[0..0, 0..1], &[3..20, 0..0], &[0..31, 0..32, 0..5]];
    on_every_backend(&[&Tuning::MEASURED, &Tuning::TINY], |call, count| {
        for bits in layouts {
            let (keys, values, limit) =
                (random(bits.len() * count, 3), random(count, 4), 0xe000_0000);
            let mut order: Vec<usize> = (0..count).filter(|&i| keys[i] < limit).collect();
            order.sort_by_cached_key(|&i| {
                bits.iter().enumerate().rev().fold(0, |key: u128, (word, bits)| {
                    key << 32 | (u128::from(keys[word * count + i]) % (1 << bits.end)) >> bits.start
                })
            });
            let records = Records {
                count,
                keys: call.copied(&keys).unwrap(),
                limit,
                first: Payload::Position,
                second: Some(Payload::Values(call.copied(&values).unwrap())),
            };
            // SAFETY: there is a column of keys for each range.
            let sorted = unsafe { call.sort(records, bits) }.unwrap();
            let kept = sorted.count.read().unwrap() as usize;
            let ordered = |column: &[u32]| order.iter().map(|&i| column[i]).collect::<Vec<_>>();
            assert_same(&download(&sorted.first, kept), &ordered(&Vec::from_iter(0..count as u32)));
            assert_same(&download(&sorted.second.unwrap(), kept), &ordered(&values));
            let sorted_keys = download(&sorted.keys, keys.len());
            for start in (0..bits.len()).map(|word| word * count) {
                assert_same(&sorted_keys[start..][..kept], &ordered(&keys[start..]));
            }
        }
    });
}

#[test]
#[ignore = "needs a GPU backend"]
fn lists_hold_each_keys_payloads_in_order_however_crowded() {
    on_every_backend(&[&Tuning::MEASURED, &BUCKETED], |call, count| {
        for (limit, power) in [(1, 1), (256, 1), (count as u32 / 30 + 7, 1), (70_000, 6)] {
            let key =
                |random: u32| ((f64::from(random) / 4e9).powi(power) * f64::from(limit)) as u32;
            let keys: Vec<u32> = random(count, 5).into_iter().map(key).collect();
            let mut order: Vec<u32> =
                (0..count as u32).filter(|&i| keys[i as usize] < limit).collect();
            order.sort_by_key(|&i| keys[i as usize]);
            let start = |key: u32| order.partition_point(|&i| keys[i as usize] < key) as i64;
            let (first, second) = (Payload::Quotient(7), Some(Payload::Position));
            let records =
                Records { count, keys: call.copied(&keys).unwrap(), limit, first, second };
            // SAFETY: there are `count` keys.
            let lists = unsafe { sort_into_lists(call, records, None) }.unwrap();
            let kept = lists.count.read().unwrap() as usize;
            assert_same(
                &download(&lists.splits, limit as usize + 1),
                &Vec::from_iter((0..=limit).map(start)),
            );
            assert_same(&download(&lists.second.unwrap(), kept), &order);
            assert_same(
                &download(&lists.first, kept),
                &Vec::from_iter(order.iter().map(|i| i / 7)),
            );
        }
    });
}
