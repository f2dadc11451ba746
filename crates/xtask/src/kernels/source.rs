//! The kernels' source files, and what the other steps read out of any of them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use heck::ToUpperCamelCase;

/// A header, or a file of kernels that is compiled as a module.
#[derive(Clone)]
pub struct Source {
    /// From the workspace's root.
    pub folder: String,
    pub name: String,
    pub text: String,
}

/// One way to compile a module.
pub struct Variant {
    /// As `Module::name` gives it.
    pub name: String,
    pub defines: Vec<String>,
}

impl Source {
    /// The files of `folder`, by name.
    pub fn all(root: &Path, folder: &str) -> Result<Vec<Self>> {
        let mut sources = Vec::new();
        for entry in fs::read_dir(root.join(folder)).with_context(|| format!("listing {folder}"))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            sources.push(Self {
                folder: folder.into(),
                name,
                text: fs::read_to_string(entry.path())?,
            });
        }
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(sources)
    }

    pub fn stem(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    pub fn is_header(&self) -> bool {
        self.name.ends_with('h')
    }

    /// What follows `// {name}: ` on a line of its own.
    pub fn directive(&self, name: &str) -> Option<&str> {
        let prefix = format!("// {name}: ");
        self.text.lines().find_map(|line| line.strip_prefix(&prefix))
    }

    /// The macros that it is compiled with both as 0 and as 1.
    pub fn flags(&self) -> Vec<&str> {
        self.directive("Variants").map_or_else(Vec::new, |list| list.split(", ").collect())
    }

    pub fn variants(&self) -> Vec<Variant> {
        let flags = self.flags();
        let variant = |chosen: usize| {
            let mut variant = Variant { name: self.stem().into(), defines: Vec::new() };
            for (bit, flag) in flags.iter().enumerate() {
                variant.defines.push(format!("-D{flag}={}", chosen >> bit & 1));
                if chosen >> bit & 1 == 1 {
                    variant.name += &format!("_{}", flag.to_lowercase());
                }
            }
            variant
        };
        (0..1 << flags.len()).map(variant).collect()
    }

    /// The comment that ends at `position`, as Rust's documentation.
    pub fn comment_before(&self, position: usize) -> String {
        let lines = self.text[..position].lines().rev().map_while(|line| line.strip_prefix("//"));
        lines.fold(String::new(), |later, line| format!("///{line}\n{later}"))
    }
}

/// The Rust type of a C type's values. One that is not built in is the ABI's, behind `abi`.
pub fn rust_type(c_type: &str, abi: &str) -> String {
    match c_type {
        "uchar" => "u8".into(),
        "ushort" => "u16".into(),
        "uint" | "Flag" => "u32".into(),
        "int" => "i32".into(),
        "ulong" => "u64".into(),
        "long" => "i64".into(),
        "float" => "f32".into(),
        "double" => "f64".into(),
        "uint2" => "[u32; 2]".into(),
        "uint4" => "[u32; 4]".into(),
        other => format!("{abi}{}", other.to_upper_camel_case()),
    }
}
