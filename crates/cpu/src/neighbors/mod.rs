//! Neighbour search, in a k-d tree whose nodes have eight children and whose leaves are planar.

mod best;
mod build;
mod candidates;
mod farthest;
mod gathered;
mod knn;
mod radius;
mod tree;
mod walk;

use std::sync::Arc;

use pointmill_core::neighbors::{
    FarthestJob, FarthestPoints, IndexJob, KnnJob, NearestNeighbors, RadiusJob, RadiusNeighbors,
    SearchTree,
};
use pointmill_core::{AnyElement, DType, Result};

use self::build::build;
use crate::cpu::Cpu;

pub fn search_tree(cpu: &Cpu, job: &IndexJob<'_>) -> Result<SearchTree> {
    Ok(match job.points().dtype() {
        DType::F32 => SearchTree::new(job, Arc::new(build::<f32>(cpu, job)?)),
        _ => SearchTree::new(job, Arc::new(build::<f64>(cpu, job)?)),
    })
}

pub fn knn(cpu: &Cpu, job: &KnnJob<'_>) -> Result<NearestNeighbors<AnyElement>> {
    match (job.search().dtype(), job.k()) {
        (DType::F32, ..=4) => knn::find::<f32, best::Few<4>>(cpu, job),
        (DType::F32, ..=16) => knn::find::<f32, best::Few<16>>(cpu, job),
        (DType::F32, _) => knn::find::<f32, gathered::Gathered<_>>(cpu, job),
        _ => knn::find::<f64, gathered::Gathered<_>>(cpu, job),
    }
}

pub fn radius_neighbors(cpu: &Cpu, job: &RadiusJob<'_>) -> Result<RadiusNeighbors<AnyElement>> {
    match job.search().dtype() {
        DType::F32 => radius::find::<f32>(cpu, job),
        _ => radius::find::<f64>(cpu, job),
    }
}

pub fn sample_farthest(cpu: &Cpu, job: &FarthestJob<'_>) -> Result<FarthestPoints> {
    match job.points().points().dtype() {
        DType::F32 => farthest::sample::<f32>(cpu, job),
        _ => farthest::sample::<f64>(cpu, job),
    }
}
