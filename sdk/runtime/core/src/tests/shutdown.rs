//! A model ends only when all its threads have, and the real pool never stops its last workers.

use super::{MAX_WORKERS, POOL, lock};

/// A worker leaves when it finds that enough others are idle.
pub fn dismiss_workers() {
    let pool = POOL.get();
    lock(&pool.state).waiting += MAX_WORKERS;
    pool.signal.notify_all();
}
