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
            // Without a rounding mode, the driver may fuse a product and a sum.
            let fusible = ["mad.f", "mul.f", "add.f", "sub.f"];
            for inexact in fusible.into_iter().chain([".ftz", ".approx", "div.full"]) {
                assert!(!text.contains(inexact), "{name} has {inexact}");
            }
        }
    }

    /// `DIVIDED` fuses `remainder = -b * q + a`, and then `remainder * inverse + q`.
    #[test]
    fn only_exact_divisions_are_fused() {
        for (name, text) in ptx::MODULES {
            let fused: Vec<Vec<&str>> = text
                .lines()
                .filter(|line| line.contains("fma."))
                .map(|line| line.split_whitespace().map(|word| word.trim_end_matches([',', ';'])))
                .map(|words| words.skip(1).collect())
                .collect();
            let corrects = |first: &[&str], second: &[&str]| {
                second[1..3].contains(&first[0]) && first[1..3].contains(&second[3])
            };
            for own in &fused {
                let paired = fused.iter().any(|other| corrects(own, other) || corrects(other, own));
                assert!(paired, "{name} fuses {own:?}");
            }
        }
    }

    #[test]
    fn a_variant_is_found_by_its_flags() {
        let grid = |f64| ptx_of(pointmill_kernels::grid::MODULE.with(&[f64, true])).unwrap();
        assert!(grid(true).contains("div.rn.f64") && !grid(false).contains("div.rn.f64"));
    }
}
