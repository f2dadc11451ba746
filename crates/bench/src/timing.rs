//! Wall-clock timing of warm calls.

use std::time::{Duration, Instant};

use anyhow::Result;
use pointmill::Engine;

use crate::Call;

/// Lets the clocks of an idle device come up.
const WARM_UP: Duration = Duration::from_millis(20);

/// Short calls are repeated for this long, which steadies their median.
const LEAST_TOTAL: Duration = Duration::from_millis(50);

/// The time from `call` until the device is idle. The result is freed after that.
pub fn time_call(engine: &Engine, call: &Call<'_>) -> Result<Duration> {
    engine.synchronize()?;
    let start = Instant::now();
    let result = call()?;
    engine.synchronize()?;
    let elapsed = start.elapsed();
    drop(result);
    Ok(elapsed)
}

/// The median of at least `runs` times that `run` reports, after a warm-up.
pub fn median_ms(runs: usize, mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let mut repeat = |least_runs: usize, least_total: Duration| -> Result<Vec<Duration>> {
        let (mut times, mut total) = (Vec::new(), Duration::ZERO);
        while times.len() < least_runs || total < least_total {
            times.push(run()?);
            total += times[times.len() - 1];
        }
        Ok(times)
    };
    repeat(1, WARM_UP)?;
    let mut times = repeat(runs, LEAST_TOTAL)?;
    times.sort();
    Ok(times[times.len() / 2].as_nanos() as f64 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warm_up_is_left_out_of_the_median() {
        let mut reported = [900, 30, 50, 10, 800, 20].into_iter().map(Duration::from_millis);
        assert_eq!(median_ms(5, || Ok(reported.next().unwrap())).unwrap(), 30.0);
        assert_eq!(reported.next(), None);
    }
}
