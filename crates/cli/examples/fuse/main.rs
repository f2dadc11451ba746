//! Fuses a folder of depth frames into a TSDF that `pointmill mesh` reads.

mod frames;
mod tsdf;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
struct Arguments {
    /// Holds camera-intrinsics.txt, and NAME.depth.png (millimetres) with NAME.pose.txt for each frame
    folder: PathBuf,
    /// The .npz file to write
    output: PathBuf,
    /// The distance between samples, in metres
    #[arg(long, default_value_t = 0.02)]
    spacing: f32,
}

fn main() -> Result<()> {
    let Arguments { folder, output, spacing } = Arguments::parse();
    let frames = frames::read(&folder)?;
    tsdf::fuse(&frames, spacing, &output)?;
    println!("fused {} frames into {}", frames.len(), output.display());
    Ok(())
}
