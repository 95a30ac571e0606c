//! `__local` memory, which OpenCL C marks with an address space and plain C with an annotation.

use crate::llvm::{self, Module, Val};

const LOCAL_SECTION: &str = "coprthr.local";
pub const LOCAL_ADDRESS_SPACE: u32 = 3;

/// Moves each `__local` variable out of its function, and returns the `__local` parameters.
pub fn resolve_local_marks(module: &Module) -> Vec<Val> {
    let mut parameters = vec![];
    for marker in llvm::functions(module)
        .filter(|function| function.name().starts_with("llvm.var.annotation"))
    {
        for mark in marker.users() {
            let variable = mark.operand(0);
            mark.erase();
            if !variable.is_instruction(llvm::Opcode::LLVMAlloca) {
                continue;
            }
            if variable.allocated_type().is_pointer() {
                let stored = variable
                    .users()
                    .into_iter()
                    .filter(|user| user.is_instruction(llvm::Opcode::LLVMStore))
                    .map(|store| store.operand(0));
                parameters.extend(stored.filter(|value| value.is_parameter()));
            } else {
                let lifetimes = variable.users().into_iter().filter(|user| {
                    user.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime"))
                });
                lifetimes.for_each(Val::erase);
                let shared =
                    llvm::add_global(module, &variable.name(), variable.allocated_type().zero());
                shared.set_section(LOCAL_SECTION);
                shared.set_alignment(variable.alignment());
                variable.replace_with(shared);
            }
        }
    }
    parameters
}

/// Whether a variable of either dialect is `__local`.
pub fn is_local(variable: Val) -> bool {
    variable.ty().address_space() == LOCAL_ADDRESS_SPACE || variable.section() == LOCAL_SECTION
}
