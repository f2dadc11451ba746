//! A depth image, and the camera that took it.

use ndarray::{Ix2, Ix3};

use super::options::positive;
use crate::{DType, Element, Error, Input, MAX_IMAGE_SIDE, Result, View};

/// `u16` or `f32`: the types of depth images.
pub trait DepthElement: Element + Into<f32> {}
impl DepthElement for u16 {}
impl DepthElement for f32 {}

/// A depth image from a pinhole camera in OpenCV's frame: x right, y down, z forward, and pixel
/// centres at whole numbers. Every number is rounded to f32.
#[derive(Clone, Debug)]
pub struct DepthFrame<'a> {
    pub(super) depth: View<'a>,
    pub(super) color: Option<View<'a>>,
    focal: [f64; 2],
    principal: [f64; 2],
    pose: [[f64; 4]; 3],
    depth_scale: Option<f64>,
    near: f64,
    far: f64,
}

/// A frame's checked numbers.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sensor {
    /// The width and the height.
    pub size: [usize; 2],
    pub focal: [f32; 2],
    pub principal: [f32; 2],
    pub pose: [[f32; 4]; 3],
    pub depth_scale: f32,
    pub near: f32,
    pub far: f32,
}

impl<'a> DepthFrame<'a> {
    /// `depth` is `[H, W]`, and measures along the camera's z. `focal` is `[fx, fy]`, `principal` is
    /// `[cx, cy]`, and `world_to_camera` has the rows of `[R | t]`.
    pub fn new<T: DepthElement>(
        depth: impl Into<Input<'a, T, Ix2>>,
        focal: [f64; 2],
        principal: [f64; 2],
        world_to_camera: [[f64; 4]; 3],
    ) -> Self {
        Self::from_view(depth.into().into_view(), focal, principal, world_to_camera)
    }

    /// As [`new`](Self::new), for an image whose type is known only at run time.
    #[doc(hidden)]
    pub fn from_view(
        depth: View<'a>,
        focal: [f64; 2],
        principal: [f64; 2],
        world_to_camera: [[f64; 4]; 3],
    ) -> Self {
        let (pose, far) = (world_to_camera, f64::INFINITY);
        Self { depth, color: None, focal, principal, pose, depth_scale: None, near: 0.0, far }
    }

    /// The colour of each pixel of the depth image, `[H, W, 3]`.
    pub fn color(self, color: impl Into<Input<'a, u8, Ix3>>) -> Self {
        self.color_view(color.into().into_view())
    }

    /// As [`color`](Self::color), for an image whose type is known only at run time.
    #[doc(hidden)]
    pub fn color_view(mut self, color: View<'a>) -> Self {
        self.color = Some(color);
        self
    }

    /// The world units in one unit of the image, such as 0.001 for millimetres in a world of metres.
    /// A u16 image needs it.
    pub fn depth_scale(mut self, depth_scale: f64) -> Self {
        self.depth_scale = Some(depth_scale);
        self
    }

    /// Ignores the pixels that are nearer than `near` or further than `far`, in world units.
    pub fn clip(mut self, near: f64, far: f64) -> Self {
        (self.near, self.far) = (near, far);
        self
    }

    pub(super) fn check(&self) -> Result<Sensor> {
        let size = self.check_images()?;
        if self.depth_scale.is_none() && self.depth.dtype() == DType::U16 {
            let rule = "a u16 image needs it: 0.001 turns millimetres into metres";
            return Err(Error::invalid("depth_scale", "not set", rule));
        }
        let sensor = Sensor {
            size,
            focal: [positive("fx", self.focal[0])?, positive("fy", self.focal[1])?],
            principal: self.principal.map(|value| value as f32),
            pose: self.pose.map(|row| row.map(|value| value as f32)),
            depth_scale: positive("depth_scale", self.depth_scale.unwrap_or(1.0))?,
            near: self.near as f32,
            far: self.far as f32,
        };
        let finite = "it must be finite as an f32";
        if !sensor.principal.iter().all(|value| value.is_finite()) {
            let name = "the principal point";
            return Err(Error::invalid(name, format_args!("{:?}", self.principal), finite));
        }
        if !sensor.pose.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(Error::invalid("the pose", format_args!("{:?}", self.pose), finite));
        }
        if self.near.is_nan() || self.far.is_nan() || self.near > self.far {
            let rule = format!("it must be at most far, which is {:?}", self.far);
            return Err(Error::invalid("near", format_args!("{:?}", self.near), rule));
        }
        Ok(sensor)
    }

    /// Gives the width and the height.
    fn check_images(&self) -> Result<[usize; 2]> {
        self.depth.expect("depth", &[DType::U16, DType::F32], &["H", "W"])?;
        let (height, width) = (self.depth.shape()[0], self.depth.shape()[1]);
        if height.max(width) > MAX_IMAGE_SIDE {
            let rule = format!("at most {MAX_IMAGE_SIDE} on each side");
            return Err(self.depth.wrong_shape("depth", rule));
        }
        if let Some(color) = &self.color {
            color.expect("color", &[DType::U8], &["H", "W", "3"])?;
            if color.shape() != [height, width, 3] {
                let rule = format!("[{height}, {width}, 3], to match the depth image");
                return Err(color.wrong_shape("color", rule));
            }
        }
        Ok([width, height])
    }
}
