//! `pointmill devices`

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use pointmill::{BackendKind, DeviceInfo};
use serde::{Deserialize, Serialize};

use crate::flags::{BACKENDS, Common};
use crate::summary::{print, table};

#[derive(Args)]
pub struct Devices {
    /// Only repeat what the drivers claim, and run nothing on their devices
    #[arg(long, hide = true)]
    untested: bool,
}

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
    /// Why it cannot be used.
    refused: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Unavailable {
    pub backend: String,
    pub reason: String,
}

impl Listing {
    pub fn of(backends: &[BackendKind], describe: fn(DeviceInfo) -> Device) -> Self {
        let mut listing = Self::default();
        for &backend in backends {
            match pointmill::devices(backend) {
                Ok(devices) => listing.devices.extend(devices.into_iter().map(describe)),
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
        Self {
            backend: backend.to_string(),
            index,
            name,
            is_gpu,
            has_f64,
            memory_bytes,
            refused: None,
        }
    }
}

impl Device {
    fn tested(info: DeviceInfo) -> Self {
        match pointmill::examine_device(info.backend, info.index) {
            Ok(found) => found.into(),
            Err(reason) => Self { refused: Some(reason.to_string()), ..info.into() },
        }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.backend, self.index)
    }

    fn row(&self) -> Vec<String> {
        let of_backend = format!("{} is unavailable: ", self.backend);
        let traits = [
            Some(self.name.clone()),
            self.is_gpu.then(|| "GPU".into()),
            self.memory_bytes.map(|bytes| HumanBytes(bytes).to_string()),
            (!self.has_f64).then(|| "no f64".into()),
            self.refused
                .as_ref()
                .map(|reason| format!("REFUSED: {}", reason.trim_start_matches(&of_backend))),
        ];
        vec![self.label(), traits.into_iter().flatten().collect::<Vec<_>>().join(", ")]
    }
}

impl Devices {
    pub fn run(self, common: &Common) -> Result<()> {
        let describe = if self.untested { Device::from } else { Device::tested };
        let backends = common.backend().map_or(BACKENDS.to_vec(), |one| vec![one]);
        let listing = Listing::of(&backends, describe);
        if common.json {
            return print(&format!("{}\n", serde_json::to_string(&listing)?));
        }
        let (found, missing) = (listing.devices.iter(), listing.unavailable.iter());
        let rows: Vec<_> = found.map(Device::row).chain(missing.map(Unavailable::row)).collect();
        print(&table(&rows))
    }
}
