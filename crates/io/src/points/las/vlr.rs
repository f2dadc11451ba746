//! Variable-length records, before the points and (extended) after them.

use std::io::Read;

use super::bytes::{get, padded_text, put};
use crate::Result;
use crate::input::read_bytes;
use crate::meaning::Vlr;

pub(super) const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
pub(super) const WAVEFORMS: (&str, u16) = ("LASF_Spec", 65535);
pub(super) const LASZIP: (&str, u16) = ("laszip encoded", 22204);

pub(super) const HEAD_LEN: usize = 54;
const EXTENDED_HEAD_LEN: usize = 60;

impl Vlr {
    pub(super) fn new((user, id): (&str, u16), data: Vec<u8>) -> Self {
        let mut head = vec![0; HEAD_LEN];
        head[2..][..user.len()].copy_from_slice(user.as_bytes());
        put(&mut head, 18, id);
        put(&mut head, 20, data.len() as u16);
        Self { head, data }
    }

    pub(super) fn read(source: &mut impl Read, extended: bool) -> Result<Self> {
        let head = read_bytes(source, if extended { EXTENDED_HEAD_LEN } else { HEAD_LEN } as u64)?;
        let len = if extended { get(&head, 20) } else { get::<u16>(&head, 20).into() };
        Ok(Self { data: read_bytes(source, len)?, head })
    }

    pub(super) fn len(&self) -> usize {
        self.head.len() + self.data.len()
    }

    pub(super) fn is(&self, (user, id): (&str, u16)) -> bool {
        self.user() == user && get::<u16>(&self.head, 18) == id
    }

    /// Whether it says where points lie in the file, which another file's points would make wrong.
    pub(super) fn is_index(&self) -> bool {
        matches!(self.user().as_str(), "copc" | "entwine") || self.is(("LAStools", 30))
    }

    pub(super) fn user(&self) -> String {
        padded_text(&self.head[2..18])
    }
}
