//! Choosing how to draw.

use crate::tuning::{Drawing, Tuning};

#[derive(Clone, Copy)]
pub struct Sizes {
    pub points: usize,
    /// Those of all images.
    pub pixels: usize,
    pub k: usize,
    /// The diameter of the widest disc, in pixels.
    pub widest: f32,
}

/// A depth buffer sorts nothing, but it visits every covered pixel and takes 8 bytes for each.
pub fn plan(Sizes { points, pixels, k, widest }: Sizes, tuning: &Tuning) -> Drawing {
    match tuning.drawing {
        _ if k > 1 || u32::try_from(pixels).is_err() => Drawing::Bands,
        Some(forced) => forced,
        None if pixels <= 4 * points && widest <= 8.0 => Drawing::DepthBuffer,
        None => Drawing::Bands,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Drawing::{Bands, DepthBuffer};

    const DENSE: Sizes = Sizes { points: 1000, pixels: 4000, k: 1, widest: 8.0 };

    #[test]
    fn a_depth_buffer_serves_the_nearest_of_many_small_discs() {
        let others = [
            Sizes { points: 999, ..DENSE },
            Sizes { widest: 9.0, ..DENSE },
            Sizes { k: 2, ..DENSE },
        ];
        assert_eq!(plan(DENSE, &Tuning::DEFAULT), DepthBuffer);
        assert_eq!(others.map(|sizes| plan(sizes, &Tuning::DEFAULT)), [Bands; 3]);
    }

    #[test]
    fn a_forced_depth_buffer_gives_way_where_it_cannot_serve() {
        let forced = Tuning { drawing: Some(DepthBuffer), ..Tuning::DEFAULT };
        assert_eq!(plan(Sizes { widest: 90.0, ..DENSE }, &forced), DepthBuffer);
        assert_eq!(plan(Sizes { k: 2, ..DENSE }, &forced), Bands);
    }
}
