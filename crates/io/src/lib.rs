//! Point, volume, mesh and image files for pointmill.
