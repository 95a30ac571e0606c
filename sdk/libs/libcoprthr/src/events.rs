//! Handles of events. Programs never release them, so only those that are unfinished or have
//! failed are remembered.

use crate::error::{Result, ensure};
use crate::handles::Handle;
use coprthr_runtime::{Event, Stage};
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

static OPEN: Mutex<BTreeMap<Handle, Arc<Event>>> = Mutex::new(BTreeMap::new());

pub fn publish(event: &Arc<Event>) -> Handle {
    let handle = finished();
    lock(&OPEN).insert(handle, event.clone());
    event.when(Stage::Finished, move |event| match event.outcome() {
        Some(Err(error)) => clmesg!(Info, "a queued command failed: {error}"),
        _ => drop(lock(&OPEN).remove(&handle)),
    });
    handle
}

/// For a command that is already done.
pub fn finished() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    Handle(NEXT.fetch_add(2, Relaxed))
}

pub fn wait(handle: Handle) -> Result<()> {
    ensure!(handle.0 % 2 == 1, EINVAL, "{:#x} is not the handle of an event", handle.0);
    let event = lock(&OPEN).get(&handle).cloned();
    Ok(event.map_or(Ok(()), |event| event.wait())?)
}
