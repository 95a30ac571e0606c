//! Turns what clang says of lines and variables into calls, before anything is inlined.

use super::{DIMENSIONS, IDS, STATEMENT, VARIABLE};
use crate::Result;
use crate::llvm::{self, Builder, Layout, Module, Opcode, Ty, Val};

/// Whether any part of the module was compiled with `-g`.
pub fn is_asked_for(module: &Module) -> bool {
    let mut units = module.compile_units().into_iter();
    units.any(|unit| unit.as_value().to_string().contains("emissionKind: FullDebug"))
}

/// The marks still lack their arguments.
pub fn mark(module: &Module) -> Result<Module> {
    let module = with_declarations_as_calls(module)?;
    let ty = Ty::function(Ty::void(), &[Ty::int(32), Ty::pointer()], false);
    let mark = llvm::declare(&module, STATEMENT, ty);
    mark.add_attribute(None, "nomerge");
    for function in llvm::definitions(&module).filter(|function| function.subprogram().is_some()) {
        function.blocks().into_iter().for_each(|block| mark_statements(block.instructions(), mark));
    }
    ask_for_ids(&module);
    Ok(module)
}

/// Makes each entry take the ids, whether or not its kernel asks for them.
fn ask_for_ids(module: &Module) {
    let ty = Ty::function(Layout::of(module).size_type(), &[], false);
    for id in IDS {
        for dimension in 0..DIMENSIONS {
            llvm::declare(module, &format!("__coprthr_{}_{dimension}", id.name()), ty);
        }
    }
}

/// Before version 22, LLVM's C API cannot read a declaration, so this goes through the text.
fn with_declarations_as_calls(module: &Module) -> Result<Module> {
    let as_call = |line: &str| {
        let operands = line.trim_start().strip_prefix("#dbg_declare(")?.strip_suffix(')')?;
        let (rest, location) = operands.rsplit_once(", ")?;
        let (address, variable) = rest.rsplit_once(", !DIExpression(")?.0.rsplit_once(", ")?;
        Some(format!("call void @{VARIABLE}({address}), !dbg {location}, !{VARIABLE} {variable}"))
    };
    let printed = module.to_string();
    let lines = printed.lines().map(|line| as_call(line).unwrap_or_else(|| line.into()) + "\n");
    llvm::parse_text(&format!("{}declare void @{VARIABLE}(ptr)\n", String::from_iter(lines)))
}

fn mark_statements(block: Vec<Val>, mark: Val) {
    let (out, mut current) = (Builder::new(), None);
    for instruction in block {
        let does_nothing = instruction.is_instruction(Opcode::LLVMPHI)
            || instruction.callee_name().as_deref() == Some(VARIABLE);
        let Some(at) = instruction.location().filter(|at| at.line() > 0 && !does_nothing) else {
            continue;
        };
        if current.replace((at.line(), at.scope())) != Some((at.line(), at.scope())) {
            out.insert_before(instruction);
            let arguments = [Ty::int(32).zero(), Ty::pointer().zero()];
            out.call(mark.global_type(), mark, &arguments, 0).set_location(at);
        }
        // The rest of the line follows the callee's own marks.
        if instruction.callee_name().is_some() && instruction.callee().subprogram().is_some() {
            current = None;
        }
    }
}
