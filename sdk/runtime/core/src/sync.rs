//! The primitives of the pool, the queues and the events. This crate's unit tests put a model
//! checker's in their place; see `tests/mod.rs`.

pub use crate::processors::processor_count;
pub use coprthr_support::sync::lock;
pub use std::sync::{Condvar, Mutex, MutexGuard, atomic};
pub use std::time::Instant;
pub use std::{thread, thread_local};
