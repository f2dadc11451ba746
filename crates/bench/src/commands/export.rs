//! A workload's input and result as files, so that other libraries run on the very same bytes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use pointmill::DType;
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
    let bytes = match array.dtype() {
        DType::F64 | DType::I64 => {
            array.view().host::<u64, IxDyn>()?.to_slice().map(bytemuck::cast_slice)
        }
        _ => array.view().host::<u32, IxDyn>()?.to_slice().map(bytemuck::cast_slice),
    };
    bytes.context("the array is not row-major")
}
