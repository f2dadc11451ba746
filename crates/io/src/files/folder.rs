//! A folder stands for the point files in it.

use std::path::{Path, PathBuf};

use crate::error::{about, fail};
use crate::{Format, Result};

/// `paths`, with each folder replaced by the point files in it, in the order of their names.
/// Hidden files and inner folders are passed over.
pub fn list_point_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        files.extend(if path.is_dir() {
            about(path, || in_folder(path))?
        } else {
            vec![path.into()]
        });
    }
    Ok(files)
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, is_hidden) =
            (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if !is_hidden && !path.is_dir() && Format::named_by(&path, Format::POINT_INPUTS).is_some() {
            files.push(path);
        }
    }
    if files.is_empty() {
        crate::format::refuse_scanner_formats(folder)?;
        fail!("the folder holds no point file");
    }
    files.sort();
    Ok(files)
}
