//! What C holds in place of our objects. A handle is a number that is never given out twice, so one
//! that is stale, or of the wrong kind, is an error and not a crash.

use crate::error::{Result, failure};
use coprthr_support::sync::lock;
use std::any::Any;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};

/// Travels as a pointer.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(pub usize);

pub trait Object: Any + Send + Sync {
    const NAME: &str;
}

struct Table {
    objects: BTreeMap<Handle, Arc<dyn Any + Send + Sync>>,
    last: Handle,
}

/// Handles start above the numbers of devices, and are even; events are odd.
static TABLE: Mutex<Table> = Mutex::new(Table { objects: BTreeMap::new(), last: Handle(0x1000) });

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn new<T: Object>(object: Arc<T>) -> Self {
        let mut table = lock(&TABLE);
        // Only a 32-bit program can go round.
        loop {
            table.last.0 = table.last.0.checked_add(2).unwrap_or(0x1000);
            let handle = table.last;
            if let Entry::Vacant(free) = table.objects.entry(handle) {
                free.insert(object);
                return handle;
            }
        }
    }

    pub fn get<T: Object>(self) -> Result<Arc<T>> {
        self.find_in(&lock(&TABLE))
    }

    /// Ends the handle. The object lives on while it is in use.
    pub fn take<T: Object>(self) -> Result<Arc<T>> {
        let mut table = lock(&TABLE);
        let object = self.find_in(&table)?;
        table.objects.remove(&self);
        Ok(object)
    }

    fn find_in<T: Object>(self, table: &Table) -> Result<Arc<T>> {
        let object = table.objects.get(&self).and_then(|object| object.clone().downcast().ok());
        object.ok_or_else(|| {
            failure!(EINVAL, "{:#x} is not the handle of {}, or no longer", self.0, T::NAME)
        })
    }
}
