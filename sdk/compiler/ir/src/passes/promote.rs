//! Turns variables into SSA values. One that is read before it is set reads as zero.

use crate::analysis::cfg::Cfg;
use crate::{Block, Function, Map, Op, Value, Variable};

pub fn promote_variables(func: &mut Function) {
    let cfg = Cfg::new(func);
    let mut at_end: Map<(Variable, Block), Value> = Map::default();
    let mut replacements: Map<Value, Value> = Map::default();
    let mut unfilled: Vec<(Variable, Block, Value)> = vec![];
    // Every read that a block does not answer itself gets a phi; `clean` removes most again.
    let read = |func: &mut Function,
                at_end: &mut Map<_, _>,
                unfilled: &mut Vec<_>,
                variable: Variable,
                block: Block| {
        *at_end.entry((variable, block)).or_insert_with(|| {
            let ty = func.variables[variable.index()];
            if block == Function::ENTRY {
                return func.constant(ty, 0);
            }
            let phi = func.add_inst(Op::Phi, ty, &[]);
            func[block].insts.insert(0, phi);
            unfilled.push((variable, block, phi));
            phi
        })
    };
    for &block in &cfg.order {
        for value in std::mem::take(&mut func[block].insts) {
            match func[value].op {
                Op::Get(variable) => {
                    replacements
                        .insert(value, read(func, &mut at_end, &mut unfilled, variable, block));
                }
                Op::Set(variable) => {
                    at_end.insert((variable, block), func[value].args[0]);
                }
                _ => func[block].insts.push(value),
            }
        }
    }
    while let Some((variable, block, phi)) = unfilled.pop() {
        for &from in cfg.predecessors(block) {
            let incoming = read(func, &mut at_end, &mut unfilled, variable, from);
            func[phi].args.push(incoming);
            func[phi].from.push(from);
        }
    }
    func.replace(&replacements);
    super::clean(func);
    func.variables.clear();
}
