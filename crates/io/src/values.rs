//! A column of values in the type that its file stores.

use rayon::prelude::*;

/// A column of numbers or text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Values {
    U8(Vec<u8>),
    I8(Vec<i8>),
    U16(Vec<u16>),
    I16(Vec<i16>),
    U32(Vec<u32>),
    I32(Vec<i32>),
    U64(Vec<u64>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Text(Vec<String>),
}

/// The type of a stored number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

/// Evaluates `$numbers` with `$v` bound to the vector of any numeric variant.
macro_rules! on_numbers {
    ($values:expr, $v:ident => $numbers:expr, $text:pat => $other:expr) => {
        match $values {
            Values::U8($v) => $numbers,
            Values::I8($v) => $numbers,
            Values::U16($v) => $numbers,
            Values::I16($v) => $numbers,
            Values::U32($v) => $numbers,
            Values::I32($v) => $numbers,
            Values::U64($v) => $numbers,
            Values::I64($v) => $numbers,
            Values::F32($v) => $numbers,
            Values::F64($v) => $numbers,
            Values::Text($text) => $other,
        }
    };
}

pub(crate) use on_numbers;

/// Evaluates `$body` with `$T` naming the Rust type of a [`Scalar`].
macro_rules! on_scalar {
    ($scalar:expr, $T:ident => $body:expr) => {
        on_scalar!(@ $scalar, $T, $body, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
    (@ $scalar:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $scalar {
            $(Scalar::$variant => {
                type $T = $type;
                $body
            })*
        }
    };
}

pub(crate) trait Number: Copy {
    const SCALAR: Scalar;
    fn widen(self) -> f64;
    /// The value, if it is a whole number.
    fn whole(self) -> Option<i128>;
    fn print(self, out: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($variant:ident $type:ty),*; $whole:expr; $print:expr) => {$(
        impl Number for $type {
            const SCALAR: Scalar = Scalar::$variant;
            fn widen(self) -> f64 {
                self as f64
            }
            fn whole(self) -> Option<i128> {
                ($whole)(self as f64).then_some(self as i128)
            }
            fn print(self, out: &mut Vec<u8>) {
                let print: fn(Self, &mut Vec<u8>) = $print;
                print(self, out)
            }
        }

        impl From<Vec<$type>> for Values {
            fn from(values: Vec<$type>) -> Self {
                Self::$variant(values)
            }
        }
    )*};
}

numbers!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64;
    |_| true;
    |value, out| out.extend(itoa::Buffer::new().format(value).bytes()));
numbers!(F32 f32, F64 f64;
    |value: f64| value.fract() == 0.0 && value.abs() < 1e38;
    |value, out| out.extend(zmij::Buffer::new().format(value).trim_end_matches(".0").bytes()));

impl From<Vec<String>> for Values {
    fn from(values: Vec<String>) -> Self {
        Self::Text(values)
    }
}

impl Scalar {
    /// In the order of their declaration, so no type includes a later one.
    pub const ALL: [Self; 10] = {
        use Scalar::*;
        [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
    };

    pub fn is_float(self) -> bool {
        self.letter() == 'f'
    }

    /// The least and the greatest value.
    pub fn limits(self) -> [f64; 2] {
        on_scalar!(self, T => [T::MIN.widen(), T::MAX.widen()])
    }

    /// Whether it holds every value of `other`.
    pub fn includes(self, other: Self) -> bool {
        match (self.letter(), other.letter()) {
            (ours, theirs) if ours == theirs => self.size() >= other.size(),
            ('f', _) | ('i', 'u') => self.size() > other.size(),
            _ => false,
        }
    }

    /// The integer of this type that is least likely to be needed, to stand for a missing one.
    pub fn spare_value(self) -> Option<i128> {
        let bits = 8 * self.size();
        match self.letter() {
            'u' => Some((1 << bits) - 1),
            'i' => Some(-(1 << (bits - 1))),
            _ => None,
        }
    }

    pub fn size(self) -> usize {
        on_scalar!(self, T => size_of::<T>())
    }

    pub fn name(self) -> &'static str {
        on_scalar!(self, T => std::any::type_name::<T>())
    }

    /// Whether `value` survives this type. Floats may round.
    pub fn holds(self, value: f64) -> bool {
        self.is_float() || on_scalar!(self, T => (value as T).widen() == value)
    }

    /// `'u'`, `'i'` or `'f'`, as NumPy and PCD name them.
    pub fn letter(self) -> char {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => 'u',
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => 'i',
            Self::F32 | Self::F64 => 'f',
        }
    }

    pub fn from_letter(letter: char, size: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.letter() == letter && scalar.size() == size)
    }

    /// The number at `offset` in each record of `stride` bytes.
    pub fn gather(self, records: &[u8], stride: usize, offset: usize, big_endian: bool) -> Values {
        on_scalar!(self, T => {
            let read = |record: &[u8]| {
                let bytes = *record[offset..].first_chunk().expect("a field lies within its record");
                if big_endian { T::from_be_bytes(bytes) } else { T::from_le_bytes(bytes) }
            };
            records.chunks_exact(stride).map(read).collect::<Vec<T>>().into()
        })
    }
}

impl Values {
    /// The number of values.
    pub fn len(&self) -> usize {
        on_numbers!(self, v => v.len(), text => text.len())
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `"u8"` to `"f64"`, or `"text"`.
    pub fn type_name(&self) -> &'static str {
        self.scalar().map_or("text", Scalar::name)
    }

    /// The numbers as f64, or `None` for text. Integers beyond 2^53 are rounded.
    pub fn to_f64(&self) -> Option<Vec<f64>> {
        on_numbers!(self, v => Some(v.iter().map(|value| value.widen()).collect()), _ => None)
    }

    /// The values at `rows`.
    ///
    /// # Panics
    /// If a row is out of bounds.
    pub fn select(&self, rows: &[usize]) -> Self {
        on_numbers!(self, v => pick(v, rows).into(), text => pick(text, rows).into())
    }

    /// So many missing values of a type, where `None` is text.
    pub(crate) fn missing(scalar: Option<Scalar>, no_data: Option<i128>, len: usize) -> Self {
        match (scalar, no_data) {
            (None, _) => Self::Text(vec![String::new(); len]),
            (Some(scalar), Some(no_data)) => {
                Self::from_wholes(std::iter::repeat_n(no_data, len), scalar)
            }
            (Some(scalar), None) => Self::rounded(&vec![f64::NAN; len], scalar),
        }
    }

    /// As [`to_f64`](Self::to_f64), with NaN for `no_data`.
    pub(crate) fn numbers(&self, no_data: Option<i128>) -> Option<Vec<f64>> {
        if no_data.is_none() {
            return self.to_f64();
        }
        on_numbers!(self, v => {
            let number = |&value| if Number::whole(value) == no_data { f64::NAN } else { Number::widen(value) };
            Some(v.iter().map(number).collect())
        }, _ => None)
    }

    /// The values that are whole numbers and not `no_data`. Text has none.
    pub(crate) fn wholes(&self, no_data: Option<i128>) -> Vec<Option<i128>> {
        on_numbers!(self, v => {
            v.iter().map(|value| value.whole().filter(|&whole| Some(whole) != no_data)).collect()
        }, _ => Vec::new())
    }

    pub(crate) fn from_wholes(wholes: impl Iterator<Item = i128>, scalar: Scalar) -> Self {
        on_scalar!(scalar, T => wholes.map(|whole| whole as T).collect::<Vec<T>>().into())
    }

    /// Equality under which a NaN is itself.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        match self.scalar() {
            None => self == other,
            scalar => scalar == other.scalar() && self.bytes() == other.bytes(),
        }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        on_numbers!(self, v => v.reserve_exact(more), text => text.reserve_exact(more))
    }

    pub(crate) fn rounded(numbers: &[f64], scalar: Scalar) -> Self {
        let round = |value: f64| if scalar.is_float() { value } else { value.round() };
        on_scalar!(scalar, T => numbers.iter().map(|&value| round(value) as T).collect::<Vec<T>>().into())
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        fn of<T: Number>(_: &[T]) -> Scalar {
            T::SCALAR
        }
        on_numbers!(self, v => Some(of(v)), _ => None)
    }

    /// The same numbers in another type, if it holds every one of them.
    fn exactly_as(&self, scalar: Scalar) -> Option<Self> {
        if self.scalar()? == scalar {
            return Some(self.clone());
        }
        on_numbers!(self, v => on_scalar!(scalar, T => {
            let convert = |value: &_| {
                let (wide, whole) = (Number::widen(*value), Number::whole(*value));
                let new = if scalar.is_float() { wide as T } else { whole? as T };
                let same = new.whole() == whole && (new.widen() == wide || wide.is_nan());
                same.then_some(new)
            };
            v.iter().map(convert).collect::<Option<Vec<T>>>().map(Into::into)
        }), _ => None)
    }

    /// Appends `other`, changing to a type that holds both where they differ.
    pub(crate) fn append(&mut self, mut other: Self) {
        if self.scalar() != other.scalar() {
            let both = |scalar| Some((self.exactly_as(scalar)?, other.exactly_as(scalar)?));
            let common = self
                .scalar()
                .and_then(both)
                .or_else(|| both(Scalar::F64))
                .or_else(|| both(Scalar::I64));
            (*self, other) = common.unwrap_or_else(|| (self.to_text(None), other.to_text(None)));
        }
        match (self, other) {
            (Self::Text(text), Self::Text(more)) => text.extend(more),
            (this, other) => {
                on_numbers!(this, v => v.extend_from_slice(bytemuck::cast_slice(other.bytes())), _ => {})
            }
        }
    }

    /// Reorders the elements of an array of `shape` from first axis fastest to last axis fastest.
    pub(crate) fn with_axes_reversed(self, shape: &[usize]) -> Self {
        use ndarray::{ArrayView, ShapeBuilder};
        on_numbers!(&self, v => match ArrayView::from_shape(shape.f(), v) {
            Ok(view) => view.iter().copied().collect::<Vec<_>>().into(),
            Err(_) => self,
        }, _ => self)
    }

    pub(crate) fn into_f32(self) -> Vec<f32> {
        match self {
            Self::F32(values) => values,
            other => {
                on_numbers!(other, v => v.par_iter().map(|value| value.widen() as f32).collect(), _ => Vec::new())
            }
        }
    }

    /// 1 for each value that equals `label`, and 0 for the others.
    pub(crate) fn region_of(&self, label: i64) -> Vec<f32> {
        on_numbers!(self, v => {
            v.par_iter().map(|value| f32::from(value.whole() == Some(label.into()))).collect()
        }, _ => Vec::new())
    }

    /// A missing number becomes empty text.
    pub(crate) fn to_text(&self, no_data: Option<i128>) -> Self {
        let no_data = no_data.map_or("NaN".into(), |whole| whole.to_string());
        let print = |row| {
            let mut text = Vec::new();
            self.print(row, &mut text);
            let missing = self.scalar().is_some() && text == no_data.as_bytes();
            if missing { String::new() } else { String::from_utf8_lossy(&text).into_owned() }
        };
        Self::Text((0..self.len()).map(print).collect())
    }

    /// Appends the shortest text that reads back as the value at `row`.
    pub(crate) fn print(&self, row: usize, out: &mut Vec<u8>) {
        on_numbers!(self, v => v[row].print(out), text => out.extend(text[row].bytes()))
    }

    /// The numbers' little-endian bytes; none for text.
    pub(crate) fn bytes(&self) -> &[u8] {
        const { assert!(cfg!(target_endian = "little")) };
        on_numbers!(self, v => bytemuck::cast_slice(v), _ => &[])
    }

    /// Stores the numbers from `first_row` on at `offset` in each record of `stride` bytes.
    pub(crate) fn scatter(
        &self,
        first_row: usize,
        records: &mut [u8],
        stride: usize,
        offset: usize,
    ) {
        on_numbers!(self, v => {
            for (record, value) in records.chunks_exact_mut(stride).zip(&v[first_row..]) {
                let bytes = value.to_le_bytes();
                record[offset..][..bytes.len()].copy_from_slice(&bytes);
            }
        }, _ => {})
    }
}

pub(crate) fn pick<T: Clone + Send + Sync>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.par_iter().with_min_len(1 << 14).map(|&row| values[row].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversion_that_would_change_a_value_is_refused() {
        let odd = Values::I64(vec![(1 << 53) + 1]);
        assert_eq!(odd.exactly_as(Scalar::F64), None);
        assert_eq!(odd.exactly_as(Scalar::U64), Some(Values::U64(vec![(1 << 53) + 1])));
        assert_eq!(Values::I8(vec![-1]).exactly_as(Scalar::U8), None);
        assert_eq!(Values::F64(vec![0.1]).exactly_as(Scalar::F32), None);
        assert_eq!(Values::F64(vec![f64::NAN]).exactly_as(Scalar::U8), None);
        assert_eq!(Values::F64(vec![255.0]).exactly_as(Scalar::U8), Some(Values::U8(vec![255])));
    }

    #[test]
    fn appending_finds_a_type_that_holds_both() {
        let mut values = Values::U8(vec![7]);
        values.append(Values::F32(vec![0.5]));
        assert_eq!(values, Values::F64(vec![7.0, 0.5]));
        values.append(Values::Text(vec!["tree".into()]));
        assert_eq!(values, Values::Text(vec!["7".into(), "0.5".into(), "tree".into()]));
    }
}
