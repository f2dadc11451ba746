//! Neighbour search, with typed arrays in and out.

use std::marker::PhantomData;

use pointmill_core::neighbors::{FarthestJob, IndexJob, KnnJob, RadiusJob, Search, SearchTree};

use crate::{
    Engine, FarthestOptions, FarthestPoints, KnnOptions, NearestNeighbors, Points, RadiusNeighbors,
    RadiusOptions, Real, Result,
};

impl Engine {
    /// The nearest neighbours of each of `points` in its own cloud. For other queries, use a
    /// [`neighbor_index`](Self::neighbor_index).
    ///
    /// ```
    /// use pointmill::{Engine, KnnOptions, ndarray::array};
    ///
    /// let points = array![[0.0f32, 0.0], [1.0, 0.0], [5.0, 0.0]];
    /// let nearest = Engine::new()?.knn(&points, &KnnOptions::new(1).exclude_self(true))?;
    /// assert_eq!(nearest.indices.to_vec()?, [1, 0, 1]);
    /// assert_eq!(nearest.distance2.to_vec()?, [1.0, 1.0, 16.0]);
    /// # Ok::<(), pointmill::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a bad `k`, radius or `batch_splits`, or more than three dimensions.
    pub fn knn<'a, T: Real>(
        &self,
        points: impl Into<Points<'a, T>>,
        options: &KnnOptions,
    ) -> Result<NearestNeighbors<T>> {
        Ok(self.backend.knn(&KnnJob::new(Search::new(points.into())?, options)?)?.typed())
    }

    /// The neighbours within a radius of each of `points`, in its own cloud.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.0f32], [1.0], [5.0]];
    /// let near = engine.radius_neighbors(&points, &RadiusOptions::new(1.0).exclude_self(true))?;
    /// assert_eq!(near.indices.to_vec()?, [1, 0]);
    /// assert_eq!(near.row_splits.to_vec()?, [0, 1, 2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: a bad radius or `batch_splits`, or more than three dimensions.
    /// - `TooLarge`: the lists would have 2³¹ entries or more. The message estimates how many.
    pub fn radius_neighbors<'a, T: Real>(
        &self,
        points: impl Into<Points<'a, T>>,
        options: &RadiusOptions,
    ) -> Result<RadiusNeighbors<T>> {
        let job = RadiusJob::new(Search::new(points.into())?, options)?;
        Ok(self.backend.radius_neighbors(&job)?.typed())
    }

    /// Picks some of each cloud of `points`, each as far as can be from those before it.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.0f32], [1.0], [5.0]];
    /// let picked = engine.sample_farthest(&points, &FarthestOptions::new(2))?;
    /// assert_eq!(picked.indices.to_vec()?, [0, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: bad counts or `batch_splits`, more than three dimensions, or a start that is
    /// outside its cloud or not finite.
    pub fn sample_farthest<'a, T: Real>(
        &self,
        points: impl Into<Points<'a, T>>,
        options: &FarthestOptions,
    ) -> Result<FarthestPoints> {
        self.backend.sample_farthest(&FarthestJob::new(points.into(), options)?)
    }

    /// Copies the coordinates of `points` into an index, which can be searched any number of times.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let index = engine.neighbor_index(&array![[0.0f32], [1.0], [5.0]])?;
    /// let nearest = index.knn_of(&array![[4.0]], &KnnOptions::new(2))?;
    /// assert_eq!(nearest.indices.to_vec()?, [2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: bad `batch_splits`, or more than three dimensions.
    pub fn neighbor_index<'a, T: Real>(
        &self,
        points: impl Into<Points<'a, T>>,
    ) -> Result<NeighborIndex<T>> {
        let tree = self.backend.search_tree(&IndexJob::new(points.into())?)?;
        Ok(NeighborIndex { engine: self.clone(), tree, typed: PhantomData })
    }
}

/// Points that are ready to be searched, on the device of the engine that indexed them.
/// Clones share them, and any number of threads may search at once.
#[derive(Clone, Debug)]
pub struct NeighborIndex<T> {
    engine: Engine,
    tree: SearchTree,
    typed: PhantomData<T>,
}

impl<T: Real> NeighborIndex<T> {
    /// The nearest neighbours of each of its own points.
    pub fn knn(&self, options: &KnnOptions) -> Result<NearestNeighbors<T>> {
        self.nearest(Search::in_tree(&self.tree), options)
    }

    /// The nearest neighbours of each of `queries`, which has as many clouds as the index.
    pub fn knn_of<'a>(
        &self,
        queries: impl Into<Points<'a, T>>,
        options: &KnnOptions,
    ) -> Result<NearestNeighbors<T>> {
        self.nearest(Search::in_tree(&self.tree).queries(queries.into())?, options)
    }

    /// The neighbours within a radius of each of its own points.
    pub fn radius_neighbors(&self, options: &RadiusOptions) -> Result<RadiusNeighbors<T>> {
        self.within(Search::in_tree(&self.tree), options)
    }

    /// The neighbours within a radius of each of `queries`, which has as many clouds as the index.
    pub fn radius_neighbors_of<'a>(
        &self,
        queries: impl Into<Points<'a, T>>,
        options: &RadiusOptions,
    ) -> Result<RadiusNeighbors<T>> {
        self.within(Search::in_tree(&self.tree).queries(queries.into())?, options)
    }

    fn nearest(&self, search: Search<'_>, options: &KnnOptions) -> Result<NearestNeighbors<T>> {
        Ok(self.engine.backend.knn(&KnnJob::new(search, options)?)?.typed())
    }

    fn within(&self, search: Search<'_>, options: &RadiusOptions) -> Result<RadiusNeighbors<T>> {
        Ok(self.engine.backend.radius_neighbors(&RadiusJob::new(search, options)?)?.typed())
    }
}
