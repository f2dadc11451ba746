//! The one table of operations. The tests, the program and the benchmarks take their lists from it.

use std::fmt;
use std::str::FromStr;

macro_rules! operations {
    ($($variant:ident = $name:literal,)*) => {
        /// One of the operations. Match on it without a wildcard, so that a new one must be handled.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operation {
            $($variant),*
        }

        impl Operation {
            /// Every operation, in the order that reports list them.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The name that people type, which also begins the names of its conformance cases.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }
    };
}

operations! {
    Voxelize = "voxelize",
    Sample = "sample",
    Invert = "invert",
    Rasterize = "rasterize",
    MarchingCubes = "marching-cubes",
    Neighbors = "neighbors",
    Gradients = "gradients",
    Fusion = "fusion",
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Operation {
    /// A message that lists the names.
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|operation| operation.name() == name);
        let names = || Self::ALL.map(Self::name).join(", ");
        found.ok_or_else(|| format!("{name:?} is not one of {}", names()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_reads_back_and_a_wrong_one_lists_them() {
        for operation in Operation::ALL {
            assert_eq!(operation.to_string().parse(), Ok(operation));
        }
        let message = "mesh".parse::<Operation>().unwrap_err();
        assert!(message.starts_with("\"mesh\" is not one of voxelize, sample,"), "{message}");
    }
}
