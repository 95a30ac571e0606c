//! The step of one work-item, which is a plain copy.

use super::Bindings;
use super::calls::store_results;
use crate::Callees;
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::passes::copy::Copier;
use coprthr_ir::{Builder, Exit, Function, Op, Type, Value};

/// Emits at `out`'s position, and leaves that at the end of the step.
pub fn copy_scalar(
    out: &mut Builder,
    func: &Function,
    callees: &Callees<'_>,
    bindings: &mut Bindings,
) {
    let mut copier = Copier::new(func);
    for (number, inst) in func.insts.iter().enumerate() {
        if let Some(&bound) = bindings.leaves.get(&(inst.op, inst.ty)) {
            copier.values.insert(Value(number as u32), bound);
        }
    }
    let (start, done) = (copier.block(out, Function::ENTRY), out.func.add_block());
    out.finish_block(Exit::Jump(start));
    let (active, nothing) = (out.constant(Type::BOOL, 1), out.constant(Type::VOID, 0));
    for block in Cfg::new(func).order {
        copier.body(out, block, |out, value, args| match func[value].op {
            Op::Hint(_) => args[0],
            Op::Publish(number) => {
                bindings.publish(out, number, args[0]);
                nothing
            }
            Op::Invoke(helper) => {
                let callee = callees.symbol(callees.scalar_signature(helper));
                bindings.call(out, callee, &[&[active], args].concat());
                nothing
            }
            Op::Field(number) => bindings.result(out, number, func[value].ty),
            Op::Yield => {
                store_results(out, args);
                nothing
            }
            op => out.emit(op, func[value].ty, args),
        });
        match func[block].exit {
            Exit::Return(_) => out.finish_block(Exit::Jump(done)),
            _ => copier.exit(out, block),
        }
    }
    out.switch_to(done);
}
