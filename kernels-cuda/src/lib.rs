//! CUDA's own kernels, and the PTX of those and of the portable ones, so that running them takes
//! only a driver.
//!
//! Each `.cu` file of `kernels/` is a module here, with a struct of typed arguments for each kernel.
//! Programs should depend on `pointmill`, not on this crate.

#[allow(missing_docs, reason = "it has the comments of the kernels' sources")]
mod generated;

pub use generated::*;
use pointmill_kernels::launch::Module;

/// The PTX of `module`, unless it is another runtime's.
pub fn ptx_of(module: Module) -> Option<&'static str> {
    let wanted = module.name();
    ptx::MODULES.iter().find(|(name, _)| *name == wanted).map(|&(_, text)| text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_rounds_each_operation() {
        for (name, text) in ptx::MODULES {
            assert!(text.contains(".entry"), "{name}");
            for inexact in ["fma.", "mad.f", ".ftz", ".approx", "div.full", "atom.global.add.f"] {
                assert!(!text.contains(inexact), "{name} has {inexact}");
            }
        }
    }

    #[test]
    fn a_variant_is_found_by_its_flags() {
        let grid = |f64| ptx_of(pointmill_kernels::grid::MODULE.with(&[f64, true])).unwrap();
        assert!(grid(true).contains("div.rn.f64") && !grid(false).contains("div.rn.f64"));
    }
}
