//! Where most of a cloud is, judged from a share of its points, so that strays do not spoil a view.

use glam::{DAffine3, DMat3, DVec3};
use pointmill::Image;
use pointmill_io::Coordinates;

const MOST_POINTS: usize = 50_000;
/// At most this share of the points is given up at each end of an axis.
const STRAYS: f64 = 0.01;
/// Points count as strays only if they lie this much of the others' extent beyond them.
const STRAY_DISTANCE: f64 = 0.3;
/// The share of the picture's width or height that the cloud takes.
const FILL: f64 = 0.94;
const METRES_PER_DEGREE: f64 = 111_320.0;

/// Evenly spread values among `count`.
pub fn spread(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by((count / MOST_POINTS) | 1)
}

/// The finite `values` that these shares of them are below; zeros if there are none.
pub fn quantiles<const N: usize>(values: impl Iterator<Item = f64>, shares: [f64; N]) -> [f64; N] {
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().saturating_sub(1) as f64;
    shares.map(|share| values.get((last * share).round() as usize).copied().unwrap_or(0.0))
}

/// The least and the greatest value, unless they are strays.
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let [min, low, high, max] = quantiles(values, [0.0, STRAYS, 1.0 - STRAYS, 1.0]);
    let reach = STRAY_DISTANCE * (high - low);
    [if low - min > reach { low } else { min }, if max - high > reach { high } else { max }]
}

pub struct Subject {
    points: Vec<DVec3>,
    min: DVec3,
    max: DVec3,
}

impl Subject {
    pub fn of(coordinates: &Coordinates) -> Self {
        let points = spread(coordinates.len()).map(|row| DVec3::from(coordinates.get(row)));
        let points: Vec<_> = points.filter(|point| point.is_finite()).collect();
        let [x, y, z] = [0, 1, 2].map(|axis| extent(points.iter().map(|point| point[axis])));
        let [min, max] = [0, 1].map(|end| DVec3::new(x[end], y[end], z[end]));
        Self { points, min, max }
    }

    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The scale of each axis, if x and y are so small beside z that they must be degrees.
    pub fn metres_per_degree(&self) -> Option<DVec3> {
        let (centre, size) = (self.centre(), self.size());
        let width = size.x.max(size.y);
        let is_on_earth = centre.x.abs() <= 180.0
            && centre.y.abs() < 90.0
            && centre.truncate().length() > 10.0 * width;
        let along_parallel = METRES_PER_DEGREE * centre.y.to_radians().cos();
        (is_on_earth && width > 0.0 && size.z > 100.0 * width).then_some(DVec3::new(
            along_parallel,
            METRES_PER_DEGREE,
            1.0,
        ))
    }

    /// Whether the points lie as a depth camera at the origin that faces +z records them.
    pub fn fills_a_view_from_the_origin(&self) -> bool {
        let is_in_view = |point: &DVec3| point.x.abs().max(point.y.abs()) <= 1.2 * point.z;
        let surrounds_axis = self.min.x.max(self.min.y) < 0.0 && self.max.x.min(self.max.y) > 0.0;
        surrounds_axis
            && self.size().x > 0.3 * self.centre().z
            && self.size().z > 0.0
            && self.points.iter().all(is_in_view)
    }

    /// Whether it is smaller than `length`, and could be standing along y.
    pub fn is_upright_within(&self, length: f64) -> bool {
        self.size().max_element() < length && self.size().y > self.size().z / 2.0
    }

    /// The degrees from `frame`'s first axis, toward its second, in which the points spread most.
    pub fn long_direction(&self, frame: DMat3) -> f64 {
        let inside = self.points.iter().filter(|&&point| point.clamp(self.min, self.max) == point);
        let flat = inside.map(|&point| frame.transpose() * (point - self.centre()));
        let (difference, product) =
            flat.fold((0.0, 0.0), |(difference, product), DVec3 { x, y, .. }| {
                (difference + x * x - y * y, product + x * y)
            });
        let degrees = f64::atan2(2.0 * product, difference).to_degrees() / 2.0;
        if degrees.is_finite() { degrees } else { 0.0 }
    }

    /// From the centre to the eye. Without perspective it only has to keep the points in front.
    pub fn viewing_distance(&self, perspective: bool) -> f64 {
        let diagonal = Some(self.size().length()).filter(|&length| length > 0.0).unwrap_or(1.0);
        diagonal * if perspective { 1.3 } else { 4.0 }
    }

    /// The focal lengths and the principal point with which the points just fill `image`.
    pub fn framing(
        &self,
        to_camera: DAffine3,
        perspective: bool,
        image: Image,
        zoom: f64,
    ) -> [f64; 4] {
        let seen = self
            .points
            .iter()
            .map(|&point| to_camera.transform_point3(point))
            .filter(|point| point.z > 0.0);
        let seen: Vec<_> =
            seen.map(|point| if perspective { point / point.z } else { point }).collect();
        let ends = [0, 1].map(|axis| extent(seen.iter().map(|point| point[axis])));
        let sides = [image.width as f64, image.height as f64];
        let [across, down] = [0, 1].map(|axis| sides[axis] / (ends[axis][1] - ends[axis][0]));
        let focal = zoom
            * Some(FILL * across.min(down)).filter(|focal| focal.is_finite()).unwrap_or(sides[1]);
        let [cx, cy] = [0, 1]
            .map(|axis| (sides[axis] - 1.0) / 2.0 - focal * ends[axis][0].midpoint(ends[axis][1]));
        [focal, focal, cx, cy]
    }
}
