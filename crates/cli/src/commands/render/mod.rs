//! `pointmill render`

mod camera;
mod color;
mod fit;
mod radius;
mod shade;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use ndarray::{Axis, Ix2, aview2};
use pointmill::limits::{MAX_IMAGE_SIDE, MAX_K};
use pointmill::{
    Blend, CompositeOptions, DeviceArray, Dropped, Engine, Image, Radius, RasterizeOptions,
};
use pointmill_io::{Array, Cloud, Coordinates, Format, list_point_files, write_npz, write_png};
use rayon::prelude::*;
use serde_json::json;

use camera::{CameraFlags, View};
use color::ColorFlags;

use crate::failure::wrong_usage;
use crate::flags::{Common, Reading, check_output, numbers};
use crate::inputs::{self, FileRows};
use crate::matrix::{download, download_indices};
use crate::picture::{SUPERSAMPLING, finish};
use crate::progress;
use crate::summary::Summary;

#[derive(Clone, Copy, ValueEnum)]
enum BlendFlag {
    Nearest,
    Alpha,
    Normalized,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill render survey.laz -o survey.png
  pointmill render survey.laz -o map.png --view top --color intensity --colormap gray
  pointmill render room.ply -o frame.png --image 640x480 --intrinsics 585,585,320,240 --pose pose.txt
  pointmill render projected.npy -o fragments.npz --ndc --image 512x512 --radius 2.5 -k 8")]
pub struct Render {
    /// Point files or folders of them, drawn as one cloud
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A .png picture, or an .npz file of each pixel's nearest points
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x800", value_parser = numbers::image)]
    image: Image,
    /// The radius of every point [default: each point's own, from the spacing around it]
    #[arg(long, value_name = "PIXELS", value_parser = numbers::not_negative, allow_hyphen_values = true)]
    radius: Option<f64>,
    /// How many points each pixel keeps
    #[arg(short, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=MAX_K as i64))]
    k: u16,
    /// How a pixel's points are mixed [default: nearest if K is 1, else alpha]
    #[arg(long)]
    blend: Option<BlendFlag>,
    /// Take the points as already projected: +x left, +y up, the shorter side from -1 to 1
    #[arg(long, conflicts_with = "CameraFlags")]
    ndc: bool,
    /// Write the points that touch each bin of N x N pixels to the .npz file instead
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    bin_size: Option<usize>,
    /// Leave out the points that are nearer than this
    #[arg(long, value_name = "DEPTH", default_value_t = 0.0, value_parser = numbers::not_negative)]
    near: f64,
    /// Leave out the points that are further than this
    #[arg(long, value_name = "DEPTH", value_parser = numbers::not_negative)]
    far: Option<f64>,
    /// Do not shade by depth
    #[arg(long, help_heading = "Colour")]
    flat: bool,
    #[command(flatten)]
    colors: ColorFlags,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    reading: Reading,
}

/// The points in the rasterizer's frame.
struct Scene {
    points: DeviceArray<f32, Ix2>,
    /// One for each point, or else `typical_radius` for all.
    radii: Option<Vec<f32>>,
    /// In pixels.
    typical_radius: f32,
    view: View,
}

impl Render {
    pub fn run(self, common: &Common) -> Result<Summary> {
        let paths = list_point_files(&self.inputs)?;
        let format = check_output(&self.output, &[Format::Png, Format::Npz], &paths)?;
        if self.bin_size.is_some() && format != Format::Npz {
            wrong_usage!("--bin-size needs an .npz output");
        }
        let mut summary = Summary::default();
        let mut files = inputs::open(&self.inputs, &self.reading)?;
        let pieces = files.read_pieces()?;
        let rows = (format == Format::Npz).then(|| FileRows::of(&pieces)).transpose()?;
        let (mut cloud, filtered) = (files.join(pieces)?, files.counts());
        summary.warn_all(files.warnings());
        drop(files);
        let _progress = progress::spinner("rendering");
        let engine = common
            .engine(cloud.len() as u64, matches!(cloud.coordinates(), Coordinates::F64(_)))?;
        summary.add("points", filtered.points);
        let scene = self.scene(&engine, &mut cloud, &paths[0], &mut summary)?;
        let Dropped { non_finite, clipped, .. } = match &rows {
            None => self.write_picture(&engine, &scene, &cloud, &mut summary),
            Some(rows) => self.write_arrays(&engine, &scene, rows),
        }?;
        summary
            .add(
                "dropped",
                inputs::dropped(filtered, json!({"non_finite": non_finite, "clipped": clipped})),
            )
            .add("image", format!("{}x{}", self.image.width, self.image.height))
            .add("radius", (f64::from(scene.typical_radius) * 100.0).round() / 100.0)
            .wrote(&self.output, &engine);
        Ok(summary)
    }

    fn scene(
        &self,
        engine: &Engine,
        cloud: &mut Cloud,
        path: &Path,
        summary: &mut Summary,
    ) -> Result<Scene> {
        let view = match self.ndc {
            true => View::of_projected_points(self.image),
            false => self.camera.place(cloud, path, self.image, summary)?,
        };
        let points = match cloud.coordinates() {
            any if self.ndc => engine.upload(
                &any.iter().map(|point| point.map(|value| value as f32)).collect::<Vec<_>>()[..],
            ),
            Coordinates::F32(points) => engine.project(&points[..], &view.camera),
            Coordinates::F64(points) => engine.project(&points[..], &view.camera),
        }?;
        if let Some(pixels) = self.radius {
            return Ok(Scene { points, radii: None, typical_radius: pixels as f32, view });
        }
        let mut projected = points.to_ndarray()?;
        let depths = projected.column(2).to_vec();
        let (radii, typical_radius) = match cloud.coordinates() {
            // The spacing that matters here is that in the picture, whatever the depths are.
            _ if self.ndc || view.is_sensor => {
                projected.column_mut(2).fill(0.0);
                radius::without_holes(
                    engine,
                    projected.view(),
                    &depths,
                    &View::of_projected_points(self.image),
                )
            }
            Coordinates::F32(points) => {
                radius::without_holes(engine, aview2(points), &depths, &view)
            }
            Coordinates::F64(points) => {
                radius::without_holes(engine, aview2(points), &depths, &view)
            }
        }?;
        let radii =
            Some(radii.into_iter().map(|pixels| self.image.radius_of_pixels(pixels)).collect());
        Ok(Scene { points, radii, typical_radius, view })
    }

    fn radius<'a>(&self, scene: &'a Scene) -> Radius<'a> {
        match &scene.radii {
            Some(radii) => Radius::per_point(&radii[..]),
            None => self.image.radius_of_pixels(scene.typical_radius).into(),
        }
    }

    fn options(&self, image: Image) -> RasterizeOptions {
        RasterizeOptions::new(image)
            .k(self.k.into())
            .clip(self.near as f32, self.far.unwrap_or(f64::INFINITY) as f32)
    }

    fn write_arrays(&self, engine: &Engine, scene: &Scene, rows: &FileRows) -> Result<Dropped> {
        let (radius, options) = (self.radius(scene), self.options(self.image));
        let (arrays, dropped) = match self.bin_size {
            Some(bin_size) => {
                let bins = engine.bin_points(&scene.points, radius, bin_size, &options)?;
                let shape = Array::new([3], bins.shape().map(|len| len as i64).to_vec())?;
                (
                    [
                        ("point_indices", download_indices(&bins.point_indices, rows)?),
                        ("row_splits", download(&bins.row_splits)?),
                        ("shape", shape),
                    ],
                    bins.dropped,
                )
            }
            None => {
                let found = engine.rasterize(&scene.points, radius, &options)?;
                (
                    [
                        ("indices", download_indices(&found.indices, rows)?),
                        ("depth", download(&found.depth)?),
                        ("distance2", download(&found.distance2)?),
                    ],
                    found.dropped,
                )
            }
        };
        write_npz(&self.output, &arrays)?;
        Ok(dropped.read()?)
    }

    fn write_picture(
        &self,
        engine: &Engine,
        scene: &Scene,
        cloud: &Cloud,
        summary: &mut Summary,
    ) -> Result<Dropped> {
        /// More pixels times K than this are not supersampled, to bound the memory.
        const MOST_FRAGMENTS: usize = 1 << 24;
        let Image { height, width } = self.image;
        let fits = height * width * usize::from(self.k) <= MOST_FRAGMENTS
            && height.max(width) * SUPERSAMPLING <= MAX_IMAGE_SIDE;
        let factor = if fits { SUPERSAMPLING } else { 1 };
        let image = Image { height: height * factor, width: width * factor };
        let (colors, are_own) =
            self.colors.of_points(cloud, &scene.points, scene.view.up, summary)?;
        let fragments =
            engine.rasterize(&scene.points, self.radius(scene), &self.options(image))?;
        let blend = match self.blend {
            None if self.k == 1 => Blend::Nearest,
            Some(BlendFlag::Nearest) => Blend::Nearest,
            Some(BlendFlag::Normalized) => Blend::Normalized,
            None | Some(BlendFlag::Alpha) => Blend::Alpha,
        };
        let blended = engine.composite(&fragments, &colors[..], &CompositeOptions::new(blend))?;
        let mut pixels: Vec<[f32; 4]> = bytemuck::cast_vec(blended.to_vec()?);
        let depth =
            fragments.depth.to_ndarray()?.index_axis_move(Axis(3), 0).index_axis_move(Axis(0), 0);
        if depth.iter().all(|&depth| depth < 0.0) {
            summary.warn("no point is in the picture");
        }
        // A photograph's colours carry their own light, and its noisy depth would only blotch them.
        if !(self.flat || (are_own && scene.view.is_sensor)) {
            let light =
                shade::brightness(depth.view(), &scene.view, factor as f32, scene.typical_radius);
            pixels.par_iter_mut().zip(light).for_each(|(pixel, light)| {
                pixel[..3].iter_mut().for_each(|channel| *channel *= light)
            });
        }
        // The fourth channel is the share of the pixel that points cover.
        let background = self.colors.background();
        let over_background =
            |pixel: [f32; 4]| [0, 1, 2].map(|i| pixel[i] + (1.0 - pixel[3]) * background[i]);
        let picture = finish(self.image, factor, |row, column| {
            over_background(pixels[row * image.width + column])
        });
        write_png(&self.output, picture.view())?;
        Ok(fragments.dropped.read()?)
    }
}
