//! Turning the records of one scan into a cloud.

use e57::{PointCloud, RecordName, RecordValue};

use super::columns::{Column, NORMAL, field_name};
use super::pose::Pose;
use crate::values::Scalar;
use crate::{Attribute, Cloud, Coordinates, Values};

/// Some points of a scan.
pub(super) struct Rows<'a> {
    pub scan: &'a PointCloud,
    pub records: &'a [Vec<RecordValue>],
}

impl Rows<'_> {
    fn place_of(&self, is_it: impl Fn(&RecordName) -> bool) -> Option<usize> {
        self.scan.prototype.iter().position(|record| is_it(&record.name))
    }

    fn numbers_at(&self, place: usize) -> Vec<f64> {
        let data_type = &self.scan.prototype[place].data_type;
        self.records
            .iter()
            .map(|record| record[place].to_f64(data_type).unwrap_or(f64::NAN))
            .collect()
    }

    /// A field's numbers, with NaN where its flag is set.
    fn numbers(&self, name: &RecordName, invalid: Option<&RecordName>) -> Option<Vec<f64>> {
        let mut numbers = self.numbers_at(self.place_of(|other| other == name)?);
        let flags = invalid.and_then(|flag| self.numbers(flag, None)).unwrap_or_default();
        numbers
            .iter_mut()
            .zip(flags)
            .filter(|(_, flag)| *flag != 0.0)
            .for_each(|(it, _)| *it = f64::NAN);
        Some(numbers)
    }

    fn triples(&self, names: [RecordName; 3], invalid: RecordName) -> Option<Vec<[f64; 3]>> {
        let [a, b, c] = names.map(|name| self.numbers(&name, Some(&invalid)));
        Some(zip3([a?, b?, c?]))
    }

    /// Cartesian where that is valid, else spherical, else NaN.
    fn positions(&self, pose: &Pose) -> Vec<[f64; 3]> {
        use RecordName::*;
        let cartesian = self.triples([CartesianX, CartesianY, CartesianZ], CartesianInvalidState);
        let spherical = self
            .triples([SphericalRange, SphericalAzimuth, SphericalElevation], SphericalInvalidState);
        let from_spherical = |[range, azimuth, elevation]: [f64; 3]| {
            let level = range * elevation.cos();
            [level * azimuth.cos(), level * azimuth.sin(), range * elevation.sin()]
        };
        let position = |row: usize| {
            let valid = cartesian.as_ref().map(|all| all[row]).filter(|[x, ..]| !x.is_nan());
            let point = valid.or_else(|| Some(from_spherical(spherical.as_ref()?[row])));
            point.map_or([f64::NAN; 3], |point| pose.place(point))
        };
        (0..self.records.len()).map(position).collect()
    }

    fn normals(&self, pose: &Pose) -> Option<Vec<[f64; 3]>> {
        let [x, y, z] = NORMAL
            .map(|axis| Some(self.numbers_at(self.place_of(|name| field_name(name) == axis)?)));
        Some(zip3([x?, y?, z?]).into_iter().map(|normal| pose.turn(normal)).collect())
    }

    fn values(&self, column: &Column, normals: Option<&[[f64; 3]]>) -> Values {
        let (len, place) = (self.records.len(), self.place_of(|name| *name == column.record));
        if let (Scalar::I64, None, Some(place)) = (column.scalar, &column.invalid, place) {
            let whole = |record: &Vec<RecordValue>| {
                record[place].to_i64(&self.scan.prototype[place].data_type)
            };
            return Values::I64(
                self.records.iter().map(|record| whole(record).unwrap_or(0)).collect(),
            );
        }
        let axis = NORMAL.iter().position(|&axis| axis == field_name(&column.record));
        let mut numbers = match normals.zip(axis) {
            Some((normals, axis)) => normals.iter().map(|normal| normal[axis]).collect(),
            None => (self.numbers(&column.record, column.invalid.as_ref()))
                .unwrap_or(vec![f64::NAN; len]),
        };
        if column.record == RecordName::ReturnIndex {
            // E57 counts returns from 0, and LAS from 1.
            numbers.iter_mut().for_each(|index| *index += 1.0);
        }
        column.conversion(self.scan).apply_owned(Values::F64(numbers))
    }

    /// `number` is the scan's, if the file has several.
    pub fn cloud(&self, columns: &[Column], number: Option<u32>) -> Cloud {
        let pose = Pose::new(self.scan.transform.as_ref());
        let normals = self.normals(&pose);
        let attribute =
            |column: &Column| Attribute::new(&column.name, self.values(column, normals.as_deref()));
        let scan = number.map(|number| Attribute::new("scan", vec![number; self.records.len()]));
        let attributes = columns.iter().map(attribute).chain(scan).collect();
        Cloud::with_attributes(Coordinates::F64(self.positions(&pose)), attributes)
    }
}

fn zip3([a, b, c]: [Vec<f64>; 3]) -> Vec<[f64; 3]> {
    (0..a.len()).map(|row| [a[row], b[row], c[row]]).collect()
}
