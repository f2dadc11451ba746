//! Fuses five frames from a camera that slides along a wall, and meshes what it has seen.

use pointmill::{DepthFrame, Engine, MeshOptions, TsdfOptions, ndarray::Array2};

fn main() -> pointmill::Result<()> {
    let mut volume = Engine::new()?.tsdf(&TsdfOptions::new(0.02))?;
    let millimetres = Array2::from_elem((240, 320), 1500u16);
    for x in [0.0, 0.2, 0.4, 0.6, 0.8] {
        let world_to_camera = [[1.0, 0.0, 0.0, -x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        let frame = DepthFrame::new(&millimetres, [290.0; 2], [159.5, 119.5], world_to_camera);
        println!("{} samples updated", volume.integrate(&frame.depth_scale(0.001))?.updated);
    }
    println!("{} faces", volume.mesh(&MeshOptions::new(0.0))?.faces.shape()[0]);
    Ok(())
}
