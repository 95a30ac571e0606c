//! The way to a chip. All addresses are global ones, as a core would use them.

mod ehal;
mod simulator;

pub use ehal::EHal;
pub use simulator::Simulator;

use coprthr_epiphany_formats::Segment;
use coprthr_epiphany_formats::hdf::Board;
use coprthr_runtime::Result;

pub trait Link: Send + Sync {
    fn board(&self) -> &Board;

    /// The end of the device's name, which tells users what runs their code.
    fn remark(&self) -> &'static str {
        ""
    }

    /// Takes the chip for this process. It comes before every call below.
    fn claim(&self) -> Result<()> {
        Ok(())
    }

    /// Stops every core.
    fn reset(&self) -> Result<()>;

    /// Puts a program's local segments into every core, just after a reset.
    fn load(&self, segments: &[Segment]) -> Result<()>;

    /// Sends a sleeping core to address 0.
    fn start(&self, core: usize) -> Result<()>;

    /// An aligned word is read, or written, whole.
    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<()>;

    fn write(&self, address: u32, bytes: &[u8]) -> Result<()>;

    /// Is called by whoever waits for the cores. Says whether it used the time for their work, and
    /// fails if it knows of a fault.
    fn advance(&self) -> Result<bool> {
        Ok(false)
    }
}
