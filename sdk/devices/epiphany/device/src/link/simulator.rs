//! The link to our own simulator, which runs on the threads that wait for it.

use super::Link;
use coprthr_epiphany_formats::Segment;
use coprthr_epiphany_formats::hdf::Board;
use coprthr_epiphany_sim::{Activity, Chip, Turns, map};
use coprthr_runtime::{Error, ErrorKind, Result};
use coprthr_support::sync::lock;
use std::sync::{LazyLock, Mutex, MutexGuard};

#[derive(Default)]
pub struct Simulator {
    chip: LazyLock<Mutex<Chip>>,
    /// Held while waiting for the chip. Without it, the thread that runs the cores would take the
    /// chip again at once, and transfers would starve.
    turnstile: Mutex<()>,
}

impl Simulator {
    pub fn turns(&self) -> Turns {
        self.chip().turns()
    }

    fn chip(&self) -> MutexGuard<'_, Chip> {
        let _next = lock(&self.turnstile);
        lock(&self.chip)
    }
}

impl Link for Simulator {
    fn board(&self) -> &Board {
        &Board::PARALLELLA_16
    }

    fn remark(&self) -> &'static str {
        " (simulated)"
    }

    fn reset(&self) -> Result<()> {
        self.chip().reset();
        Ok(())
    }

    fn load(&self, segments: &[Segment]) -> Result<()> {
        for core in 0..map::CORES {
            for segment in segments {
                self.write(map::global(core, segment.address), &segment.bytes)?;
            }
        }
        Ok(())
    }

    fn start(&self, core: usize) -> Result<()> {
        self.chip().start(core);
        Ok(())
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<()> {
        self.chip().read(address, bytes).map_err(failure)
    }

    fn write(&self, address: u32, bytes: &[u8]) -> Result<()> {
        self.chip().write(address, bytes).map_err(failure)
    }

    fn advance(&self) -> Result<bool> {
        let mut chip = self.chip();
        let activity = chip.run();
        chip.fault().map_or(Ok(activity == Activity::Working), |fault| Err(failure(fault)))
    }
}

fn failure(reason: impl ToString) -> Error {
    ErrorKind::OutOfResources.because(reason.to_string())
}
