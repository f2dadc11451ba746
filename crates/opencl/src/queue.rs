//! One in-order command queue of one device, as the pipelines see it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use ocl::core::{self as cl, ArgVal, Mem, MemFlags, Status};
use pointmill_core::{DeviceInfo, Result};
use pointmill_gpu::{Argument, Device, Handle, Kernel, Limits, Transfers};

use crate::commands;
use crate::discovery::{While, is_out_of_memory};
use crate::programs::{Programs, Restrictions};
use crate::transfer::Stage;

/// The driver stages a smaller copy as quickly as we do.
const LEAST_PINNED_BYTES: usize = 512 << 10;

pub struct Queue {
    pub programs: &'static Programs,
    pub queue: cl::CommandQueue,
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

    fn transfers_for(&self, bytes: &[u8]) -> Option<&'static Transfers<Stage>> {
        self.programs.transfers.as_ref().filter(|_| bytes.len() >= LEAST_PINNED_BYTES)
    }
}

/// # Safety
/// `handle` came from `allocate` and has not been freed.
pub unsafe fn memory(handle: Handle) -> ManuallyDrop<Mem> {
    // SAFETY: the handle is a live memory object, and this wrapper does not release it.
    ManuallyDrop::new(unsafe {
        Mem::from_raw_create_ptr(ptr::with_exposed_provenance_mut(handle as usize))
    })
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
                Some(transfers) => transfers.upload(self, to, bytes),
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
                Some(transfers) => transfers.download(self, from, into),
                None => commands::read(&self.queue, &memory(from), into)
                    .during("running kernels or copying from the device"),
            }
        }
    }

    unsafe fn launch(&self, kernel: Kernel, groups: u32, arguments: &[Argument<'_>]) -> Result<()> {
        let doing = format_args!("launching {}", kernel.name);
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let built = match kernels.entry(kernel) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let program = self.programs.program(kernel.module)?;
                place.insert(cl::create_kernel(&program, kernel.name).during(doing)?)
            }
        };
        for (index, argument) in (0..).zip(arguments) {
            let object = match *argument {
                Argument::Memory(handle) => handle.unwrap_or(0) as usize,
                Argument::Value(_) => 0,
            };
            let bytes = match *argument {
                Argument::Memory(_) => bytemuck::bytes_of(&object),
                Argument::Value(bytes) => bytes,
            };
            // SAFETY: the bytes are a live memory object, null or a value, and the driver copies them.
            let value = unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) };
            cl::set_kernel_arg(built, index, value).during(doing)?;
        }
        let group = self.programs.limits.group as usize;
        // SAFETY: the caller vouches for the arguments, which are all set.
        unsafe { commands::launch(&self.queue, built, groups as usize * group, group) }
            .during(doing)
    }

    fn synchronize(&self) -> Result<()> {
        cl::finish(&self.queue).during("running kernels")
    }
}
