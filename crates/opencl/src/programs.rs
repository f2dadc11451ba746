//! What all engines on one device share: a context, and the kernels built to fit that device.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use ocl::core::{self as cl, ContextProperties, ProgramInfo, ProgramInfoResult};
use pointmill_core::{DeviceInfo, ErrorKind, Result};
use pointmill_gpu::device::Limits;
use pointmill_gpu::transfer::Transfers;
use pointmill_kernels::launch::Module;
use pointmill_kernels_opencl::{PRELUDE, SELF_TEST, source_of};

use crate::cache::Entry;
use crate::discovery::{self, Found, While, unavailable};
use crate::groups;
use crate::self_test::Trial;
use crate::transfer::Stage;

/// Large tiles help a GPU's memory. On a CPU or a simulator they only make small calls slow.
const GPU_SORT_ITEMS: usize = 16;
const OTHER_SORT_ITEMS: usize = 4;
/// At the width that it chooses for AVX-512, Intel's CPU runtime 2026.2 puts an instruction that does not
/// exist into `grid_bounds`.
const EIGHT_WIDE: &str = "#define __kernel __kernel __attribute__((intel_vec_len_hint(8)))\n";

/// What a device is to pretend, so that tests reach the paths of other devices.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restrictions {
    pub no_f64: bool,
    pub no_atomic64: bool,
    pub largest_group: Option<u32>,
    pub separate_memory: bool,
    /// Text of the kernels and what replaces it, to show that the checks catch a wrong device.
    pub fault: Option<(&'static str, &'static str)>,
}

/// It lasts as long as the process.
pub struct Programs {
    pub device: &'static Found,
    pub info: DeviceInfo,
    pub limits: Limits,
    /// Records that one thread of the sort holds.
    pub sort_items: usize,
    pub context: cl::Context,
    /// A device that is the host's own processor gains nothing from pinned memory.
    pub transfers: Option<Transfers<Stage>>,
    restrictions: Restrictions,
    built: Mutex<HashMap<Module, cl::Program>>,
}

impl Programs {
    pub fn of(index: usize, restrictions: &Restrictions) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&'static Programs>> = Mutex::new(Vec::new());
        let device = discovery::devices()?.get(index);
        let device = device.ok_or_else(|| unavailable(format!("it has no device {index}")))?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        let same =
            |known: &&&Self| known.info.index == index && known.restrictions == *restrictions;
        if let Some(programs) = open.iter().find(same) {
            return Ok(programs);
        }
        let most = restrictions.largest_group.map_or(usize::MAX, |most| most as usize);
        let programs = Box::leak(Box::new(Self::tested(device, restrictions, most)?));
        open.push(programs);
        Ok(programs)
    }

    /// With groups of up to `most` work-items, or fewer if even the self-test's kernels allow fewer.
    fn tested(device: &'static Found, restrictions: &Restrictions, most: usize) -> Result<Self> {
        let mut programs = Self::new(device, restrictions, most)?;
        let (threads, program) = (programs.limits.threads, programs.build("self_test", SELF_TEST)?);
        let trial = Trial { context: &programs.context, device, program, threads };
        let allowed = trial.largest_group()?;
        if allowed < threads && threads > groups::LEAST {
            return Self::tested(device, restrictions, allowed.max(groups::LEAST));
        }
        // A wrong result is the graver fault, and some drivers run larger groups than they admit to.
        programs.info.has_f64 = match trial.run(&programs.info) {
            Err(wrong) if wrong.kind() == ErrorKind::Unavailable => Err(wrong),
            _ if allowed < threads => Err(unavailable(format_args!(
                "{} runs kernels in groups of at most {allowed} work-items, and {threads} are needed",
                device.info.name
            ))),
            verdict => verdict,
        }?
        .has_exact_f64;
        Ok(programs)
    }

    fn new(device: &'static Found, restrictions: &Restrictions, most: usize) -> Result<Self> {
        let name = &device.info.name;
        if !device.is_little_endian {
            return Err(unavailable(format_args!("{name} is big-endian")));
        }
        let group = groups::choose(device, most)?;
        let has_atomic64 = device.has_atomic64 && !restrictions.no_atomic64;
        let mut info = device.info.clone();
        info.has_f64 &= !restrictions.no_f64;
        let sort_items = if info.is_gpu { GPU_SORT_ITEMS } else { OTHER_SORT_ITEMS };
        let properties = ContextProperties::new().platform(device.platform);
        Ok(Self {
            device,
            transfers: (info.is_gpu || restrictions.separate_memory).then(Transfers::default),
            info,
            limits: Limits {
                threads: group,
                digit_bits: group.ilog2(),
                has_atomic64,
                zeroed_bytes: 0,
            },
            sort_items,
            context: cl::create_context(Some(&properties), &[device.id], None, None)
                .during(format_args!("opening {name}"))?,
            restrictions: restrictions.clone(),
            built: Mutex::default(),
        })
    }

    /// Builds the module on first use, so that a program pays only for what it calls.
    pub fn program(&self, module: Module) -> Result<cl::Program> {
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = built.get(&module) {
            return Ok(program.clone());
        }
        let source = source_of(module).expect("only portable kernels and our own are launched");
        let program = self.build(&module.name(), &source)?;
        Ok(built.entry(module).or_insert(program).clone())
    }

    /// `source` behind the prelude, from the disk cache if it is there.
    fn build(&self, name: &str, source: &str) -> Result<cl::Program> {
        let width = if self.device.takes_vector_width { EIGHT_WIDE } else { "" };
        let mut source = [width, PRELUDE, source].concat();
        if let Some((right, wrong)) = self.restrictions.fault {
            source = source.replace(right, wrong);
        }
        let options = self.options();
        let entry = Entry::new(name, &[&self.device.identity, &options, &source]);
        let devices = [self.device.id];
        let options = CString::new(options).expect("options are text");
        let finish = |program: cl::Program| {
            cl::build_program(&program, Some(&devices), &options, None, None).map(|()| program)
        };
        if let Some(binary) = entry.as_ref().and_then(Entry::load)
            && let Ok(program) =
                cl::create_program_with_binary(&self.context, &devices, &[&binary]).and_then(finish)
        {
            return Ok(program);
        }
        let source = [CString::new(source).expect("kernels are text")];
        let program = cl::create_program_with_source(&self.context, &source)
            .and_then(finish)
            .during(format_args!("building {name}"))?;
        if let Some(entry) = entry
            && let Ok(ProgramInfoResult::Binaries(binaries)) =
                cl::get_program_info(&program, ProgramInfo::Binaries)
            && let [binary] = &binaries[..]
        {
            let _ = entry.store(binary);
        }
        Ok(program)
    }

    fn options(&self) -> String {
        let (Limits { threads, has_atomic64, .. }, sort_items) = (self.limits, self.sort_items);
        // A plain read beside atomics is a race to the letter, but real GPUs do not tear it.
        let plain_loads = self.info.is_gpu && self.device.address_bits == 64;
        let [f64, atomic64, gpu, plain] =
            [self.info.has_f64, has_atomic64, self.info.is_gpu, plain_loads].map(u8::from);
        let exact = match self.device.has_exact_division {
            true => "-cl-fp32-correctly-rounded-divide-sqrt",
            false => "",
        };
        format!(
            "-cl-std=CL1.2 -w {exact} -DTHREADS={threads} -DSORT_ITEMS={sort_items} -DHAS_F64={f64} \
             -DHAS_ATOMIC64={atomic64} -DIS_GPU={gpu} -DPLAIN_LOADS={plain}"
        )
    }
}
