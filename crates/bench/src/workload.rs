//! The list of workloads, with their targets and their variants.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Task;

/// The fields of a task that a variant replaces.
type Changes = Map<String, Value>;

/// A named task.
#[derive(Clone, Debug, Deserialize)]
pub struct Workload {
    /// A variant's name follows its workload's, after a slash.
    pub name: String,
    /// What is computed.
    pub task: Task,
    /// What others achieve on an H100, and what we set out to.
    pub gpu: Option<GpuTarget>,
    #[serde(default)]
    nearby: BTreeMap<String, Changes>,
    #[serde(default)]
    skewed: BTreeMap<String, Changes>,
}

/// Figures for one H100, in milliseconds.
#[derive(Clone, Debug, Deserialize)]
pub struct GpuTarget {
    /// What else does this work, as timed in runs of its own. There may be nothing.
    #[serde(default)]
    pub rivals: Vec<Rival>,
    /// The time that pointmill must not exceed.
    pub must_ms: f64,
    /// The time that pointmill is working toward.
    pub aim_ms: f64,
}

/// Another library, or a program written for the one task.
#[derive(Clone, Debug, Deserialize)]
pub struct Rival {
    /// Its time on one H100, in milliseconds.
    pub ms: f64,
}

/// The workloads that `patterns` name, or all if there are none. A pattern may end in `*`.
pub fn workloads(patterns: &[String]) -> Result<Vec<Workload>> {
    let mut all: Vec<Workload> =
        serde_json::from_str(include_str!("../../../bench-data/workloads.json"))?;
    let matches = |pattern: &str, name: &str| {
        pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
    };
    for pattern in patterns {
        if !all.iter().any(|workload| matches(pattern, &workload.name)) {
            let names: Vec<_> = all.iter().map(|workload| &*workload.name).collect();
            bail!("there is no workload {pattern}; there are {}", names.join(", "));
        }
    }
    all.retain(|one| patterns.is_empty() || patterns.iter().any(|p| matches(p, &one.name)));
    Ok(all.into_iter().map(Workload::with_data_at_hand).collect())
}

impl Workload {
    /// A stand-in for missing real data gets a name of its own, and no targets.
    fn with_data_at_hand(self) -> Self {
        match self.task.stand_in() {
            Some(task) => {
                Self { name: format!("{}-generated", self.name), task, gpu: None, ..self }
            }
            None => self,
        }
    }

    fn variant(&self, name: &str, task: Task) -> Self {
        let (nearby, skewed) = Default::default();
        Self { name: format!("{}/{name}", self.name), task, gpu: None, nearby, skewed }
    }

    /// The variant `name`, whose task has some fields replaced.
    pub fn changed(&self, name: &str, changes: &Changes) -> Result<Self> {
        let mut fields: Changes = serde_json::from_value(serde_json::to_value(&self.task)?)?;
        fields.extend(changes.clone());
        let task = serde_json::from_value(fields.into());
        Ok(self.variant(name, task.with_context(|| format!("{}/{name}", self.name))?))
    }

    /// The variant with about `factor` times the items, named by their number.
    pub fn scaled(&self, factor: f64) -> Self {
        let task = self.task.scaled(factor);
        self.variant(&task.items().to_string(), task)
    }

    /// Similar inputs, which should be about as fast.
    pub fn nearby(&self) -> Result<Vec<Self>> {
        self.nearby.iter().map(|(name, changes)| self.changed(name, changes)).collect()
    }

    /// Inputs of the same size that are spread as unevenly as can be.
    pub fn skewed(&self) -> Result<Vec<Self>> {
        self.skewed.iter().map(|(name, changes)| self.changed(name, changes)).collect()
    }
}
