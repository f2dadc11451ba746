//! Each point's colour: the file's own, or a value through a colour map.

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use glam::DVec3;
use ndarray::Ix2;
use pointmill::DeviceArray;
use pointmill_io::Cloud;
use pointmill_stream::axis_named;
use rayon::prelude::*;

use super::fit::{quantiles, spread};
use crate::classes::LAS_CLASSES;
use crate::matrix::numeric_attribute;
use crate::picture::{bytes_to_linear, to_linear};
use crate::summary::Summary;

/// This share of the values is beyond each end of the map.
const SATURATED: f64 = 0.01;
const NO_VALUE: [u8; 3] = [128; 3];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Colormap {
    Viridis,
    Plasma,
    Turbo,
    Gray,
    /// Ten distinct colours, for classes and labels
    Classes,
    /// The usual colours of LAS classes: brown ground, green vegetation, red buildings, blue water
    Las,
}

#[derive(Args)]
#[command(next_help_heading = "Colour")]
pub struct ColorFlags {
    /// rgb, height, depth, x, y, z or an attribute [default: rgb if the file has colours, else height]
    #[arg(long, value_name = "NAME")]
    color: Option<String>,
    /// How values become colours [default: las for classification, classes for class and label, else viridis]
    #[arg(long, value_name = "MAP")]
    colormap: Option<Colormap>,
    /// The values at the ends of the map [default: the 1st and the 99th percentile]
    #[arg(long, value_name = "LOW,HIGH", value_parser = crate::flags::numbers::exactly::<2>, allow_hyphen_values = true)]
    color_range: Option<[f64; 2]>,
    /// The colour where there is no point
    #[arg(long, value_name = "RRGGBB", default_value = "14171c", value_parser = hexadecimal)]
    background: [u8; 3],
}

fn hexadecimal(text: &str) -> Result<[u8; 3], String> {
    let digits = text.trim_start_matches('#');
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        Ok([_, red, green, blue]) if digits.len() == 6 => Ok([red, green, blue]),
        _ => Err("it must be six hexadecimal digits, such as ffffff".into()),
    }
}

impl Colormap {
    /// Linear colours, from the low end up.
    fn table(self) -> Vec<[f32; 3]> {
        // The darkest ends would vanish in the shade and on the background.
        let (gradient, start, end) = match self {
            Self::Classes => {
                return colorous::CATEGORY10.map(|color| bytes_to_linear(color.as_array())).into();
            }
            Self::Las => {
                // Classes that the specification leaves open get the ten distinct colours in turn.
                let open = Self::Classes.table().into_iter().cycle();
                let defined = LAS_CLASSES.iter().map(|&(_, color)| bytes_to_linear(color));
                return defined.chain(open).take(256).collect();
            }
            Self::Viridis => (colorous::VIRIDIS, 0.2, 1.0),
            Self::Plasma => (colorous::PLASMA, 0.1, 1.0),
            Self::Turbo => (colorous::TURBO, 0.08, 0.95),
            Self::Gray => (colorous::GREYS, 0.85, 0.0),
        };
        let color =
            |step: u8| gradient.eval_continuous(start + (end - start) * f64::from(step) / 255.0);
        (0..=255).map(|step| bytes_to_linear(color(step).as_array())).collect()
    }
}

impl ColorFlags {
    pub fn background(&self) -> [f32; 3] {
        bytes_to_linear(self.background)
    }

    /// Linear red, green and blue, and a 1 that blends into how much of a pixel is covered.
    /// Also says whether they are the file's own colours.
    pub fn of_points(
        &self,
        cloud: &Cloud,
        projected: &DeviceArray<f32, Ix2>,
        up: DVec3,
        summary: &mut Summary,
    ) -> Result<(Vec<[f32; 4]>, bool)> {
        let own = match self.color.as_deref() {
            Some("rgb") => Some(cloud.colors().context("the points have no red, green and blue")?),
            // Many files have colour fields that were never filled in.
            None if self.colormap.is_none() && self.color_range.is_none() => {
                cloud.colors().filter(|colors| colors.iter().any(|color| *color != colors[0]))
            }
            _ => None,
        };
        if let Some(colors) = own {
            summary.add("color", "rgb");
            let linear = |color: [f32; 3]| opaque(color.map(|channel| to_linear(channel.max(0.0))));
            return Ok((colors.into_par_iter().map(linear).collect(), true));
        }
        let name = self.color.as_deref().unwrap_or("height");
        let along = |direction: DVec3| {
            cloud.coordinates().iter().map(|point| DVec3::from(point).dot(direction)).collect()
        };
        let values: Vec<f64> = match (name, axis_named(name)) {
            _ if self.color.is_some() && cloud.attribute(name).is_some() => {
                numeric_attribute(cloud, name)?
            }
            ("height", _) => along(up),
            ("depth", _) => {
                projected.to_ndarray()?.column(2).iter().map(|&depth| depth.into()).collect()
            }
            (_, Some(axis)) => along(DVec3::AXES[axis]),
            (_, None) => numeric_attribute(cloud, name)?,
        };
        summary.add("color", name);
        let map = self.colormap.unwrap_or(match name.to_ascii_lowercase().as_str() {
            name if name.ends_with("classification") => Colormap::Las,
            "class" | "label" => Colormap::Classes,
            _ => Colormap::Viridis,
        });
        let is_for_classes = matches!(map, Colormap::Classes | Colormap::Las);
        let percentiles =
            || quantiles(spread(values.len()).map(|row| values[row]), [SATURATED, 1.0 - SATURATED]);
        let [low, high] = self.color_range.unwrap_or_else(percentiles);
        summary.add("color_range", (!is_for_classes).then_some([low, high]));

        let table = map.table();
        let len = table.len() as f64;
        let color = |value: f64| match () {
            () if !value.is_finite() => bytes_to_linear(NO_VALUE),
            () if is_for_classes => table[value.floor().rem_euclid(len) as usize],
            () if low == high => table[table.len() / 2],
            () => table[((value - low) / (high - low) * len).clamp(0.0, len - 1.0) as usize],
        };
        Ok((values.into_par_iter().map(|value| opaque(color(value))).collect(), false))
    }
}

fn opaque([red, green, blue]: [f32; 3]) -> [f32; 4] {
    [red, green, blue, 1.0]
}
