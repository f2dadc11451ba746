//! The tunings that force each path on small input, for the conformance cases.

use pointmill_core::Operation;

use crate::tuning::{Drawing, KeyWidth, Sampling, Tuning};

/// A name, a tuning, and the paths that the named cases must then take.
pub type Forced = (&'static str, Tuning, &'static [&'static str]);

pub fn strategies(operation: Operation) -> Vec<Forced> {
    let (usual, tiny) = (Tuning::DEFAULT, Tuning::TINY);
    let sort = |least_key_width, base| Tuning {
        least_key_width,
        most_hashed: 0,
        sampling: Some(Sampling::Sort),
        ..base
    };
    let sorts: [Forced; 4] = [
        ("sort", sort(KeyWidth::Bits32, usual), &["cells.keys-32"]),
        ("sort, tiny chunks", sort(KeyWidth::Bits32, tiny), &["cells.keys-32", "sort.crowded"]),
        ("sort by 64-bit keys", sort(KeyWidth::Bits64, usual), &["cells.keys-64"]),
        ("sort axis by axis, tiny chunks", sort(KeyWidth::OneAxis, tiny), &["cells.axis-by-axis"]),
    ];
    let sample = |way, base| Tuning { sampling: Some(way), ..base };
    let tables: [Forced; 4] = [
        ("table", sample(Sampling::Table, usual), &["sample.table"]),
        ("table, tiny chunks", sample(Sampling::Table, tiny), &["sample.table"]),
        ("tiles", sample(Sampling::Tiles, usual), &["sample.tiles"]),
        ("tiles, tiny chunks", sample(Sampling::Tiles, tiny), &["sample.tiles"]),
    ];
    let hash: [Forced; 1] =
        [("hash, tiny chunks", Tuning { most_hashed: usize::MAX, ..tiny }, &["voxelize.hash"])];
    let draw = |drawing, base| Tuning { drawing: Some(drawing), ..base };
    let (bands, buffer) = (&["rasterize.bands"], &["rasterize.depth-buffer"]);
    match operation {
        Operation::Voxelize => [&sorts[..], &hash].concat(),
        Operation::Sample => [sorts, tables].concat(),
        Operation::Invert => vec![("tiny chunks", tiny, &["invert.sort", "lists.crowded"])],
        Operation::Rasterize => vec![
            ("bands", draw(Drawing::Bands, usual), bands),
            (
                "bands, tiny chunks",
                draw(Drawing::Bands, tiny),
                &["rasterize.bands", "sort.crowded"],
            ),
            ("depth buffer", draw(Drawing::DepthBuffer, usual), buffer),
            ("depth buffer, tiny chunks", draw(Drawing::DepthBuffer, tiny), buffer),
        ],
        Operation::MarchingCubes => {
            vec![("tiny chunks", tiny, &["marching-cubes.rows", "marching-cubes.turned"])]
        }
        Operation::Fusion => vec![("tiny chunks", tiny, &["fusion.grown", "fusion.wide-bands"])],
        Operation::Neighbors => vec![("tiny chunks", tiny, &["radius.packet", "radius.alone"])],
        Operation::Gradients => vec![("tiny chunks", tiny, &["invert.sort"])],
    }
}
