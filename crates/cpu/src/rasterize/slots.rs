//! The results of a rasterization, while they are written.

use rayon::prelude::*;

/// Some pixels' slots in the three results.
pub struct Slots<'a> {
    pub indices: &'a mut [i32],
    pub depth: &'a mut [f32],
    pub distance2: &'a mut [f32],
}

impl<'a> Slots<'a> {
    pub fn par_chunks(self, len: usize) -> impl IndexedParallelIterator<Item = Slots<'a>> {
        let Self { indices, depth, distance2 } = self;
        (indices.par_chunks_mut(len), depth.par_chunks_mut(len), distance2.par_chunks_mut(len))
            .into_par_iter()
            .map(|(indices, depth, distance2)| Slots { indices, depth, distance2 })
    }
}
