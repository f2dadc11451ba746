//! What all engines on one device share: its primary context and the kernels loaded into it.

use std::collections::HashMap;
use std::ffi::CString;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError, RwLock};

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use cudarc::driver::{DriverError, result, sys};
use pointmill_core::{DeviceInfo, Result, fork};
use pointmill_gpu::transfer::Transfers;
use pointmill_kernels::launch::{Kernel, Module};

use crate::card::Card;
use crate::driver::{self, While};
use crate::mailbox::Mailboxes;

/// A pinned buffer, and the event after the last copy that used it. Neither is ever freed.
pub struct Stage {
    pub bytes: *mut u8,
    pub done: sys::CUevent,
}

// SAFETY: a stage owns its buffer, and the driver lets any thread use an event.
unsafe impl Send for Stage {}

/// It lasts as long as the process, as the primary contexts of PyTorch and CuPy do.
pub struct Context {
    pub info: DeviceInfo,
    pub card: Card,
    pub transfers: Transfers<Stage>,
    pub mailboxes: Mailboxes,
    raw: sys::CUcontext,
    modules: Mutex<HashMap<Module, sys::CUmodule>>,
    functions: RwLock<HashMap<Kernel, sys::CUfunction>>,
}

// SAFETY: the driver lets any thread use its handles, and the tables of them are behind locks.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// While this lives the context is current on its thread. Then the caller's own is again.
pub struct Current {
    pushed: bool,
    on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub fn of(index: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&'static Context>> = Mutex::new(Vec::new());
        // Before the lock, which a forked child may have inherited.
        let info = driver::usable_device(index)?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(context) = open.iter().find(|context| context.info.index == index) {
            return Ok(context);
        }
        let context = Box::leak(Box::new(Self::retain(info.clone())?));
        open.push(context);
        Ok(context)
    }

    fn retain(info: DeviceInfo) -> Result<Self> {
        let doing = format!("opening {}", info.name);
        let device = result::device::get(info.index as i32).during(&doing)?;
        // SAFETY: the driver has just given this device.
        let ask = |what| unsafe { result::device::get_attribute(device, what) }.during(&doing);
        let card = Card {
            multiprocessors: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            shared_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
            runs_together: ask(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        };
        // SAFETY: as above.
        let raw = unsafe { result::primary_ctx::retain(device) }.during(&doing)?;
        let (transfers, mailboxes, modules, functions) = Default::default();
        Ok(Self { info, card, transfers, mailboxes, raw, modules, functions })
    }

    pub fn enter(&self) -> Result<Current> {
        fork::check_driver(self.info.backend)?;
        let doing = "making its context current";
        let pushed = result::ctx::get_current().during(doing)? != Some(self.raw);
        if pushed {
            // SAFETY: the context is retained for ever.
            unsafe { sys::cuCtxPushCurrent_v2(self.raw) }.result().during(doing)?;
        }
        Ok(Current { pushed, on_this_thread: PhantomData })
    }

    /// Loads the kernel's module on first use, so that a program pays only for what it calls.
    pub fn function(&self, _: &Current, kernel: Kernel) -> Result<sys::CUfunction> {
        let known = self.functions.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&function) = known.get(&kernel) {
            return Ok(function);
        }
        drop(known);
        let doing = format!("loading {}", kernel.name);
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match modules.get(&kernel.module) {
            Some(&module) => module,
            None => {
                let ptx = pointmill_kernels_cuda::ptx_of(kernel.module);
                let ptx =
                    CString::new(ptx.expect("only portable kernels and our own are launched"))
                        .expect("PTX is text");
                // SAFETY: the image is PTX that ends with a NUL.
                let module = unsafe { result::module::load_data(ptx.as_ptr().cast()) };
                *modules.entry(kernel.module).or_insert(module.during(&doing)?)
            }
        };
        let name = CString::new(kernel.name).expect("a kernel's name");
        // SAFETY: modules are never unloaded.
        let function = unsafe { result::module::get_function(module, name) }.during(&doing)?;
        self.allow_all_shared_memory(function).during(&doing)?;
        self.functions.write().unwrap_or_else(PoisonError::into_inner).insert(kernel, function);
        Ok(function)
    }

    /// The most blocks of `kernel` that can run at once.
    pub fn resident_blocks(&self, kernel: Kernel, shared_bytes: usize) -> Result<usize> {
        let current = self.enter()?;
        let (function, threads) = (self.function(&current, kernel)?, kernel.threads.unwrap_or(0));
        // SAFETY: the function is loaded.
        let each = unsafe {
            result::occupancy::max_active_block_per_multiprocessor(
                function,
                threads as i32,
                shared_bytes,
            )
        };
        Ok(each.during(format_args!("sizing {}", kernel.name))? as usize
            * self.card.multiprocessors)
    }

    /// A block gets more than 48 KiB only if its kernel has asked beforehand.
    fn allow_all_shared_memory(&self, function: sys::CUfunction) -> Result<(), DriverError> {
        // SAFETY: the function has just been loaded.
        unsafe {
            let fixed = result::function::get_function_attribute(
                function,
                CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
            )?;
            let (attribute, rest) = (
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                self.card.shared_bytes as i32 - fixed,
            );
            result::function::set_function_attribute(function, attribute, rest)
        }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this pops what `enter` pushed on this thread, and writes one pointer.
            unsafe { sys::cuCtxPopCurrent_v2(&mut std::ptr::null_mut()) };
        }
    }
}
