//! The points that may still be kept, in input order, in pieces that all cores can work on.

use std::sync::atomic::{AtomicBool, Ordering};

use pointmill_io::Piece;
use rayon::prelude::*;

/// Pieces that have shrunk are joined up to this size, so that their number follows what is kept.
const PIECE_POINTS: usize = 1 << 16;

/// A mark for each row, which many threads can set.
pub struct Marks(Vec<AtomicBool>);

impl Marks {
    pub fn new(rows: usize) -> Self {
        Self((0..rows).into_par_iter().map(|_| AtomicBool::new(false)).collect())
    }

    pub fn set(&self, row: usize) {
        self.0[row].store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Survivors(Vec<Piece>);

impl Survivors {
    pub fn len(&self) -> usize {
        self.0.iter().map(|piece| piece.cloud.len()).sum()
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn into_pieces(self) -> Vec<Piece> {
        self.0
    }

    /// Gives the position of the first new piece.
    pub fn add(&mut self, pieces: Vec<Piece>) -> usize {
        let first = self.0.len();
        self.0.extend(pieces.into_iter().map(|piece| Piece { rows: None, ..piece }));
        first
    }

    pub fn retain(&mut self, kept: &Marks) {
        let mut rest = &kept.0[..];
        let marks: Vec<_> =
            self.0.iter().filter_map(|piece| rest.split_off(..piece.cloud.len())).collect();
        self.0.par_iter_mut().zip(marks).for_each(|(piece, marks)| {
            let rows: Vec<_> =
                (0..marks.len()).filter(|&row| marks[row].load(Ordering::Relaxed)).collect();
            if rows.len() < marks.len() {
                piece.cloud = piece.cloud.select(&rows);
            }
        });
        self.join_small_pieces();
    }

    /// Only within a file, since pieces may still have their own files' attributes.
    fn join_small_pieces(&mut self) {
        let mut runs: Vec<(Piece, usize, Vec<_>)> = Vec::new();
        for piece in self.0.drain(..) {
            let len = piece.cloud.len();
            match runs.last_mut() {
                Some((first, total, rest))
                    if first.file == piece.file && *total + len <= PIECE_POINTS =>
                {
                    *total += len;
                    rest.push(piece.cloud);
                }
                _ => runs.push((piece, len, Vec::new())),
            }
        }
        self.0.par_extend(runs.into_par_iter().map(|(mut first, _, rest)| {
            first.cloud.append(rest);
            first
        }));
    }
}
