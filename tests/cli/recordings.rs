//! Folders of depth frames, made for a test.

use std::fs;

use png::{BitDepth, ColorType};

use crate::support::Folder;

pub const IDENTITY: &str = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";
/// No sample lies on a wall at a whole number of decimetres.
pub const WALL_GRID: &str = "--spacing 0.1 --origin 0.05 --truncation 0.2";
pub const ORANGE: [u8; 3] = [255, 128, 0];

pub fn png(side: u32, kind: ColorType, bits: BitDepth, pixel: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_color(kind);
    encoder.set_depth(bits);
    let pixels = pixel.repeat((side * side) as usize);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

pub fn flat_depth(reading: u16) -> Vec<u8> {
    png(8, ColorType::Grayscale, BitDepth::Sixteen, &reading.to_be_bytes())
}

pub fn flat_color(color: [u8; 3]) -> Vec<u8> {
    png(8, ColorType::Rgb, BitDepth::Eight, &color)
}

impl Folder {
    /// An orange wall that faces the camera, in the layout of 7-Scenes. `name` is `FOLDER/FRAME`.
    pub fn add_wall(&self, name: &str, millimetres: u16, pose: &str) {
        let (inner, _) = name.split_once('/').unwrap();
        fs::create_dir_all(self.path(inner)).unwrap();
        self.write(&format!("{inner}/camera-intrinsics.txt"), "8 0 3.5\n0 8 3.5\n0 0 1\n");
        self.write(&format!("{name}.depth.png"), flat_depth(millimetres));
        self.write(&format!("{name}.color.png"), flat_color(ORANGE));
        self.write(&format!("{name}.pose.txt"), pose);
    }

    /// `tum/` in the layout of TUM RGB-D, with times in microseconds from some start. Each image shows
    /// a wall at 1 m, and has its index as its red.
    pub fn add_tum(&self, depths: &[u32], colors: &[u32], poses: &[(u32, &str)]) {
        let stamp =
            |time: u32| format!("{}.{:06}", 1_305_031_102 + time / 1_000_000, time % 1_000_000);
        for (kind, times) in [("depth", depths), ("rgb", colors)] {
            fs::create_dir_all(self.path(&format!("tum/{kind}"))).unwrap();
            let mut list = format!("# {kind}\n# file: 'a.bag'\n# timestamp filename\n");
            for (red, &time) in (0..).zip(times) {
                let name = format!("{kind}/{}.png", stamp(time));
                let image = if kind == "rgb" { flat_color([red, 0, 0]) } else { flat_depth(5000) };
                self.write(&format!("tum/{name}"), image);
                list += &format!("{} {name}\n", stamp(time));
            }
            self.write(&format!("tum/{kind}.txt"), list);
        }
        let lines = poses.iter().map(|&(time, pose)| format!("{} {pose}\n", stamp(time)));
        let header = "# timestamp tx ty tz qx qy qz qw\n".to_string();
        self.write("tum/groundtruth.txt", String::from_iter([header].into_iter().chain(lines)));
    }
}
