//! Farthest-point sampling.

use ndarray::Ix2;

use super::points::{IndexJob, Points};
use crate::{Buffer, DeviceArray, Dropped, DroppedCounts, Error, PerAxis, Result, check_count};

/// How to sample the farthest points.
#[derive(Clone, Debug)]
pub struct FarthestOptions {
    count: PerAxis<usize>,
    start: Option<Vec<i64>>,
}

impl FarthestOptions {
    /// `count` points of each cloud: one number for all, or one for each.
    pub fn new(count: impl Into<PerAxis<usize>>) -> Self {
        Self { count: count.into(), start: None }
    }

    /// For each cloud, the index in the packed array of its first sample, which must be finite.
    /// The default, and -1, is the cloud's first finite point.
    pub fn start(mut self, indices: impl Into<Vec<i64>>) -> Self {
        self.start = Some(indices.into());
        self
    }
}

/// A checked request for farthest points.
#[derive(Debug)]
pub struct FarthestJob<'a> {
    points: IndexJob<'a>,
    counts: Vec<usize>,
    starts: Vec<i64>,
    width: usize,
}

impl<'a> FarthestJob<'a> {
    /// Checks `points` (f32 or f64 `[N, F]`) and `options`.
    pub fn new<T>(points: Points<'a, T>, options: &FarthestOptions) -> Result<Self> {
        let points = IndexJob::new(points)?;
        let (batch, clouds) = (points.batch(), points.batch().clouds());
        let counts = options.count.expand("count", clouds, "cloud")?;
        let width = options.count.greatest().unwrap_or(0);
        check_count("samples", clouds.max(1) as u128 * width as u128)?;
        let starts = options.start.clone().unwrap_or_else(|| vec![-1; clouds]);
        if starts.len() != clouds {
            let rule = format!("it must be the number of clouds, {clouds}");
            return Err(Error::invalid("the length of start", starts.len(), rule));
        }
        for (cloud, &start) in starts.iter().enumerate() {
            let range = batch.range(cloud);
            if start != -1 && !usize::try_from(start).is_ok_and(|start| range.contains(&start)) {
                let (first, end) = (range.start, range.end);
                let rule = format!("it must be in its cloud, at least {first} and less than {end}");
                return Err(Error::invalid_at("start", &[cloud], start, rule));
            }
        }
        Ok(Self { points, counts, starts, width })
    }
}

#[doc(hidden)]
impl<'a> FarthestJob<'a> {
    pub fn points(&self) -> &IndexJob<'a> {
        &self.points
    }

    /// The samples that are wanted of `cloud`, which is no more than it has points.
    pub fn count(&self, cloud: usize) -> usize {
        self.counts[cloud].min(self.points.batch().range(cloud).len())
    }

    /// One of the cloud's indices. It is not looked at if the cloud's count is 0.
    pub fn start(&self, cloud: usize) -> Option<usize> {
        self.starts[cloud].try_into().ok()
    }

    /// The shape of the result.
    pub fn shape(&self) -> [usize; 2] {
        [self.counts.len(), self.width]
    }

    /// The error for the first cloud whose start is not finite.
    pub fn bad_start(&self, cloud: usize) -> Error {
        let rule = "that point must have finite coordinates";
        Error::invalid_at("start", &[cloud], self.starts[cloud], rule)
    }

    pub fn result(&self, indices: Buffer, non_finite: usize) -> FarthestPoints {
        let dropped = Dropped { non_finite, ..Dropped::default() }.into();
        FarthestPoints { indices: DeviceArray::new(indices), dropped }
    }
}

/// Points that are spread over each cloud. Any prefix of a row is a smaller such sample.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FarthestPoints {
    /// `[B, count]`, in the order in which they were chosen, and padded with -1.
    pub indices: DeviceArray<i32, Ix2>,
    /// The points that are not finite.
    pub dropped: DroppedCounts,
}
