//! A seeded generator that any thread can enter at any position.

#[derive(Clone, Copy)]
pub struct Random(u64);

/// The output function of SplitMix64.
fn mix(z: u64) -> u64 {
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    fn bits(self, position: usize) -> u64 {
        mix(self.0.wrapping_add((position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }

    /// From 0 up to 1.
    pub fn unit(self, position: usize) -> f32 {
        (self.bits(position) >> 40) as f32 / (1 << 24) as f32
    }

    /// From 0 up to 1, in steps that are fine enough to reach every one of millions of targets.
    pub fn fine_unit(self, position: usize) -> f64 {
        (self.bits(position) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A point in the unit cube. With a `raster`, the points visit its boxes in a scanner's order.
    pub fn point(self, index: usize, raster: Option<Raster>) -> [f32; 3] {
        let mut point = [0, 1, 2].map(|axis| self.unit(3 * index + axis));
        if let Some(Raster { axes, side, points }) = raster {
            let mut place = (index as u64 * side.pow(axes) / points) as usize;
            for value in &mut point[..axes as usize] {
                *value = ((place % side as usize) as f32 + *value) / side as f32;
                place /= side as usize;
            }
        }
        point
    }
}

/// About one box for each point, over the first `axes`.
#[derive(Clone, Copy)]
pub struct Raster {
    axes: u32,
    side: u64,
    points: u64,
}

impl Raster {
    pub fn new(axes: u32, points: usize) -> Self {
        let side = (points as f64).powf(f64::from(axes).recip()) as u64;
        Self { axes, side: side.max(1), points: points as u64 }
    }
}
