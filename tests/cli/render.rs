//! `render`

use pointmill_io::{Cloud, Coordinates};
use serde_json::json;

use crate::support::{Folder, assert_warns, ply};

const BACKGROUND: [u8; 3] = [0x14, 0x17, 0x1c];

pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn read(folder: &Folder, name: &str) -> Self {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(folder.bytes(name))).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        Self { width, pixels: bytes.as_chunks().0.to_vec() }
    }

    fn at(&self, row: usize, column: usize) -> [u8; 3] {
        self.pixels[row * self.width + column]
    }

    /// The share of the pixels that are not background.
    pub fn covered(&self) -> f64 {
        self.pixels.iter().filter(|&&pixel| pixel != BACKGROUND).count() as f64
            / self.pixels.len() as f64
    }

    /// The row and column of the first pixel of this colour.
    fn find(&self, color: [u8; 3]) -> [usize; 2] {
        let index = self.pixels.iter().position(|&pixel| pixel == color).unwrap();
        [index / self.width, index % self.width]
    }
}

fn draw(folder: &Folder, flags: &str) -> Picture {
    folder.run(&format!("render {flags} -o out.png"));
    Picture::read(folder, "out.png")
}

/// A square of 60 x 60 points at map coordinates, with heights from `height`.
fn ground(height: fn(f64, f64) -> f64, strays: &[[f64; 3]]) -> Folder {
    let points = (0..3600)
        .map(|index| [f64::from(index % 60), f64::from(index / 60)])
        .map(|[x, y]| [x + 600000.0, y + 5400000.0, height(x, y)]);
    let folder = Folder::new();
    folder.write_cloud(
        "in.ply",
        &Cloud::new(Coordinates::F64(points.chain(strays.iter().copied()).collect())),
    );
    folder
}

#[test]
fn a_surface_fills_the_picture_without_holes_despite_strays() {
    let folder = ground(|_, _| 0.0, &[[0.0; 3], [f64::NAN; 3], [1e12, 5400000.0, 3.0]]);
    let picture = draw(&folder, "in.ply --view top --image 200x200");
    assert!((10..190).all(|row| (10..190).all(|column| picture.at(row, column) != BACKGROUND)));
    assert_eq!(picture.at(0, 0), BACKGROUND);
    assert!((0.2..0.8).contains(&draw(&folder, "in.ply --image 320x200").covered()));
    assert!(draw(&folder, "in.ply --view top --image 200x200 --radius 0.6").covered() < 0.5);
}

#[test]
fn shading_darkens_a_hollow_and_leaves_a_plain() {
    let folder = ground(|x, _| if (x - 30.0).abs() < 2.0 { -5.0 } else { 0.0 }, &[]);
    let [shaded, flat] = ["", "--flat"]
        .map(|flag| draw(&folder, &format!("in.ply --view top --image 200x200 --color y {flag}")));
    assert_eq!(shaded.at(100, 40), flat.at(100, 40));
    assert!(shaded.at(100, 101)[1] < flat.at(100, 101)[1] - 20);
}

#[test]
fn views_have_the_right_handedness_and_the_files_colours() {
    let folder = Folder::new();
    folder.write("in.xyz", "0 0 0 255 255 255\n9 1 1 255 0 0\n1 9 2 0 255 0\n2 2 9 0 0 255\n");
    let (red, green, blue) = ([255, 0, 0], [0, 255, 0], [0, 0, 255]);
    let views = [
        ("--view top", red, green),
        ("--view front", red, blue),
        ("--view right", green, blue),
        ("--orbit 0,0 --up y", red, green),
    ];
    for (flags, rightmost, topmost) in views {
        let picture = draw(&folder, &format!("in.xyz {flags} --image 100x100 --radius 2 --flat"));
        let places = [red, green, blue, [255; 3]].map(|color| picture.find(color));
        assert_eq!(
            places.iter().max_by_key(|[_, column]| column),
            Some(&picture.find(rightmost)),
            "{flags}"
        );
        assert_eq!(places.iter().min(), Some(&picture.find(topmost)), "{flags}");
    }
}

#[test]
fn an_attribute_goes_through_the_colour_map() {
    let folder = Folder::new();
    folder.write("in.csv", "x,y,z,power\n0.5,0,1,10\n-0.5,0,1,30\n");
    let picture = draw(
        &folder,
        "in.csv --ndc --image 8x8 --radius 2 --color Power --colormap gray --background ff0000 --flat",
    );
    assert_eq!([picture.at(0, 0), picture.at(4, 6)], [[255, 0, 0], [255; 3]]);
    assert!(picture.at(4, 1)[0] < 60);
    folder.fails("render in.csv -o none.png --color ring", &["\"ring\"", "power"]);
    folder.fails("render in.csv -o none.png --color rgb", &["no red"]);
}

#[test]
fn a_given_camera_puts_a_point_on_its_opencv_pixel() {
    let folder = Folder::new();
    folder.write("in.xyz", "600001 4.5 0.25\n");
    folder.write("k.txt", "40 0 10\n0 40 8\n0 0 1\n");
    // At (600000, 0.5, 0), facing +y with z up, so the point is at (1, -0.25, 4).
    folder.write("pose.txt", "\u{feff}1 0 0 600000\r\n0 0 1 0.5\r\n0 -1 0 0\r\n0 0 0 1\r\n");
    for camera in ["k.txt --pose pose.txt", "40,40,10,8 --pose 1,0,0,600000,0,0,1,0.5,0,-1,0,0"] {
        folder.run(&format!(
            "render in.xyz -o out.npz --image 32x16 --radius 0.6 --intrinsics {camera}"
        ));
        let depth = folder.arrays("out.npz").numbers("depth");
        let hit = Vec::from_iter((0..depth.len()).filter(|&pixel| depth[pixel] == 4.0));
        assert_eq!(hit, [5 * 32 + 20, 6 * 32 + 20]);
    }
    folder.is_wrong_usage("render in.xyz -o none.png --intrinsics pose.txt", &["fx,fy,cx,cy"]);
}

#[test]
fn projected_points_give_fragments_or_bins() {
    let folder = Folder::new();
    folder.write("in.xyz", "0.25 0.25 -1\n0.25 0.25 50\n0.25 0.25 3\n0.25 0.25 0.2\n");
    let line = "render in.xyz -o out.npz --ndc --image 4x4 --radius 0.2";
    for (flags, nearest, clipped) in
        [("", [3, 2, 1, -1], 1), ("--near 1 --far 10", [2, -1, -1, -1], 3)]
    {
        assert_eq!(folder.run(&format!("{line} -k 4 {flags}"))["dropped"]["clipped"], clipped);
        let arrays = folder.arrays("out.npz");
        assert_eq!(arrays.0["distance2"].shape(), [1, 4, 4, 4]);
        assert_eq!(arrays.integers("indices")[20..24], nearest);
    }
    folder.run(&format!("{line} --bin-size 2"));
    let bins = folder.arrays("out.npz");
    assert_eq!(
        [bins.integers("point_indices"), bins.integers("row_splits")],
        [vec![1, 2, 3], vec![0, 0, 0, 0, 3]]
    );
}

#[test]
fn clouds_without_extent_still_give_a_picture() {
    let folder = Folder::new();
    for (text, is_seen) in [
        ("", false),
        ("nan 0 0\n", false),
        ("5 5 5\n", true),
        ("0 0 0\n0 0 1\n", true),
        ("1 1 1\n1 1 1\n", true),
    ] {
        folder.write("in.xyz", text);
        for flags in ["", "--view top -k 3"] {
            let summary = folder.run(&format!("render in.xyz -o out.png --image 64x64 {flags}"));
            assert_eq!(
                Picture::read(&folder, "out.png").covered() > 0.0,
                is_seen,
                "{text:?} {flags}"
            );
            assert_eq!(
                summary["warnings"]
                    .as_array()
                    .unwrap()
                    .contains(&json!("no point is in the picture")),
                !is_seen
            );
        }
    }
}

#[test]
fn las_classes_have_their_usual_colours_and_ignored_faces_are_told() {
    let folder = Folder::new();
    for (class, is_usual) in [
        (2, (|[red, green, blue]| red > green && green > blue) as fn([u8; 3]) -> bool),
        (5, |[red, green, blue]| green > red.max(blue) + 50),
        (9, |[red, green, blue]| blue > red.max(green) + 50),
    ] {
        let mesh = ply("uchar classification", &[&format!("0 0 1 {class}\n3 0 0 0")]);
        let faces = "element face 1\nproperty list uchar int vertex_indices\nend_header";
        folder.write("in.ply", mesh.replace("end_header", faces));
        let flags = "--ndc --image 3x3 --radius 9 --flat --color classification";
        assert_warns(&folder.run(&format!("render in.ply -o out.png {flags}")), "1 faces");
        let color = Picture::read(&folder, "out.png").at(1, 1);
        assert!(is_usual(color), "class {class} is {color:?}");
    }
}
