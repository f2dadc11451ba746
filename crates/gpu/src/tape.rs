//! A call's launches, kept to be queued again and again with nothing else in between.

use std::sync::Arc;

use pointmill_core::Result;
use pointmill_kernels::launch::{Argument, Binding, Kernel};

use crate::device::{Device, Shape};
use crate::pool::Allocation;

enum Kept {
    Reference(Argument<'static>),
    Value(Vec<u8>),
}

struct Launch {
    kernel: Kernel,
    shape: Shape,
    arguments: Vec<Kept>,
}

/// Launches, and all the memory that they use.
#[derive(Default)]
pub struct Tape {
    launches: Vec<Launch>,
    memory: Vec<Arc<Allocation>>,
}

impl Tape {
    pub(crate) fn keep(&mut self, memory: &Arc<Allocation>) {
        self.memory.push(memory.clone());
    }

    pub(crate) fn add(&mut self, shape: Shape, kernel: &impl Binding) {
        let keep = |argument: &Argument<'_>| match *argument {
            Argument::Memory(memory) => Kept::Reference(Argument::Memory(memory)),
            Argument::Slot { memory, index, offset } => {
                Kept::Reference(Argument::Slot { memory, index, offset })
            }
            Argument::Value(bytes) => Kept::Value(bytes.to_vec()),
        };
        let arguments = kernel.arguments().as_ref().iter().map(keep).collect();
        self.launches.push(Launch { kernel: kernel.kernel(), shape, arguments });
    }

    /// # Safety
    /// `device` is the one that it was recorded for, and the caller's arrays are still there.
    pub(crate) unsafe fn play(&self, device: &dyn Device) -> Result<()> {
        for Launch { kernel, shape, arguments } in &self.launches {
            let arguments = arguments.iter().map(|kept| match kept {
                Kept::Reference(argument) => *argument,
                Kept::Value(bytes) => Argument::Value(bytes),
            });
            // SAFETY: each launch was sound when it was recorded, and its memory has been kept.
            unsafe { device.launch(*kernel, *shape, &arguments.collect::<Vec<_>>()) }?;
        }
        Ok(())
    }
}
