//! OpenCL's own kernels, in which no block waits for another, and the source of any module.
//!
//! Each `.cl` file of `kernels/` is a module here, with a struct of typed arguments for each kernel.
//! Programs should depend on `pointmill`, not on this crate.

#[allow(missing_docs, reason = "it has the comments of the kernels' sources")]
mod generated;

use std::collections::HashSet;

pub use generated::*;
use pointmill_kernels::launch::Module;

/// What every module needs before it.
pub const PRELUDE: &str = include_str!("../prelude.cl");

/// Kernels that tell whether a device can give the one answer.
pub const SELF_TEST: &str = include_str!("../self_test.cl");

/// The text of `module` with its headers in place, unless it is another runtime's.
pub fn source_of(module: Module) -> Option<String> {
    let defines = module.flags().map(|(flag, set)| format!("#define {flag} {}\n", u8::from(set)));
    let mut source = defines.collect();
    append(module.file, &mut HashSet::new(), &mut source)?;
    Some(source)
}

/// A driver finds headers only in folders, and ours are embedded.
fn append(file: &'static str, seen: &mut HashSet<&str>, source: &mut String) -> Option<()> {
    let mut files = sources::FILES.iter().chain(pointmill_kernels::sources::FILES);
    let (_, text) = files.find(|(name, _)| *name == file)?;
    for line in text.lines().filter(|&line| line != "#pragma once") {
        match line.strip_prefix("#include ").map(|quoted| quoted.trim_matches('"')) {
            Some(header) if seen.insert(header) => append(header, seen, source)?,
            Some(_) => {}
            None => source.extend([line, "\n"]),
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_has_its_flags_and_each_of_its_headers_once() {
        let source = source_of(pointmill_kernels::grid::MODULE.with(&[false, true])).unwrap();
        assert!(source.starts_with("#define F64 0\n#define THREE_AXES 1\n"));
        assert_eq!(source.matches("#define NONE ").count(), 1);
        assert!(!source.contains("#include"));
    }
}
