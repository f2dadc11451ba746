//! Fusing some frames, and what the volume then holds.

use ndarray::{Array1, arr1};
use pointmill::{
    DepthFrame, Engine, ErrorKind, Integrated, MeshOptions, SavedBlocks, Tsdf, TsdfOptions,
};

use super::builders::set;
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output, Refusal};
use crate::reference::fusion::{Depth, Frame, Options, Pixel, Volume};

#[derive(Clone)]
pub(crate) enum Step {
    Fuse(Frame),
    /// A frame that the volume must refuse, and then go on as if it had never come.
    Refuse(Frame, Refusal),
    /// Goes on with a volume that is made from the blocks of this one.
    Restore,
}

#[derive(Clone)]
pub(crate) struct Fusing {
    pub options: Options,
    pub steps: Vec<Step>,
    pub layout: Layout,
    /// Also meshes the samples whose weight is above this.
    pub mesh_above: Option<f64>,
}

impl Fusing {
    pub fn new(options: Options, frames: impl IntoIterator<Item = Frame>) -> Self {
        Self {
            options,
            steps: frames.into_iter().map(Step::Fuse).collect(),
            layout: Layout::Packed,
            mesh_above: None,
        }
    }

    /// The corners of a box with room to spare around every band.
    fn bounds(&self) -> [[i32; 3]; 2] {
        let Options { spacing, origin, .. } = self.options;
        let (truncation, mut ends) = (f64::from(self.options.truncation()), None);
        for step in &self.steps {
            let Step::Fuse(frame) = step else { continue };
            for ((row, column), pixel) in frame.pixels().indexed_iter() {
                let &Pixel::Reading(d) = pixel else { continue };
                for corner in 0..8 {
                    let sign = |bit: usize| if corner >> bit & 1 == 1 { 1.0 } else { -1.0 };
                    let z = (f64::from(d) + sign(2) * truncation).max(0.0);
                    let [x, y] = [(0, column), (1, row)].map(|(axis, pixel)| {
                        (pixel as f64 + sign(axis) / 2.0 - frame.principal[axis])
                            / frame.focal[axis]
                    });
                    let point = in_world(&frame.pose, [x * z, y * z, z]);
                    let [low, high] = ends.get_or_insert([[i32::MAX; 3], [i32::MIN; 3]]);
                    for axis in 0..3 {
                        let index = (point[axis] - origin[axis]) / spacing;
                        let spare = 3.0 + 1e-6 * (index.abs() + (origin[axis] / spacing).abs());
                        low[axis] = low[axis].min((index - spare) as i32);
                        high[axis] = high[axis].max((index + spare) as i32);
                    }
                }
            }
        }
        ends.unwrap_or_default()
    }

    fn engine_options(&self) -> TsdfOptions {
        let Options { spacing, truncation, origin, max_weight, color } = self.options;
        let options = TsdfOptions::new(spacing).origin(origin).color(color);
        set(set(options, truncation, TsdfOptions::truncation), max_weight, TsdfOptions::max_weight)
    }

    fn integrate(&self, volume: &mut Tsdf, frame: &Frame) -> pointmill::Result<Integrated> {
        let (engine, &Frame { focal, principal, pose, .. }) = (&volume.engine().clone(), frame);
        let color =
            frame.color.as_ref().map(|color| self.layout.place(color, engine)).transpose()?;
        let (whole, real);
        let built = match &frame.depth {
            Depth::U16(depth) => {
                whole = self.layout.place(depth, engine)?;
                DepthFrame::new(whole.input(), focal, principal, pose)
            }
            Depth::F32(depth) => {
                real = self.layout.place(depth, engine)?;
                DepthFrame::new(real.input(), focal, principal, pose)
            }
        };
        let built = set(built, color.as_ref(), |built, color| built.color(color.input()));
        let built = set(built, frame.clip, |built, (near, far)| built.clip(near, far));
        volume.integrate(&set(built, frame.depth_scale, DepthFrame::depth_scale))
    }
}

/// Solves `pose * point = posed` by Cramer's rule.
fn in_world(pose: &[[f64; 4]; 3], posed: [f64; 3]) -> [f64; 3] {
    let determinant = |replaced: usize| {
        let m = |row: usize, column: usize| match column % 3 {
            column if column == replaced => posed[row] - pose[row][3],
            column => pose[row][column],
        };
        (0..3)
            .map(|n| m(0, n) * (m(1, n + 1) * m(2, n + 2) - m(1, n + 2) * m(2, n + 1)))
            .sum::<f64>()
    };
    [0, 1, 2].map(|axis| determinant(axis) / determinant(3))
}

/// `counts` are the samples updated, and the pixels missing and clipped.
fn push_step(output: &mut Output, number: usize, counts: Result<[u64; 3], Refusal>) {
    let name = match counts {
        Ok(counts) => {
            return output.push(format_args!("counts {number}"), &arr1(&counts.map(|n| n as i64)));
        }
        // Its message has the sizes of one device.
        Err(Refusal { kind: ErrorKind::OutOfMemory, .. }) => "OutOfMemory".into(),
        Err(refusal) => refusal.to_string(),
    };
    output.push(format_args!("step {number} gives {name}:"), &Array1::<i64>::zeros(0));
}

impl Problem for Fusing {
    fn needs_f64(&self) -> bool {
        false
    }

    fn reference(&self) -> Outcome {
        let [low, high] = self.bounds();
        let (mut volume, mut output) = (Volume::new(self.options, low, high), Output::default());
        for (number, step) in self.steps.iter().enumerate() {
            let counts = match step {
                Step::Fuse(frame) => volume.integrate(frame).map(|updated| {
                    let count =
                        |kind| frame.pixels().iter().filter(|&&pixel| pixel == kind).count();
                    [updated, count(Pixel::Missing) as u64, count(Pixel::Clipped) as u64]
                }),
                Step::Refuse(_, refusal) => Err(refusal.clone()),
                Step::Restore => continue,
            };
            push_step(&mut output, number, counts);
        }
        let blocks = volume.blocks();
        output.push("coords", &blocks.coords);
        output.push("values", &blocks.values);
        output.push("weights", &blocks.weights);
        if self.options.color {
            output.push("colors", &blocks.colors);
            output.push("color_weights", &blocks.color_weights);
        }
        if let Some(min_weight) = self.mesh_above {
            let (mesh, colors) = blocks.mesh(&self.options, min_weight);
            output.push("vertices", &mesh.vertices);
            output.push("faces", &mesh.faces);
            colors.iter().for_each(|colors| output.push("attributes", colors));
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let options = self.engine_options();
        let (mut volume, mut output) = (engine.tsdf(&options)?, Output::default());
        for (number, step) in self.steps.iter().enumerate() {
            let (frame, may_lack_memory) = match step {
                Step::Fuse(frame) => (frame, false),
                Step::Refuse(frame, refusal) => (frame, refusal.kind == ErrorKind::OutOfMemory),
                Step::Restore => {
                    let blocks = volume.blocks()?;
                    let (coords, values) =
                        (blocks.coords.to_ndarray()?, blocks.values.to_ndarray()?);
                    let (coords, values) =
                        (self.layout.place(&coords, engine)?, self.layout.place(&values, engine)?);
                    let colors = blocks.colors.as_ref().zip(blocks.color_weights.as_ref());
                    let saved = SavedBlocks::new(coords.input(), values.input(), &blocks.weights);
                    let saved = set(saved, colors, |saved, (colors, weights)| {
                        saved.colors(colors, weights)
                    });
                    volume = engine.tsdf_from_blocks(&options, saved)?;
                    continue;
                }
            };
            let counts = match self.integrate(&mut volume, frame) {
                Ok(done) => Ok([done.updated, done.missing as u64, done.clipped as u64]),
                Err(error) if error.kind() == ErrorKind::OutOfMemory && !may_lack_memory => {
                    Err(error)?
                }
                Err(error) => Err(error.into()),
            };
            push_step(&mut output, number, counts);
        }
        let blocks = volume.blocks()?;
        output.fetch("coords", &blocks.coords)?;
        output.fetch("values", &blocks.values)?;
        output.fetch("weights", &blocks.weights)?;
        output.fetch("colors", &blocks.colors)?;
        output.fetch("color_weights", &blocks.color_weights)?;
        if let Some(min_weight) = self.mesh_above {
            let mesh = volume.mesh(&MeshOptions::new(0.0).min_weight(min_weight))?;
            output.fetch("vertices", &mesh.vertices)?;
            output.fetch("faces", &mesh.faces)?;
            output.fetch("attributes", &mesh.attributes)?;
        }
        Ok(output)
    }
}
