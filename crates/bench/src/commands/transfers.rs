//! The speed of copying ordinary host arrays to the device, and results back into new ones.

use std::time::Instant;

use anyhow::{Result, ensure};
use pointmill::Engine;
use pointmill_bench::median_ms;
use rayon::prelude::*;

use super::options::Options;
use super::runner::Runner;

pub fn measure(options: Options) -> Result<()> {
    let Runner { options, mut report, contenders, .. } = Runner::new(options)?;
    for mebibytes in [16u32, 128, 1024] {
        let name = format!("{mebibytes}-mib");
        let words: Vec<u32> = (0..mebibytes << 18).into_par_iter().collect();
        let mut columns = Vec::new();
        for contender in &contenders {
            let work = || both_ways(&contender.engine, &words, options.runs);
            let Some(times) = report.attempt(&name, &contender.label, work) else { continue };
            for (direction, ms) in ["upload", "download", "copy_to"].into_iter().zip(times) {
                let (label, speed) = (&contender.label, size_of_val(&words[..]) as f64 / ms / 1e6);
                report.record(&name, format!("{label}_{direction}_gb_per_s"), speed);
                columns.push(format!("{label} {direction} {speed:>5.1} GB/s"));
            }
        }
        report.print(&name, columns)?;
    }
    report.finish()
}

fn both_ways(engine: &Engine, words: &[u32], runs: usize) -> Result<[f64; 3]> {
    let on_device = engine.upload(words)?;
    ensure!(on_device.to_vec()? == words, "the array came back changed");
    let upload = median_ms(runs, || {
        let start = Instant::now();
        let _copy = engine.upload(words)?;
        engine.synchronize()?;
        Ok(start.elapsed())
    })?;
    let download = median_ms(runs, || {
        let start = Instant::now();
        let _copy = on_device.to_vec()?;
        Ok(start.elapsed())
    })?;
    let mut reused = words.to_vec();
    let copy_to = median_ms(runs, || {
        let start = Instant::now();
        on_device.copy_to(&mut reused)?;
        Ok(start.elapsed())
    })?;
    Ok([upload, download, copy_to])
}
