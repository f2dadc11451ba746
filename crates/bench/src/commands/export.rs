//! A workload's input and result as files, so that other libraries run on the very same bytes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use pointmill::Element;
use pointmill::backend::Buffer;
use pointmill::ndarray::IxDyn;
use pointmill_bench::{Arrays, open_engine, workloads};
use serde_json::{Map, Value, json};

/// Writes one raw file for each array, and `manifest.json`, which describes them and the task.
pub fn write(name: String, folder: &Path) -> Result<()> {
    let workload = workloads(&[name])?.remove(0);
    let (cpu, inputs) = (open_engine("cpu")?, workload.task.inputs()?);
    let result = workload.task.call(&cpu, &inputs)?()?;
    let manifest = json!({
        "name": workload.name,
        "task": workload.task,
        "inputs": write_arrays(&inputs, folder, "input")?,
        "results": write_arrays(&result, folder, "result")?,
    });
    Ok(fs::write(folder.join("manifest.json"), manifest.to_string())?)
}

fn write_arrays(arrays: &Arrays, folder: &Path, role: &str) -> Result<Map<String, Value>> {
    let write = |(name, array): (&str, &Buffer)| {
        let file = format!("{role}-{name}.bin");
        let path = folder.join(&file);
        fs::write(&path, host_bytes(array)?)
            .with_context(|| format!("writing {}", path.display()))?;
        let dtype = array.dtype().to_string();
        Ok((name.to_owned(), json!({"file": file, "dtype": dtype, "shape": array.shape()})))
    };
    arrays.iter().map(write).collect()
}

/// Borrowed, because a copy of the largest inputs would take seconds.
fn host_bytes(array: &Buffer) -> Result<&[u8]> {
    fn read_as<T: Element>(array: &Buffer) -> Result<&[u8]> {
        let elements = array.view().host::<T, IxDyn>()?.to_slice();
        elements.map(bytemuck::cast_slice).context("the array is not row-major")
    }
    match array.dtype().size() {
        1 => read_as::<u8>(array),
        2 => read_as::<u16>(array),
        4 => read_as::<u32>(array),
        _ => read_as::<u64>(array),
    }
}
