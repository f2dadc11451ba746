//! What `info` counts and measures of points.

use indicatif::HumanCount;
use pointmill_io::{Cloud, Coordinates};
use serde_json::{Value, json};

use crate::classes::LAS_CLASSES;
use crate::summary::Summary;

/// Classes are bytes. The count after theirs is of any other value, or none.
const OTHER: usize = 256;

#[derive(Default)]
pub struct Tally {
    points: u64,
    finite_points: u64,
    corners: Vec<[f64; 3]>,
    /// Empty unless the points have a classification.
    classes: Vec<u64>,
}

impl Tally {
    pub fn add_points(&mut self, batch: &Cloud) {
        self.points += batch.len() as u64;
        self.finite_points += batch.coordinates().finite_len() as u64;
        self.corners.extend(batch.coordinates().bounds().into_iter().flatten());
        if let Some(classes) = batch.numbers("classification") {
            self.classes.resize(OTHER + 1, 0);
            for class in classes {
                let is_byte = f64::from(class as u8) == class;
                self.classes[if is_byte { class as usize } else { OTHER }] += 1;
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.points += other.points;
        self.finite_points += other.finite_points;
        self.corners.extend(&other.corners);
        self.classes.resize(self.classes.len().max(other.classes.len()), 0);
        self.classes.iter_mut().zip(&other.classes).for_each(|(count, more)| *count += more);
    }

    pub fn describe(&self, summary: &mut Summary) {
        let bounds = Coordinates::F64(self.corners.clone()).bounds();
        let present = || self.classes.iter().enumerate().filter(|(_, count)| **count > 0);
        let key = |class| if class == OTHER { "other".into() } else { usize::to_string(&class) };
        let in_words = |(class, &count): (usize, &u64)| match LAS_CLASSES.get(class) {
            Some((name, _)) => format!("{class} ({name}): {}", HumanCount(count)),
            None => format!("{}: {}", key(class), HumanCount(count)),
        };
        let classes = Value::from_iter(present().map(|(class, &count)| (key(class), count)));
        summary
            .add("points", self.points)
            .add("finite_points", self.finite_points)
            .add("min", json!(bounds.map(|[min, _]| min)))
            .add("max", json!(bounds.map(|[_, max]| max)))
            .add_as(
                "classes",
                (!self.classes.is_empty()).then_some(classes),
                Some(present().map(in_words).collect::<Vec<_>>().join("; ")),
            );
    }
}
