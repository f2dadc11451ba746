//! `pointmill devices`

use anyhow::Result;
use indicatif::HumanBytes;
use pointmill::{BackendKind, DeviceInfo};
use serde::{Deserialize, Serialize};

use crate::flags::{BACKENDS, Common};
use crate::summary::{print, table};

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub devices: Vec<Device>,
    pub unavailable: Vec<Unavailable>,
}

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub backend: String,
    pub index: usize,
    pub name: String,
    is_gpu: bool,
    has_f64: bool,
    memory_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Unavailable {
    pub backend: String,
    pub reason: String,
}

impl Listing {
    pub fn of(backends: &[BackendKind]) -> Self {
        let mut listing = Self::default();
        for &backend in backends {
            match pointmill::devices(backend) {
                Ok(devices) => listing.devices.extend(devices.into_iter().map(Device::from)),
                Err(error) => listing.unavailable.push(Unavailable::new(backend, error)),
            }
        }
        listing
    }
}

impl Unavailable {
    pub fn new(backend: BackendKind, reason: impl ToString) -> Self {
        Self { backend: backend.to_string(), reason: reason.to_string() }
    }

    pub fn row(&self) -> Vec<String> {
        vec![self.backend.clone(), self.reason.clone()]
    }
}

impl From<DeviceInfo> for Device {
    fn from(info: DeviceInfo) -> Self {
        let DeviceInfo { backend, index, name, is_gpu, has_f64, memory_bytes, .. } = info;
        Self { backend: backend.to_string(), index, name, is_gpu, has_f64, memory_bytes }
    }
}

impl Device {
    pub fn label(&self) -> String {
        format!("{} {}", self.backend, self.index)
    }

    fn row(&self) -> Vec<String> {
        let traits = [
            Some(self.name.clone()),
            self.is_gpu.then(|| "GPU".into()),
            self.memory_bytes.map(|bytes| HumanBytes(bytes).to_string()),
            (!self.has_f64).then(|| "no f64".into()),
        ];
        vec![self.label(), traits.into_iter().flatten().collect::<Vec<_>>().join(", ")]
    }
}

pub fn run(common: &Common) -> Result<()> {
    let listing = Listing::of(&common.backend().map_or(BACKENDS.to_vec(), |one| vec![one]));
    if common.json {
        return print(&format!("{}\n", serde_json::to_string(&listing)?));
    }
    let (found, missing) = (listing.devices.iter(), listing.unavailable.iter());
    print(&table(&found.map(Device::row).chain(missing.map(Unavailable::row)).collect::<Vec<_>>()))
}
