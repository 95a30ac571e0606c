//! Devices that share memory objects.

use crate::{Device, call_program, processor_count};
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};

pub struct Context {
    devices: Vec<Arc<dyn Device>>,
    on_drop: DropCallbacks,
}

impl Context {
    /// The devices are at least one, and all of one platform.
    pub fn new(devices: Vec<Arc<dyn Device>>) -> Arc<Self> {
        assert!(!devices.is_empty());
        // Settled now at the latest, before the program pins the thread that queues commands.
        processor_count();
        Arc::new(Self { devices, on_drop: DropCallbacks::default() })
    }

    pub fn devices(&self) -> &[Arc<dyn Device>] {
        &self.devices
    }

    /// Calls back once the context, and every buffer in it, is gone.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.on_drop.push(callback);
    }

    /// The device whose memory holds the context's buffers.
    pub(crate) fn home(&self) -> &dyn Device {
        let sharing = self.devices.iter().find(|device| device.info().shares_host_memory);
        &**sharing.unwrap_or(&self.devices[0])
    }
}

/// Functions that are called when this is dropped, the newest first.
#[derive(Default)]
pub(crate) struct DropCallbacks(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl DropCallbacks {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(callback));
    }
}

impl Drop for DropCallbacks {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        callbacks.into_iter().rev().for_each(call_program);
    }
}
