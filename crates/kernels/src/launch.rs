//! The words that the generated bindings are written in.

use std::marker::PhantomData;

use bytemuck::NoUninit;

/// An allocation: a CUDA address or an OpenCL memory object. Never 0.
pub type Handle = u64;

/// The elements of `real`, which the variant `F64` makes f32 or f64.
pub enum Real {}

/// The elements of `void`, whose size a kernel is told.
pub enum Untyped {}

/// A file of kernels, and one choice of its variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    /// The file's name.
    pub file: &'static str,
    flags: &'static [&'static str],
    chosen: u8,
}

impl Module {
    /// The variant in which every flag is 0.
    pub const fn new(file: &'static str, flags: &'static [&'static str]) -> Self {
        Self { file, flags, chosen: 0 }
    }

    /// The variant with these values of the flags.
    pub fn with(self, values: &[bool]) -> Self {
        Self { chosen: values.iter().rev().fold(0, |bits, &set| bits << 1 | u8::from(set)), ..self }
    }

    /// Each flag's macro and value.
    pub fn flags(self) -> impl Iterator<Item = (&'static str, bool)> {
        self.flags.iter().enumerate().map(move |(bit, &flag)| (flag, self.chosen >> bit & 1 == 1))
    }

    /// A name for files, such as `grid_f64_three_axes`.
    pub fn name(self) -> String {
        let stem = self.file.split('.').next().unwrap_or_default().to_owned();
        let set = self.flags().filter(|&(_, set)| set);
        set.fold(stem, |name, (flag, _)| format!("{name}_{}", flag.to_lowercase()))
    }
}

/// One entry point of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The module that holds it.
    pub module: Module,
    /// Its name in the source.
    pub name: &'static str,
    /// The threads in its blocks, unless they are the device's `THREADS`.
    pub threads: Option<u32>,
}

/// A kernel and all its arguments.
pub trait Binding {
    /// The kernel.
    fn kernel(&self) -> Kernel;

    /// The arguments, in the order of its signature.
    fn arguments(&self) -> impl AsRef<[Argument<'_>]>;
}

/// Device memory whose elements are `T`. It owns nothing.
pub struct Memory<T>(Handle, PhantomData<fn() -> T>);

impl<T> Memory<T> {
    /// The elements from the start of `handle`.
    pub fn new(handle: Handle) -> Self {
        Self(handle, PhantomData)
    }

    /// Where the elements are.
    pub fn handle(&self) -> Handle {
        self.0
    }
}

/// One `T` within an allocation. It owns nothing.
pub struct Slot<T> {
    memory: Memory<T>,
    index: u32,
}

impl<T> Slot<T> {
    /// Element `index` of `memory`.
    pub fn new(memory: Memory<T>, index: u32) -> Self {
        Self { memory, index }
    }

    /// The bytes before it in its allocation.
    pub fn offset(&self) -> usize {
        self.index as usize * size_of::<T>()
    }
}

/// One argument of a launch.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// An array, or 0 for a null pointer.
    Memory(Handle),
    /// One element of an array.
    Slot {
        /// The array.
        memory: Handle,
        /// The elements before it.
        index: u32,
        /// The bytes before it.
        offset: usize,
    },
    /// The bytes of a number or a struct.
    Value(&'a [u8]),
}

#[allow(missing_docs, reason = "each passes one kind of parameter")]
impl<'a> Argument<'a> {
    pub fn memory<T>(memory: &Memory<T>) -> Self {
        Self::Memory(memory.0)
    }

    pub fn optional<T>(memory: Option<&Memory<T>>) -> Self {
        Self::Memory(memory.map_or(0, Memory::handle))
    }

    pub fn slot<T>(slot: &Slot<T>) -> Self {
        Self::Slot { memory: slot.memory.0, index: slot.index, offset: slot.offset() }
    }

    pub fn flag(set: bool) -> Self {
        Self::value(if set { &1u32 } else { &0 })
    }

    pub fn value(value: &'a impl NoUninit) -> Self {
        Self::Value(bytemuck::bytes_of(value))
    }
}
