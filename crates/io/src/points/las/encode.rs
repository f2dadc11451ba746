//! Making point records out of attributes.

use super::LasHeader;
use super::fields::{self, DESCRIPTOR_LEN, EXTRA_TYPES};
use crate::cloud::{find_attribute, make_unique};
use crate::points::writer::one_word;
use crate::values::Scalar;
use crate::{Attribute, Cloud, Result, Values, color};

/// As many descriptors as one variable-length record holds.
const MOST_EXTRA_FIELDS: usize = u16::MAX as usize / DESCRIPTOR_LEN;
/// A name has 32 bytes; the rest is room for a number that makes it unique.
const LONGEST_NAME: usize = 28;

/// Records whose coordinates are still zero, with their header and the attributes left out.
///
/// An attribute goes into the standard field of its name if that holds it, else into extra bytes.
pub(super) fn records(cloud: &Cloud) -> Result<(LasHeader, Vec<u8>, Vec<String>)> {
    let mut attributes = cloud.attributes().into_owned();
    let has_color = prepare_color(&mut attributes, cloud.las_header.is_none());
    let (source, point_format) = match &cloud.las_header {
        Some(header) => (LasHeader::clone(header), header.point_format),
        None if has_color && find_attribute(&attributes, "nir").is_some() => {
            (LasHeader::blank()?, 8)
        }
        None => (LasHeader::blank()?, if has_color { 7 } else { 6 }),
    };

    let (standard, _) = fields::standard(point_format);
    let mut columns = Vec::new();
    for field in &standard {
        let fitting = find_attribute(&attributes, &field.name)
            .and_then(|index| Some((index, field.stored(&attributes[index].values)?)));
        columns.push(match fitting {
            Some((index, stored)) => {
                attributes.remove(index);
                Some(stored)
            }
            // Return numbers count from 1.
            None => matches!(field.name.as_str(), "return_number" | "number_of_returns")
                .then(|| Values::U8(vec![1; cloud.len()])),
        });
    }

    let (mut dropped, mut extra) = (Vec::new(), Vec::new());
    for Attribute { name, values } in attributes {
        match values.scalar() {
            Some(scalar) if extra.len() < MOST_EXTRA_FIELDS => {
                let taken = standard.iter().any(|field| field.name.eq_ignore_ascii_case(&name));
                let mut name = one_word(&if taken { format!("{name}_original") } else { name });
                name.truncate(LONGEST_NAME);
                extra.push((name, scalar));
                columns.push(Some(values));
            }
            _ => dropped.push(name),
        }
    }
    make_unique(extra.iter_mut().map(|(name, _)| name));
    let descriptors = extra.iter().flat_map(|(name, scalar)| descriptor(name, *scalar)).collect();
    let header = source.with_layout(
        point_format,
        descriptors,
        extra.iter().map(|(_, scalar)| scalar.size()).sum(),
    )?;

    let mut records = vec![0; cloud.len() * header.record_len];
    for (field, values) in header.fields.iter().zip(&columns) {
        if let Some(values) = values {
            field.encode(values, &mut records, header.record_len);
        }
    }
    Ok((header, records, dropped))
}

/// Says whether there is colour. LAS wants 8-bit colour from other formats times 256.
fn prepare_color(attributes: &mut [Attribute], from_other_format: bool) -> bool {
    let Some(channels) = color::rename_channels(attributes) else { return false };
    let bytes = channels.map(|index| attributes[index].values.exactly_as(Scalar::U8));
    if let (true, [Some(red), Some(green), Some(blue)]) = (from_other_format, bytes) {
        for (index, bytes) in channels.into_iter().zip([red, green, blue]) {
            attributes[index].values =
                Values::U16(bytes.bytes().iter().map(|&byte| u16::from(byte) << 8).collect());
        }
    }
    true
}

fn descriptor(name: &str, scalar: Scalar) -> [u8; DESCRIPTOR_LEN] {
    let mut descriptor = [0; DESCRIPTOR_LEN];
    descriptor[2] = 1 + EXTRA_TYPES.iter().take_while(|&&other| other != scalar).count() as u8;
    let name = &name.as_bytes()[..name.len().min(32)];
    descriptor[4..][..name.len()].copy_from_slice(name);
    descriptor
}
