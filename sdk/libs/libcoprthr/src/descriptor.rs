//! The numbers by which programs name the devices that they have opened.

use crate::error::{Result, failure};
use crate::open_device::OpenDevice;
use coprthr_support::sync::lock;
use std::sync::{Arc, Mutex};

const MAX_DESCRIPTORS: usize = 256;

#[derive(Clone)]
pub struct Descriptor {
    pub device: Arc<OpenDevice>,
    pub holds_lock: bool,
}

static DESCRIPTORS: Mutex<Vec<Option<Descriptor>>> = Mutex::new(Vec::new());

impl Descriptor {
    /// Gets the lowest free number.
    pub fn open(self) -> Result<i32> {
        let mut table = lock(&DESCRIPTORS);
        table.resize(MAX_DESCRIPTORS, None);
        let free = table.iter().position(Option::is_none);
        let free = free.ok_or_else(|| {
            failure!(EMFILE, "all {MAX_DESCRIPTORS} descriptors are open; close one")
        })?;
        table[free] = Some(self);
        Ok(free as i32)
    }

    pub fn close(number: i32) -> Result<Self> {
        Self::visit(number, Option::take)
    }

    pub fn device(number: i32) -> Result<Arc<OpenDevice>> {
        Self::visit(number, |slot| slot.clone()).map(|descriptor| descriptor.device)
    }

    fn visit(number: i32, visit: fn(&mut Option<Self>) -> Option<Self>) -> Result<Self> {
        let found = lock(&DESCRIPTORS).get_mut(number as usize).and_then(visit);
        found.ok_or_else(|| failure!(EBADF, "{number} is not an open device descriptor"))
    }
}
