//! One in-order command queue of one device, as the stages see it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use ocl::core::{self as cl, ArgVal, MemFlags, Status};
use pointmill_core::{DeviceInfo, Result};
use pointmill_gpu::device::{Device, Limits, Shape};
use pointmill_gpu::transfer::Transfers;
use pointmill_kernels::launch::{Argument, Handle, Kernel};

use crate::commands::{self, memory};
use crate::discovery::{While, is_out_of_memory};
use crate::groups;
use crate::programs::{Programs, Restrictions};
use crate::transfer::{Copier, Stage};

/// The driver stages a smaller copy as quickly as we do.
const LEAST_PINNED_BYTES: usize = 512 << 10;

pub struct Queue {
    pub programs: &'static Programs,
    queue: cl::CommandQueue,
    /// Setting a kernel's arguments and queueing it must not be interleaved.
    kernels: Mutex<HashMap<Kernel, cl::Kernel>>,
}

impl Queue {
    pub fn new(index: usize, restrictions: &Restrictions) -> Result<Self> {
        let programs = Programs::of(index, restrictions)?;
        let queue = cl::create_command_queue(&programs.context, programs.device.id, None)
            .during("creating a queue")?;
        Ok(Self { programs, queue, kernels: Mutex::default() })
    }

    fn copier(&self) -> Copier<'_> {
        Copier { context: &self.programs.context, queue: &self.queue }
    }

    fn transfers_for(&self, bytes: &[u8]) -> Option<&'static Transfers<Stage>> {
        self.programs.transfers.as_ref().filter(|_| bytes.len() >= LEAST_PINNED_BYTES)
    }
}

impl Device for Queue {
    fn info(&self) -> &DeviceInfo {
        &self.programs.info
    }

    fn limits(&self) -> Limits {
        self.programs.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        // Some drivers hand out more than the largest size that they state, so they are asked.
        let context = &self.programs.context;
        // SAFETY: no host memory is involved. Drivers allocate at a buffer's first use, so one word
        // is written now, where a failure can still be answered by emptying the pool.
        let created = unsafe {
            cl::create_buffer::<_, u8>(context, MemFlags::READ_WRITE, bytes, None)
                .and_then(|memory| commands::write(&self.queue, &memory, &[0; 4]).map(|()| memory))
        };
        let too_large = |error: &cl::Error| {
            matches!(
                error.api_status(),
                Some(Status::CL_INVALID_BUFFER_SIZE | Status::CL_OUT_OF_RESOURCES)
            )
        };
        match created {
            Err(error) if is_out_of_memory(&error) || too_large(&error) => Ok(None),
            memory => {
                let memory = ManuallyDrop::new(memory.during("allocating")?);
                Ok(Some(memory.as_ptr().expose_provenance() as Handle))
            }
        }
    }

    unsafe fn free(&self, handles: &[Handle]) {
        // The driver keeps an object until its commands are done, but then the room is not free yet.
        let _ = self.synchronize();
        for &handle in handles {
            // SAFETY: the caller gives up this reference, which is the only one.
            let _ = unsafe { cl::release_mem_object(&memory(handle)) };
        }
    }

    unsafe fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe {
            match self.transfers_for(bytes) {
                Some(transfers) => transfers.upload(&self.copier(), to, bytes),
                None => {
                    commands::write(&self.queue, &memory(to), bytes).during("copying to the device")
                }
            }
        }
    }

    unsafe fn read(&self, from: Handle, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe {
            match self.transfers_for(into) {
                Some(transfers) => transfers.download(&self.copier(), from, into),
                None => commands::read(&self.queue, &memory(from), into)
                    .during("running kernels or copying from the device"),
            }
        }
    }

    unsafe fn launch(
        &self,
        kernel: Kernel,
        shape: Shape,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let doing = format_args!("launching {}", kernel.name);
        let threads = self.programs.limits.threads;
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let built = match kernels.entry(kernel) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let program = self.programs.program(kernel.module)?;
                let built = cl::create_kernel(&program, kernel.name).during(doing)?;
                groups::check(&built, kernel.name, self.programs.device, threads)?;
                place.insert(built)
            }
        };
        let mut position = 0;
        let mut set = |bytes: &[u8]| {
            // SAFETY: the bytes are a live memory object, null or a value, and the driver copies them.
            let value = unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) };
            position += 1;
            cl::set_kernel_arg(built, position - 1, value).during(doing)
        };
        for argument in arguments {
            match *argument {
                Argument::Memory(memory) => set(&(memory as usize).to_ne_bytes())?,
                Argument::Slot { memory, index, .. } => {
                    set(&(memory as usize).to_ne_bytes())?;
                    set(&index.to_ne_bytes())?;
                }
                Argument::Value(bytes) => set(bytes)?,
            }
        }
        // SAFETY: the caller vouches for the arguments, which are all set.
        unsafe { commands::launch(&self.queue, built, shape.blocks * threads, threads) }
            .during(doing)
    }

    fn synchronize(&self) -> Result<()> {
        cl::finish(&self.queue).during("running kernels")
    }
}
