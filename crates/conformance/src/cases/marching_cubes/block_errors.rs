//! The sparse volumes that marching cubes refuses.

use ndarray::{Array4, array};
use pointmill::limits::MAX_BLOCK_COORD as FAR;
use pointmill::{Blocks, ErrorKind, Input, MeshOptions};

use crate::case::Call;
use crate::cases::refusals::{invalid, refused, repeated};

pub(super) fn calls() -> Vec<Call> {
    let ones = |count: usize| repeated(&1.0f32, [count, 8, 8, 8]);
    let zeros = |count: usize| repeated(&0, [count, 3]);
    let plain = || MeshOptions::new(0.0);
    let refusal = |blocks: Blocks<'static>, options: MeshOptions, message: &str| {
        invalid(message, move |engine| engine.marching_cubes_blocks(blocks.clone(), &options))
    };
    let of_coords = |coords: Vec<[i32; 3]>, message: &str| {
        let samples = Array4::from_shape_fn([coords.len(), 8, 8, 8], |(n, z, y, x)| {
            f32::from(z + y + x < n % 3) - 0.5
        });
        invalid(message, move |engine| {
            engine.marching_cubes_blocks(Blocks::new(&samples, coords.as_slice()), &plain())
        })
    };
    let one = || Blocks::new(ones(1), zeros(1));
    vec![
        of_coords(
            vec![[1, 0, 0], [0; 3], [0, -1, 0], [1, 0, 0], [0; 3], [1, 0, 0]],
            "block_coords[3] is [1, 0, 0], but an earlier row is the same, and a block must be \
             given once",
        ),
        of_coords(
            vec![[FAR; 3], [FAR; 3], [0, -FAR - 1, 2], [i32::MAX, i32::MIN, 0]],
            "block_coords[2] is [0, -1048577, 2], but each must be from -1048576 to 1048576",
        ),
        invalid(
            "block_coords[0] is [0, 0, 4294967296], but each must be from -1048576 to 1048576",
            move |engine| {
                let coords = array![[0, 0, 1i64 << 32]];
                let blocks = Blocks::new(ones(1), Input::new(coords.view().into()));
                engine.marching_cubes_blocks(blocks, &plain())
            },
        ),
        refusal(
            Blocks::new(repeated(&1.0f32, [1, 16, 16, 16]), zeros(1)),
            plain(),
            "the shape of blocks is [1, 16, 16, 16], but it must be [n, 8, 8, 8]",
        ),
        refusal(
            Blocks::new(ones(2), zeros(3)),
            plain(),
            "the shape of block_coords is [3, 3], but it must be [2, 3], with a row for each block",
        ),
        refusal(
            one().weights(ones(2)),
            plain(),
            "the shape of weights is [2, 8, 8, 8], but it must be that of the blocks, [1, 8, 8, 8]",
        ),
        refusal(
            one().attributes(repeated(&1.0f32, [1, 3, 8, 8, 8])),
            plain(),
            "the shape of attributes is [1, 3, 8, 8, 8], but it must be that of the samples, \
             [1, 8, 8, 8], and then the channels",
        ),
        refusal(
            one(),
            plain().edges(true),
            "edges is set, but they number the samples of a dense volume, and this one is in blocks",
        ),
        refusal(
            one(),
            plain().index_offset([0, i32::MAX.into(), 0]),
            "index_offset is [0, 2147483647, 0], but its y must be from -2139095040 to 2139095032, \
             so that indices fit an i32",
        ),
        refused(
            ErrorKind::TooLarge,
            "134217729 blocks are more than the 134217728 that one call allows",
            move |engine| {
                let count = (1 << 27) + 1;
                engine.marching_cubes_blocks(Blocks::new(ones(count), zeros(count)), &plain())
            },
        ),
    ]
}
