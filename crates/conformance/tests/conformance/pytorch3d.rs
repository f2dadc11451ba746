//! The rasterizer against PyTorch3D's stored results, bit for bit.

use std::path::Path;

use ndarray::{Array1, Array2, Array4, Ix0, Ix1, Ix4};
use pointmill::{Engine, Image, Radius, RasterizeOptions};
use pointmill_conformance::Operation;
use pointmill_conformance::reference::rasterize as reference;

use crate::support::{Archive, engines, host};

struct Golden {
    arrays: Archive,
    points: Array2<f32>,
    radius: Array1<f32>,
    image: Image,
    k: usize,
    bin_size: usize,
    batch_splits: Vec<i64>,
}

impl Golden {
    fn all() -> [Self; 2] {
        ["rasterize_wide.npz", "rasterize_tall.npz"].map(|name| {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
            let arrays = Archive::read(&folder.join(name));
            let (_, height, width, k) = arrays.get::<i32, Ix4>("indices").dim();
            Self {
                points: arrays.get("points"),
                radius: arrays.get("radius"),
                image: Image { height, width },
                k,
                bin_size: arrays.get::<i64, Ix0>("bin_size").into_scalar() as usize,
                batch_splits: arrays.get::<i64, Ix1>("batch_splits").to_vec(),
                arrays,
            }
        })
    }

    fn options(&self) -> RasterizeOptions {
        RasterizeOptions::new(self.image).k(self.k).batch_splits(self.batch_splits.clone())
    }

    fn expect_pixels(&self, who: &str, indices: Array4<i32>, floats: [Array4<f32>; 2]) {
        assert_eq!(indices, self.arrays.get::<i32, Ix4>("indices"), "{who}: indices");
        for (name, got) in ["depth", "distance2"].into_iter().zip(floats) {
            let expected = self.arrays.get::<f32, Ix4>(name);
            assert_eq!(got.mapv(f32::to_bits), expected.mapv(f32::to_bits), "{who}: {name}");
        }
    }

    fn expect_bins(&self, who: &str, point_indices: Array1<i32>, row_splits: Array1<i64>) {
        assert_eq!(row_splits, self.arrays.get::<i64, Ix1>("bin_row_splits"), "{who}");
        assert_eq!(point_indices, self.arrays.get::<i32, Ix1>("bin_point_indices"), "{who}");
    }
}

fn every_strategy() -> impl Iterator<Item = (String, Engine)> {
    engines().iter().flat_map(|engine| {
        let forced = engine.strategies(Operation::Rasterize);
        let all = [("default", engine.clone())].into_iter().chain(forced);
        all.map(|(name, engine)| (format!("{} ({name})", engine.device().backend), engine))
    })
}

#[test]
fn the_reference_gives_its_pixels_and_bins() {
    for golden in Golden::all() {
        let radius = reference::Radius::PerPoint(golden.radius.clone());
        let mut scene = reference::Scene::new(golden.points.clone(), radius, golden.image);
        scene.batch_splits = Some(golden.batch_splits.clone());
        let pixels = scene.rasterize(golden.k).unwrap();
        golden.expect_pixels("reference", pixels.indices, [pixels.depth, pixels.distance2]);
        let bins = scene.bin(golden.bin_size).unwrap();
        golden.expect_bins("reference", bins.point_indices(), bins.row_splits());
    }
}

#[test]
fn every_strategy_gives_its_pixels_and_bins() {
    for golden in Golden::all() {
        let (radius, options) = (Radius::per_point(&golden.radius), golden.options());
        for (who, engine) in every_strategy() {
            let pixels = engine.rasterize(&golden.points, radius.clone(), &options).unwrap();
            let floats = [host(&pixels.depth), host(&pixels.distance2)];
            golden.expect_pixels(&who, host(&pixels.indices), floats);
            let bins = engine.bin_points(&golden.points, radius.clone(), golden.bin_size, &options);
            let bins = bins.unwrap();
            golden.expect_bins(&who, host(&bins.point_indices), host(&bins.row_splits));
        }
    }
}
