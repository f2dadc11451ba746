//! Whether a device rounds as IEEE 754 does. What it claims is not enough: some do without saying so.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use ocl::core::{self as cl, ArgVal, MemFlags};
use pointmill_core::{DeviceInfo, Result};

use crate::commands;
use crate::discovery::{While, unavailable};

const TRIALS: usize = 1024;
/// What `self_test.cl` computes from each three operands.
const OPERATIONS: [&str; 4] = ["division", "square roots", "an unfused product and sum", "floor"];

/// `self_test.cl`, built for a device.
pub struct Trial<'a> {
    pub context: &'a cl::Context,
    pub device: cl::DeviceId,
    pub program: cl::Program,
    pub threads: usize,
}

pub struct Passed {
    pub has_exact_f64: bool,
}

trait Float:
    Pod + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const KERNEL: &str;
    /// A number in 1..2 times one that reaches the denormals.
    const TINY: Self;
    fn narrow(value: f64) -> Self;
    fn root(self) -> Self;
    fn round_down(self) -> Self;
}

macro_rules! float {
    ($type:ident, $kernel:literal) => {
        impl Float for $type {
            const KERNEL: &str = $kernel;
            const TINY: Self = $type::MIN_POSITIVE / 8.0;
            fn narrow(value: f64) -> Self {
                value as $type
            }
            fn root(self) -> Self {
                self.abs().sqrt()
            }
            fn round_down(self) -> Self {
                self.floor()
            }
        }
    };
}
float!(f32, "self_test_f32");
float!(f64, "self_test_f64");

impl Trial<'_> {
    /// Refuses a device whose f32 is wrong. One whose f64 is wrong is taken to have none.
    pub fn run(&self, info: &DeviceInfo) -> Result<Passed> {
        if let Some(fault) = first_fault::<f32>(self).during("testing its arithmetic")? {
            return Err(unavailable(format_args!(
                "{} does not round {fault} as IEEE 754 does, so its results would differ from those \
                 of other devices",
                info.name
            )));
        }
        let exact = || matches!(first_fault::<f64>(self), Ok(None));
        Ok(Passed { has_exact_f64: info.has_f64 && exact() })
    }
}

fn first_fault<T: Float>(on: &Trial<'_>) -> cl::Result<Option<String>> {
    // Square roots have no pattern in their digits. Every fourth trial has denormals.
    let has_denormals = |trial: usize| trial.is_multiple_of(4);
    let operand = |trial: usize, place: usize| {
        let value = T::narrow(1.0 + ((3 * trial + place) as f64 + 0.5).sqrt().fract());
        if has_denormals(trial) && place != 1 { value * T::TINY } else { value }
    };
    let operands: Vec<[T; 3]> =
        (0..TRIALS).map(|trial| [0, 1, 2].map(|place| operand(trial, place))).collect();
    let results = compute(on, &operands)?;
    for (trial, (&[a, b, c], found)) in operands.iter().zip(results).enumerate().rev() {
        let expected = [a / b, a.root(), a * b + c, (a - c).round_down()];
        let differs =
            |&i: &usize| bytemuck::bytes_of(&expected[i]) != bytemuck::bytes_of(&found[i]);
        if let Some(operation) = (0..OPERATIONS.len()).find(differs) {
            let operands = if has_denormals(trial) { " of denormal numbers" } else { "" };
            return Ok(Some(format!("{}{operands}", OPERATIONS[operation])));
        }
    }
    Ok(None)
}

fn compute<T: Float>(on: &Trial<'_>, operands: &[[T; 3]]) -> cl::Result<Vec<[T; 4]>> {
    let queue = cl::create_command_queue(on.context, on.device, None)?;
    let kernel = cl::create_kernel(&on.program, T::KERNEL)?;
    let mut results = vec![[T::zeroed(); 4]; TRIALS];
    let bytes = size_of_val(&results[..]);
    // SAFETY: both buffers hold four numbers a trial, the most that the kernel or a copy reaches.
    unsafe {
        let buffer = || cl::create_buffer::<_, u8>(on.context, MemFlags::READ_WRITE, bytes, None);
        let (input, output) = (buffer()?, buffer()?);
        commands::write(&queue, &input, bytemuck::cast_slice(operands))?;
        cl::set_kernel_arg(&kernel, 0, ArgVal::mem(&input))?;
        cl::set_kernel_arg(&kernel, 1, ArgVal::mem(&output))?;
        commands::launch(&queue, &kernel, TRIALS, on.threads)?;
        commands::read(&queue, &output, bytemuck::cast_slice_mut(&mut results))?;
    }
    Ok(results)
}
