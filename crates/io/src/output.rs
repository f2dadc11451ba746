//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::Result;
use crate::error::{about, fail};

pub(crate) type Sink<'a> = BufWriter<&'a File>;

/// The temporary files of this process.
///
/// A forked child starts a list of its own: another thread may have held the parent's lock at the
/// moment of the fork, and the parent's files are not the child's to remove.
fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static LIST: AtomicPtr<(u32, Mutex<Vec<PathBuf>>)> = AtomicPtr::new(std::ptr::null_mut());
    loop {
        let current = LIST.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a leaked box.
        match unsafe { current.as_ref() } {
            Some((process, paths)) if *process == std::process::id() => {
                return paths.lock().unwrap_or_else(PoisonError::into_inner);
            }
            _ => {
                let fresh = Box::leak(Box::new((std::process::id(), Mutex::default())));
                // If another thread was first, the next round finds its list.
                let _ = LIST.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
            }
        }
    }
}

/// Removes the temporary files of all writes in progress. Call it before exiting on a signal.
pub fn discard_unfinished_outputs() {
    for path in unfinished().drain(..) {
        // The write may have just finished and renamed it.
        let _ = fs::remove_file(path);
    }
}

/// Lets `write` fill a file beside `path`, then renames it.
pub(crate) fn replace<T>(path: &Path, write: impl FnOnce(&mut Sink) -> Result<T>) -> Result<T> {
    about(path, || {
        // Follow a link, so that the link survives.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let earlier = fs::metadata(&target).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            fail!("this exists and is not a regular file");
        }
        let folder = target.parent().unwrap_or(&target);
        let mut paths = unfinished();
        // `File::create_new` gives the usual permissions, where `tempfile`'s own are private.
        let partial = tempfile::Builder::new()
            .prefix(".pointmill-")
            .suffix(".partial")
            .make_in(folder, |path| File::create_new(path))?;
        let partial_path = partial.path().to_owned();
        paths.push(partial_path.clone());
        drop(paths);

        let result = (|| {
            if let Some(earlier) = earlier {
                partial.as_file().set_permissions(earlier.permissions())?;
            }
            let mut sink = BufWriter::with_capacity(1 << 18, partial.as_file());
            let value = write(&mut sink)?;
            sink.flush()?;
            drop(sink);
            partial.as_file().sync_all()?;
            partial.persist(&target).map_err(|failure| failure.error)?;
            Ok(value)
        })();
        unfinished().retain(|other| *other != partial_path);
        result
    })
}

/// Encodes `rows` rows on all cores, a range at a time, and writes them in order.
pub(crate) fn write_rows(
    sink: &mut impl Write,
    rows: usize,
    encode: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> Result<()> {
    const RANGE: usize = 1 << 14;
    let mut buffers = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for first in (0..rows).step_by(RANGE * buffers.len()) {
        buffers.par_iter_mut().enumerate().for_each(|(i, buffer)| {
            let start = (first + i * RANGE).min(rows);
            buffer.clear();
            encode(start..(start + RANGE).min(rows), buffer);
        });
        for buffer in &buffers {
            sink.write_all(buffer)?;
        }
    }
    Ok(())
}
