//! End-to-end tests: each runs the real program in a folder of its own.

mod attributes;
mod check;
mod columns;
mod damaged;
mod denoise;
#[cfg(target_os = "linux")]
mod drivers;
mod farthest;
mod filters;
mod finishing;
mod formats;
mod frames;
mod fuse;
mod interface;
mod invert;
mod las;
mod manners;
mod meaning;
mod mesh;
mod neighbors;
mod real_data;
mod recordings;
mod render;
mod sample;
mod saved_volumes;
mod stored;
mod support;
mod text;
mod volumes;
mod voxelize;
