//! The backward passes of lists, fragments and meshes. Their indices must be valid.

use ndarray::{Array1, Array2, Array3, Array4, arr1};
use pointmill::{Engine, Index, Inside, MeshOptions, NeighborLists, Points, Reduction, Volume};

use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::gradients::{self as reference, MeshInput};
use crate::reference::{Float, reduce};

/// Lists of indices.
#[derive(Clone)]
pub(crate) struct Entries<I> {
    /// `[R, k]`, or one row if there are splits.
    pub indices: Array2<I>,
    pub row_splits: Option<Vec<i64>>,
}

impl<I: Index> Entries<I> {
    pub fn splits(&self) -> Vec<i64> {
        let (rows, width) = self.indices.dim();
        self.row_splits
            .clone()
            .unwrap_or_else(|| (0..=rows).map(|row| (row * width) as i64).collect())
    }

    fn flat(&self) -> Vec<i64> {
        self.indices.iter().map(|&index| index.into()).collect()
    }

    fn with(
        &self,
        layout: Layout,
        engine: &Engine,
        call: impl FnOnce(NeighborLists<'_, I>) -> Outcome,
    ) -> Outcome {
        let Some(splits) = self.row_splits.as_deref().map(arr1) else {
            return call(NeighborLists::dense(layout.place(&self.indices, engine)?.input()));
        };
        let indices = self.indices.row(0).to_owned();
        let (indices, splits) = (layout.place(&indices, engine)?, layout.place(&splits, engine)?);
        call(NeighborLists::ragged(indices.input(), splits.input()))
    }
}

/// With every reduction that has a gradient, and as a spread if each list has one entry.
pub(crate) struct ReduceBackward<T, I> {
    pub features: Array2<T>,
    pub entries: Entries<I>,
    pub gradient: Array2<T>,
    pub layout: Layout,
}

const REDUCTIONS: [(&str, Reduction); 5] = [
    ("sum", Reduction::Sum),
    ("mean", Reduction::Mean),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("first", Reduction::First),
];

impl<T, I> ReduceBackward<T, I> {
    fn is_a_spread(&self) -> bool {
        self.entries.row_splits.is_none() && self.entries.indices.ncols() == 1
    }
}

impl<T: Float, I: Index> Problem for ReduceBackward<T, I> {
    fn needs_f64(&self) -> bool {
        true
    }

    fn reference(&self) -> Outcome {
        let (lists, mut output) =
            (reduce::lists(&self.entries.flat(), &self.entries.splits()), Output::default());
        let spread = self.is_a_spread().then_some(("spread", Reduction::Sum));
        for (name, reduction) in REDUCTIONS.into_iter().chain(spread) {
            output
                .push(name, &reference::reduce(&self.features, &lists, reduction, &self.gradient));
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (features, gradient) = (
            self.layout.place(&self.features, engine)?,
            self.layout.place(&self.gradient, engine)?,
        );
        let mut output = self.entries.with(self.layout, engine, |lists| {
            let mut output = Output::default();
            for (name, reduction) in REDUCTIONS {
                output.fetch(
                    name,
                    &engine.reduce_lists_backward(
                        features.input(),
                        lists.clone(),
                        reduction,
                        gradient.input(),
                    )?,
                )?;
            }
            Ok(output)
        })?;
        if self.is_a_spread() {
            let (rows, owners) = (self.features.nrows(), self.entries.indices.column(0));
            output.fetch("spread", &engine.spread_backward(rows, owners, gradient.input())?)?;
        }
        Ok(output)
    }
}

pub(crate) struct PaddedBackward<T> {
    pub point_to_voxel: Array1<i32>,
    pub gradient: Array3<T>,
    pub layout: Layout,
}

impl<T: Float> Problem for PaddedBackward<T> {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let mut output = Output::default();
        output.push("points", &reference::padded(&self.point_to_voxel, &self.gradient));
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (voxels, gradient) = (
            self.layout.place(&self.point_to_voxel, engine)?,
            self.layout.place(&self.gradient, engine)?,
        );
        let mut output = Output::default();
        output
            .fetch("points", &engine.voxelize_padded_backward(voxels.input(), gradient.input())?)?;
        Ok(output)
    }
}

pub(crate) struct DistanceBackward<T, I> {
    pub points: Array2<T>,
    pub queries: Option<Array2<T>>,
    pub dimensions: usize,
    pub entries: Entries<I>,
    /// Of the indices' shape.
    pub gradient: Array2<T>,
    pub layout: Layout,
}

impl<T: Float, I: Index> Problem for DistanceBackward<T, I> {
    fn needs_f64(&self) -> bool {
        true
    }

    fn reference(&self) -> Outcome {
        let pairs: Vec<_> =
            self.entries.flat().into_iter().zip(self.gradient.iter().copied()).collect();
        let list = |ends: &[i64]| pairs[ends[0] as usize..ends[1] as usize].to_vec();
        let found: Vec<_> = self.entries.splits().windows(2).map(list).collect();
        let (points, queries) =
            reference::distance2(&self.points, self.queries.as_ref(), self.dimensions, &found);
        let mut output = Output::default();
        output.push("points", &points);
        queries.iter().for_each(|queries| output.push("queries", queries));
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (points, queries) = (
            self.layout.place(&self.points, engine)?,
            self.layout.place_any(&self.queries, engine)?,
        );
        let mut gradient = self.gradient.clone().into_dyn();
        if self.entries.row_splits.is_some() {
            gradient = gradient.remove_axis(ndarray::Axis(0));
        }
        let gradient = self.layout.place(&gradient, engine)?;
        self.entries.with(self.layout, engine, |lists| {
            let points = Points::new(points.input()).dimensions(self.dimensions);
            let queries = queries.as_ref().map(|queries| queries.input());
            let (all, mut output) = (
                engine.distance2_backward(points, queries, lists, gradient.input())?,
                Output::default(),
            );
            output.fetch("points", &all.points)?;
            output.fetch("queries", &all.queries)?;
            Ok(output)
        })
    }
}

pub(crate) struct RasterizeBackward {
    pub points: Array2<f32>,
    pub indices: Array4<i32>,
    pub depth: Option<Array4<f32>>,
    pub distance2: Option<Array4<f32>>,
    pub layout: Layout,
}

impl Problem for RasterizeBackward {
    fn needs_f64(&self) -> bool {
        true
    }

    fn reference(&self) -> Outcome {
        let (Self { points, indices, depth, distance2, .. }, mut output) =
            (self, Output::default());
        output.push(
            "points",
            &reference::rasterize(points, indices, depth.as_ref(), distance2.as_ref()),
        );
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (layout, mut output) = (self.layout, Output::default());
        let (points, indices) =
            (layout.place(&self.points, engine)?, layout.place(&self.indices, engine)?);
        let given =
            [layout.place_any(&self.depth, engine)?, layout.place_any(&self.distance2, engine)?];
        let [depth, distance2] = given.each_ref().map(|placed| Some(placed.as_ref()?.input()));
        output.fetch(
            "points",
            &engine.rasterize_backward(points.input(), indices.input(), depth, distance2)?,
        )?;
        Ok(output)
    }
}

pub(crate) struct MeshBackward<T> {
    pub input: MeshInput,
    pub inside: Inside,
    /// Whether the samples are passed as i16, which they must then fit.
    pub narrow: bool,
    pub gradient: Array2<T>,
    pub layout: Layout,
}

impl<T: Float> Problem for MeshBackward<T> {
    fn needs_f64(&self) -> bool {
        true
    }

    fn reference(&self) -> Outcome {
        let ((samples, level), mut output) =
            (reference::marching_cubes(&self.input, &self.gradient), Output::default());
        output.push("samples", &samples);
        output.push("level", &level);
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (MeshInput { samples, level, affine, edges }, layout) = (&self.input, self.layout);
        let whole = samples.mapv(|sample| sample as i16);
        let (samples, whole) = (layout.place(samples, engine)?, layout.place(&whole, engine)?);
        let volume = if self.narrow {
            Volume::from_samples(whole.input())
        } else {
            Volume::new(samples.input())
        };
        let options = MeshOptions::new((*level).into()).inside(self.inside).affine(*affine);
        let (edges, gradient) =
            (layout.place(edges, engine)?, layout.place(&self.gradient, engine)?);
        let (all, mut output) = (
            engine.marching_cubes_backward(volume, &options, edges.input(), gradient.input())?,
            Output::default(),
        );
        output.fetch("samples", &all.samples)?;
        output.fetch("level", &all.level)?;
        Ok(output)
    }
}
