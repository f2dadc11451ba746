//! `pointmill fuse`

mod tally;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result};
use clap::Args;
use pointmill::{Engine, MeshOptions, Tsdf, TsdfOptions};
use pointmill_io::{DepthFolder, Format, FrameOptions, Space};
use pointmill_stream::{depth_frame, load_tsdf, save_tsdf};
use serde_json::json;

use self::tally::{Readings, Tally};
use crate::failure::wrong_usage;
use crate::flags::{Common, camera, check_output, numbers};
use crate::progress;
use crate::summary::Summary;
use crate::surface::Finishing;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill fuse frames/ -o room.ply --spacing 0.01
  pointmill fuse rgbd_dataset_freiburg1_desk/ -o desk.glb --spacing 0.01 --intrinsics 525,525,319.5,239.5
  pointmill fuse frames/ -o room.npz --spacing 0.01 --far 4")]
pub struct Fuse {
    /// Depth frames with their poses, as 7-Scenes or TUM RGB-D lays them out
    folder: PathBuf,
    /// The mesh to write: .ply, .stl, .obj or .glb; or .npz for the volume, which `mesh` takes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The distance between samples, in the poses' unit
    #[arg(long, value_name = "S", value_parser = numbers::positive, required_unless_present = "resume")]
    spacing: Option<f64>,
    /// How far in front of a reading and behind it samples are updated [default: 5 spacings]
    #[arg(long, value_name = "DISTANCE", value_parser = numbers::positive)]
    truncation: Option<f64>,
    /// The position of one sample [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::per_axis, allow_hyphen_values = true)]
    origin: Option<[f64; 3]>,
    /// Cap the samples' weights, so that later frames can outvote earlier ones
    #[arg(long, value_name = "W", value_parser = numbers::positive)]
    max_weight: Option<f64>,
    /// Go on from a saved volume, with its spacing, truncation, origin and cap
    #[arg(long, value_name = "FILE", conflicts_with_all = ["spacing", "truncation", "origin", "max_weight"])]
    resume: Option<PathBuf>,
    /// Mesh only what more than this many frames saw [default: 0]
    #[arg(long, value_name = "W", value_parser = numbers::not_negative)]
    min_weight: Option<f64>,
    /// Also write a normal for each vertex
    #[arg(long)]
    normals: bool,
    #[command(flatten)]
    frames: Frames,
    #[command(flatten)]
    finishing: Finishing,
}

#[derive(Args)]
#[command(next_help_heading = "Frames")]
struct Frames {
    /// FX,FY,CX,CY in pixels, or a text file of the 3 x 3 matrix [default: camera-intrinsics.txt]
    #[arg(long, value_name = "NUMBERS|FILE", value_parser = camera::intrinsics)]
    intrinsics: Option<[f64; 4]>,
    /// The length of one step of a depth image [default: 0.001; 0.0002 for TUM RGB-D]
    #[arg(long, value_name = "LENGTH", value_parser = numbers::positive)]
    depth_scale: Option<f64>,
    /// Leave out the readings that are nearer than this
    #[arg(long, value_name = "DEPTH", value_parser = numbers::not_negative)]
    near: Option<f64>,
    /// Leave out the readings that are further than this
    #[arg(long, value_name = "DEPTH", value_parser = numbers::positive)]
    far: Option<f64>,
    /// Do not read the colour images
    #[arg(long)]
    no_color: bool,
}

impl Fuse {
    pub fn run(self, common: &Common) -> Result<Summary> {
        let is_volume =
            check_output(&self.output, Format::MESH_OUTPUTS, &self.resume)? == Format::Npz;
        let shapes_mesh =
            self.normals || self.min_weight.is_some() || self.finishing != Finishing::default();
        if is_volume && shapes_mesh {
            wrong_usage!(
                "an .npz output is the volume; give --min-weight, --normals, --largest, \
                 --min-faces and --smooth to `pointmill mesh`, which takes it"
            );
        }
        let mut folder = self.frames.open(&self.folder, true)?;
        let pixels = folder.read(0)?.depth.len() as u64;
        let engine = common.engine(pixels.saturating_mul(folder.len() as u64), false)?;
        let mut volume = self.volume(&engine, folder.has_color())?;
        let mut summary = Summary::default();
        if folder.has_color() && !volume.has_color() {
            summary.warn("the colour images are left out, as the saved volume has no colour");
            folder = self.frames.open(&self.folder, false)?;
        }
        let tally = self.frames.integrate(&folder, &mut volume)?;
        describe(&folder, &volume, &mut summary);
        summary.add("dropped", json!({"no_reading": tally.missing, "clipped": tally.clipped}));

        let _progress = progress::spinner("meshing");
        let min_weight = self.min_weight.unwrap_or(0.0);
        let mesh =
            volume.mesh(&MeshOptions::new(0.0).min_weight(min_weight).normals(self.normals))?;
        // Also for a volume: whoever meshes it later no longer has the frames to find the cause in.
        if mesh.faces.shape()[0] == 0 {
            summary.warn(tally.no_surface(volume.spacing(), min_weight));
        }
        if is_volume {
            drop(mesh);
            save_tsdf(&self.output, &volume)?;
        } else {
            drop(volume);
            self.finishing.write(&engine, mesh, Space::Unknown, &self.output, &mut summary)?;
        }
        summary.wrote(&self.output, &engine);
        Ok(summary)
    }

    fn volume(&self, engine: &Engine, has_color: bool) -> Result<Tsdf> {
        if let Some(path) = &self.resume {
            return Ok(load_tsdf(engine, path)?);
        }
        let spacing = self.spacing.expect("the parser requires it without --resume");
        let options = TsdfOptions::new(spacing).color(has_color);
        let options = self.truncation.into_iter().fold(options, TsdfOptions::truncation);
        let options = self.origin.into_iter().fold(options, TsdfOptions::origin);
        Ok(engine.tsdf(&self.max_weight.into_iter().fold(options, TsdfOptions::max_weight))?)
    }
}

impl Frames {
    fn open(&self, folder: &Path, takes_color: bool) -> Result<DepthFolder> {
        if let Some((near, far)) = self.near.zip(self.far).filter(|(near, far)| near > far) {
            wrong_usage!("--near is {near}, but it must not be beyond --far, which is {far}");
        }
        let options = FrameOptions::default().color(takes_color && !self.no_color);
        let options = self.intrinsics.into_iter().fold(options, FrameOptions::intrinsics);
        let options = self.depth_scale.into_iter().fold(options, FrameOptions::depth_scale);
        Ok(DepthFolder::open(folder, &options)?)
    }

    /// Another thread decodes the next frame meanwhile.
    fn integrate(&self, folder: &DepthFolder, volume: &mut Tsdf) -> Result<Tally> {
        let (near, far) = (self.near.unwrap_or(0.0), self.far.unwrap_or(f64::INFINITY));
        let progress = progress::bar("fusing", folder.len() as u64);
        std::thread::scope(|scope| {
            // Made in here, so that an error drops the receiver and ends the other thread too.
            let (sender, frames) = mpsc::sync_channel(1);
            scope.spawn(move || folder.frames().try_for_each(|frame| sender.send(frame).ok()));
            let mut tally = Tally::default();
            for frame in frames {
                let frame = frame?;
                let readings = Readings::of(&frame);
                let done = volume
                    .integrate(&depth_frame(&frame).clip(near, far))
                    .with_context(|| format!("{}, where {readings}", frame.path.display()))?;
                tally.add(readings, &done);
                progress.inc(1);
            }
            Ok(tally)
        })
    }
}

fn describe(folder: &DepthFolder, volume: &Tsdf, summary: &mut Summary) {
    let without_pose = folder.without_pose();
    let without_color = if volume.has_color() { folder.without_color() } else { 0 };
    if without_pose > 0 {
        summary.warn(format!("depth images that are left out for want of a pose: {without_pose}"));
    }
    if without_color > 0 {
        summary.warn(format!(
            "frames that are fused without colour: {without_color}; what only they saw is black"
        ));
    }
    summary
        .add("frames", folder.len())
        .add("unpaired", json!({"without_pose": without_pose, "without_color": without_color}))
        .add("has_color", volume.has_color())
        .add("blocks", volume.block_count());
}
