//! The coordinate system of a LAS file: WKT, GeoTIFF keys, or both.

use super::bytes::{get, padded_text};
use super::header::WKT_CRS;
use crate::meaning::{LasHeader, Vlr, crs};

const USER: &str = "LASF_Projection";
const WKT: (&str, u16) = (USER, 2112);
const GEO_KEYS: (&str, u16) = (USER, 34735);
const GEO_NUMBERS: (&str, u16) = (USER, 34736);

const MODEL: u16 = 1024;
const GEOGRAPHIC: u16 = 2048;
const PROJECTED: u16 = 3072;
const VERTICAL: u16 = 4096;
const PROJECTED_MODEL: u16 = 1;
const GEOGRAPHIC_MODEL: u16 = 2;
const USER_DEFINED: u16 = 32767;

impl LasHeader {
    /// A file may hold both kinds, and then a flag says which one counts.
    pub(super) fn crs(&self) -> Option<String> {
        let (wkt, keys) = (self.wkt(), self.crs_of_keys());
        if self.minor_version() < 4 || self.has(WKT_CRS) { wkt.or(keys) } else { keys.or(wkt) }
    }

    pub(super) fn is_in_degrees(&self) -> bool {
        match self.crs().as_deref() {
            Some(crs::USER_DEFINED) => self.key(MODEL) == Some(GEOGRAPHIC_MODEL),
            stated => stated.is_some_and(crs::is_geographic),
        }
    }

    pub(super) fn geo_keys(&self) -> Vec<u8> {
        let records = self.records().filter(|record| record.is(GEO_KEYS) || record.is(GEO_NUMBERS));
        records.flat_map(|record| record.data.clone()).collect()
    }

    fn wkt(&self) -> Option<String> {
        let texts = self.records().filter(|record| record.is(WKT));
        texts.map(|record| padded_text(&record.data)).find(|text| !text.is_empty())
    }

    fn key(&self, id: u16) -> Option<u16> {
        let record = self.records().find(|record| record.is(GEO_KEYS))?;
        let mut keys = record.data.chunks_exact(8).skip(1).map(|key| get::<[u16; 4]>(key, 0));
        keys.find(|key| key[0] == id).map(|key| key[3])
    }

    /// `EPSG:n` for GeoTIFF keys that have such a code.
    fn crs_of_keys(&self) -> Option<String> {
        self.records().find(|record| record.is(GEO_KEYS))?;
        let code =
            self.key(PROJECTED).or(self.key(GEOGRAPHIC)).filter(|&code| code != USER_DEFINED);
        Some(code.map_or(crs::USER_DEFINED.into(), |code| format!("EPSG:{code}")))
    }

    /// States `wanted` in the form that the version and point format call for, unless it is stated
    /// already. False if it is no system that LAS can state.
    pub(super) fn set_crs(&mut self, wanted: Option<&str>) -> bool {
        let own = self.crs();
        if own.as_deref().zip(wanted).map_or(own.is_none() && wanted.is_none(), |(own, wanted)| {
            own == wanted || (self.minor_version() < 4 && crs::are_same(own, wanted))
        }) {
            return true;
        }
        self.remove_records(|record| record.user() == USER || record.is(("liblas", WKT.1)));
        let Some(wanted) = wanted else { return true };
        match (crs::bare_code(wanted), crs::wkt(wanted)) {
            (Some(code), wkt) if self.minor_version() < 4 || wkt.is_none() => {
                let (model, key) = match crs::is_geographic(wanted) {
                    true => (GEOGRAPHIC_MODEL, GEOGRAPHIC),
                    false => (PROJECTED_MODEL, PROJECTED),
                };
                let keys = [[1, 1, 0, 2], [MODEL, 0, 1, model], [key, 0, 1, code]];
                self.vlrs.push(Vlr::new(GEO_KEYS, bytemuck::bytes_of(&keys).into()));
                true
            }
            (_, wkt) => wkt.is_some_and(|wkt| self.add_wkt(wkt)),
        }
    }

    fn add_wkt(&mut self, wkt: &str) -> bool {
        let fits = wkt.len() < u16::MAX.into();
        if fits {
            self.vlrs.push(Vlr::new(WKT, [wkt.as_bytes(), b"\0"].concat()));
            self.set(WKT_CRS, self.minor_version() >= 4);
        }
        fits
    }

    /// Point formats from 6 on must state their system as WKT. False if the keys say more than the
    /// WKT that is known for them, and so have to stay.
    pub(super) fn turn_keys_into_wkt(&mut self) -> bool {
        self.set(WKT_CRS, true);
        let Some(keys) = self.crs_of_keys().filter(|_| self.wkt().is_none()) else { return true };
        let is_added = crs::wkt(&keys).is_some_and(|wkt| self.add_wkt(wkt));
        let is_whole = is_added && self.key(VERTICAL).is_none();
        if is_whole {
            self.remove_records(|record| record.user() == USER && !record.is(WKT));
        }
        is_whole
    }
}
