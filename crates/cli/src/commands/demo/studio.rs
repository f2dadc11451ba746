//! Photographing the scene on a floor, under soft lights. Each light's shadow is one more picture.

use anyhow::Result;
use glam::{Mat3, Vec2, Vec3};
use ndarray::{Array3, Ix2};
use pointmill::{
    Camera, DeviceArray, Engine, Fragments, Grid, Image, RasterizeOptions, Rule, SampleOptions,
};
use rayon::prelude::*;

use super::knot::FLOOR;
use super::surfels::Surfels;
use crate::picture::{SUPERSAMPLING, bytes_to_linear, finish};

pub const EYE: Vec3 = Vec3::new(0.0, -4.6, 3.0);
const TARGET: Vec3 = Vec3::new(0.0, -0.12, -0.06);
/// What the picture shows at least, across and down, at the target's distance.
const FIELD: [f32; 2] = [4.3, 1.9];

const TOWARD_LAMP: Vec3 = Vec3::new(-0.45, -0.35, 0.82);
/// The first lights make up one broad lamp, and the others the sky.
const LAMP_LIGHTS: usize = 12;
pub const LIGHTS: usize = 40;
const SHADOW_SIDE: usize = 512;
const SHADOW_TEXEL: f32 = 4.0 / SHADOW_SIDE as f32;
const LIGHT_DISTANCE: f32 = 4.0;

fn focal_length(image: Image) -> f32 {
    (image.width as f32 / FIELD[0]).min(image.height as f32 / FIELD[1]) * EYE.distance(TARGET)
}

/// A spacing of points that gives a smooth picture of this size, in bounded memory.
pub fn sample_size(image: Image) -> f32 {
    (EYE.distance(TARGET) / focal_length(image) * 0.75).clamp(0.0015, 0.01)
}

/// From the world to a camera's right, down and forward.
fn facing(forward: Vec3) -> Mat3 {
    let right = forward.cross(Vec3::Z).normalize();
    Mat3::from_cols(right, forward.cross(right), forward).transpose()
}

fn draw(
    engine: &Engine,
    points: &DeviceArray<f32, Ix2>,
    camera: Camera,
    [eye, target]: [Vec3; 2],
    image: Image,
    radius: f32,
) -> Result<Fragments> {
    let [eye, target, up] = [eye, target, Vec3::Z].map(|vector| vector.as_dvec3().to_array());
    let projected = engine.project(points, &camera.look_at(eye, target, up))?;
    Ok(engine.rasterize(
        &projected,
        image.radius_of_pixels(radius),
        &RasterizeOptions::new(image),
    )?)
}

fn middle(image: Image) -> [f64; 2] {
    [image.width, image.height].map(|side| (side as f64 - 1.0) / 2.0)
}

struct Light {
    toward: Vec3,
    axes: Mat3,
    depths: Vec<f32>,
}

impl Light {
    fn new(engine: &Engine, casters: &DeviceArray<f32, Ix2>, index: usize) -> Result<Self> {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let on_disc = |index: usize, count: usize| {
            Vec2::from_angle(index as f32 * GOLDEN_ANGLE)
                * ((index as f32 + 0.5) / count as f32).sqrt()
        };
        let toward = match index.checked_sub(LAMP_LIGHTS) {
            None => (TOWARD_LAMP + 0.2 * on_disc(index, LAMP_LIGHTS).extend(0.0)).normalize(),
            Some(index) => {
                let place = on_disc(index, LIGHTS - LAMP_LIGHTS);
                place.extend(1.0 - place.length_squared()).normalize()
            }
        };
        let image = Image { height: SHADOW_SIDE, width: SHADOW_SIDE };
        let camera = Camera::orthographic(image, [f64::from(1.0 / SHADOW_TEXEL); 2], middle(image));
        let depths =
            draw(engine, casters, camera, [toward * LIGHT_DISTANCE, Vec3::ZERO], image, 1.0)?
                .depth
                .to_vec()?;
        Ok(Self { toward, axes: facing(-toward), depths })
    }

    fn reaches(&self, position: Vec3) -> bool {
        let seen = self.axes * position;
        let [column, row] = [seen.x, seen.y]
            .map(|length| (length / SHADOW_TEXEL + SHADOW_SIDE as f32 / 2.0) as usize);
        let blocker =
            self.depths[row.min(SHADOW_SIDE - 1) * SHADOW_SIDE + column.min(SHADOW_SIDE - 1)];
        blocker < 0.0 || blocker > seen.z + LIGHT_DISTANCE - SHADOW_TEXEL
    }
}

/// How much of the lamp and of the sky falls on a surface, each about 1 at most.
fn lighting(lights: &[Light], position: Vec3, normal: Vec3) -> [f32; 2] {
    let lifted = position + normal * 1.6 * SHADOW_TEXEL;
    let (lamp, sky) = lights.split_at(LAMP_LIGHTS);
    [lamp, sky].map(|lights| {
        let cosines = lights.iter().map(|light| (light, light.toward.dot(normal)));
        let lit = cosines.filter(|&(light, cosine)| cosine > 0.0 && light.reaches(lifted));
        lit.map(|(_, cosine)| cosine).sum::<f32>() / lights.len() as f32
    })
}

fn surface(lights: &[Light], scene: &Surfels, point: usize) -> Vec3 {
    let (position, normal) = (Vec3::from(scene.positions[point]), scene.normals[point]);
    let [lamp, sky] = lighting(lights, position, normal);
    let toward_eye = (EYE - position).normalize();
    let highlight = normal.dot((TOWARD_LAMP + toward_eye).normalize()).max(0.0).powi(60) * lamp;
    let rim = (1.0 - normal.dot(toward_eye).max(0.0)).powi(4) * sky;
    let light =
        Vec3::new(1.0, 0.95, 0.88) * 0.72 * lamp + Vec3::new(0.85, 0.92, 1.0) * 0.75 * sky + 0.035;
    Vec3::from(bytes_to_linear(scene.colors[point])) * light + 0.45 * highlight + 0.35 * rim
}

/// The floor along `ray`, fading into the dark.
fn floor(lights: &[Light], ray: Vec3) -> Vec3 {
    let [dark, lit] = [[11, 13, 20], [46, 52, 74]].map(|color| Vec3::from(bytes_to_linear(color)));
    if ray.z >= 0.0 {
        return dark;
    }
    let position = EYE + ray * ((FLOOR - EYE.z) / ray.z);
    let [lamp, sky] = lighting(lights, position, Vec3::Z);
    let pool = (-(position.truncate() / Vec2::new(2.2, 1.6)).length_squared()).exp();
    dark + lit * pool * (0.75 * lamp + 0.6 * sky)
}

pub fn photograph(engine: &Engine, scene: &Surfels, image: Image) -> Result<Array3<u8>> {
    let points = engine.upload(&scene.positions[..])?;
    let thinning = SampleOptions::new(Grid::new(f64::from(SHADOW_TEXEL))).rule(Rule::First);
    let casters = engine.gather(&points, &engine.sample(&points, &thinning)?.indices)?;
    let lights =
        (0..LIGHTS).map(|index| Light::new(engine, &casters, index)).collect::<Result<Vec<_>>>()?;

    let film = Image { height: image.height * SUPERSAMPLING, width: image.width * SUPERSAMPLING };
    let (focal, [cx, cy]) = (focal_length(film), middle(film));
    let camera = Camera::pinhole(film, [f64::from(focal); 2], [cx, cy]);
    let radius = 0.95 * scene.spacing * focal / EYE.distance(TARGET);
    let nearest = draw(engine, &points, camera, [EYE, TARGET], film, radius)?.indices.to_vec()?;
    let to_world = facing((TARGET - EYE).normalize()).transpose();
    let color = |(index, point): (usize, i32)| match usize::try_from(point) {
        Ok(point) => surface(&lights, scene, point),
        Err(_) => floor(
            &lights,
            to_world
                * Vec3::new(
                    (index % film.width) as f32 - cx as f32,
                    (index / film.width) as f32 - cy as f32,
                    focal,
                ),
        ),
    };
    let samples: Vec<_> = nearest.into_par_iter().enumerate().map(color).collect();
    Ok(finish(image, SUPERSAMPLING, |row, column| samples[row * film.width + column].to_array()))
}
