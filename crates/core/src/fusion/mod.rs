//! Options, jobs and results of fusing depth frames into a truncated signed distance field (TSDF).

mod bands;
mod blocks;
mod frame;
mod job;
mod lattice;
mod options;
mod start;
mod storage;

pub use bands::Bands;
pub use blocks::{SavedBlocks, TsdfBlocks};
pub use frame::{DepthElement, DepthFrame, Sensor};
pub use job::{IntegrateJob, Integrated};
pub use lattice::{BLOCK_SAMPLES, BLOCK_SIDE, Lattice, MAX_SAMPLE_INDEX};
pub use options::TsdfOptions;
pub use start::TsdfJob;
pub use storage::{Store, TsdfStorage};
