//! Compiled programs on disk. A file that is missing, damaged or cannot be written costs only time.
//!
//! A file is a checksum of the key and the binary, and then the binary. Drivers may crash on a
//! damaged binary, so none sees one.

use std::hash::Hasher;
use std::io::Write;
use std::path::PathBuf;
use std::{env, fs, io};

use tempfile::NamedTempFile;
use twox_hash::XxHash64;

pub struct Entry {
    path: PathBuf,
    key: u64,
}

impl Entry {
    /// The entry for everything that decides a binary, if this user has a cache folder.
    pub fn new(name: &str, inputs: &[&str]) -> Option<Self> {
        let chosen = env::var_os("POINTMILL_CACHE_DIR").filter(|folder| !folder.is_empty());
        let folder =
            chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("pointmill")));
        let mut hasher = XxHash64::default();
        inputs.iter().for_each(|input| hasher.write(input.as_bytes()));
        let key = hasher.finish();
        Some(Self { path: folder?.join(format!("{name}-{key:016x}.bin")), key })
    }

    fn checksum(&self, binary: &[u8]) -> [u8; 8] {
        XxHash64::oneshot(self.key, binary).to_le_bytes()
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let file = fs::read(&self.path).ok()?;
        let (checksum, binary) = file.split_first_chunk()?;
        (*checksum == self.checksum(binary)).then(|| binary.to_vec())
    }

    pub fn store(&self, binary: &[u8]) -> io::Result<()> {
        let folder = self.path.parent().expect("a file in a folder");
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&self.checksum(binary))?;
        file.write_all(binary)?;
        file.persist(&self.path)?;
        Ok(())
    }
}
