//! One call in progress: its arrays, its launches and its report.

use std::cell::OnceCell;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use pointmill_core::{
    Buffer, DType, Dropped, DroppedCounts, Error, ErrorKind, Memory, Result, View,
};

use crate::backend::{Gpu, Path};
use crate::pool::Pool;
use crate::{Argument, Block, Kernel, Limits, MOST_ARGUMENTS, Module};

/// "No index" in the kernels, which is -1 in results.
pub const NONE: u32 = u32::MAX;
/// Elements for each work-item of the kernels that use `ITEM`.
pub const ITEMS: usize = 4;
/// Kernels that loop with `FOR_EACH` take any count with this many groups.
const MOST_LOOPING_GROUPS: usize = 1 << 20;
/// Enough groups to fill a device, for kernels whose groups all end on the same atomics.
const MOST_REDUCING_GROUPS: usize = 2048;

/// What the kernels tell the host. Mirrors `Report` in `common.cl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Report {
    pub totals: [u64; 3],
    pub value: u64,
    pub before: u64,
    pub non_finite: u32,
    pub outside: u32,
    pub sorted: u32,
    pub selected: u32,
    pub stored: u32,
    pub bad: u32,
    pub bad_split: u32,
    pub detail: u32,
    pub low: [u32; 8],
    pub high: [u32; 8],
}

impl Report {
    fn read(array: &Array) -> Result<Self> {
        let mut report = Self::zeroed();
        array.0.read(bytemuck::bytes_of_mut(&mut report))?;
        Ok(report)
    }

    /// The total of the last scan's first array.
    pub fn total(&self) -> usize {
        self.totals[0] as usize
    }
}

/// The position that `report_first` left in a field, if any.
pub fn first_fault(complement: u32) -> Option<usize> {
    (complement != 0).then_some(!complement as usize)
}

/// Untyped device memory. It goes back to the pool with its last clone.
#[derive(Clone)]
pub struct Array(pub Arc<Block>);

impl Array {
    pub fn shaped(self, dtype: DType, shape: &[usize]) -> Buffer {
        Buffer::new(self.0, dtype, shape)
    }
}

/// Anything that a kernel takes.
pub trait AsArgument {
    fn argument(&self) -> Argument<'_>;
}

impl AsArgument for Array {
    fn argument(&self) -> Argument<'_> {
        Argument::Memory(Some(self.0.handle))
    }
}

impl AsArgument for Option<Array> {
    fn argument(&self) -> Argument<'_> {
        Argument::Memory(self.as_ref().map(|array| array.0.handle))
    }
}

/// A null pointer, for an optional array.
pub const NULL: &Option<Array> = &None;

/// Lets kernels take these plain types by value.
macro_rules! by_value {
    ($($type:ty),*) => {$(
        impl $crate::call::AsArgument for $type {
            fn argument(&self) -> $crate::Argument<'_> {
                $crate::Argument::Value(bytemuck::bytes_of(self))
            }
        }
    )*};
}
pub(crate) use by_value;
by_value!(u32, u64, i64, f32);

/// The bits of `value` as a kernel's `real` of type `dtype`.
pub fn real_bits(dtype: DType, value: f64) -> u64 {
    if dtype == DType::F64 { value.to_bits() } else { (value as f32).to_bits().into() }
}

/// The bits that hold every number below `count`.
pub fn bits_below(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

pub struct Call<'a> {
    pub pool: &'a Arc<Pool>,
    pub limits: Limits,
    /// The path to take wherever it can give the result.
    pub forced: Option<Path>,
    report: OnceCell<Array>,
}

impl<'a> Call<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let limits = gpu.pool.device.limits();
        Self { pool: &gpu.pool, limits, forced: gpu.forced, report: OnceCell::new() }
    }

    /// Refuses `what` on a device without f64.
    pub fn require_f64(&self, what: &str) -> Result<()> {
        let device = self.pool.device.info();
        if device.has_f64 {
            return Ok(());
        }
        let message = format!("f64 arithmetic is needed for {what}, and {} has none", device.name);
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Whether the reals of `view` are f64, which the device must then have.
    pub fn is_f64(&self, view: &View<'_>, what: &str) -> Result<bool> {
        let f64 = view.dtype() == DType::F64;
        if f64 {
            self.require_f64(what)?;
        }
        Ok(f64)
    }

    /// Room for `shape` elements of `size` bytes. It holds whatever its last user left.
    pub fn array(&self, size: usize, shape: &[usize]) -> Result<Array> {
        let bytes = shape.iter().fold(size as u128, |bytes, &n| bytes.saturating_mul(n as u128));
        Ok(Array(Arc::new(self.pool.take(bytes)?)))
    }

    /// As [`array`](Self::array), if it is `wanted`.
    pub fn optional(&self, wanted: bool, size: usize, shape: &[usize]) -> Result<Option<Array>> {
        wanted.then(|| self.array(size, shape)).transpose()
    }

    pub fn launch(
        &self,
        module: Module,
        name: &'static str,
        groups: usize,
        values: &[&dyn AsArgument],
    ) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let mut arguments = [Argument::Memory(None); MOST_ARGUMENTS];
        for (argument, value) in arguments.iter_mut().zip(values) {
            *argument = value.argument();
        }
        let groups = u32::try_from(groups).expect("counts were checked");
        // SAFETY: only this crate's pipelines get here. They size every array from the job's checked
        // shapes or from counts read back, and kernels check a caller's index before they use it.
        // Conformance under Oclgrind and compute-sanitizer holds each launch to that.
        unsafe {
            self.pool.device.launch(Kernel { module, name }, groups, &arguments[..values.len()])
        }
    }

    /// Groups that give each of `count` elements a work-item.
    pub fn covering(&self, count: usize) -> usize {
        count.div_ceil(self.limits.group as usize)
    }

    /// Groups for a kernel that loops over `count` elements.
    pub fn looping(&self, count: usize) -> usize {
        self.covering(count).min(MOST_LOOPING_GROUPS)
    }

    /// Groups for a kernel that loops over `count` elements and reports something of all of them.
    pub fn reducing(&self, count: usize) -> usize {
        self.covering(count).min(MOST_REDUCING_GROUPS)
    }

    /// The call's [`Report`] on the device, zeroed on first use.
    pub fn report(&self) -> Result<&Array> {
        if let Some(report) = self.report.get() {
            return Ok(report);
        }
        let report = self.filled(size_of::<Report>(), &[1], 0)?;
        Ok(self.report.get_or_init(|| report))
    }

    /// Waits for the launches so far.
    pub fn read_report(&self) -> Result<Report> {
        Report::read(self.report()?)
    }

    /// Counts that are fetched only if the caller asks for them, so that the call need not wait.
    pub fn dropped(
        &self,
        count: impl Fn(&Report, &mut Dropped) + Send + Sync + 'static,
    ) -> Result<DroppedCounts> {
        let report = self.report()?.clone();
        Ok(DroppedCounts::deferred(move || {
            let mut dropped = Dropped::default();
            count(&Report::read(&report)?, &mut dropped);
            Ok(dropped)
        }))
    }

    /// A report whose `value` and `before` are the elements at and before `position`.
    pub fn fetch(&self, array: &Array, position: usize, size: usize) -> Result<Report> {
        let arguments: [&dyn AsArgument; 4] =
            [array, &(position as u64), &(size as u32), self.report()?];
        self.launch(Module::Primitives, "report_element", 1, &arguments)?;
        self.read_report()
    }
}
