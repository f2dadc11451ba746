//! Folders of depth frames, as 7-Scenes and TUM RGB-D lay them out.

mod camera;
mod folder;
mod images;
mod lines;
mod listing;
mod seven_scenes;
mod tum;

pub use camera::{intrinsics_from, pose_from};
pub use folder::{DepthFolder, Frame, FrameOptions};
pub use lines::read_numbers;
