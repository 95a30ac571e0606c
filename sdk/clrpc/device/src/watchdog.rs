//! Tells a server that is gone from one that is only slow to reach.

use coprthr_support::clmesg;
use coprthr_support::trust::variable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// How long a server may be silent before it counts as lost.
pub static TIMEOUT: LazyLock<Duration> = LazyLock::new(|| {
    let seconds = variable("COPRTHR_CLRPC_TIMEOUT").and_then(|text| {
        let seconds = text.to_str().and_then(|text| text.trim().parse().ok());
        let seconds = seconds.filter(|seconds| (1..=86_400).contains(seconds));
        if seconds.is_none() {
            clmesg!(
                Warning,
                "COPRTHR_CLRPC_TIMEOUT={} is ignored: give 1 to 86400 seconds",
                text.display()
            );
        }
        seconds
    });
    Duration::from_secs(seconds.unwrap_or(10))
});

const TICKS: u32 = 20;

/// The ticks since any byte came. Time in which this program was stopped is at most one.
#[derive(Clone, Default)]
pub struct Watchdog(Arc<AtomicU32>);

impl Watchdog {
    pub fn reset(&self) {
        self.0.store(0, Relaxed);
    }

    /// Ends when the server has been silent for [`TIMEOUT`].
    pub async fn expired(&self) {
        while self.0.fetch_add(1, Relaxed) < TICKS {
            tokio::time::sleep(*TIMEOUT / (TICKS + 1)).await;
        }
    }
}
