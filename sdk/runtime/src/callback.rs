//! Where the program's own callbacks run. They may take long, or wait for a device, so a thread
//! that a device depends on passes them to another.

use std::cell::RefCell;
use std::sync::mpsc::Sender;

pub type ProgramCallback = Box<dyn FnOnce() + Send>;

thread_local!(static DEPUTY: RefCell<Option<Sender<ProgramCallback>>> = const { RefCell::new(None) });

/// Runs the program's code now, unless this thread has a deputy.
pub fn call_program(callback: impl FnOnce() + Send + 'static) {
    match DEPUTY.try_with(|deputy| deputy.borrow().clone()).ok().flatten() {
        Some(deputy) => deputy.send(Box::new(callback)).unwrap_or_else(|unsent| unsent.0()),
        None => callback(),
    }
}

/// From now on, the callbacks that fall due on this thread are sent to `deputy`.
pub fn delegate_callbacks(deputy: Sender<ProgramCallback>) {
    DEPUTY.set(Some(deputy));
}
