//! The camera: given by its numbers, or chosen for the cloud.

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};
use glam::{DAffine3, DMat3, DVec3};
use pointmill::{Camera, Image};
use pointmill_io::{Cloud, Coordinates, Format};

use super::fit::Subject;
use crate::flags::{camera, numbers};
use crate::summary::Summary;

/// Degrees above the horizon, and away from facing the cloud's long side.
const OBLIQUE: [f64; 2] = [25.0, 35.0];
/// The same for a small object, which is seen almost from the front.
const PORTRAIT: [f64; 2] = [12.0, 10.0];
/// In the file's unit, which is most often the metre.
const LARGEST_OBJECT: f64 = 2.5;

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    Top,
    Front,
    Back,
    Left,
    Right,
}

#[derive(Clone, Copy, ValueEnum)]
enum Up {
    X,
    Y,
    Z,
    #[value(name = "-x")]
    MinusX,
    #[value(name = "-y")]
    MinusY,
    #[value(name = "-z")]
    MinusZ,
}

#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraFlags {
    /// Look straight at one side, without perspective
    #[arg(long, value_name = "SIDE")]
    view: Option<Side>,
    /// Look from this many degrees around the up axis, from the front, and above the horizon
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = numbers::exactly::<2>)]
    #[arg(allow_hyphen_values = true, conflicts_with = "view")]
    orbit: Option<[f64; 2]>,
    /// The axis that points up [default: z; y for a small object; -y for a depth camera's points]
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<Up>,
    /// Enlarge the middle of the picture
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = numbers::positive)]
    zoom: f64,
    /// An OpenCV pinhole camera: FX,FY,CX,CY in pixels, or a text file of its 3 x 3 matrix
    #[arg(long, value_name = "NUMBERS|FILE", value_parser = camera::intrinsics, conflicts_with_all = ["view", "orbit", "zoom"])]
    intrinsics: Option<[f64; 4]>,
    /// That camera's camera-to-world matrix, 3 x 4 or 4 x 4: its numbers row by row, or a text file
    #[arg(long, value_name = "NUMBERS|FILE", value_parser = pose, allow_hyphen_values = true, requires = "intrinsics")]
    pose: Option<DAffine3>,
}

fn pose(text: &str) -> Result<DAffine3, String> {
    let rows = camera::pose(text)?;
    Ok(DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column]))))
}

pub struct View {
    pub camera: Camera,
    pub up: DVec3,
    /// A place in the middle of the points.
    pub centre: DVec3,
    /// Pixels for each unit of length, at depth 1 if there is perspective.
    focal: f64,
    perspective: bool,
    pub shorter_side: usize,
    /// Whether this is the depth camera that recorded the points.
    pub is_sensor: bool,
}

impl View {
    /// Only its scale has a meaning.
    pub fn of_projected_points(image: Image) -> Self {
        let focal = image.height.min(image.width) as f64 / 2.0;
        Self::new(image, false, [focal, focal, 0.0, 0.0], DAffine3::IDENTITY, DVec3::Z, DVec3::ZERO)
    }

    fn new(
        image: Image,
        perspective: bool,
        [fx, fy, cx, cy]: [f64; 4],
        to_camera: DAffine3,
        up: DVec3,
        centre: DVec3,
    ) -> Self {
        let lens = if perspective { Camera::pinhole } else { Camera::orthographic };
        let columns = to_camera.to_cols_array_2d();
        let camera = lens(image, [fx, fy], [cx, cy])
            .pose([0, 1, 2].map(|row| columns.map(|column| column[row])));
        Self {
            camera,
            up,
            centre,
            focal: fx,
            perspective,
            is_sensor: false,
            shorter_side: image.height.min(image.width),
        }
    }

    /// The length that one pixel covers at `depth`.
    pub fn pixel_size(&self, depth: f32) -> f32 {
        (if self.perspective { depth } else { 1.0 }) / self.focal as f32
    }
}

impl Up {
    /// The directions to the right, away from the viewer and up, seen from the front.
    fn frame(self) -> DMat3 {
        let (right, up) = match self {
            Self::X => (DVec3::Y, DVec3::X),
            Self::Y => (DVec3::X, DVec3::Y),
            Self::Z => (DVec3::X, DVec3::Z),
            Self::MinusX => (DVec3::Y, -DVec3::X),
            Self::MinusY => (DVec3::X, -DVec3::Y),
            Self::MinusZ => (DVec3::X, -DVec3::Z),
        };
        DMat3::from_cols(right, up.cross(right), up)
    }
}

impl CameraFlags {
    /// Longitude and latitude are first turned into metres, in `cloud`.
    pub fn place(
        &self,
        cloud: &mut Cloud,
        path: &Path,
        image: Image,
        summary: &mut Summary,
    ) -> Result<View> {
        let mut subject = Subject::of(cloud.coordinates());
        if let Some(intrinsics) = self.intrinsics {
            let to_camera = self.pose.unwrap_or(DAffine3::IDENTITY).inverse();
            let up = self.up.unwrap_or(Up::Z).frame().z_axis;
            return Ok(View::new(image, true, intrinsics, to_camera, up, subject.centre()));
        }
        if let Some(metres) = subject.metres_per_degree() {
            let scaled =
                cloud.coordinates().iter().map(|point| (DVec3::from(point) * metres).to_array());
            cloud.set_coordinates(Coordinates::F64(scaled.collect()))?;
            subject = Subject::of(cloud.coordinates());
            summary.warn("x and y were taken to be longitude and latitude, and z to be metres");
        }
        let is_survey =
            Format::of(path, &[Format::Las, Format::Laz, Format::E57, Format::Pts, Format::Raw])
                .is_ok();
        let from_depth_camera = !is_survey && subject.fills_a_view_from_the_origin();
        let is_object = Format::of(path, &[Format::Ply, Format::Pcd]).is_ok()
            && subject.is_upright_within(LARGEST_OBJECT);
        let up = self.up.unwrap_or(match (from_depth_camera, is_object) {
            (true, _) => Up::MinusY,
            (_, true) => Up::Y,
            _ => Up::Z,
        });
        let frame = up.frame();
        let [azimuth, elevation] = match (self.view, self.orbit) {
            (Some(Side::Top), _) => [0.0, 90.0],
            (Some(Side::Front), _) => [0.0, 0.0],
            (Some(Side::Right), _) => [90.0, 0.0],
            (Some(Side::Back), _) => [180.0, 0.0],
            (Some(Side::Left), _) => [-90.0, 0.0],
            (None, Some(angles)) => angles,
            (None, None) if from_depth_camera => [0.0, 0.0],
            (None, None) if is_object => PORTRAIT,
            (None, None) => [subject.long_direction(frame).round() + OBLIQUE[0], OBLIQUE[1]],
        };
        summary
            .add("up", up.to_possible_value().map(|value| value.get_name().to_owned()))
            .add("orbit", [azimuth, elevation]);

        // The camera's x, y and z point right, down and forward.
        let level = DMat3::from_cols(DVec3::X, -DVec3::Z, DVec3::Y);
        let turn = DMat3::from_rotation_z(azimuth.to_radians())
            * DMat3::from_rotation_x(-elevation.to_radians());
        let perspective = self.view.is_none();
        let is_sensor =
            from_depth_camera && perspective && self.orbit.is_none() && self.up.is_none();
        let axes = frame * turn * level;
        let eye = if is_sensor {
            DVec3::ZERO
        } else {
            subject.centre() - axes.z_axis * subject.viewing_distance(perspective)
        };
        let to_camera = DAffine3::from_mat3_translation(axes, eye).inverse();
        let intrinsics = subject.framing(to_camera, perspective, image, self.zoom);
        let view =
            View::new(image, perspective, intrinsics, to_camera, frame.z_axis, subject.centre());
        Ok(View { is_sensor, ..view })
    }
}
