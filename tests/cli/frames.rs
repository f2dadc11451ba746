//! Reading folders of depth frames.

use std::fs;

use png::{BitDepth, ColorType};
use pointmill_io::{DepthFolder, Frame, FrameOptions, Result};

use crate::recordings::{IDENTITY, ORANGE, png};
use crate::support::{Folder, data};

fn read(folder: &Folder, name: &str) -> Result<(DepthFolder, Vec<Frame>)> {
    let options = match name {
        "tum" => FrameOptions::default().intrinsics([8.0, 8.0, 3.5, 3.5]),
        _ => FrameOptions::default(),
    };
    let opened = DepthFolder::open(folder.path(name), &options)?;
    let frames = opened.frames().collect::<Result<_>>()?;
    Ok((opened, frames))
}

#[track_caller]
fn refuses(folder: &Folder, name: &str, phrases: &[&str]) {
    let message = read(folder, name).unwrap_err().to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
}

#[test]
fn frames_come_in_the_order_of_their_numbers_and_those_without_a_pose_are_counted() {
    let folder = Folder::new();
    folder.add_wall("in/frame-10", 10, IDENTITY);
    folder.add_wall("in/Frame-9", 9, "0 0 2 1\n2 0 0 2\n0 2 0 3\n");
    folder.add_wall("in/frame-11", 11, &"-INF -INF -INF -INF\n".repeat(4));
    folder.add_wall("in/frame-12", 12, IDENTITY);
    folder.add_wall("in/._frame-13", 13, "a resource fork");
    fs::remove_file(folder.path("in/frame-12.pose.txt")).unwrap();
    fs::remove_file(folder.path("in/frame-10.color.png")).unwrap();
    fs::rename(folder.path("in/camera-intrinsics.txt"), folder.path("camera-intrinsics.txt"))
        .unwrap();

    let (opened, frames) = read(&folder, "in").unwrap();
    assert_eq!([opened.len(), opened.without_pose(), opened.without_color()], [2, 2, 1]);
    assert_eq!([frames[0].depth[[7, 7]], frames[1].depth[[0, 0]]], [9, 10]);
    assert_eq!(frames[0].color.as_ref().unwrap().as_slice().unwrap()[..3], ORANGE);
    assert_eq!((frames[0].intrinsics, frames[0].depth_scale), ([8.0, 8.0, 3.5, 3.5], 0.001));
    assert_eq!(
        frames[0].pose,
        [[0.0, 0.5, 0.0, -1.0], [0.0, 0.0, 0.5, -1.5], [0.5, 0.0, 0.0, -0.5]]
    );
}

#[test]
fn tum_frames_are_paired_by_the_nearest_time_within_20_ms() {
    let folder = Folder::new();
    let [first, second] = ["1 0 0 0 0 0 1", "2 0 0 0 0 0 1"];
    // A quarter turn about z, with the real part last and rounded as the data set does.
    let turned = "1 2 3 0 0 0.7071 0.7071";
    let poses = [(90_000, first), (105_000, second), (220_000, turned), (320_001, first)];
    folder.add_tum(&[200_000, 100_000, 300_000], &[85_000, 110_000, 179_999], &poses);

    let (opened, frames) = read(&folder, "tum").unwrap();
    assert_eq!([opened.len(), opened.without_pose(), opened.without_color()], [2, 1, 1]);
    assert_eq!(f64::from(frames[0].depth[[0, 0]]) * frames[0].depth_scale, 1.0);
    assert_eq!((frames[0].pose[0][3], frames[0].color.as_ref().unwrap()[[0, 0, 0]]), (-2.0, 1));
    let expected = [0.0, 1.0, 0.0, -2.0, -1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, -3.0];
    assert!(frames[1].pose.as_flattened().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12));

    // As a spreadsheet on Windows saves them.
    for name in ["tum/depth.txt", "tum/groundtruth.txt"] {
        let text = folder.text(name).replace("# timestamp", "Timestamp").replace(' ', ";");
        folder.write(name, format!("\u{feff}{};;\r\n", text.replace('\n', "\r\n")));
    }
    assert_eq!(read(&folder, "tum").unwrap().1, frames);
}

#[test]
fn a_fault_in_a_tum_folder_is_named_with_its_line() {
    for (pose, phrase) in [
        ((0, "0 0 0 0 0 1"), "line 2: a line must be the 8 numbers"),
        ((0, "0 0 0 0 0 0 0"), "line 2: the quaternion 0 0 0 0 has the length 0"),
        ((0, "0 0 zero 0 0 0 1"), "line 2: \"zero\" is not a number"),
        ((0, "nan nan nan 0 0 0 1"), "groundtruth.txt lists no finite pose"),
        ((5_000_000, "0 0 0 0 0 0 1"), "groundtruth.txt at 1305031107 s"),
    ] {
        let folder = Folder::new();
        folder.add_tum(&[0], &[], &[pose]);
        refuses(&folder, "tum", &[phrase]);
        fs::remove_dir_all(folder.path("tum/depth")).unwrap();
        refuses(&folder, "tum", &["depth.txt: line 4: there is no image"]);
    }
    let folder = Folder::new();
    folder.add_tum(&[], &[], &[(0, "0 0 0 0 0 0 1")]);
    refuses(&folder, "tum", &["depth.txt lists no image"]);
}

#[test]
fn a_fault_in_a_frame_is_named_with_its_file() {
    let grey = |side, bits, pixel: &[u8]| png(side, ColorType::Grayscale, bits, pixel);
    for (name, bytes, phrase) in [
        ("a.pose.txt", b"1 0 0 0\n0 1 0 0\n0 0 0 0\n".to_vec(), "no inverse"),
        ("a.pose.txt", b"1 0 0 0\n0 1 0 0\n0 0 1 0\n5 6 7 1".to_vec(), "16 that end in 0 0 0 1"),
        ("a.pose.txt", Vec::new(), "but it is 0 numbers"),
        ("camera-intrinsics.txt", b"8 0 0\n0 8 0\n3.5 3.5 1".to_vec(), "fx 0 cx"),
        ("a.depth.png", grey(8, BitDepth::Eight, &[9]), "must be 16-bit grey"),
        ("a.depth.png", grey(8, BitDepth::Sixteen, &[9, 9])[..50].to_vec(), "damaged or cut off"),
        ("a.color.png", grey(9, BitDepth::Eight, &[9]), "9 x 9 pixels"),
    ] {
        let folder = Folder::new();
        folder.add_wall("in/a", 1000, IDENTITY);
        folder.write(&format!("in/{name}"), bytes);
        refuses(&folder, "in", &[name, phrase]);
    }
    refuses(&Folder::new(), ".", &["7-Scenes", "TUM RGB-D"]);
}

#[test]
fn grey_and_transparent_images_are_colour_too() {
    let folder = Folder::new();
    folder.add_wall("in/a", 1000, IDENTITY);
    for (kind, bits, pixel, color) in [
        (ColorType::Grayscale, BitDepth::Sixteen, &[7, 0][..], [7, 7, 7]),
        (ColorType::Rgba, BitDepth::Eight, &[1, 2, 3, 4], [1, 2, 3]),
    ] {
        folder.write("in/a.color.png", png(8, kind, bits, pixel));
        let pixels = read(&folder, "in").unwrap().1.remove(0).color.unwrap();
        assert_eq!(pixels.as_slice().unwrap(), color.repeat(64));
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn real_frames_have_the_readings_that_another_reader_finds_and_a_cut_jpeg_is_refused() {
    let expected = fs::read(data().join("expected.json")).unwrap();
    let expected: serde_json::Value = serde_json::from_slice(&expected).unwrap();
    let opened = DepthFolder::open(data().join("rgbd"), &FrameOptions::default()).unwrap();
    assert_eq!([opened.len(), opened.without_color()], [10, 0]);
    for frame in opened.frames().map(Result::unwrap) {
        let name = format!("rgbd/{}", frame.path.file_name().unwrap().display());
        let readings = frame.depth.iter().filter(|&&reading| reading > 0).count();
        assert_eq!(expected[name]["valid_pixels"], readings);
    }

    let names = ["depth.png", "pose.txt", "color.jpg"].map(|it| format!("rgbd/frame-000000.{it}"));
    let folder =
        Folder::with_data(&[&names[0], &names[1], &names[2], "rgbd/camera-intrinsics.txt"]);
    let jpeg = folder.bytes("frame-000000.color.jpg");
    for len in [0, 100, jpeg.len() / 2] {
        folder.write("frame-000000.color.jpg", &jpeg[..len]);
        refuses(&folder, ".", &["color.jpg", "damaged or cut off"]);
    }
}
