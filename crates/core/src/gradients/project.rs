//! The gradients of project.

use ndarray::{Ix2, Ix3};

use crate::{AnyElement, Buffer, DType, DeviceArray, ProjectJob, Result, View};

/// A checked request for the gradients of world points and cameras.
#[derive(Debug)]
pub struct ProjectBackwardJob<'a> {
    forward: ProjectJob<'a>,
    gradient: View<'a>,
    wants_cameras: bool,
}

impl<'a> ProjectBackwardJob<'a> {
    /// Checks `gradient`, which has the type and the shape of the projected points.
    pub fn new(forward: ProjectJob<'a>, gradient: View<'a>, wants_cameras: bool) -> Result<Self> {
        let shape = [forward.row_count(), 3];
        gradient.expect_like("gradient", &[DType::F32], &shape, "the projected points")?;
        Ok(Self { forward, gradient, wants_cameras })
    }
}

#[doc(hidden)]
impl<'a> ProjectBackwardJob<'a> {
    pub fn forward(&self) -> &ProjectJob<'a> {
        &self.forward
    }

    pub fn gradient(&self) -> &View<'a> {
        &self.gradient
    }

    pub fn wants_cameras(&self) -> bool {
        self.wants_cameras
    }

    /// `cameras` holds the poses, then the intrinsics.
    pub fn result(
        &self,
        points: Buffer,
        cameras: Option<(Buffer, Buffer)>,
    ) -> ProjectGradients<AnyElement> {
        let (poses, intrinsics) = cameras.unzip();
        ProjectGradients {
            points: DeviceArray::new(points),
            poses: poses.map(DeviceArray::new),
            intrinsics: intrinsics.map(DeviceArray::new),
        }
    }
}

/// The gradients of a projection's inputs, in the points' type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProjectGradients<T = f32> {
    /// `[N, 3]`.
    pub points: DeviceArray<T, Ix2>,
    /// `[B, 3, 4]`, on request: of each number of each world-to-camera pose.
    pub poses: Option<DeviceArray<T, Ix3>>,
    /// `[B, 4]`, on request: of each camera's `fx`, `fy`, `cx` and `cy`.
    pub intrinsics: Option<DeviceArray<T, Ix2>>,
}

impl ProjectGradients<AnyElement> {
    #[doc(hidden)]
    pub fn typed<T>(self) -> ProjectGradients<T> {
        ProjectGradients {
            points: self.points.retype(),
            poses: self.poses.map(DeviceArray::retype),
            intrinsics: self.intrinsics.map(DeviceArray::retype),
        }
    }
}
