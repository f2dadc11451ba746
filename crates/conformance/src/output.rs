//! Results as named arrays of bytes: their digests, summaries and differences.

use std::fmt::{self, Display};
use std::hash::Hasher;

use bytemuck::pod_read_unaligned;
use ndarray::{Array, Dimension, arr1};
use pointmill::{DType, DeviceArray, Dropped, Element, ErrorKind};
use twox_hash::XxHash64;

/// An error, in a form that the reference can make too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What kind of thing went wrong.
    pub kind: ErrorKind,
    /// The whole message.
    pub message: String,
}

impl Refusal {
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self { kind: ErrorKind::InvalidArgument, message: message.to_string() }
    }
}

/// Every case that fails also checks that the error's fields agree with its message.
impl From<pointmill::Error> for Refusal {
    fn from(error: pointmill::Error) -> Self {
        let message = error.to_string();
        let element =
            error.array().zip(error.position()).map(|(array, at)| format!("{array}{at:?}"));
        assert_eq!(element.as_deref(), named_element(&message), "the position of: {message}");
        assert_eq!(error.bytes_needed(), named_bytes(&message), "the bytes of: {message}");
        Self { kind: error.kind(), message }
    }
}

/// Such as `indices[2, 0]`, if the message is about that element.
fn named_element(message: &str) -> Option<&str> {
    let (array, _) = message.split_once('[')?;
    let is_name = !array.contains(" is ") && array.ends_with(char::is_alphanumeric);
    message.split_inclusive(']').next().filter(|_| is_name)
}

fn named_bytes(message: &str) -> Option<u64> {
    let (bytes, _) = message.strip_prefix("out of memory: ")?.split_once(' ')?;
    Some(bytes.parse().unwrap_or(u64::MAX))
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Refusal {}

pub(crate) type Outcome = Result<Output, Refusal>;

#[derive(PartialEq)]
struct NamedArray {
    name: String,
    dtype: DType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl NamedArray {
    fn elements(&self) -> std::slice::ChunksExact<'_, u8> {
        self.bytes.chunks_exact(self.dtype.size())
    }

    fn heading(&self) -> String {
        format!("{} {}{:?}", self.name, self.dtype, self.shape)
    }

    fn show(&self, element: &[u8]) -> String {
        match self.dtype {
            DType::F32 => format!("{:?}", pod_read_unaligned::<f32>(element)),
            DType::F64 => format!("{:?}", pod_read_unaligned::<f64>(element)),
            DType::I32 => pod_read_unaligned::<i32>(element).to_string(),
            DType::I64 => pod_read_unaligned::<i64>(element).to_string(),
            _ => hex(element),
        }
    }

    fn place(&self, mut position: usize) -> Vec<usize> {
        let mut place = vec![0; self.shape.len()];
        for axis in (1..place.len()).rev() {
            (position, place[axis]) = (position / self.shape[axis], position % self.shape[axis]);
        }
        place[0] = position;
        place
    }

    fn difference(&self, expected: &Self) -> String {
        let mut parts = Vec::new();
        if self.heading() != expected.heading() {
            parts.push(format!("got {}, expected {}", self.heading(), expected.heading()));
        }
        let pairs = self.elements().zip(expected.elements()).enumerate();
        let mut differing = pairs.filter(|(_, (got, wanted))| got != wanted);
        if let Some((position, (got, wanted))) = differing.next() {
            parts.push(format!(
                "{}{:?} is {} ({}), expected {} ({}); {} of {} elements differ",
                expected.name,
                expected.place(position),
                self.show(got),
                hex(got),
                expected.show(wanted),
                hex(wanted),
                differing.count() + 1,
                expected.elements().len(),
            ));
        }
        parts.join("; ")
    }
}

fn hex(element: &[u8]) -> String {
    element.iter().rev().fold("0x".into(), |text, byte| format!("{text}{byte:02x}"))
}

/// All the arrays of a call, and of the calls chained to it.
#[derive(Default)]
pub(crate) struct Output(Vec<NamedArray>);

impl Output {
    fn add<T: Element>(&mut self, name: impl Display, shape: &[usize], bytes: Vec<u8>) {
        let (name, shape) = (name.to_string(), shape.to_vec());
        self.0.push(NamedArray { name, dtype: T::DTYPE, shape, bytes });
    }

    pub fn push<T: Element, D: Dimension>(&mut self, name: impl Display, array: &Array<T, D>) {
        let packed = array.as_standard_layout();
        let bytes = bytemuck::cast_slice(packed.as_slice().expect("the standard layout"));
        self.add::<T>(name, array.shape(), bytes.to_vec());
    }

    /// Copies a result from its device. `None` adds nothing.
    pub fn fetch<'a, T: Element, D: Dimension + 'a>(
        &mut self,
        name: impl Display,
        array: impl Into<Option<&'a DeviceArray<T, D>>>,
    ) -> pointmill::Result<()> {
        if let Some(array) = array.into() {
            assert_eq!(array.buffer().dtype(), T::DTYPE, "the element type of {name}");
            self.add::<T>(name, array.shape(), array.buffer().to_bytes()?);
        }
        Ok(())
    }

    /// Adds the six counts in the order of their fields.
    pub fn push_dropped(&mut self, name: &str, dropped: Dropped) {
        let counts = [
            dropped.non_finite,
            dropped.out_of_range,
            dropped.over_voxel_cap,
            dropped.over_point_cap,
            dropped.clipped,
            dropped.padding,
        ];
        self.push(name, &arr1(&counts.map(|count| count as i64)));
    }

    /// The elements of the array called `name`, which must exist.
    pub fn values(&self, name: &str) -> Vec<f64> {
        let array = self.0.iter().find(|array| array.name == name).expect("an array of that name");
        let widen = |element| match array.dtype {
            DType::F32 => pod_read_unaligned::<f32>(element).into(),
            _ => array.show(element).parse().expect("a decimal number"),
        };
        array.elements().map(widen).collect()
    }
}

/// Covers every name, type, shape and byte, or the error's kind and message.
pub(crate) fn digest(outcome: &Outcome) -> String {
    let mut hasher = XxHash64::with_seed(0);
    match outcome {
        Ok(Output(arrays)) => arrays.iter().for_each(|array| {
            hasher.write(array.heading().as_bytes());
            hasher.write(&array.bytes);
        }),
        Err(refusal) => hasher.write(refusal.to_string().as_bytes()),
    }
    format!("{:016x}", hasher.finish())
}

/// The start of each array, then the digest in the form that the build script looks for.
pub(crate) fn summary(outcome: &Outcome) -> String {
    const SHOWN: usize = 6;
    let describe = |array: &NamedArray| {
        let start: Vec<_> = array.elements().take(SHOWN).map(|bytes| array.show(bytes)).collect();
        let more = if array.elements().len() > SHOWN { " ..." } else { "" };
        format!("  {} [{}{more}]\n", array.heading(), start.join(" "))
    };
    let lines: String = match outcome {
        Ok(Output(arrays)) => arrays.iter().map(describe).collect(),
        Err(refusal) => format!("  {refusal}\n"),
    };
    format!("{lines}  digest {}\n", digest(outcome))
}

/// The first differing element of the first differing array, and which others differ.
pub(crate) fn difference(got: &Outcome, expected: &Outcome) -> Option<String> {
    let (got, expected) = match (got, expected) {
        (Ok(Output(got)), Ok(Output(expected))) => (got, expected),
        (Err(got), Err(expected)) if got == expected => return None,
        (Err(got), Err(expected)) => return Some(format!("got `{got}`, expected `{expected}`")),
        (Err(got), Ok(_)) => return Some(format!("got `{got}`, expected a result")),
        (Ok(_), Err(expected)) => return Some(format!("got a result, expected `{expected}`")),
    };
    let names =
        |arrays: &[NamedArray]| -> Vec<_> { arrays.iter().map(|a| a.name.clone()).collect() };
    if names(got) != names(expected) {
        return Some(format!("got the arrays {:?}, expected {:?}", names(got), names(expected)));
    }
    let mut differing = got.iter().zip(expected).filter(|(got, expected)| got != expected);
    let first = differing.next().map(|(got, expected)| got.difference(expected))?;
    let others: Vec<_> = differing.map(|(got, _)| got.name.as_str()).collect();
    Some(if others.is_empty() { first } else { format!("{first}; also {}", others.join(", ")) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn outcome(last: f32) -> Outcome {
        let mut output = Output::default();
        output.push("depth", &array![[1.0f32, 2.0], [3.0, last]]);
        Ok(output)
    }

    #[test]
    fn a_difference_of_one_bit_is_found_and_placed() {
        assert_eq!(difference(&outcome(f32::NAN), &outcome(f32::NAN)), None);
        assert_ne!(digest(&outcome(-0.0)), digest(&outcome(0.0)));
        assert_eq!(
            difference(&outcome(-0.0), &outcome(0.0)).unwrap(),
            "depth[1, 1] is -0.0 (0x80000000), expected 0.0 (0x00000000); 1 of 4 elements differ"
        );
    }
}
