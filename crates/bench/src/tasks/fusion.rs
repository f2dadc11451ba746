//! Fusing the frames of a room, and meshing it.

use std::array;
use std::sync::LazyLock;

use anyhow::Result;
use pointmill::backend::Buffer;
use pointmill::{DepthFrame, DeviceArray, Engine, MeshOptions, Tsdf, TsdfOptions};
use serde::{Deserialize, Serialize};

use super::room::{FOCAL, FRAMES, KITCHEN, SHAPE, empty_room};
use super::scale::times;
use crate::arrays::{Arrays, Call, generate};

static NAMES: LazyLock<[String; FRAMES]> =
    LazyLock::new(|| array::from_fn(|n| format!("depth-{n}")));

/// What the clock covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Timed {
    /// Fusing all the frames into an empty volume, over their number.
    #[default]
    Frame,
    /// Meshing the volume that they make.
    Mesh,
    /// Fusing them all, and meshing with normals.
    Both,
}

/// The truncation is the default, of 5 spacings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Fusing {
    spacing: f64,
    /// Each frame is resampled to this width, if it is not its own.
    width: Option<usize>,
    timed: Timed,
    color: bool,
    generated: bool,
    /// One pixel of each frame is as far away as a u16 can say.
    outlier: bool,
}

impl Fusing {
    fn shape(&self) -> [usize; 2] {
        let width = self.width.unwrap_or(SHAPE[1]);
        [(width * SHAPE[0]).div_ceil(SHAPE[1]), width]
    }

    pub(super) fn pixels(&self) -> usize {
        FRAMES * self.shape().iter().product::<usize>()
    }

    pub(super) fn repeats(&self) -> usize {
        if self.timed == Timed::Frame { FRAMES } else { 1 }
    }

    /// The samples get finer with the pixels.
    pub(super) fn scale(&mut self, factor: f64) {
        self.width = Some(times(self.shape()[1], factor.sqrt()));
        self.spacing /= factor.sqrt();
    }

    pub(super) fn stand_in(&self) -> Option<Self> {
        (!self.generated && KITCHEN.is_missing()).then(|| Self { generated: true, ..self.clone() })
    }

    pub(super) fn input_only(&self) -> Self {
        Self { spacing: 0.0, timed: Timed::Frame, ..self.clone() }
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let views = if self.generated { &empty_room() } else { KITCHEN.contents()? };
        let [height, width] = self.shape();
        let poses = views.iter().flat_map(|view| view.world_to_camera).flatten().collect();
        let focal = FOCAL * width as f64 / SHAPE[1] as f64;
        let intrinsics = vec![focal, focal, width as f64 / 2.0, height as f64 / 2.0];
        let color = || generate(&[height, width, 3], 3, |pixel, rgb| rgb.fill(pixel as u8));
        let mut inputs = Arrays::default()
            .with("poses", &Buffer::from_vec::<f64>(poses, &[FRAMES, 3, 4]))
            .with("intrinsics", &Buffer::from_vec(intrinsics, &[4]))
            .with("color", self.color.then(color).transpose()?.as_ref());
        for (view, name) in views.iter().zip(&*NAMES) {
            let depth = generate(&[height, width], width, |row, depths| {
                for (column, depth) in depths.iter_mut().enumerate() {
                    *depth = view.millimetres[[row * SHAPE[0] / height, column * SHAPE[1] / width]];
                }
                if self.outlier && row == height / 2 {
                    depths[width / 2] = u16::MAX - 1;
                }
            })?;
            inputs = inputs.with(name, &depth);
        }
        Ok(inputs)
    }

    pub(super) fn call<'a>(&'a self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let bytes = |name: &str| anyhow::Ok(inputs.get(name)?.to_bytes()?);
        let poses: [[[f64; 4]; 3]; FRAMES] = bytemuck::pod_read_unaligned(&bytes("poses")?);
        let [focal, principal]: [[f64; 2]; 2] = bytemuck::pod_read_unaligned(&bytes("intrinsics")?);
        let frame = |(name, pose): (&String, _)| {
            let frame = DepthFrame::from_view(inputs.get(name)?.view(), focal, principal, pose);
            let frame = frame.depth_scale(0.001);
            Ok(if self.color { frame.color_view(inputs.get("color")?.view()) } else { frame })
        };
        let frames: Vec<_> = NAMES.iter().zip(poses).map(frame).collect::<Result<_>>()?;
        let fuse = move || -> Result<(Tsdf, Vec<u64>)> {
            let mut volume = engine.tsdf(&TsdfOptions::new(self.spacing).color(self.color))?;
            let updated = frames.iter().map(|frame| Ok(volume.integrate(frame)?.updated));
            let updated = updated.collect::<Result<_>>()?;
            Ok((volume, updated))
        };
        let mesh = |volume: &Tsdf, normals: bool| {
            let mesh = volume.mesh(&MeshOptions::new(0.0).normals(normals))?;
            Ok(Arrays::default()
                .with("vertices", mesh.vertices.buffer())
                .with("faces", mesh.faces.buffer())
                .with("normals", mesh.normals.as_ref().map(DeviceArray::buffer))
                .with("colors", mesh.attributes.as_ref().map(DeviceArray::buffer)))
        };
        Ok(match self.timed {
            Timed::Mesh => {
                let (volume, _) = fuse()?;
                Box::new(move || mesh(&volume, false))
            }
            Timed::Both => Box::new(move || mesh(&fuse()?.0, true)),
            Timed::Frame => Box::new(move || {
                let (volume, updated) = fuse()?;
                Ok(Arrays::of_volume(volume).with("updated", &Buffer::from_vec(updated, &[FRAMES])))
            }),
        })
    }
}
