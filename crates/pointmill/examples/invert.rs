//! Turns "my nearest neighbours" into "whose neighbour am I", with the distances moved along.

use pointmill::ndarray::{array, s};
use pointmill::{Engine, InvertOptions, NeighborLists};

fn main() -> pointmill::Result<()> {
    // A search with a radius found only one neighbour for point 3, and padded with -1.
    let nearest = array![[1, 2], [0, 2], [1, 0], [2, -1]];
    let distances = array![[0.1f32, 0.3], [0.1, 0.2], [0.2, 0.3], [0.9, f32::INFINITY]];

    let lists = NeighborLists::dense(&nearest).attributes(&distances);
    let inverted = Engine::new()?.invert_neighbors(lists, &InvertOptions::new(4).padding(-1))?;

    let (rows, splits) = (inverted.indices.to_ndarray()?, inverted.row_splits.to_vec()?);
    let distances = inverted.attributes.expect("the lists had attributes").to_ndarray()?;
    for (point, ends) in splits.windows(2).enumerate() {
        let own = ends[0] as usize..ends[1] as usize;
        let (rows, distances) = (rows.slice(s![own.clone()]), distances.slice(s![own, 0]));
        println!("point {point} is a neighbour of {rows}, at {distances}");
    }
    Ok(())
}
