//! Variable-length records, before the points and (extended) after them.

use std::io::Read;

use super::{get, padded_text, put};
use crate::Result;
use crate::input::read_bytes;

pub(super) const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
pub(super) const WAVEFORMS: (&str, u16) = ("LASF_Spec", 65535);
pub(super) const LASZIP: (&str, u16) = ("laszip encoded", 22204);
const WKT: (&str, u16) = ("LASF_Projection", 2112);
const GEO_KEYS: (&str, u16) = ("LASF_Projection", 34735);

const HEAD_LEN: usize = 54;
const EXTENDED_HEAD_LEN: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Vlr {
    pub head: Vec<u8>,
    pub data: Vec<u8>,
}

impl Vlr {
    pub fn new((user, id): (&str, u16), data: Vec<u8>) -> Self {
        let mut head = vec![0; HEAD_LEN];
        head[2..][..user.len()].copy_from_slice(user.as_bytes());
        put(&mut head, 18, id);
        put(&mut head, 20, data.len() as u16);
        Self { head, data }
    }

    pub fn read(source: &mut impl Read, extended: bool) -> Result<Self> {
        let head = read_bytes(source, if extended { EXTENDED_HEAD_LEN } else { HEAD_LEN } as u64)?;
        let len = if extended { get(&head, 20) } else { get::<u16>(&head, 20).into() };
        Ok(Self { data: read_bytes(source, len)?, head })
    }

    pub fn len(&self) -> usize {
        self.head.len() + self.data.len()
    }

    pub fn is(&self, (user, id): (&str, u16)) -> bool {
        self.user() == user && get::<u16>(&self.head, 18) == id
    }

    /// Whether it says where points lie in the file, which another file's points would make wrong.
    pub fn is_index(&self) -> bool {
        matches!(self.user().as_str(), "copc" | "entwine") || self.is(("LAStools", 30))
    }

    pub fn wkt(&self) -> Option<String> {
        self.is(WKT).then(|| padded_text(&self.data)).filter(|text| !text.is_empty())
    }

    /// `EPSG:n` for GeoTIFF keys that have such a code.
    pub fn geo_keys(&self) -> Option<String> {
        const PROJECTED: u16 = 3072;
        const GEOGRAPHIC: u16 = 2048;
        const USER_DEFINED: u16 = 32767;
        if !self.is(GEO_KEYS) {
            return None;
        }
        let keys = || self.data.chunks_exact(8).skip(1).map(|key| get::<[u16; 4]>(key, 0));
        let code = [PROJECTED, GEOGRAPHIC]
            .iter()
            .find_map(|&id| keys().find(|key| key[0] == id))
            .map(|key| key[3]);
        Some(
            code.filter(|&code| code != USER_DEFINED)
                .map_or("user-defined GeoTIFF keys".into(), |code| format!("EPSG:{code}")),
        )
    }

    fn user(&self) -> String {
        padded_text(&self.head[2..18])
    }
}
