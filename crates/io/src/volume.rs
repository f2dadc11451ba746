//! Volumes from NumPy and NIfTI files.

use std::io::{self, BufReader, Read};
use std::path::Path;

use ndarray::{Array3, Array4, Axis};
use nifti::NiftiHeader;

use crate::error::{about, fail};
use crate::format::has_ending;
use crate::input::{Input, read_bytes};
use crate::numpy::{self, Stored};
use crate::values::Scalar;
use crate::{Error, Format, ReadOptions, Result};

/// Samples on a regular grid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Volume {
    /// The samples, of shape `[nz, ny, nx]`.
    pub values: Array3<f32>,
    /// A weight for each sample, if the file has them.
    pub weights: Option<Array3<f32>>,
    /// The map from grid `(x, y, z, 1)` to the world, if the file has one.
    pub affine: Option<[[f64; 4]; 3]>,
}

/// Reads a volume of any numeric type as f32.
///
/// A NumPy array has the shape `[nz, ny, nx]`, or `[nz, ny, nx, 2]` for (value, weight) pairs. An
/// `.npz` file may also hold `weights` and `affine`. NIfTI's scaling is applied.
pub fn read_volume(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Volume> {
    let path = path.as_ref();
    about(path, || {
        let format = Format::of(path, Format::VOLUME_INPUTS)?;
        let input = Input::open(path)?;
        match format {
            Format::Nifti if has_ending(path, ".gz") => {
                read_nifti(flate2::read::MultiGzDecoder::new(input))
            }
            Format::Nifti => read_nifti(BufReader::new(input)),
            _ => read_numpy(&numpy::open(&input, format)?, options),
        }
    })
}

fn read_numpy(arrays: &[Stored], options: &ReadOptions) -> Result<Volume> {
    let is_weights = |array: &Stored| matches!(array.name.as_str(), "weights" | "weight");
    let may_be_weights = options.array.is_some() || arrays.len() == 1;
    let fits = |array: &Stored| {
        matches!(array.shape[..], [_, _, _] | [_, _, _, 2])
            && (may_be_weights || !is_weights(array))
    };
    let usual = ["values", "volume", "tsdf", "sdf"];
    let chosen = &arrays[Stored::choose(
        arrays,
        options.array.as_deref(),
        &usual,
        "a volume of shape [nz, ny, nx]",
        fits,
    )?];
    let [nz, ny, nx] = [0, 1, 2].map(|axis| chosen.shape[axis]);
    let samples = |array: &Stored| Ok::<_, Error>(array.read()?.into_values().into_f32());
    let grid =
        |array: &Stored| Array3::from_shape_vec((nz, ny, nx), samples(array)?).map_err(Error::new);

    let affine = arrays.iter().find(|array| array.name == "affine").map(read_affine).transpose()?;
    if chosen.shape.len() == 4 {
        let pairs =
            Array4::from_shape_vec((nz, ny, nx, 2), samples(chosen)?).map_err(Error::new)?;
        let [values, weights] =
            [0, 1].map(|half| pairs.index_axis(Axis(3), half).as_standard_layout().into_owned());
        return Ok(Volume { values, weights: Some(weights), affine });
    }
    let weights = arrays.iter().find(|array| is_weights(array) && !is_weights(chosen));
    if let Some(weights) = weights.filter(|weights| weights.shape != chosen.shape) {
        fail!("the shapes differ: {} and {}", chosen.describe(), weights.describe());
    }
    Ok(Volume { values: grid(chosen)?, weights: weights.map(grid).transpose()?, affine })
}

fn read_affine(array: &Stored) -> Result<[[f64; 4]; 3]> {
    if !matches!(array.shape[..], [3 | 4, 4]) {
        fail!("{} must have the shape [3, 4] or [4, 4]", array.describe());
    }
    let numbers = array.read()?.values().to_f64().unwrap_or_default();
    Ok([0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| numbers[4 * row + column])))
}

fn read_nifti(mut source: impl Read) -> Result<Volume> {
    const HEADER_LEN: u64 = 348;
    let bytes = read_bytes(&mut source, HEADER_LEN)?;
    if !bytes.ends_with(b"n+1\0") {
        fail!("this is not a single-file NIfTI-1 volume");
    }
    let header = NiftiHeader::from_reader(bytes.as_slice()).map_err(Error::damaged)?;
    let dims = header.dim().map_err(Error::damaged)?;
    if dims.iter().skip(3).any(|&len| len > 1) {
        fail!("the file holds a series of shape {dims:?}, not one volume");
    }
    let [nx, ny, nz] = [0, 1, 2].map(|axis| dims.get(axis).map_or(1, |&len| usize::from(len)));
    let scalar = match header.datatype {
        2 => Scalar::U8,
        4 => Scalar::I16,
        8 => Scalar::I32,
        16 => Scalar::F32,
        64 => Scalar::F64,
        256 => Scalar::I8,
        512 => Scalar::U16,
        768 => Scalar::U32,
        1024 => Scalar::I64,
        1280 => Scalar::U64,
        code => fail!("the samples have NIfTI type {code}, which is not a real number"),
    };
    read_bytes(&mut source, (header.vox_offset as u64).max(HEADER_LEN + 4) - HEADER_LEN)?;

    let big_endian = header.endianness == nifti::Endianness::Big;
    let finite_or_zero = |value: f32| if value.is_finite() { f64::from(value) } else { 0.0 };
    let [slope, intercept] = [header.scl_slope, header.scl_inter].map(finite_or_zero);
    let scaled = slope != 0.0;
    let mut values = Vec::new();
    for _ in 0..nz {
        let slice = read_bytes(&mut source, (nx * ny * scalar.size()) as u64)?;
        let numbers =
            scalar.gather(&slice, scalar.size(), 0, big_endian).to_f64().unwrap_or_default();
        values.extend(
            numbers
                .iter()
                .map(|&value| if scaled { value * slope + intercept } else { value } as f32),
        );
    }
    // gzip compares its checksum at the end.
    io::copy(&mut source, &mut io::sink())?;
    let values = Array3::from_shape_vec((nz, ny, nx), values).map_err(Error::damaged)?;
    Ok(Volume { values, weights: None, affine: Some(nifti_affine(&header)) })
}

/// The sform if there is one, else the qform, else the spacing alone.
fn nifti_affine(header: &NiftiHeader) -> [[f64; 4]; 3] {
    if header.sform_code > 0 {
        return [header.srow_x, header.srow_y, header.srow_z].map(|row| row.map(f64::from));
    }
    let mut spacing = [1, 2, 3].map(|axis| f64::from(header.pixdim[axis]));
    let (mut vector, mut offset) = ([0.0; 3], [0.0; 3]);
    if header.qform_code > 0 {
        vector = [header.quatern_b, header.quatern_c, header.quatern_d].map(f64::from);
        offset = [header.quatern_x, header.quatern_y, header.quatern_z].map(f64::from);
        spacing = spacing.map(|step| if step > 0.0 { step } else { 1.0 });
        if header.pixdim[0] < 0.0 {
            spacing[2] = -spacing[2];
        }
    }
    let [a, b, c, d] = unit_quaternion(vector);
    let rotation = [
        [a * a + b * b - c * c - d * d, 2.0 * (b * c - a * d), 2.0 * (b * d + a * c)],
        [2.0 * (b * c + a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d - a * b)],
        [2.0 * (b * d - a * c), 2.0 * (c * d + a * b), a * a + d * d - b * b - c * c],
    ];
    [0, 1, 2].map(|row| {
        let [x, y, z] = [0, 1, 2].map(|axis| rotation[row][axis] * spacing[axis]);
        [x, y, z, offset[row]]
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
