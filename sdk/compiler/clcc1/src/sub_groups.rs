//! Settles the size of each kernel's sub-groups, before LLVM simplifies it.

use crate::llvm::{self, Module, Val};
use crate::prepare::Entry;
use crate::{ProgramError, Result};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::sub_group::{REQUIRED, SIZES, USUAL_SIZE};
use coprthr_builtins::source_name;
use coprthr_ir::SubGroup;

const PREFIX: &str = "__coprthr_sub_group_";
const SIZE: &str = "__coprthr_sub_group_size";

/// What a device and the build's options leave open.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Lanes,
    /// The code is to be scalar, unless a kernel requires a size.
    PreferSingle,
    Single,
}

pub fn choose_sizes(kernels: &mut [(KernelInfo, Val)], choice: Choice) -> Result<()> {
    for (info, function) in kernels {
        match function.metadata(REQUIRED).and_then(|sizes| sizes.first()?.as_int()) {
            Some(size) if choice != Choice::Single && SIZES.map(u64::from).contains(&size) => {
                info.attributes = format!("{} {REQUIRED}({size})", info.attributes).trim().into()
            }
            Some(size) => return Err(ProgramError::SubGroupSize(info.name.clone(), size).into()),
            None if choice == Choice::Lanes => info.choose_sub_group_size(USUAL_SIZE),
            None => {}
        }
    }
    Ok(())
}

/// The operation that a function of the built-in library stands for.
pub fn operation(symbol: &str) -> Option<SubGroup> {
    SubGroup::from_name(source_name(symbol).strip_prefix(PREFIX)?)
}

/// Once the built-ins are inlined.
pub fn fix_sizes(module: &Module, entries: &[Entry]) -> Result<()> {
    for function in llvm::functions(module) {
        if operation(&function.name()).is_some_and(|it| it != SubGroup::Barrier) {
            function.touch_no_visible_memory();
        }
        for call in function.users().into_iter().filter(|_| function.name() == SIZE) {
            let caller = call.block().function();
            let entry = entries.iter().find(|entry| entry.function == caller).ok_or_else(|| {
                call.locate(ProgramError::QueryOutsideKernel(source_name(&caller.name()).into()))
            })?;
            call.replace_with(call.ty().constant(entry.info.sub_group_size().into()));
            call.erase();
        }
    }
    Ok(())
}
