//! The named arrays that go into a call or come out of it.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use pointmill::backend::Buffer;
use pointmill::{DroppedCounts, Element, Engine, Tsdf};
use rayon::prelude::*;

/// One call of an operation, with its inputs and options ready.
pub type Call<'a> = Box<dyn Fn() -> Result<Arrays> + 'a>;

/// Arrays by name, in the memory of the host or of one engine.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    named: Vec<(&'static str, Buffer)>,
    dropped: Option<DroppedCounts>,
    /// A result that becomes arrays only to be checked, off the clock.
    volume: Option<Arc<Tsdf>>,
}

impl Arrays {
    /// The result of a call that counts what it leaves out.
    pub(crate) fn counting(dropped: DroppedCounts) -> Self {
        Self { dropped: Some(dropped), ..Self::default() }
    }

    /// The result of fusing.
    pub(crate) fn of_volume(volume: Tsdf) -> Self {
        Self { volume: Some(Arc::new(volume)), ..Self::default() }
    }

    fn blocks(&self) -> Result<Self> {
        let blocks = self.volume.as_ref().context("there is no volume")?.blocks()?;
        Ok(Self::default()
            .with("coords", blocks.coords.buffer())
            .with("values", blocks.values.buffer())
            .with("weights", blocks.weights.buffer())
            .with("colors", blocks.colors.as_ref().map(|colors| colors.buffer())))
    }

    /// Adds `array`, if there is one.
    pub(crate) fn with<'a>(
        mut self,
        name: &'static str,
        array: impl Into<Option<&'a Buffer>>,
    ) -> Self {
        self.named.extend(array.into().map(|array| (name, array.clone())));
        self
    }

    /// The array called `name`.
    pub fn get(&self, name: &str) -> Result<&Buffer> {
        let found = self.iter().find(|&(other, _)| other == name);
        found.map(|(_, array)| array).with_context(|| format!("there is no array {name}"))
    }

    /// Each array with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Buffer)> {
        self.named.iter().map(|(name, array)| (*name, array))
    }

    /// The size of the named arrays together.
    pub fn bytes(&self) -> u64 {
        self.iter().map(|(_, array)| (array.len() * array.dtype().size()) as u64).sum()
    }

    /// Copies of the arrays in the memory of `engine`.
    pub fn upload(&self, engine: &Engine) -> Result<Self> {
        self.iter().try_fold(Self::default(), |copies, (name, array)| {
            Ok(copies.with(name, &engine.backend().upload(&array.view())?))
        })
    }

    /// Fails at the first difference from `expected`, and says where it is.
    pub fn check_against(&self, expected: &Self) -> Result<()> {
        for (name, wanted) in expected.iter() {
            let got = self.get(name)?;
            let same_layout = (got.dtype(), got.shape()) == (wanted.dtype(), wanted.shape());
            ensure!(same_layout, "{name} is {got:?}, not {wanted:?}");
            let size = wanted.dtype().size();
            let (got, wanted) = (got.to_bytes()?, wanted.to_bytes()?);
            if let Some(element) = first_difference(&got, &wanted).map(|byte| byte / size) {
                let [got, wanted] = [&got, &wanted].map(|bytes| &bytes[element * size..][..size]);
                bail!("element {element} of {name} has the bytes {got:02x?}, not {wanted:02x?}");
            }
        }
        if expected.volume.is_some() {
            self.blocks()?.check_against(&expected.blocks()?)?;
        }
        let counts = |arrays: &Self| arrays.dropped.as_ref().map(DroppedCounts::read).transpose();
        let (got, wanted) = (counts(self)?, counts(expected)?);
        ensure!(got == wanted, "dropped is {got:?}, not {wanted:?}");
        Ok(())
    }
}

fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    const CHUNK: usize = 1 << 20;
    let start = a.par_chunks(CHUNK).zip(b.par_chunks(CHUNK)).position_first(|(a, b)| a != b)?;
    (start * CHUNK..a.len()).find(|&byte| a[byte] != b[byte])
}

/// An array of `shape`, written by all threads, `row_length` elements at a time.
pub(crate) fn generate<T: Element>(
    shape: &[usize],
    row_length: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> Result<Buffer> {
    let mut elements = bytemuck::try_zeroed_vec(shape.iter().product())
        .ok()
        .with_context(|| format!("there is no memory for an input of shape {shape:?}"))?;
    elements.par_chunks_mut(row_length.max(1)).enumerate().for_each(|(n, row)| fill(n, row));
    Ok(Buffer::from_vec(elements, shape))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting_up(length: usize, changed: Option<usize>) -> Arrays {
        let fill = |n, row: &mut [i32]| row[0] = if Some(n) == changed { -1 } else { n as i32 };
        Arrays::default().with("indices", &generate(&[length], 1, fill).unwrap())
    }

    #[test]
    fn a_difference_names_the_array_and_the_element() {
        let expected = counting_up(600_000, None);
        let complaint = |got: Arrays| got.check_against(&expected).unwrap_err().to_string();
        counting_up(600_000, None).check_against(&expected).unwrap();
        assert!(complaint(counting_up(600_000, Some(524_290))).contains("524290 of indices"));
        assert_eq!(complaint(counting_up(5, None)), "indices is i32[5], not i32[600000]");
        assert_eq!(complaint(Arrays::default()), "there is no array indices");
    }
}
