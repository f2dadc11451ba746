//! Beads, cubes and triangles as dense points with normals, which is what the rasterizer draws.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};

use super::knot;

pub struct Surfels {
    /// The most that neighbours are apart.
    pub spacing: f32,
    eye: Vec3,
    turned_away: usize,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<Vec3>,
    pub colors: Vec<[u8; 3]>,
}

impl Surfels {
    pub fn new(spacing: f32, eye: Vec3) -> Self {
        Self {
            spacing,
            eye,
            turned_away: 0,
            positions: Vec::new(),
            normals: Vec::new(),
            colors: Vec::new(),
        }
    }

    fn add(&mut self, position: Vec3, normal: Vec3, color: [u8; 3]) {
        // A point that faces away only casts shadows, for which a few are enough.
        if normal.dot(self.eye - position) < 0.0 {
            self.turned_away += 1;
            if !self.turned_away.is_multiple_of(7) {
                return;
            }
        }
        self.positions.push(position.to_array());
        self.normals.push(normal);
        self.colors.push(color);
    }

    pub fn add_beads(&mut self, centres: impl Iterator<Item = Vec3>, radius: f32) {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let count = (4.0 * std::f32::consts::PI * (radius / self.spacing).powi(2)).ceil();
        let direction = |index: usize| {
            let z = 1.0 - (2 * index + 1) as f32 / count;
            (glam::Vec2::from_angle(index as f32 * GOLDEN_ANGLE) * (1.0 - z * z).sqrt()).extend(z)
        };
        let directions: Vec<_> = (0..count as usize).map(direction).collect();
        for centre in centres {
            let color = knot::color(centre);
            directions.iter().for_each(|&normal| self.add(centre + radius * normal, normal, color));
        }
    }

    /// The faces that no other cube covers, with bevelled edges. Each cell comes with its centroid.
    pub fn add_cubes(&mut self, cubes: BTreeMap<[i32; 3], Vec3>, size: f32) {
        /// Of half a cube's side.
        const BEVEL: f32 = 0.22;
        let steps = (size / self.spacing).ceil() as usize;
        let across = |step: usize| (2 * step + 1) as f32 / steps as f32 - 1.0;
        for (&cell, &centroid) in &cubes {
            let (cell, color) = (IVec3::from(cell), knot::color(centroid));
            for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
                let [outward, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3] * sign);
                if cubes.contains_key(&(cell + outward).to_array()) {
                    continue;
                }
                for index in 0..steps * steps {
                    let offset = outward.as_vec3()
                        + u.as_vec3() * across(index / steps)
                        + v.as_vec3() * across(index % steps);
                    let normal = (offset
                        - offset.clamp(Vec3::splat(BEVEL - 1.0), Vec3::splat(1.0 - BEVEL)))
                    .normalize();
                    self.add((cell.as_vec3() + 0.5 + offset / 2.0) * size, normal, color);
                }
            }
        }
    }

    /// Each corner is a position and a normal.
    pub fn add_triangles(&mut self, triangles: impl Iterator<Item = [(Vec3, Vec3); 3]>) {
        for [(a, normal_a), (b, normal_b), (c, normal_c)] in triangles {
            let steps = (a.distance(b).max(b.distance(c)).max(c.distance(a)) / self.spacing).ceil()
                as usize;
            for (i, j) in (0..steps).flat_map(|i| (0..steps - i).map(move |j| (i, j))) {
                let [u, v] = [i, j].map(|step| (step as f32 + 1.0 / 3.0) / steps as f32);
                let mix = |a: Vec3, b: Vec3, c: Vec3| a + (b - a) * u + (c - a) * v;
                self.add(
                    mix(a, b, c),
                    mix(normal_a, normal_b, normal_c).normalize(),
                    knot::color(mix(a, b, c)),
                );
            }
        }
    }
}
