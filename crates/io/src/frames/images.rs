//! Depth images in PNG, and colour images in PNG or JPEG.

use std::io::{BufReader, Cursor};
use std::path::Path;

use ndarray::{Array2, Array3};
use png::{BitDepth, ColorType, Transformations};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::error::{about, fail};
use crate::format::has_ending;
use crate::input::{Input, read_bytes};
use crate::memory::expect_memory;
use crate::{Error, Result};

const LONGEST_SIDE: usize = 16_384;

/// Rows and columns.
type Size = (usize, usize);

pub(super) fn read_depth(path: &Path) -> Result<Array2<u16>> {
    about(path, || {
        let png = open_png(path, Transformations::IDENTITY)?;
        let (kind, bits) = png.output_color_type();
        if (kind, bits) != (ColorType::Grayscale, BitDepth::Sixteen) {
            fail!("a depth image must be 16-bit grey, but this is {}-bit {kind:?}", bits as u8);
        }
        let size = size_of_png(&png);
        if size.0.max(size.1) > LONGEST_SIDE {
            fail!("the image is {}, but a side must be at most {LONGEST_SIDE}", in_words(size));
        }
        let readings =
            pixels_of(png)?.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
        Array2::from_shape_vec(size, readings).map_err(Error::damaged)
    })
}

/// sRGB pixels, which must be as many as the depth image's.
pub(super) fn read_color(path: &Path, size: Size) -> Result<Array3<u8>> {
    about(path, || {
        let pixels = if has_ending(path, ".png") { read_png } else { read_jpeg }(path, size)?;
        Array3::from_shape_vec((size.0, size.1, 3), pixels).map_err(Error::damaged)
    })
}

fn read_png(path: &Path, size: Size) -> Result<Vec<u8>> {
    let png = open_png(path, Transformations::normalize_to_color8())?;
    expect_size(size_of_png(&png), size)?;
    let channels = png.output_color_type().0.samples();
    let rgb = |pixel: &[u8]| if channels < 3 { [pixel[0]; 3] } else { [0, 1, 2].map(|i| pixel[i]) };
    Ok(pixels_of(png)?.chunks(channels).flat_map(rgb).collect())
}

fn read_jpeg(path: &Path, size: Size) -> Result<Vec<u8>> {
    let mut input = Input::open(path)?;
    let len = input.len();
    expect_memory(u128::from(len) + 12 * (size.0 * size.1) as u128, "the image")?;
    let bytes = read_bytes(&mut input, len)?;
    // Unless it is strict, the decoder fills in what is missing of a file.
    let options =
        DecoderOptions::default().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut jpeg = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    jpeg.decode_headers().map_err(Error::damaged)?;
    let (width, height) = jpeg.dimensions().unwrap_or_default();
    expect_size((height, width), size)?;
    jpeg.decode().map_err(Error::damaged)
}

type Png = png::Reader<BufReader<Input>>;

fn open_png(path: &Path, transformations: Transformations) -> Result<Png> {
    let mut decoder = png::Decoder::new(BufReader::with_capacity(1 << 16, Input::open(path)?));
    decoder.set_transformations(transformations);
    decoder.read_info().map_err(Error::damaged)
}

fn size_of_png(png: &Png) -> Size {
    (png.info().height as usize, png.info().width as usize)
}

fn pixels_of(mut png: Png) -> Result<Vec<u8>> {
    let len = png.output_buffer_size().unwrap_or(usize::MAX);
    // They are copied once more, into an array.
    expect_memory(2 * len as u128, "the image")?;
    let mut bytes = vec![0; len];
    png.next_frame(&mut bytes).map_err(Error::damaged)?;
    Ok(bytes)
}

fn expect_size(found: Size, of_depth: Size) -> Result<()> {
    if found == of_depth {
        return Ok(());
    }
    let [found, of_depth] = [found, of_depth].map(in_words);
    let cause = format!("the image is {found}, but it must match its depth image, of {of_depth}");
    Err(Error::new(cause).settled_by("no-color", ""))
}

fn in_words((rows, columns): Size) -> String {
    format!("{columns} x {rows} pixels")
}
