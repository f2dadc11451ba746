//! A volume's arrays.

use std::sync::Arc;

use bytemuck::Pod;
use ndarray::{ArrayViewD, aview2};
use pointmill_core::fusion::{Store, TsdfJob, TsdfStorage};
use pointmill_core::{Result, View};

use crate::cpu::Cpu;
use crate::memory::{Array, Pool, copy_in_parallel};

/// The first `count` slots of each array hold a block.
pub struct Blocks {
    pub count: usize,
    pub coords: Array<[i32; 3]>,
    /// Those of `Lattice::widths`.
    pub arrays: Vec<Array<f32>>,
    pub widths: &'static [usize],
    pub pool: Arc<Pool>,
}

pub fn tsdf(cpu: &Cpu, job: &TsdfJob<'_>) -> Result<TsdfStorage> {
    fn copied<T: Pod + Send + Sync>(cpu: &Cpu, elements: &[T]) -> Result<Array<T>> {
        let mut array = cpu.array(&[elements.len()])?;
        copy_in_parallel(elements, &mut array);
        Ok(array)
    }
    let blocks = Blocks {
        count: job.coords().len(),
        coords: copied(cpu, job.coords())?,
        arrays: job.arrays().map(|array| copied(cpu, array)).collect::<Result<_>>()?,
        widths: job.lattice().widths(),
        pool: cpu.pool.clone(),
    };
    Ok(TsdfStorage::new(job.lattice(), blocks))
}

impl Blocks {
    pub fn capacity(&self) -> usize {
        self.coords.len()
    }

    /// New arrays, which hold nothing yet.
    pub fn with_capacity(&self, cpu: &Cpu, capacity: usize) -> Result<Self> {
        let array = |&width: &usize| cpu.array(&[capacity, width]);
        Ok(Self {
            arrays: self.widths.iter().map(array).collect::<Result<_>>()?,
            coords: cpu.array(&[capacity])?,
            pool: self.pool.clone(),
            ..*self
        })
    }

    /// A copy with room for `needed` blocks, and for as many again if the memory allows.
    pub fn grown(&self, cpu: &Cpu, needed: usize) -> Result<Self> {
        cpu.paths.record("fusion.grown");
        let roomy = self.with_capacity(cpu, 2 * needed);
        let mut grown = roomy.or_else(|_| self.with_capacity(cpu, needed))?;
        grown.coords[..self.count].copy_from_slice(&self.coords[..self.count]);
        for ((from, to), width) in self.arrays.iter().zip(&mut grown.arrays).zip(self.widths) {
            copy_in_parallel(&from[..self.count * width], &mut to[..self.count * width]);
        }
        Ok(grown)
    }
}

impl Store for Blocks {
    fn coords(&self) -> View<'_> {
        aview2(&self.coords[..self.count]).into()
    }

    fn array(&self, number: usize, shape: &[usize]) -> View<'_> {
        let numbers = &self.arrays[number][..self.count * self.widths[number]];
        ArrayViewD::from_shape(shape, numbers).expect("a shape of as many elements").into()
    }
}
