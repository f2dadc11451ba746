//! NIfTI-1 and NIfTI-2, which have the same fields in other places and types.

use std::io::{self, BufReader, Read};

use ndarray::Array3;

use super::samples::Volume;
use crate::error::fail;
use crate::input::{Input, expect_room, read_bytes};
use crate::memory::expect_memory;
use crate::space::rotation;
use crate::values::Scalar::{self, *};
use crate::{Error, ReadOptions, Result, Space, Values};

/// Deflate cannot shrink data by more than this.
const GREATEST_RATIO: u64 = 1032;

/// Where a field is, and the type of its numbers.
type Place = (usize, Scalar);

struct Version {
    header_len: u32,
    magic: (usize, &'static [u8]),
    dims: Place,
    datatype: Place,
    spacings: Place,
    data_offset: Place,
    slope_and_intercept: Place,
    units: Place,
    form_codes: Place,
    /// The quaternion, its offset, and the three rows of the sform.
    forms: Place,
}

const VERSIONS: [Version; 2] = [
    Version {
        header_len: 348,
        magic: (344, b"n+1\0"),
        dims: (40, I16),
        datatype: (70, I16),
        spacings: (76, F32),
        data_offset: (108, F32),
        slope_and_intercept: (112, F32),
        units: (123, U8),
        form_codes: (252, I16),
        forms: (256, F32),
    },
    Version {
        header_len: 540,
        magic: (4, b"n+2\0"),
        dims: (16, I64),
        datatype: (12, I16),
        spacings: (104, F64),
        data_offset: (168, I64),
        slope_and_intercept: (176, F64),
        units: (500, I32),
        form_codes: (344, I32),
        forms: (352, F64),
    },
];

struct Header {
    bytes: Vec<u8>,
    version: &'static Version,
    big_endian: bool,
}

impl Header {
    fn read(source: &mut impl Read) -> Result<Self> {
        let mut bytes = read_bytes(source, VERSIONS[0].header_len.into())?;
        let Some(version) = VERSIONS.iter().find(|it| bytes[it.magic.0..].starts_with(it.magic.1))
        else {
            fail!("this is not a single-file NIfTI volume");
        };
        bytes.extend(read_bytes(source, (version.header_len - VERSIONS[0].header_len).into())?);
        let mut header = Self { bytes, version, big_endian: false };
        // The number of axes is small, so it shows the byte order.
        header.big_endian = !matches!(header.get(version.dims), [1.0..=7.0]);
        Ok(header)
    }

    fn get<const N: usize>(&self, (at, scalar): Place) -> [f64; N] {
        let bytes = &self.bytes[at..][..N * scalar.size()];
        let numbers = scalar.gather(bytes, scalar.size(), 0, self.big_endian).to_f64();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .expect("as many numbers as bytes were taken for")
    }

    /// The length of each of the seven axes.
    fn shape(&self) -> Result<[u64; 7]> {
        let [axes, lens @ ..] = self.get::<8>(self.version.dims);
        if !(1.0..=7.0).contains(&axes) || lens[..axes as usize].iter().any(|&len| len < 1.0) {
            return Err(Error::damaged(format!("the header has {axes} axes of lengths {lens:?}")));
        }
        Ok(std::array::from_fn(|axis| if axis < axes as usize { lens[axis] as u64 } else { 1 }))
    }

    fn sample_type(&self) -> Result<Scalar> {
        const CODES: [u16; 10] = [2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64];
        let [code] = self.get(self.version.datatype);
        match CODES.iter().position(|&known| f64::from(known) == code) {
            Some(index) => Ok(Scalar::ALL[index]),
            None => fail!("the samples have NIfTI type {code}, which is not a real number"),
        }
    }

    /// The sform if there is one, else the qform, else the spacing alone; in millimetres.
    fn affine(&self) -> ([[f64; 4]; 3], Space) {
        let [has_qform, has_sform] = self.get(self.version.form_codes).map(|code| code > 0.0);
        let [b, c, d, x, y, z, sform @ ..] = self.get::<18>(self.version.forms);
        let [handedness, mut spacing @ ..] = self.get::<4>(self.version.spacings);
        let (mut vector, mut offset) = ([0.0; 3], [0.0; 3]);
        if has_qform {
            (vector, offset) = ([b, c, d], [x, y, z]);
            spacing = spacing.map(|step| if step > 0.0 { step } else { 1.0 });
            spacing[2] *= if handedness < 0.0 { -1.0 } else { 1.0 };
        }
        let turn = rotation(unit_quaternion(vector));
        let millimetres = match self.get(self.version.units).map(|units| units as u8 & 7) {
            [1] => 1000.0,
            [3] => 0.001,
            _ => 1.0,
        };
        let element = |row: usize, column: usize| match column {
            _ if has_sform => sform[4 * row + column],
            3 => offset[row],
            _ => turn[row][column] * spacing[column],
        };
        let affine =
            [0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| element(row, column) * millimetres));
        (affine, if has_qform || has_sform { Space::Ras } else { Space::Millimeters })
    }
}

pub(super) fn read(input: Input, is_gzip: bool, options: &ReadOptions) -> Result<Volume> {
    let most_bytes = input.len().saturating_mul(if is_gzip { GREATEST_RATIO } else { 1 });
    let mut source: Box<dyn Read> = match is_gzip {
        true => Box::new(flate2::read::MultiGzDecoder::new(input)),
        false => Box::new(BufReader::new(input)),
    };
    let header = Header::read(&mut source)?;
    let (shape, scalar) = (header.shape()?, header.sample_type()?);
    let product =
        |lens: &[u64]| lens.iter().fold(1_u64, |product, &len| product.saturating_mul(len));
    let (samples, volumes) = (product(&shape[..3]), product(&shape[3..]));
    let index = match options.volume {
        Some(index) if index < volumes => index,
        Some(index) => {
            fail!("there is no volume {index}; the file holds {volumes}, counted from 0")
        }
        None if volumes == 1 => 0,
        None => {
            let cause = format!("the file holds a series of {volumes} volumes");
            return Err(Error::new(cause).settled_by("volume", 0));
        }
    };
    let header_len = u64::from(header.version.header_len);
    let start = (header.get::<1>(header.version.data_offset)[0] as u64).max(header_len + 4);
    expect_room(most_bytes.saturating_sub(start), product(&shape), scalar.size(), "samples")?;
    expect_memory(4 * u128::from(samples), &format!("a volume of {samples} samples"))?;
    let skipped = start - header_len + index * samples * scalar.size() as u64;
    io::copy(&mut (&mut source).take(skipped), &mut io::sink())?;

    let finite_or_zero = |value: f64| if value.is_finite() { value } else { 0.0 };
    let [slope, intercept] = header.get(header.version.slope_and_intercept).map(finite_or_zero);
    let scaled = |value: f64| if slope != 0.0 { value * slope + intercept } else { value };
    let is_scaled = slope != 0.0 && [slope, intercept] != [1.0, 0.0];
    let mut values = Vec::with_capacity(samples as usize);
    while let count @ 1.. = (samples - values.len() as u64).min(1 << 18) {
        let bytes = read_bytes(&mut source, count * scalar.size() as u64)?;
        let numbers = scalar.gather(&bytes, scalar.size(), 0, header.big_endian);
        let widened = || numbers.to_f64().unwrap_or_default().into_iter().map(scaled);
        match options.label {
            None => values.extend(widened().map(|value| value as f32)),
            Some(label) if is_scaled => {
                values.extend(Values::from(Vec::from_iter(widened())).region_of(label));
            }
            Some(label) => values.extend(numbers.region_of(label)),
        }
    }
    if is_gzip {
        // Its checksum is compared at the end.
        io::copy(&mut source, &mut io::sink())?;
    }
    let values = Array3::from_shape_vec([2, 1, 0].map(|axis| shape[axis] as usize), values);
    let (affine, space) = header.affine();
    Ok(Volume {
        values: values.map_err(Error::damaged)?,
        weights: None,
        affine: Some(affine),
        space,
    })
}

/// The file leaves out the real part. That of a half turn is 0, which rounding to f32 would spoil.
fn unit_quaternion([b, c, d]: [f64; 3]) -> [f64; 4] {
    let square = b * b + c * c + d * d;
    match 1.0 - square {
        rest if rest < 1e-7 => [0.0, b, c, d].map(|part| part / square.sqrt()),
        rest => [rest.sqrt(), b, c, d],
    }
}
