//! Plain C's arrays whose length is known only at run time.
//!
//! A kernel's memory is laid out before it runs. So such an array gets a fixed room, and a length
//! that does not fit fails the launch.

use crate::llvm::{self, Builder, IntPredicate, Layout, Module, Opcode, Ty, Val};
use coprthr_abi::portable::Coprocessor;

const PRIVATE_BYTES: u64 = 64 << 10;
/// A quarter of a core's memory.
const EPIPHANY_PRIVATE_BYTES: u64 = 8 << 10;
pub const LOCAL_BYTES: u64 = 16 << 10;

/// What clang calls them. The other source of such memory, `alloca` in a loop, would need ever more.
const NAME: &str = "vla";

/// After simplifying, which makes some lengths constant.
pub fn bound_private_arrays(module: &Module, core: Option<Coprocessor>) {
    let room =
        if core == Some(Coprocessor::Epiphany) { EPIPHANY_PRIVATE_BYTES } else { PRIVATE_BYTES };
    let is_open = |value: &Val| {
        value.is_instruction(Opcode::LLVMAlloca)
            && value.operand(0).as_int().is_none()
            && value.name().starts_with(NAME)
    };
    let arrays =
        Vec::from_iter(llvm::definitions(module).flat_map(Val::instructions).filter(is_open));
    for &array in &arrays {
        let length = bound(module, array, room);
        array.set_operand(0, array.operand(0).ty().constant(length));
    }
    if !arrays.is_empty() {
        llvm::run_passes(module, "always-inline, globaldce", None);
    }
}

/// Puts a check before the array, and returns the greatest length that passes.
pub fn bound(module: &Module, array: Val, room: u64) -> u64 {
    let most = room / Layout::of(module).size(array.allocated_type()).max(1);
    let (out, length) = (Builder::new(), array.operand(0));
    let ty = Ty::function(Ty::void(), &[length.ty()], false);
    let check = llvm::add_function(module, "check.length", ty);
    check.make_internal();
    check.add_attribute(None, "alwaysinline");
    let [start, too_long, done] = [(); 3].map(|()| check.add_block());
    out.append_to(start);
    let fits =
        out.compare(IntPredicate::LLVMIntULE, check.parameters()[0], length.ty().constant(most));
    out.branch(fits, done, too_long);

    out.append_to(too_long);
    let text = format!(
        "error: an array that is sized at run time needs more than {room} bytes; \
         give it a constant size, or use a buffer\n\0"
    );
    let message = llvm::add_global(module, "length.message", Val::bytes(text.as_bytes()));
    message.set_read_only(true);
    let printf = Ty::function(Ty::int(32), &[Ty::pointer()], true);
    let callee = llvm::declare(module, "printf", printf);
    out.call(printf, callee, &[message], callee.call_convention());
    out.intrinsic("trap", &[], &[]);
    out.unreachable();
    out.append_to(done);
    out.ret(None);

    out.insert_before(array);
    out.call(ty, check, &[length], 0);
    most
}
