//! What fusion refuses.

use ndarray::{Array2, Array3, Array4, Array5, array};
use pointmill::{DepthFrame, Engine, ErrorKind, MeshOptions, SavedBlocks, TsdfOptions};

use super::scenes::{IDENTITY, WALL, aimed, facing, spaced, wall};
use crate::case::Call;
use crate::cases::refusals::{invalid, repeated};
use crate::output::Refusal;
use crate::problems::{Fusing, Step};
use crate::reference::fusion::{Depth, Frame, Options};

fn bad_options(message: &str, options: TsdfOptions) -> Call {
    invalid(message, move |engine| engine.tsdf(&options))
}

fn fuse(engine: &Engine, options: TsdfOptions, frame: DepthFrame<'_>) -> pointmill::Result<()> {
    engine.tsdf(&options)?.integrate(&frame).map(drop)
}

fn bad_frame(message: &str, frame: impl Fn() -> DepthFrame<'static> + 'static) -> Call {
    invalid(message, move |engine| fuse(engine, TsdfOptions::new(0.1).color(true), frame()))
}

fn camera(focal: [f64; 2], principal: [f64; 2], pose: [[f64; 4]; 3]) -> DepthFrame<'static> {
    DepthFrame::new(repeated(&1.0f32, (2, 3)), focal, principal, pose)
}

fn plain() -> DepthFrame<'static> {
    camera([8.0; 2], [1.0; 2], IDENTITY)
}

pub(super) fn parameters() -> Vec<Call> {
    let (options, positive) =
        (|| TsdfOptions::new(0.1), "but it must be positive and finite as an f32");
    let posed = |row: [f64; 4]| move || camera([8.0; 2], [1.0; 2], [IDENTITY[0], IDENTITY[1], row]);
    let pose = "the pose is [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0],";
    let singular = "but it must not be singular, or nearly so";
    vec![
        bad_options(&format!("spacing is 1e-50, {positive}"), TsdfOptions::new(1e-50)),
        bad_options(&format!("spacing is NaN, {positive}"), TsdfOptions::new(f64::NAN)),
        bad_options(&format!("truncation is -1.0, {positive}"), options().truncation(-1.0)),
        bad_options(
            "origin is [0.0, 1e39, 0.0], but it must be finite as an f32",
            options().origin([0.0, 1e39, 0.0]),
        ),
        bad_options(
            "max_weight is 0.0, but it must be positive as an f32",
            options().max_weight(0.0),
        ),
        bad_frame(&format!("fy is -8.0, {positive}"), || camera([8.0, -8.0], [1.0; 2], IDENTITY)),
        bad_frame("the principal point is [inf, 1.0], but it must be finite as an f32", || {
            camera([8.0; 2], [f64::INFINITY, 1.0], IDENTITY)
        }),
        bad_frame(
            &format!("{pose} [0.0, 0.0, 1.0, NaN]], but it must be finite as an f32"),
            posed([0.0, 0.0, 1.0, f64::NAN]),
        ),
        bad_frame(
            &format!("{pose} [1.0, 1.0, 0.0, 0.0]], {singular}"),
            posed([1.0, 1.0, 0.0, 0.0]),
        ),
        bad_frame(
            &format!("{pose} [1.0, 1.0, 1e-6, 0.0]], {singular}"),
            posed([1.0, 1.0, 1e-6, 0.0]),
        ),
        bad_frame(
            "the camera's distance from zero, by way of origin, is 5.0e7 spacings, but f32 cannot \
             place samples so far out; move the scene nearer to zero",
            posed([0.0, 0.0, 1.0, 5e6]),
        ),
        bad_frame(&format!("depth_scale is 0.0, {positive}"), || plain().depth_scale(0.0)),
        bad_frame(
            "depth_scale is not set, but a u16 image needs it: 0.001 turns millimetres into metres",
            || DepthFrame::new(repeated(&1u16, (2, 3)), [8.0; 2], [1.0; 2], IDENTITY),
        ),
        bad_frame("near is 2.0, but it must be at most far, which is 1.0", || {
            plain().clip(2.0, 1.0)
        }),
        bad_frame("the type of depth is f64, but it must be u16 or f32", || {
            DepthFrame::from_view(repeated(&1.0f64, (2, 3)).into(), [8.0; 2], [1.0; 2], IDENTITY)
        }),
        bad_frame(
            "the shape of depth is [1, 16385], but it must be at most 16384 on each side",
            || DepthFrame::new(repeated(&1.0f32, (1, 16_385)), [8.0; 2], [1.0; 2], IDENTITY),
        ),
        bad_frame(
            "the shape of color is [3, 2, 3], but it must be [2, 3, 3], to match the depth image",
            || plain().color(repeated(&0u8, (3, 2, 3))),
        ),
        invalid(
            "spacing is set, but this volume has its own spacing and origin; a pose can move its mesh",
            move |engine| engine.tsdf(&options())?.mesh(&MeshOptions::new(0.0).spacing(2.0)),
        ),
        invalid("color is given, but the volume was made without color", move |engine| {
            fuse(engine, options(), plain().color(&Array3::zeros((2, 3, 3))))
        }),
        invalid(
            "truncation is 50000.0, but with a spacing of 0.1 and focal lengths of [8.0, 8.0], the \
             band of any reading would fill the memory",
            move |engine| fuse(engine, options().truncation(5e4), plain()),
        ),
    ]
}

/// Two blocks with colour, which a case spoils.
struct Saved {
    coords: Array2<i32>,
    values: Array4<f32>,
    weights: Array4<f32>,
    colors: Option<Array5<f32>>,
}

pub(super) fn blocks() -> Vec<Call> {
    let spoiled = |message: &str, spoil: fn(&mut Saved)| {
        invalid(message, move |engine| {
            let ones = Array4::ones((2, 8, 8, 8));
            let mut saved = Saved {
                coords: array![[0, -1 << 20, 1 << 20], [1, 2, 3]],
                values: ones.clone(),
                weights: ones.clone(),
                colors: Some(Array5::zeros((2, 8, 8, 8, 3))),
            };
            spoil(&mut saved);
            let blocks = SavedBlocks::new(&saved.coords, &saved.values, &saved.weights);
            let blocks =
                saved.colors.iter().fold(blocks, |blocks, colors| blocks.colors(colors, &ones));
            engine.tsdf_from_blocks(&TsdfOptions::new(0.1).color(true), blocks)
        })
    };
    vec![
        spoiled("the shape of coords is [2, 2], but it must be [n, 3]", |saved| {
            saved.coords = Array2::zeros((2, 2))
        }),
        spoiled("the shape of weights is [1, 8, 8, 8], but it must be [2, 8, 8, 8]", |saved| {
            saved.weights = Array4::ones((1, 8, 8, 8));
        }),
        spoiled("colors is missing, but the options ask for color", |saved| saved.colors = None),
        spoiled(
            "coords[1] is [1, 1048577, 3], but each must be from -1048576 to 1048576",
            |saved| {
                saved.coords[[1, 1]] = (1 << 20) + 1;
            },
        ),
        spoiled(
            "coords[1] is [4, 4, 4], but so is coords[0], and no block may be repeated",
            |saved| saved.coords.fill(4),
        ),
        spoiled("values[1, 2, 3, 4] is NaN, but it must be finite", |saved| {
            saved.values[[1, 2, 3, 4]] = f32::NAN
        }),
        spoiled("weights[0, 7, 0, 1] is -1.0, but it must be finite and not negative", |saved| {
            saved.weights[[0, 7, 0, 1]] = -1.0;
        }),
    ]
}

/// Each is refused between two good frames, and most of its pixels would have updated samples.
pub(super) fn frames() -> Vec<Call> {
    let between_walls = |label: &str, frame: Frame, kind: ErrorKind, message: String| {
        let mut fusing = Fusing::new(WALL, [wall(1000), wall(1100)]);
        fusing.steps.insert(1, Step::Refuse(frame, Refusal { kind, message }));
        Call::new(label, fusing)
    };
    let too_far = |reading: &str| {
        format!(
            "depth[2, 5] is {reading} in world units, but beyond about 6.5e3 a reading's band would \
             fill the memory or leave the volume; check depth_scale, or set far"
        )
    };
    let stray = |(row, column)| if row >= 2 && column == 5 { 1e30 } else { 1.0 };
    let whole = Array2::from_shape_fn((8, 8), |pixel| stray(pixel) as u16 / 2 + 1);
    let whole = Frame { depth: Depth::U16(whole), depth_scale: Some(1.0), ..wall(0) };
    vec![
        between_walls(
            "a stray f32",
            facing(Array2::from_shape_fn((8, 8), stray), 8.0),
            ErrorKind::TooLarge,
            too_far("1e30"),
        ),
        between_walls("a stray u16", whole, ErrorKind::TooLarge, too_far("32768.0")),
    ]
}

/// Depths in the wrong unit ask for about a hundred terabytes. Then the wall nears the last samples.
pub(super) fn last_samples() -> Vec<Call> {
    let mut wrong_unit = Fusing::new(WALL, [wall(1000), wall(1100)]);
    let refusal = Refusal { kind: ErrorKind::OutOfMemory, message: String::new() };
    wrong_unit
        .steps
        .insert(1, Step::Refuse(facing(Array2::from_elem((240, 320), 5e4), 80.0), refusal));
    let near_the_end = |(axis, sign): (usize, f64)| {
        let rows =
            [1, 2, 0].map(|shift| [0, 1, 2].map(|n| f64::from(n == (axis + shift) % 3) * sign));
        let frame = |short: f32| Frame {
            pose: aimed(rows, rows[2].map(|along| along * f64::from(1 << 23)), 16.0),
            ..facing(array![[8.0, 8.0], [8.0, 16.0 - short]], 4.0)
        };
        let options = Options { truncation: Some(2.0), ..spaced(1.0) };
        Call::new(
            format_args!("along {sign} of axis {axis}"),
            Fusing::new(options, [2.0, 1.0, 3.0].map(frame)),
        )
        .claim("the last sample is updated, and the next refused", |output| {
            let name = "step 1 gives TooLarge: depth[1, 1] would update a sample more than 8388608 \
                            spacings from origin, which is as far as a volume reaches:";
            output.values("counts 0")[0] > 0.0 && output.values(name).is_empty()
        })
    };
    let ends = [(0, 1.0), (1, -1.0), (2, 1.0)].map(near_the_end);
    [Call::new("the wrong unit", wrong_unit)].into_iter().chain(ends).collect()
}
