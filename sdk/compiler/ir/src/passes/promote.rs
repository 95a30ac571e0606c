//! Turns variables into SSA values. One that is read before it is set reads as zero.

use crate::analysis::cfg::Cfg;
use crate::{Block, Function, Map, Op, Value, Variable};

pub fn promote_variables(func: &mut Function) {
    let cfg = Cfg::new(func);
    let (mut known, mut replacements) = (Definitions::default(), Map::default());
    for &block in &cfg.order {
        for value in std::mem::take(&mut func[block].insts) {
            match func[value].op {
                Op::Get(variable) => {
                    _ = replacements.insert(value, known.read(func, variable, block, value))
                }
                Op::Set(variable) => {
                    _ = known.latest.insert((variable, block), func[value].args[0])
                }
                _ => func[block].insts.push(value),
            }
        }
    }
    while let Some((variable, block, phi)) = known.empty_phis.pop() {
        for &from in cfg.predecessors(block) {
            let incoming = known.read(func, variable, from, phi);
            func[phi].args.push(incoming);
            func[phi].from.push(from);
        }
    }
    func.replace(&replacements);
    super::clean(func);
    func.variables.clear();
}

#[derive(Default)]
struct Definitions {
    latest: Map<(Variable, Block), Value>,
    empty_phis: Vec<(Variable, Block, Value)>,
}

impl Definitions {
    /// A read that the block does not answer itself gets a phi; `clean` removes most again.
    fn read(&mut self, func: &mut Function, variable: Variable, block: Block, by: Value) -> Value {
        *self.latest.entry((variable, block)).or_insert_with(|| {
            let ty = func.variables[variable.index()];
            if block == Function::ENTRY {
                return func.constant(ty, 0);
            }
            let phi = func.add_inst(Op::Phi, ty, &[]);
            func[phi].location = func[by].location;
            func[block].insts.insert(0, phi);
            self.empty_phis.push((variable, block, phi));
            phi
        })
    }
}
