//! Finishing a mesh: dropping its stray parts, smoothing it, and telling whether it is watertight.
//!
//! These work on a [`Surface`], which is a mesh of any origin in the host's memory. They give the
//! same bytes with every engine and any number of threads. After an error the surface is as it was.
//!
//! ```
//! use pointmill::finishing::{self, PartOptions, Surface};
//! use pointmill::{Engine, Inside, MeshOptions, Volume, ndarray::{Array3, s}};
//!
//! let mut labels = Array3::<u16>::zeros((12, 12, 12));
//! labels.slice_mut(s![1..8, 1..8, 1..8]).fill(7);
//! labels[[10, 10, 10]] = 7;
//!
//! let engine = Engine::new()?;
//! let region = finishing::label_region(labels.view(), 7)?;
//! let options = MeshOptions::new(0.5).inside(Inside::Above);
//! let mesh = engine.marching_cubes(Volume::from_samples(&region), &options)?;
//! let mut surface = Surface::from_mesh(&mesh)?;
//! finishing::keep_parts(&mut surface, &PartOptions::default().largest(true))?;
//! finishing::smooth(&engine, &mut surface, 10)?;
//!
//! let topology = finishing::topology(&surface)?;
//! assert!(topology.parts == 1 && topology.is_watertight());
//! # Ok::<(), pointmill::Error>(())
//! ```

mod parts;
pub(crate) mod smoothing;
mod surface;
mod topology;

use ndarray::{Array3, ArrayView3, Zip};
use pointmill_core::{Result, host_vec};

pub use parts::{KeptParts, PartOptions, keep_parts};
pub use smoothing::smooth;
pub use surface::Surface;
pub use topology::{Topology, topology};

/// 1 where `labels` holds `label`, and 0 elsewhere. Mesh it at 0.5, with the inside above.
pub fn label_region<T: PartialEq>(labels: ArrayView3<'_, T>, label: T) -> Result<Array3<u8>> {
    let mut region =
        Array3::from_shape_vec(labels.dim(), host_vec(labels.len())?).expect("its own length");
    Zip::from(&mut region)
        .and(labels)
        .for_each(|inside, other| *inside = u8::from(*other == label));
    Ok(region)
}
