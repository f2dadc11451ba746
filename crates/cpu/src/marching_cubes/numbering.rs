//! Finding the vertex of a grid edge.
//!
//! Edge `3 * sample + axis` has a bit, set if it has a vertex, so its vertex is the count of the
//! set bits before it.

use bytemuck::{Pod, Zeroable};

use super::bits::{LANES, WORD};

/// The words of edges that one group of samples has.
pub const WORDS_OF_A_GROUP: usize = 3 * LANES;

/// Only a word that has a vertex is ever written or read.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct EdgeWord {
    crossed: u64,
    first_vertex: u32,
}

#[inline(always)]
pub fn vertex_of(words: &[EdgeWord], edge: usize) -> i32 {
    let EdgeWord { crossed, first_vertex } = words[edge / WORD];
    (first_vertex + (crossed & !(u64::MAX << (edge % WORD))).count_ones()) as i32
}

/// Gives consecutive vertices to ascending edges.
pub struct Numberer<'a> {
    words: &'a mut [EdgeWord],
    next_vertex: u32,
    /// The word of the last edge, and its bits so far.
    open: (usize, u64),
}

impl<'a> Numberer<'a> {
    pub fn new(words: &'a mut [EdgeWord], first_vertex: usize) -> Self {
        Self { words, next_vertex: first_vertex as u32, open: (0, 0) }
    }

    #[inline(always)]
    pub fn add(&mut self, edges: impl Iterator<Item = usize>) {
        let (words, mut vertex, mut open) = (&mut *self.words, self.next_vertex, self.open);
        for edge in edges {
            let before = std::hint::select_unpredictable(edge / WORD == open.0, open.1, 0);
            open = (edge / WORD, before | 1 << (edge % WORD));
            words[open.0] =
                EdgeWord { crossed: open.1, first_vertex: vertex - before.count_ones() };
            vertex += 1;
        }
        (self.next_vertex, self.open) = (vertex, open);
    }
}
