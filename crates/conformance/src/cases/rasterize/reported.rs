//! Faults that other rasterizers have had. Pixel 5 of a 4 × 4 image is centred at (0.25, 0.25).

use ndarray::{arr1, arr2};
use pointmill::Image;

use crate::case::Call;
use crate::cases::suite::Suite;
use crate::output::Output;
use crate::problems::Rasterize;
use crate::reference::rasterize::{Radius, Scene};

pub(super) fn scene(points: &[[f32; 3]]) -> Scene {
    Scene::new(arr2(points), Radius::Uniform(0.1), Image { height: 4, width: 4 })
}

/// Requires the slots of `array` at pixel 5 to be within 1e-6 of `values`.
fn at_pixel<const K: usize>(call: Call, array: &'static str, values: [f64; K]) -> Call {
    call.claim(format_args!("{array} has {values:?} at row 1, column 1"), move |output| {
        output.values(array)[5 * K..].iter().zip(values).all(|(got, at)| (got - at).abs() <= 1e-6)
    })
}

fn only_pixel(label: &str, scene: Scene, pixel: usize) -> Call {
    let covered = move |output: &Output| {
        output.values("indices").iter().enumerate().all(|(at, &i)| (i == 0.0) == (at == pixel))
    };
    Call::new(label, Rasterize::new(scene, 1))
        .claim(format_args!("only pixel {pixel} is covered"), covered)
}

pub(super) fn add(suite: &mut Suite) {
    suite.large("reported-full-bin", |_| {
        let points: Vec<_> = (0..30_000).map(|i| [0.25, 0.25, (30_000 - i) as f32]).collect();
        let call = Call::new("30000 points on one pixel", Rasterize::new(scene(&points), 2));
        vec![at_pixel(at_pixel(call, "indices", [29_999.0, 29_998.0]), "depth", [1.0, 2.0])]
    });
    suite.small("reported-faults", |_| {
        let radius = Radius::PerPoint(arr1(&[0.2, 0.4]));
        let two = Scene { radius, ..scene(&[[0.35, 0.25, 1.0], [0.35, 0.25, 2.0]]) };
        // The second and third channels show each point's weight times what reaches it.
        let features = Some(arr2(&[[1.0, 1.0, 0.0], [0.5, 0.0, 1.0]]));
        let blended = Call::new("own radii", Rasterize { features, ..Rasterize::new(two, 2) });
        let stack = scene(&[-1.0, 0.2, 3.0, 50.0].map(|z| [0.25, 0.25, z]));
        let clipped = Rasterize::new(Scene { near: 1.0, far: 10.0, ..stack.clone() }, 4);
        let wide = Scene { image: Image { height: 2, width: 4 }, ..scene(&[[1.5, -0.5, 1.0]]) };
        vec![
            at_pixel(blended, "alpha", [0.867_187_5, 0.75, 0.9375 * 0.25]),
            at_pixel(Call::new("near and far", clipped), "indices", [2.0, -1.0, -1.0, -1.0])
                .answer("dropped", [0, 0, 0, 0, 3, 0]),
            at_pixel(
                Call::new("no clipping", Rasterize::new(stack, 4)),
                "indices",
                [1.0, 2.0, 3.0, -1.0],
            ),
            only_pixel("left and up", scene(&[[0.75, 0.75, 1.0]]), 0),
            only_pixel("a wide image", wide, 4),
        ]
    });
}
