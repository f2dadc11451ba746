//! Projecting for several cameras, and the gradients of that.

use ndarray::{Array2, Axis};
use pointmill::Engine;

use super::builders::engine_camera;
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::rasterize::Camera;
use crate::reference::{Float, gradients};

pub(crate) struct Views<T> {
    pub points: Array2<T>,
    pub cameras: Vec<Camera>,
    pub batch_splits: Option<Vec<i64>>,
    /// If it is given, the gradients are computed instead.
    pub gradient: Option<Array2<f32>>,
    pub layout: Layout,
}

impl<T> Views<T> {
    /// The camera and the point of each projected row.
    pub fn seen(&self) -> Vec<(usize, usize)> {
        let points = |camera: usize| match &self.batch_splits {
            Some(splits) => splits[camera] as usize..splits[camera + 1] as usize,
            None => 0..self.points.nrows(),
        };
        (0..self.cameras.len())
            .flat_map(|camera| points(camera).map(move |point| (camera, point)))
            .collect()
    }
}

impl<T: Float> Problem for Views<T> {
    fn needs_f64(&self) -> bool {
        T::IS_F64 || self.gradient.is_some()
    }

    fn reference(&self) -> Outcome {
        let (seen, mut output) = (self.seen(), Output::default());
        let Some(gradient) = &self.gradient else {
            let all: Vec<_> =
                self.cameras.iter().map(|camera| camera.project(&self.points)).collect();
            let element = |(row, axis): (usize, usize)| all[seen[row].0][[seen[row].1, axis]];
            output.push("projected", &Array2::from_shape_fn((seen.len(), 3), element));
            return Ok(output);
        };
        let (points, cameras) = gradients::project(&self.points, &self.cameras, &seen, gradient);
        let (poses, intrinsics) = cameras.view().split_at(Axis(1), 12);
        output.push("points", &points);
        output.push("poses", &poses.to_shape((cameras.nrows(), 3, 4)).expect("12 each").to_owned());
        output.push("intrinsics", &intrinsics.to_owned());
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let cameras: Vec<_> = self.cameras.iter().map(engine_camera).collect();
        let (points, splits) =
            (self.layout.place(&self.points, engine)?, self.batch_splits.as_deref());
        let mut output = Output::default();
        let Some(gradient) = self.layout.place_any(&self.gradient, engine)? else {
            output.fetch("projected", &engine.project_batch(points.input(), &cameras, splits)?)?;
            return Ok(output);
        };
        let all = engine.project_backward(points.input(), &cameras, splits, gradient.input())?;
        output.fetch("points", &all.points)?;
        output.fetch("poses", &all.poses)?;
        output.fetch("intrinsics", &all.intrinsics)?;
        Ok(output)
    }
}
