//! Depth frames in the layout of the 7-Scenes data set.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{Mat3, Mat4, Vec3};
use ndarray::Array2;

pub struct Frame {
    /// Metres along the optical axis; NaN where there is no reading.
    pub depth: Array2<f32>,
    pub intrinsics: Mat3,
    pub camera_to_world: Mat4,
}

impl Frame {
    /// The measured points, in the world.
    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        let to_ray = self.intrinsics.inverse();
        let measured = self.depth.indexed_iter().filter(|(_, depth)| depth.is_finite());
        measured.map(move |((row, column), &depth)| {
            self.camera_to_world
                .transform_point3(to_ray * Vec3::new(column as f32, row as f32, 1.0) * depth)
        })
    }
}

pub fn read(folder: &Path) -> Result<Vec<Frame>> {
    let intrinsics =
        Mat3::from_cols_array(&named(&folder.join("camera-intrinsics.txt"), numbers)?).transpose();
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.extend(
            entry?.file_name().to_string_lossy().strip_suffix(".depth.png").map(String::from),
        );
    }
    names.sort();
    let frame = |name: &String| {
        let depth = named(&folder.join(format!("{name}.depth.png")), depth)?;
        let pose = named(&folder.join(format!("{name}.pose.txt")), numbers)?;
        Ok(Frame { depth, intrinsics, camera_to_world: Mat4::from_cols_array(&pose).transpose() })
    };
    names.iter().map(frame).collect()
}

fn named<T>(path: &Path, read: fn(&Path) -> Result<T>) -> Result<T> {
    read(path).with_context(|| path.display().to_string())
}

fn numbers<const N: usize>(path: &Path) -> Result<[f32; N]> {
    let numbers: Result<Vec<f32>, _> =
        fs::read_to_string(path)?.split_whitespace().map(str::parse).collect();
    numbers?.try_into().ok().with_context(|| format!("it must hold {N} numbers"))
}

fn depth(path: &Path) -> Result<Array2<f32>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
    ensure!(
        reader.output_color_type() == (png::ColorType::Grayscale, png::BitDepth::Sixteen),
        "it must be 16-bit grey"
    );
    let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
    let info = reader.next_frame(&mut bytes)?;
    let metres = bytes.as_chunks().0.iter().map(|&pair| match u16::from_be_bytes(pair) {
        0 | u16::MAX => f32::NAN,
        millimetres => f32::from(millimetres) / 1000.0,
    });
    Ok(Array2::from_shape_vec((info.height as usize, info.width as usize), metres.collect())?)
}
