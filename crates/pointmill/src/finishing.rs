//! Finishing meshes.
