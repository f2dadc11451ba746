//! Cameras, and the projection of world points into the rasterizer's frame.

use std::ops::Range;

use super::image::Image;
use super::scene::expect_xyz;
use crate::vector::{IDENTITY, cross, dot, unit};
use crate::{Batch, DType, Error, Result, View, check_count};

/// A camera in OpenCV's frame: x right, y down, z forward, pixel centres at whole numbers.
#[derive(Clone, Debug)]
pub struct Camera {
    image: Image,
    perspective: bool,
    focal: [f64; 2],
    principal: [f64; 2],
    pose: [[f64; 4]; 3],
}

impl Camera {
    /// Column `fx * X / Z + cx` and row `fy * Y / Z + cy`, from `[fx, fy]` and `[cx, cy]`.
    pub fn pinhole(image: Image, focal: [f64; 2], principal: [f64; 2]) -> Self {
        Self { image, perspective: true, focal, principal, pose: IDENTITY }
    }

    /// As [`pinhole`](Self::pinhole) without the division by Z, so the scale is in pixels per unit.
    pub fn orthographic(image: Image, scale: [f64; 2], principal: [f64; 2]) -> Self {
        Self { perspective: false, ..Self::pinhole(image, scale, principal) }
    }

    /// The rows of `[R | t]`, which takes world points to the camera's frame.
    pub fn pose(mut self, world_to_camera: [[f64; 4]; 3]) -> Self {
        self.pose = world_to_camera;
        self
    }

    /// Poses the camera at `eye`, facing `target`, with `up` toward the top of the image.
    pub fn look_at(self, eye: [f64; 3], target: [f64; 3], up: [f64; 3]) -> Self {
        let forward = unit([0, 1, 2].map(|axis| target[axis] - eye[axis]));
        let right = unit(cross(forward, up));
        let down = cross(forward, right);
        self.pose([right, down, forward].map(|row| [row[0], row[1], row[2], -dot(row, eye)]))
    }
}

/// A checked request to project.
///
/// All in the points' type: `X`, `Y` and `Z` are `((m0 * x + m1 * y) + m2 * z) + m3` of the pose's
/// rows, and the result is `scale * (X / Z) + shift` on each image axis (without the division for an
/// orthographic camera), and `Z`. It is then rounded to f32. With `S` the image's shorter side and
/// `n` the axis's pixels, `scale = -2 * focal / S` and `shift = (n - 1 - 2 * principal) / S` are
/// computed in f64 and rounded to the points' type, as the pose is.
#[derive(Debug)]
pub struct ProjectJob<'a> {
    points: View<'a>,
    lenses: Vec<Lens>,
    splits: Vec<i64>,
    shares_points: bool,
}

/// A checked camera, whose numbers are exact in the points' type.
#[doc(hidden)]
#[derive(Debug)]
pub struct Lens {
    pub perspective: bool,
    pub pose: [[f64; 4]; 3],
    pub scale: [f64; 2],
    pub shift: [f64; 2],
    /// `-2 / S`: how scale and shift follow the focal length and the principal point.
    pub per_pixel: f64,
}

impl Lens {
    fn new(camera: &Camera, dtype: DType, whose: &str) -> Result<Self> {
        let Image { height, width } = camera.image.check()?;
        let shorter = height.min(width) as f64;
        let pixels = [width as f64, height as f64];
        let scale = camera.focal.map(|focal| dtype.round(-2.0 * focal / shorter));
        let shift = [0, 1]
            .map(|axis| dtype.round((pixels[axis] - 1.0 - 2.0 * camera.principal[axis]) / shorter));
        let pose = camera.pose.map(|row| row.map(|value| dtype.round(value)));
        let refuse = |name: &str, value: &dyn std::fmt::Debug, rule: &str| {
            let rule = format!("it must be {rule} as an {dtype}");
            Err(Error::invalid(format_args!("{whose} {name}"), format_args!("{value:?}"), rule))
        };
        if !scale.iter().all(|&scale| scale < 0.0 && scale.is_finite()) {
            let name = if camera.perspective { "focal length" } else { "scale" };
            return refuse(name, &camera.focal, "positive and finite");
        }
        if !shift.iter().all(|shift| shift.is_finite()) {
            return refuse("principal point", &camera.principal, "finite");
        }
        if !pose.as_flattened().iter().all(|value| value.is_finite()) {
            return refuse("pose", &camera.pose, "finite");
        }
        let per_pixel = dtype.round(-2.0 / shorter);
        Ok(Self { perspective: camera.perspective, pose, scale, shift, per_pixel })
    }
}

impl<'a> ProjectJob<'a> {
    /// Checks `points` (f32 or f64 `[N, F]` with x, y and z first) and `camera`.
    pub fn new(points: View<'a>, camera: &Camera) -> Result<Self> {
        Self::batch(points, std::slice::from_ref(camera), None)
    }

    /// The same for any number of cameras. Each sees all the points or, with `batch_splits`, its own
    /// cloud.
    pub fn batch(
        points: View<'a>,
        cameras: &[Camera],
        batch_splits: Option<&[i64]>,
    ) -> Result<Self> {
        expect_xyz(&points, &[DType::F32, DType::F64])?;
        let count = check_count("points", points.shape()[0] as u128)?;
        check_count("cameras", cameras.len() as u128)?;
        let splits = match batch_splits {
            Some(splits) => Batch::new(Some(splits.into()), count)?.splits().to_vec(),
            None => {
                check_count("projected points", count as u128 * cameras.len() as u128)?;
                (0..=cameras.len()).map(|camera| (camera * count) as i64).collect()
            }
        };
        if splits.len() != cameras.len() + 1 {
            let rule = format!("it must be that of the clouds, {}", splits.len() - 1);
            return Err(Error::invalid("the number of cameras", cameras.len(), rule));
        }
        let lens = |(number, camera)| match cameras.len() {
            1 => Lens::new(camera, points.dtype(), "the camera's"),
            _ => Lens::new(camera, points.dtype(), &format!("camera {number}'s")),
        };
        let lenses = cameras.iter().enumerate().map(lens).collect::<Result<_>>()?;
        Ok(Self { points, lenses, splits, shares_points: batch_splits.is_none() })
    }
}

#[doc(hidden)]
impl<'a> ProjectJob<'a> {
    pub fn points(&self) -> &View<'a> {
        &self.points
    }

    pub fn lenses(&self) -> &[Lens] {
        &self.lenses
    }

    /// Where each camera's rows begin in the result.
    pub fn splits(&self) -> &[i64] {
        &self.splits
    }

    /// The rows of the result that `camera` gives.
    pub fn rows_of(&self, camera: usize) -> Range<usize> {
        self.splits[camera] as usize..self.splits[camera + 1] as usize
    }

    /// Whether each camera's rows begin again at point 0. Otherwise a row's number is its point's.
    pub fn shares_points(&self) -> bool {
        self.shares_points
    }

    pub fn row_count(&self) -> usize {
        self.splits[self.lenses.len()] as usize
    }
}
