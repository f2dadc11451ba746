//! The named and the random cases of each operation.

use crate::{Case, Operation, operation_name};

pub(crate) fn named(_operation: Operation) -> Vec<Case> {
    Vec::new()
}

pub(crate) fn random(operation: Operation, seed: u64, small: bool) -> Case {
    Case::new(format!("{}.random-{seed}", operation_name(operation)), small, true, Vec::new)
}
