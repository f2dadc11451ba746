//! The tables that embed sources and PTX in their crates.

use super::source::Source;

pub fn sources(sources: &[Source]) -> String {
    let row = |source: &Source| {
        let folder = source.folder.rsplit('/').next().unwrap_or_default();
        format!("({:?}, include_str!(\"../../{folder}/{}\")),\n", source.name, source.name)
    };
    let rows: String = sources.iter().map(row).collect();
    format!(
        "//! The source files.\n\n/// Each file's name and text.\n\
         pub static FILES: &[(&str, &str)] = &[\n{rows}];\n"
    )
}

pub fn ptx(modules: &[&Source]) -> String {
    let rows: String = (modules.iter().flat_map(|source| source.variants()))
        .map(|variant| format!("({0:?}, include_str!(\"../../ptx/{0}.ptx\")),\n", variant.name))
        .collect();
    format!(
        "//! The compiled modules.\n\n/// Each module's name and PTX.\n\
         pub static MODULES: &[(&str, &str)] = &[\n{rows}];\n"
    )
}
