//! Functions, their blocks and their instructions.

use crate::{Map, Op, Scalar, Type, sign_extend};
use std::ops::{Index, IndexMut};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

handle!(
    /// An instruction, and its result.
    Value
);
handle!(Block);
handle!(
    /// A place that can be set many times, which spares passes from placing phis.
    Variable
);

/// A line of the source. `file` indexes [`Program::files`](crate::program::Program::files).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Vec<Value>,
    /// For a phi, the block that each argument comes from.
    pub from: Vec<Block>,
    /// Only for reports: no pass may decide anything by it.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(Block),
    /// To the first block if true.
    Branch(Value, [Block; 2]),
    Return(Option<Value>),
}

#[derive(Clone, Debug)]
pub struct BlockData {
    /// Phis first.
    pub insts: Vec<Value>,
    pub exit: Exit,
}

/// Addressable memory that belongs to one call, or in a kernel to one work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    pub bytes: u64,
    pub align: u32,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub pointer_bits: u32,
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub variables: Vec<Type>,
    pub arrays: Vec<Array>,
    leaves: Map<(Op, Type), Value>,
}

impl Function {
    /// Has no predecessor.
    pub const ENTRY: Block = Block(0);

    pub fn new(pointer_bits: u32) -> Self {
        let mut function = Self {
            pointer_bits,
            insts: vec![],
            blocks: vec![],
            variables: vec![],
            arrays: vec![],
            leaves: Map::default(),
        };
        function.add_block();
        function
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData { insts: vec![], exit: Exit::Return(None) });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Makes an instruction, which the caller puts in a block.
    pub fn add_inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.insts.push(Inst { op, ty, args: args.to_vec(), from: vec![], location: None });
        Value(self.insts.len() as u32 - 1)
    }

    pub fn add_variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        Variable(self.variables.len() as u32 - 1)
    }

    pub fn add_array(&mut self, array: Array) -> Value {
        self.arrays.push(array);
        self.leaf(Op::Array(self.arrays.len() as u32 - 1), Type::PTR)
    }

    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&known) = self.leaves.get(&(op, ty)) {
            return known;
        }
        let value = self.add_inst(op, ty, &[]);
        self.leaves.insert((op, ty), value);
        value
    }

    pub fn constant(&mut self, ty: Type, value: i64) -> Value {
        let unused = 64 - self.bits(ty).clamp(1, 64);
        self.leaf(Op::Const((value as u64) << unused >> unused), ty)
    }

    /// The value of an integer constant of up to 64 bits, sign-extended.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        match (self[value].op, self[value].ty.scalar) {
            (Op::Const(bits), Scalar::Int(width @ ..=64)) => Some(sign_extend(bits, width.into())),
            _ => None,
        }
    }

    /// `size_t`
    pub fn size_type(&self) -> Type {
        Type::int(self.pointer_bits)
    }

    /// Of one lane.
    pub fn bits(&self, ty: Type) -> u32 {
        match ty.scalar {
            Scalar::Void => 0,
            Scalar::Int(bits) => bits.into(),
            Scalar::F32 => 32,
            Scalar::F64 => 64,
            Scalar::Ptr => self.pointer_bits,
        }
    }

    /// Of one lane in memory.
    pub fn bytes(&self, ty: Type) -> u32 {
        self.bits(ty).div_ceil(8)
    }

    /// The type that a load gives or a store takes.
    pub fn accessed_type(&self, access: Value) -> Type {
        match self[access].op {
            Op::Store(_) => self[self[access].args[1]].ty,
            _ => self[access].ty,
        }
    }

    /// Separates an address from the constant bytes that were added to it last.
    pub fn split_offset(&self, address: Value) -> (Value, i64) {
        let inst = &self[address];
        match inst.op {
            Op::Index(scale) if let Some(steps) = self.as_int(inst.args[1]) => {
                (inst.args[0], steps.wrapping_mul(scale))
            }
            _ => (address, 0),
        }
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Every instruction that is in a block.
    pub fn placed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    /// Every load and store.
    pub fn accesses(&self) -> impl Iterator<Item = Value> {
        self.placed().filter(|&value| matches!(self[value].op, Op::Load(_) | Op::Store(_)))
    }

    /// Every operand of an instruction or exit, once for each use.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let of_exits = self.blocks.iter().filter_map(|block| block.exit.operand());
        self.placed().flat_map(|value| self[value].args.iter().copied()).chain(of_exits)
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].insts.iter().copied().take_while(|&value| self[value].op == Op::Phi)
    }

    /// Replaces each key by its value, following chains, and drops the keys from their blocks.
    pub fn replace(&mut self, replacements: &Map<Value, Value>) {
        let resolve = |value: &mut Value| {
            while let Some(&next) = replacements.get(value) {
                *value = next;
            }
        };
        for block in &mut self.blocks {
            block.insts.retain(|value| !replacements.contains_key(value));
            for value in &block.insts {
                self.insts[value.index()].args.iter_mut().for_each(resolve);
            }
            if let Exit::Branch(value, _) | Exit::Return(Some(value)) = &mut block.exit {
                resolve(value);
            }
        }
    }

    /// Moves the instructions from `at` on, and the exit, to `rest`. The block then jumps there.
    pub fn split_block(&mut self, block: Block, at: usize, rest: Block) {
        self[rest].insts = self[block].insts.split_off(at);
        let exit = std::mem::replace(&mut self[block].exit, Exit::Jump(rest));
        self[rest].exit = exit;
        for phi in Vec::from_iter(exit.targets().iter().flat_map(|&target| self.phis(target))) {
            self[phi].from.iter_mut().filter(|from| **from == block).for_each(|from| *from = rest);
        }
    }
}

impl Inst {
    /// A phi's value when control comes from `block`.
    pub fn incoming(&self, block: Block) -> Value {
        let at = self.from.iter().position(|&from| from == block);
        self.args[at.expect("a phi names each predecessor")]
    }
}

impl Exit {
    pub fn targets(&self) -> &[Block] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Return(_) => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(_, targets) => targets,
            Self::Return(_) => &mut [],
        }
    }

    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Jump(_) => None,
            Self::Branch(condition, _) => Some(condition),
            Self::Return(value) => value,
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}
