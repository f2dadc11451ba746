//! Projecting world points, and its gradients.

use pointmill::Camera;
use pointmill::backend::{ProjectBackwardJob, ProjectJob, View};
use pyo3::prelude::*;

use crate::arguments::{self, Any, affine, image, set, splits};
use crate::engine::{Engine, Returned};
use crate::error::exception;
use crate::outputs::{Arrays, Kept};

/// `image_size`, the `intrinsics` and `pose` of each camera, `orthographic` and `batch_splits`.
type ViewArguments<'py> = (Any<'py>, Vec<(Any<'py>, Option<Any<'py>>)>, bool, Option<Any<'py>>);

fn job<'a>(
    points: View<'a>,
    (image_size, cameras, orthographic, batch_splits): ViewArguments<'_>,
) -> PyResult<ProjectJob<'a>> {
    let image = image(&image_size)?;
    let lens = if orthographic { Camera::orthographic } else { Camera::pinhole };
    let camera = |(intrinsics, pose): (Any<'_>, Option<Any<'_>>)| {
        let (focal, principal) = arguments::intrinsics(&intrinsics)?;
        let pose = pose.map(|pose| affine("pose", &pose)).transpose()?;
        Ok(set(lens(image, focal, principal), pose, Camera::pose))
    };
    let cameras = cameras.into_iter().map(camera).collect::<PyResult<Vec<_>>>()?;
    ProjectJob::batch(points, &cameras, splits(batch_splits)?.as_deref()).map_err(exception)
}

#[pyfunction]
pub fn project<'py>(engine: &Engine, points: Any<'py>, views: ViewArguments<'py>) -> Returned<'py> {
    let job = job(engine.view(&points)?, views)?;
    engine.run(points.py(), |backend| Ok(Arrays::only(backend.project(&job)?)))
}

#[pyfunction]
pub fn project_backward<'py>(
    engine: &Engine,
    points: Any<'py>,
    views: ViewArguments<'py>,
    gradient: Any<'py>,
    wants_cameras: bool,
) -> Returned<'py> {
    let (forward, gradient) = (job(engine.view(&points)?, views)?, engine.view(&gradient)?);
    engine.run(points.py(), |backend| {
        let job = ProjectBackwardJob::new(forward, gradient, wants_cameras)?;
        let found = backend.project_backward(&job)?;
        let arrays = Arrays::default().and(&found.points).and(&found.poses).and(&found.intrinsics);
        Ok((arrays, Kept::Nothing))
    })
}
