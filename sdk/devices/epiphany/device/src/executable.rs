//! A program for one chip. Its shared parts get their place when a kernel first needs them.

use crate::binary::{Image, Program};
use crate::cores::Code;
use crate::layout::{LINKED_SHARED_ADDRESS, MOVE_STEP};
use crate::link::Link;
use crate::memory::Block;
use crate::{Chip, MAX_GROUP_ITEMS};
use coprthr_epiphany_formats::LOCAL_ADDRESSES;
use coprthr_runtime::{ErrorKind, Executable, ExecutableInfo, Result};
use coprthr_support::sync::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The most private memory that one work-group may have.
const MAX_PRIVATE_BYTES: u64 = 512 << 10;

pub struct EpiphanyExecutable {
    pub program: Program,
    info: ExecutableInfo,
    /// By image.
    placed: Mutex<Vec<Option<Arc<Placed>>>>,
    /// By core, its variables as the last launch left them. Another program may have the core since.
    variables: Mutex<BTreeMap<usize, Vec<u8>>>,
}

pub struct Placed {
    pub code: Code,
    shared: Option<Block>,
}

impl EpiphanyExecutable {
    pub fn new(program: Program) -> Self {
        let kernels = program.kernels.iter().map(|kernel| kernel.info.clone()).collect();
        let global_bytes = program.global_bytes as usize;
        Self {
            info: ExecutableInfo::new(kernels, global_bytes, MAX_PRIVATE_BYTES, MAX_GROUP_ITEMS),
            placed: Mutex::new(vec![None; program.images.len()]),
            variables: Mutex::default(),
            program,
        }
    }

    pub fn save_variables(&self, core: usize, link: &dyn Link) -> Result<()> {
        let addresses = self.program.variables();
        if !addresses.is_empty() {
            let mut bytes = vec![0; addresses.len()];
            link.read(link.board().global(core, addresses.start), &mut bytes)?;
            lock(&self.variables).insert(core, bytes);
        }
        Ok(())
    }

    pub fn restore_variables(&self, core: usize, link: &dyn Link) -> Result<()> {
        let address = link.board().global(core, self.program.variables().start);
        lock(&self.variables).get(&core).map_or(Ok(()), |bytes| link.write(address, bytes))
    }

    pub fn place(&self, image: usize, chip: &Chip) -> Result<Arc<Placed>> {
        let slot = &mut lock(&self.placed)[image];
        let placed = match slot.take() {
            Some(placed) => placed,
            None => Arc::new(Placed::new(&self.program.images[image], chip)?),
        };
        Ok(slot.insert(placed).clone())
    }
}

impl Executable for EpiphanyExecutable {
    fn info(&self) -> &ExecutableInfo {
        &self.info
    }
}

impl Placed {
    fn new(image: &Image, chip: &Chip) -> Result<Self> {
        let shared = Some(image.shared_bytes() as usize).filter(|&bytes| bytes > 0);
        let shared =
            shared.map(|bytes| chip.heap.allocate_aligned(bytes, MOVE_STEP)).transpose()?;
        let mut placed = Self { code: Code::default(), shared };
        let mut segments = image.segments.clone();
        for reference in &image.references {
            reference.add(placed.distance(), &mut segments).ok_or_else(|| {
                ErrorKind::InvalidBinary.because("the binary is damaged; build it again")
            })?;
        }
        for segment in segments.extract_if(.., |segment| segment.address >= LOCAL_ADDRESSES) {
            chip.link.write(placed.address(segment.address), &segment.bytes)?;
        }
        placed.code = Arc::new(segments);
        Ok(placed)
    }

    /// Where something is that was linked at this address.
    pub fn address(&self, linked: u32) -> u32 {
        if linked < LOCAL_ADDRESSES { linked } else { linked.wrapping_add(self.distance()) }
    }

    fn distance(&self) -> u32 {
        self.shared.as_ref().map_or(0, |block| block.address().wrapping_sub(LINKED_SHARED_ADDRESS))
    }
}
