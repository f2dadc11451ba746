//! The gradient of rasterize.

use crate::links::Links;
use crate::lists::Lists;
use crate::rasterize::expect_xyz;
use crate::{Axis, DType, Image, Result, View, check_count};

/// A checked request for the gradient of the points that were drawn.
#[derive(Debug)]
pub struct RasterizeBackwardJob<'a> {
    points: View<'a>,
    links: Links<'a>,
    image: Image,
    depth: Option<View<'a>>,
    distance2: Option<View<'a>>,
}

impl<'a> RasterizeBackwardJob<'a> {
    /// Checks `points` (f32 `[N, F]`), their fragments' `indices`, and the gradients of the fragments'
    /// `depth` and `distance2`, of which a missing one is 0.
    pub fn new(
        points: View<'a>,
        indices: View<'a>,
        depth: Option<View<'a>>,
        distance2: Option<View<'a>>,
    ) -> Result<Self> {
        expect_xyz(&points, &[DType::F32])?;
        let links = Links::new(Lists::of_pixels(indices)?, points.shape()[0], "the points")?;
        let shape = links.indices().shape();
        let image = Image { height: shape[1], width: shape[2] }.check()?;
        crate::rasterize::check_k(shape[3])?;
        check_count("slots", links.indices().len() as u128)?;
        for (name, given) in [("depth", &depth), ("distance2", &distance2)] {
            if let Some(gradient) = given {
                let name = format!("the gradient of {name}");
                gradient.expect_like(&name, &[DType::F32], shape, "indices")?;
            }
        }
        Ok(Self { points, links, image, depth, distance2 })
    }
}

#[doc(hidden)]
impl<'a> RasterizeBackwardJob<'a> {
    pub fn points(&self) -> &View<'a> {
        &self.points
    }

    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    /// The x axis, then the y axis.
    pub fn axes(&self) -> [Axis; 2] {
        Axis::of(self.image)
    }

    /// Those of the depths, and of the squared distances.
    pub fn gradients(&self) -> [Option<&View<'a>>; 2] {
        [self.depth.as_ref(), self.distance2.as_ref()]
    }
}
