//! Copies blocks from one function into another, with variables in place of phis.

use crate::{Block, Builder, Exit, Function, Map, Op, Value, Variable};

pub struct Copier<'a> {
    source: &'a Function,
    /// Source values whose copy is known. A leaf that is not here is copied as it is.
    pub values: Map<Value, Value>,
    /// Source values that live in a variable, because they have more than one definition.
    pub carried: Map<Value, Variable>,
    /// Where source blocks go. One that is not here gets a new block.
    pub blocks: Map<Block, Block>,
    phis: Map<Value, Variable>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self {
            source,
            values: Map::default(),
            carried: Map::default(),
            blocks: Map::default(),
            phis: Map::default(),
        }
    }

    pub fn value(&self, out: &mut Builder, value: Value) -> Value {
        match (self.carried.get(&value), self.values.get(&value)) {
            (Some(&variable), _) => out.get(variable),
            (None, Some(&copy)) => copy,
            (None, None) => out.func.leaf(self.source[value].op, self.source[value].ty),
        }
    }

    pub fn block(&mut self, out: &mut Builder, block: Block) -> Block {
        *self.blocks.entry(block).or_insert_with(|| out.func.add_block())
    }

    /// Copies the instructions of `block`, which must come after the blocks that dominate it.
    /// `emit` makes each copy from the operation and its copied operands.
    pub fn body(
        &mut self,
        out: &mut Builder,
        block: Block,
        mut emit: impl FnMut(&mut Builder, Value, &[Value]) -> Value,
    ) {
        let copy = self.block(out, block);
        out.switch_to(copy);
        for &value in &self.source[block].insts {
            out.location = self.source[value].location;
            let copy = if self.source[value].op == Op::Phi {
                let variable = self.phi_variable(out, value);
                out.get(variable)
            } else {
                let args: Vec<Value> =
                    self.source[value].args.iter().map(|&arg| self.value(out, arg)).collect();
                emit(out, value, &args)
            };
            self.values.insert(value, copy);
            if let Some(&variable) = self.carried.get(&value) {
                out.set(variable, copy);
            }
        }
        out.location = None;
    }

    pub fn exit(&mut self, out: &mut Builder, block: Block) {
        let mut exit = self.source[block].exit;
        for target in exit.targets_mut() {
            for phi in self.source.phis(*target) {
                let variable = self.phi_variable(out, phi);
                let incoming = self.value(out, self.source[phi].incoming(block));
                out.set(variable, incoming);
            }
            *target = self.block(out, *target);
        }
        if let Exit::Branch(value, _) | Exit::Return(Some(value)) = &mut exit {
            *value = self.value(out, *value);
        }
        out.finish_block(exit);
    }

    fn phi_variable(&mut self, out: &mut Builder, phi: Value) -> Variable {
        *self.phis.entry(phi).or_insert_with(|| out.func.add_variable(self.source[phi].ty))
    }
}
