//! Whether a device rounds as IEEE 754 does, and finishes its loops. What it claims is not enough: some
//! round so without saying it.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use ocl::core::{self as cl, ArgVal, MemFlags};
use pointmill_core::{DeviceInfo, Result};

use crate::discovery::{Found, While, unavailable};
use crate::{commands, groups};

const TRIALS: usize = 1024;
/// More than a 16-bit counter holds.
const ROUNDS: u32 = 100_000;
/// What `self_test.cl` computes from three operands and a -0.
const OPERATIONS: [&str; 6] = [
    "division",
    "square roots",
    "an unfused product and sum",
    "floor",
    "a fused product and sum",
    "a sum of zeros",
];
const FUSED: usize = 4;
const ZEROS: usize = 5;

/// `self_test.cl`, built for a device.
pub struct Trial<'a> {
    pub context: &'a cl::Context,
    pub device: &'a Found,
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
    /// `self * factor - less`, rounded once.
    fn fused(self, factor: Self, less: Self) -> Self;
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
            fn fused(self, factor: Self, less: Self) -> Self {
                self.mul_add(factor, -less)
            }
        }
    };
}
float!(f32, "self_test_f32");
float!(f64, "self_test_f64");

impl Trial<'_> {
    /// The largest group that the driver allows a small kernel.
    pub fn largest_group(&self) -> Result<usize> {
        let kernel = cl::create_kernel(&self.program, f32::KERNEL).during("sizing a kernel")?;
        groups::allowed(&kernel, self.device)
    }

    /// Refuses a device whose f32 or loops are wrong. One whose f64 is wrong is taken to have none.
    pub fn run(&self, info: &DeviceInfo) -> Result<Passed> {
        if let Some(fault) = first_fault::<f32>(self).during("testing its arithmetic")? {
            return Err(unavailable(format_args!(
                "{} does not round {fault} as IEEE 754 does, so its results would differ from those \
                 of other devices",
                info.name
            )));
        }
        check_loops(self, &info.name)?;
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
    let operands_of =
        |trial| [operand(trial, 0), operand(trial, 1), operand(trial, 2), T::narrow(-0.0)];
    let operands: Vec<[T; 4]> = (0..TRIALS).map(operands_of).collect();
    let results: Vec<[T; OPERATIONS.len()]> = compute(on, T::KERNEL, TRIALS, &operands, TRIALS)?;
    for (trial, (&[a, b, c, _], found)) in operands.iter().zip(results).enumerate().rev() {
        let expected =
            [a / b, a.root(), a * b + c, (a - c).round_down(), a.fused(b, c), T::zeroed()];
        let differs =
            |&i: &usize| bytemuck::bytes_of(&expected[i]) != bytemuck::bytes_of(&found[i]);
        let is_relied_on = |&operation: &usize| match operation {
            // Only the quick division fuses, and it is not used on denormals.
            FUSED => !has_denormals(trial),
            // The gradients' sums begin with a 0 that a compiler can see, and they are in f64.
            ZEROS => size_of::<T>() == 8,
            _ => true,
        };
        if let Some(operation) = (0..OPERATIONS.len()).filter(is_relied_on).find(differs) {
            let operands = if has_denormals(trial) { " of denormal numbers" } else { "" };
            return Ok(Some(format!("{}{operands}", OPERATIONS[operation])));
        }
    }
    Ok(None)
}

/// Refuses a driver that ends long loops early without a word, as llvmpipe did against hung shaders.
fn check_loops(on: &Trial<'_>, name: &str) -> Result<()> {
    let found: Vec<u32> =
        compute(on, "self_test_loop", on.threads, &[ROUNDS], 2).during("testing its loops")?;
    let hash = (0..ROUNDS).fold(1u32, |hash, done| hash.wrapping_mul(31) ^ done);
    let fault = match found[0] {
        ROUNDS if found[1] == hash => return Ok(()),
        done @ ..ROUNDS => format!("ends loops after {done} rounds"),
        _ => "gets a long loop wrong".to_owned(),
    };
    Err(unavailable(format_args!(
        "{name} {fault}, so it would give wrong results; a newer driver may not"
    )))
}

/// Runs a kernel of `self_test.cl` that `items` work-items take from `inputs` to `count` results.
fn compute<I: Pod, O: Pod>(
    on: &Trial<'_>,
    kernel: &str,
    items: usize,
    inputs: &[I],
    count: usize,
) -> cl::Result<Vec<O>> {
    let queue = cl::create_command_queue(on.context, on.device.id, None)?;
    let kernel = cl::create_kernel(&on.program, kernel)?;
    let mut results = vec![O::zeroed(); count];
    // SAFETY: the buffers hold what is copied, and this file gives each kernel all that it reaches.
    unsafe {
        let buffer =
            |bytes| cl::create_buffer::<_, u8>(on.context, MemFlags::READ_WRITE, bytes, None);
        let (input, output) = (buffer(size_of_val(inputs))?, buffer(size_of_val(&results[..]))?);
        commands::write(&queue, &input, bytemuck::cast_slice(inputs))?;
        cl::set_kernel_arg(&kernel, 0, ArgVal::mem(&input))?;
        cl::set_kernel_arg(&kernel, 1, ArgVal::mem(&output))?;
        commands::launch(&queue, &kernel, items, on.threads)?;
        commands::read(&queue, &output, bytemuck::cast_slice_mut(&mut results))?;
    }
    Ok(results)
}
