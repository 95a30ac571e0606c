//! Operations that are checked once and run many times.

use crate::{Operation, Result};
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// Its steps run in order, on one device. None of them is a replay.
pub struct Recording {
    steps: Vec<Arc<Operation>>,
    device_form: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Recording {
    pub fn new(steps: Vec<Arc<Operation>>) -> Arc<Self> {
        assert!(!steps.iter().any(|step| matches!(**step, Operation::Replay(_))));
        Arc::new(Self { steps, device_form: OnceLock::new() })
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = &Operation> {
        self.steps.iter().map(|step| &**step)
    }

    /// What the device made of it at the first replay, which lasts as long as the recording.
    pub fn device_form<T: Any + Send + Sync>(
        &self,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        let form = match self.device_form.get() {
            Some(form) => form,
            None => {
                let made = Box::new(make()?);
                self.device_form.get_or_init(|| made)
            }
        };
        Ok(form.downcast_ref().expect("a recording is for one device"))
    }
}
