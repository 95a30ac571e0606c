//! `__local` memory, which OpenCL C marks with an address space and plain C with an annotation.

use crate::lengths;
use crate::llvm::{self, Module, Opcode, Ty, TypeKind, Val};
use coprthr_ir::Map;

/// The annotation, and then the section of the variables that have it.
pub const LOCAL_MARK: &str = "coprthr.local";
pub const LOCAL_ADDRESS_SPACE: u32 = 3;

/// Moves each `__local` variable out of its function, and returns the `__local` parameters.
pub fn resolve_local_marks(module: &Module) -> Vec<Val> {
    let mut parameters = vec![];
    for (variable, marks) in take_marks(module) {
        if !variable.is_instruction(Opcode::LLVMAlloca) || !marks.contains(&true) {
            continue;
        }
        let users = variable.users();
        let stores = users.iter().filter(|user| user.is_instruction(Opcode::LLVMStore));
        if let Some(parameter) = stores.map(|store| store.operand(0)).find(|v| v.is_parameter()) {
            parameters.push(parameter);
        // A pointer's first mark is that of what it points to.
        } else if marks.len() > usize::from(holds_pointers(variable.allocated_type())) {
            let lifetimes = users.into_iter().filter(|user| {
                user.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime"))
            });
            lifetimes.for_each(Val::erase);
            let ty = match variable.operand(0).as_int() {
                Some(1) => variable.allocated_type(),
                length => variable.allocated_type().array(
                    length
                        .unwrap_or_else(|| lengths::bound(module, variable, lengths::LOCAL_BYTES)),
                ),
            };
            let shared = llvm::add_global(module, &variable.name(), ty.zero());
            shared.set_section(LOCAL_MARK);
            shared.set_alignment(variable.alignment());
            variable.replace_with(shared);
        }
    }
    parameters
}

/// Removes every annotation. Returns the variables that had any, with whether each was `__local`.
fn take_marks(module: &Module) -> Vec<(Val, Vec<bool>)> {
    // This lists the functions and program-scope variables that have one, and would keep them alive.
    llvm::remove_global(module, "llvm.global.annotations");
    let (mut found, mut places) = (vec![], Map::default());
    for marker in llvm::functions(module) {
        let name = marker.name();
        if name.starts_with("llvm.ptr.annotation") {
            for mark in marker.users() {
                mark.replace_with(mark.operand(0));
                mark.erase();
            }
        } else if name.starts_with("llvm.var.annotation") {
            for mark in marker.users() {
                let place = *places.entry(mark.operand(0)).or_insert(found.len());
                if place == found.len() {
                    found.push((mark.operand(0), vec![]));
                }
                let text = mark.operand(1).initializer().map(Val::c_string);
                found[place].1.push(text.as_deref() == Some(LOCAL_MARK));
                mark.erase();
            }
        }
    }
    found
}

fn holds_pointers(ty: Ty) -> bool {
    ty.is_pointer() || (ty.kind() == TypeKind::LLVMArrayTypeKind && holds_pointers(ty.member(0)))
}

/// Whether a variable of either dialect is `__local`.
pub fn is_local(variable: Val) -> bool {
    variable.ty().address_space() == LOCAL_ADDRESS_SPACE || variable.has_section(LOCAL_MARK)
}
