//! Appends instructions, folding the trivial ones and sharing equal ones within a block.

use super::*;

pub struct Builder {
    pub func: Function,
    /// What new instructions get.
    pub location: Option<Location>,
    block: Block,
    in_block: Map<(Op, Type, Vec<Value>), Value>,
}

impl Builder {
    pub fn new(func: Function) -> Self {
        Self { func, location: None, block: Function::ENTRY, in_block: Map::default() }
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        self.in_block = Map::default();
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_leaf() {
            return self.func.leaf(op, ty);
        }
        if let Some(simpler) = self.fold(op, ty, args) {
            return simpler;
        }
        let can_share = matches!(op, Op::Pure(..) | Op::Index(_) | Op::CrossLane(_));
        let key = can_share.then(|| (op, ty, args.to_vec()));
        if let Some(&known) = key.as_ref().and_then(|key| self.in_block.get(key)) {
            return known;
        }
        let value = self.func.add_inst(op, ty, args);
        self.func[value].location = self.location;
        self.keep(value);
        self.in_block.extend(key.map(|key| (key, value)));
        value
    }

    /// Empties `block`, and hands each of its instructions to `visit`, which may [`Self::keep`] it.
    /// What `visit` emits gets that instruction's location.
    pub fn rewrite(&mut self, block: Block, mut visit: impl FnMut(&mut Self, Value)) {
        self.switch_to(block);
        for value in std::mem::take(&mut self.func[block].insts) {
            self.location = self.func[value].location;
            visit(self, value);
        }
        self.location = None;
    }

    /// Appends an instruction that exists already.
    pub fn keep(&mut self, value: Value) {
        self.func[self.block].insts.push(value);
    }

    pub fn constant(&mut self, ty: Type, value: i64) -> Value {
        self.func.constant(ty, value)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let is_single = ty.scalar == Scalar::F32;
        let bits = if is_single { (value as f32).to_bits().into() } else { value.to_bits() };
        self.func.leaf(Op::Const(bits), ty)
    }

    pub fn size(&mut self, value: i64) -> Value {
        self.constant(self.func.size_type(), value)
    }

    /// An operation whose type follows from its operands: anything but a cast.
    pub fn pure(&mut self, arith: Arith, args: &[Value]) -> Value {
        let operand = self.ty(args[args.len() - 1]);
        let ty = if arith.is_comparison() { Type::BOOL.with_lanes(operand.lanes) } else { operand };
        self.emit(Op::Pure(arith, Flags::default()), ty, args)
    }

    pub fn with_constant(&mut self, arith: Arith, left: Value, right: i64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.pure(arith, &[left, right])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.with_constant(Arith::Xor, value, -1)
    }

    pub fn cast(&mut self, arith: Arith, value: Value, to: Type) -> Value {
        self.emit(Op::Pure(arith, Flags::default()), to.with_lanes(self.ty(value).lanes), &[value])
    }

    /// Truncates an integer, or widens it with `extend`.
    pub fn resize(&mut self, extend: Arith, value: Value, to: Type) -> Value {
        let narrower = self.func.bits(to) < self.func.bits(self.ty(value));
        self.cast(if narrower { Arith::Trunc } else { extend }, value, to)
    }

    pub fn to_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let cast = if ty.scalar == Scalar::Ptr { Arith::PtrToInt } else { Arith::Bitcast };
        self.cast(cast, value, Type::int(self.func.bits(ty)))
    }

    pub fn from_bits(&mut self, bits: Value, ty: Type) -> Value {
        self.cast(if ty.scalar == Scalar::Ptr { Arith::IntToPtr } else { Arith::Bitcast }, bits, ty)
    }

    pub fn index(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.emit(Op::Index(scale), self.ty(pointer), &[pointer, index])
    }

    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.constant(self.func.size_type().with_lanes(self.ty(pointer).lanes), bytes);
        self.index(pointer, bytes, 1)
    }

    /// A naturally aligned load.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.emit(Op::Load(Access::aligned(self.func.bytes(ty))), ty, &[address])
    }

    /// A naturally aligned store.
    pub fn store(&mut self, address: Value, value: Value) {
        let access = Access::aligned(self.func.bytes(self.ty(value)));
        self.emit(Op::Store(access), Type::VOID, &[address, value]);
    }

    pub fn call(&mut self, call: Call, result: Type, callee: Value, args: &[Value]) -> Value {
        self.emit(Op::Call(call), result, &[&[callee], args].concat())
    }

    pub fn splat(&mut self, value: Value, lanes: u8) -> Value {
        self.emit(Op::CrossLane(CrossLane::Splat), self.ty(value).with_lanes(lanes), &[value])
    }

    pub fn lane_numbers(&mut self, ty: Type) -> Value {
        self.emit(Op::CrossLane(CrossLane::LaneNumbers), ty, &[])
    }

    pub fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.func.add_variable(self.ty(initial));
        self.set(variable, initial);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit(Op::Get(variable), self.func.variables[variable.index()], &[])
    }

    pub fn set_constant(&mut self, variable: Variable, value: i64) {
        let value = self.constant(self.func.variables[variable.index()], value);
        self.set(variable, value);
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.emit(Op::Set(variable), Type::VOID, &[value]);
    }

    pub fn finish_block(&mut self, exit: Exit) {
        self.func[self.block].exit = exit;
    }

    /// Jumps to `target` and goes on there.
    pub fn enter(&mut self, target: Block) {
        self.finish_block(Exit::Jump(target));
        self.switch_to(target);
    }

    pub fn enter_new_block(&mut self) -> Block {
        let block = self.func.add_block();
        self.enter(block);
        block
    }

    /// Goes on if `condition` holds, and to `otherwise` if not.
    pub fn continue_if(&mut self, condition: Value, otherwise: Block) {
        let next = self.func.add_block();
        self.finish_block(Exit::Branch(condition, [next, otherwise]));
        self.switch_to(next);
    }

    /// Opens a loop that counts from `start` while below `end`. It runs at least once.
    pub fn begin_loop(&mut self, start: Value) -> (CountedLoop, Value) {
        let counter = self.variable(start);
        let header = self.enter_new_block();
        (CountedLoop { counter, header }, self.get(counter))
    }

    pub fn end_loop(&mut self, open: CountedLoop, step: Value, end: Value) {
        let current = self.get(open.counter);
        let next = self.pure(Arith::Add, &[current, step]);
        self.set(open.counter, next);
        let done = self.pure(Arith::ULe, &[end, next]);
        self.continue_if(done, open.header);
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        use Arith::*;
        let int = |at: usize| args.get(at).and_then(|&value| self.func.as_int(value));
        let (left, right) = (int(0), int(1));
        match op {
            Op::CrossLane(CrossLane::Splat) => match self.func[args[0]].op {
                constant @ Op::Const(_) => Some(self.func.leaf(constant, ty)),
                _ => None,
            },
            Op::Index(scale) => {
                let bytes = right?.wrapping_mul(scale);
                let (base, earlier) = self.func.split_offset(args[0]);
                match bytes {
                    0 => Some(args[0]),
                    _ if scale == 1 && base == args[0] => None,
                    _ => Some(self.offset(base, earlier.wrapping_add(bytes))),
                }
            }
            Op::Pure(arith, _) => match (arith, left, right) {
                (Trunc | ZExt | SExt | Bitcast, ..) if self.ty(args[0]) == ty => Some(args[0]),
                (Trunc | SExt, Some(value), _) if self.func.bits(ty) <= 64 => {
                    Some(self.constant(ty, value))
                }
                (ZExt | Bitcast, ..) if let constant @ Op::Const(_) = self.func[args[0]].op => {
                    Some(self.func.leaf(constant, ty))
                }
                (Select, Some(condition), _) => Some(args[if condition != 0 { 1 } else { 2 }]),
                (Select, ..) if args[1] == args[2] => Some(args[1]),
                (Add, Some(left), Some(right)) => Some(self.constant(ty, left.wrapping_add(right))),
                (Xor, Some(left), Some(right)) => Some(self.constant(ty, left ^ right)),
                (And | Or, ..) if args[0] == args[1] => Some(args[0]),
                (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
                | (Mul, _, Some(1))
                | (And, _, Some(-1)) => Some(args[0]),
                (Add | Or, Some(0), _) | (And, Some(-1), _) | (Mul | And, _, Some(0)) => {
                    Some(args[1])
                }
                _ => None,
            },
            _ => None,
        }
    }
}

#[must_use]
pub struct CountedLoop {
    counter: Variable,
    header: Block,
}
