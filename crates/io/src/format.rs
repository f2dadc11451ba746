//! File formats, known by their extensions.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Result, about, fail};

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.las`
    Las,
    /// `.laz`, COPC included
    Laz,
    /// `.ply`
    Ply,
    /// `.pcd`
    Pcd,
    /// `.e57`
    E57,
    /// `.xyz`, `.txt`, `.asc`
    Xyz,
    /// `.csv`
    Csv,
    /// `.tsv`
    Tsv,
    /// `.pts`
    Pts,
    /// `.npy`
    Npy,
    /// `.npz`
    Npz,
    /// `.bin`: rows of little-endian f32 without a header
    Raw,
    /// `.nii`, `.nii.gz`
    Nifti,
    /// `.stl`
    Stl,
    /// `.obj`
    Obj,
    /// `.glb`
    Glb,
    /// `.png`
    Png,
}

const EXTENSIONS: [(&str, Format); 20] = [
    (".las", Format::Las),
    (".laz", Format::Laz),
    (".ply", Format::Ply),
    (".pcd", Format::Pcd),
    (".e57", Format::E57),
    (".xyz", Format::Xyz),
    (".txt", Format::Xyz),
    (".asc", Format::Xyz),
    (".csv", Format::Csv),
    (".tsv", Format::Tsv),
    (".pts", Format::Pts),
    (".npy", Format::Npy),
    (".npz", Format::Npz),
    (".bin", Format::Raw),
    (".nii", Format::Nifti),
    (".nii.gz", Format::Nifti),
    (".stl", Format::Stl),
    (".obj", Format::Obj),
    (".glb", Format::Glb),
    (".png", Format::Png),
];

impl Format {
    /// The formats that [`PointReader`](crate::PointReader) reads.
    pub const POINT_INPUTS: &[Self] = {
        use Format::*;
        &[Las, Laz, Ply, Pcd, Xyz, Csv, Tsv, Pts, Npy, Npz, Raw, E57]
    };
    /// The formats that [`write_points`](crate::write_points) writes.
    pub const POINT_OUTPUTS: &[Self] = Self::POINT_INPUTS.split_at(Self::POINT_INPUTS.len() - 1).0;
    /// The formats that [`read_volume`](crate::read_volume) reads.
    pub const VOLUME_INPUTS: &[Self] = &[Self::Npy, Self::Npz, Self::Nifti];
    /// The formats that [`write_mesh`](crate::write_mesh) writes.
    pub const MESH_OUTPUTS: &[Self] = &[Self::Ply, Self::Stl, Self::Obj, Self::Glb, Self::Npz];

    /// The format that `path` names, or an error that lists the extensions of those `allowed`.
    pub fn of(path: impl AsRef<Path>, allowed: &[Self]) -> Result<Self> {
        let path = path.as_ref();
        if let Some(format) = Self::named_by(path, allowed) {
            return Ok(format);
        }
        about(path, || {
            if allowed.contains(&Self::Nifti) {
                refuse_scanner_formats(path)?;
            }
            let known = EXTENSIONS.iter().filter(|(_, format)| allowed.contains(format));
            let list: Vec<_> = known.map(|(extension, _)| *extension).collect();
            fail!("the name must end in one of: {}", list.join(" "))
        })
    }

    pub(crate) fn named_by(path: &Path, allowed: &[Self]) -> Option<Self> {
        let fits = |(extension, format): &&(&str, Self)| {
            allowed.contains(format) && has_ending(path, extension)
        };
        EXTENSIONS.iter().find(fits).map(|&(_, format)| format)
    }

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        let entry = EXTENSIONS.iter().find(|(_, format)| *format == self);
        &entry.expect("every format is in the table").0[1..]
    }
}

pub(crate) fn has_ending(path: &Path, ending: &str) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(ending)
}

/// Names a converter if `path` is DICOM or NRRD, or a folder of DICOM slices.
pub(crate) fn refuse_scanner_formats(path: &Path) -> Result<()> {
    // Slices often have no extension.
    let is_dicom = |path: &Path| {
        let mut start = [0; 132];
        let is_read = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
        [".dcm", ".dicom"].iter().any(|ending| has_ending(path, ending))
            || (is_read && start.ends_with(b"DICM"))
    };
    let mut entries = path.read_dir().into_iter().flatten().flatten().take(20);
    if is_dicom(path) || entries.any(|entry| is_dicom(&entry.path())) {
        fail!("DICOM is not read; convert it to NIfTI with dcm2niix");
    }
    if [".nrrd", ".nhdr"].iter().any(|ending| has_ending(path, ending)) {
        fail!(
            "NRRD is not read; convert it to NIfTI with 3D Slicer, SimpleITK or `plastimatch convert`"
        );
    }
    Ok(())
}
