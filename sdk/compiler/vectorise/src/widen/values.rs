//! Widens instructions, and carries their results across joins and out of loops.

use super::Widener;
use crate::analysis::access::{Group, group_accesses};
use crate::analysis::shape::{Shape, Test};
use coprthr_ir::{Arith, Block, Builder, CrossLane, Map, Op, Scalar, Type, Value, Variable};

/// A value in all lanes. A strided one may have both forms; the unused one is removed later.
#[derive(Clone, Copy)]
pub(super) struct Parts<T> {
    /// Lane 0, unless the value is varying.
    pub first: Option<T>,
    pub stride: i64,
    /// All lanes, unless `first` and `stride` always give them.
    pub vector: Option<T>,
    /// Whether the stride holds; `None` if it always does.
    pub holds: Option<T>,
    /// What must hold as well where lane 0 may be inactive.
    pub holds_if_masked: Option<T>,
}

pub(super) type Widened = Parts<Value>;
/// The variables that carry a widened value across a join or out of a loop.
pub(super) type WideVariable = Parts<Variable>;

impl Widened {
    pub fn strided(first: Value, stride: i64) -> Self {
        Self { first: Some(first), stride, vector: None, holds: None, holds_if_masked: None }
    }

    pub fn varying(vector: Value) -> Self {
        Self { first: None, stride: 0, vector: Some(vector), holds: None, holds_if_masked: None }
    }

    pub fn first_lane(self) -> Value {
        self.first.expect("the shape analysis said that it is not varying")
    }

    pub fn as_uniform(self) -> Option<Value> {
        self.first.filter(|_| self.stride == 0 && self.vector.is_none())
    }
}

impl WideVariable {
    fn parts(self) -> [Option<Variable>; 4] {
        [self.first, self.vector, self.holds, self.holds_if_masked]
    }

    /// Ends the life of what it held, which would otherwise reach back to the previous step.
    pub fn clear(self, out: &mut Builder) {
        for variable in self.parts().into_iter().flatten() {
            out.set_constant(variable, 0);
        }
    }

    fn read(self, out: &mut Builder) -> Widened {
        let [first, vector, holds, holds_if_masked] =
            self.parts().map(|part| part.map(|variable| out.get(variable)));
        Widened { first, stride: self.stride, vector, holds, holds_if_masked }
    }
}

impl Widener<'_> {
    pub(super) fn instructions(&mut self, block: Block) {
        let groups: Map<_, _> = group_accesses(self.shapes, block, self.machine)
            .into_iter()
            .map(|group| (group.leader, group))
            .collect();
        for &value in &self.func[block].insts {
            self.out.location = self.func[value].location;
            self.each(|this| this.instruction(value, groups.get(&value), block));
        }
        self.out.location = None;
    }

    /// `group` is the one that `value` leads.
    fn instruction(&mut self, value: Value, group: Option<&Group>, block: Block) {
        let result = match self.func[value].op {
            Op::Phi => self.phi_variable(value).read(self.out),
            Op::Load(access) | Op::Store(access) if !access.volatile => {
                return group.into_iter().for_each(|group| self.access(group, block));
            }
            Op::Pure(..) | Op::Index(_) | Op::Hint(_) => self.computation(value, block),
            Op::SubGroup(operation) => self.sub_group(operation, value, block),
            Op::Barrier => Widened::strided(self.out.emit(Op::Barrier, Type::VOID, &[]), 0),
            Op::Invoke(helper) => return self.invoke(helper, value, block),
            Op::Yield => return self.yield_results(value, block),
            Op::Field(number) => {
                let ty = self.func[value].ty.with_lanes(self.lanes);
                Widened::varying(self.bindings.result(self.out, number, ty))
            }
            _ => self.lane_by_lane(value, block),
        };
        self.define(value, result, block);
    }

    pub(super) fn define(&mut self, value: Value, result: Widened, block: Block) {
        self.own.values.insert(value, result);
        for (outermost, wide) in self.own.loop_results.get(&value).cloned().unwrap_or_default() {
            let after = self.shapes.structure.preheader(outermost);
            let partial = self.shapes.leaves_divergent_loop(value, after).then(|| self.mask(block));
            self.write(wide, result, partial);
        }
    }

    pub(super) fn operand(&mut self, value: Value, user: Block) -> Widened {
        let inst = &self.func[value];
        if inst.op.is_leaf() {
            let bound = self.own.leaves.get(&(inst.op, inst.ty)).copied();
            let first = bound.unwrap_or_else(|| self.out.func.leaf(inst.op, inst.ty));
            return match self.shapes.of(value).strided() {
                Some(strided) => Widened::strided(first, strided.stride),
                None => Widened::varying(first),
            };
        }
        match self.shapes.structure.loops_left(value, user).last() {
            None => self.own.values[&value],
            Some(outermost) => {
                self.loop_result(value, outermost).expect("every use was seen").read(self.out)
            }
        }
    }

    fn loop_result(&self, value: Value, outermost: Block) -> Option<WideVariable> {
        let found =
            self.own.loop_results.get(&value)?.iter().find(|(header, _)| *header == outermost);
        found.map(|&(_, wide)| wide)
    }

    pub(super) fn operands(&mut self, value: Value, block: Block) -> Vec<Widened> {
        self.func[value].args.iter().map(|&arg| self.operand(arg, block)).collect()
    }

    pub(super) fn vector_operand(&mut self, value: Value, user: Block) -> Value {
        let widened = self.operand(value, user);
        self.vector(widened)
    }

    pub(super) fn vector(&mut self, value: Widened) -> Value {
        value.vector.unwrap_or_else(|| self.ramp(value.first_lane(), value.stride))
    }

    pub(super) fn ramp(&mut self, first: Value, stride: i64) -> Value {
        let all = self.out.splat(first, self.lanes);
        if stride == 0 {
            return all;
        }
        let is_pointer = self.out.ty(first).scalar == Scalar::Ptr;
        let ty = if is_pointer { self.out.func.size_type() } else { self.out.ty(first) };
        let numbers = self.out.lane_numbers(ty.with_lanes(self.lanes));
        let steps = self.out.with_constant(Arith::Mul, numbers, stride);
        if is_pointer {
            self.out.index(all, steps, 1)
        } else {
            self.out.pure(Arith::Add, &[all, steps])
        }
    }

    pub(super) fn phi_variable(&mut self, phi: Value) -> WideVariable {
        if let Some(&wide) = self.own.phis.get(&phi) {
            return wide;
        }
        let wide = self.new_variable(self.func[phi].ty, self.shapes.of(phi));
        self.own.phis.insert(phi, wide);
        wide
    }

    /// With `partial`, the other lanes keep what they had.
    pub(super) fn write(&mut self, wide: WideVariable, value: Widened, partial: Option<Value>) {
        if let Some(variable) = wide.first {
            self.out.set(variable, value.first_lane());
        }
        if let Some(variable) = wide.vector {
            let mut vector = self.vector(value);
            if let Some(mask) = partial {
                let earlier = self.out.get(variable);
                vector = self.out.pure(Arith::Select, &[mask, vector, earlier]);
            }
            self.out.set(variable, vector);
        }
        let always = self.out.constant(Type::BOOL, 1);
        for (variable, flag) in
            [(wide.holds, value.holds), (wide.holds_if_masked, value.holds_if_masked)]
        {
            if let Some(variable) = variable {
                self.out.set(variable, flag.unwrap_or(always));
            }
        }
    }

    pub(super) fn prepare_loop_results(&mut self) {
        let (func, structure) = (self.func, self.shapes.structure);
        for &block in &structure.cfg.order {
            let exit = func[block].exit;
            let insts = || func[block].insts.iter().map(|&value| &func[value]);
            let own = insts().filter(|inst| inst.op != Op::Phi).flat_map(|inst| inst.args.clone());
            // An access is widened from the base of its address.
            let accesses = insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
            let bases = accesses.map(|access| func.split_offset(access.args[0]).0);
            let next_phis = exit.targets().iter().flat_map(|&target| func.phis(target));
            let passed_on = next_phis.map(|phi| func[phi].incoming(block));
            for value in own.chain(bases).chain(passed_on).chain(exit.operand()) {
                let Some(outermost) = structure.loops_left(value, block).last() else { continue };
                if self.loop_result(value, outermost).is_none() {
                    let wide =
                        self.new_variable(func[value].ty, self.shapes.seen_from(value, block));
                    self.own.loop_results.entry(value).or_default().push((outermost, wide));
                }
            }
        }
    }

    pub(super) fn clear_loop_results(&mut self, header: Block) {
        for (_, wide) in
            self.own.loop_results.values().flatten().filter(|(outermost, _)| *outermost == header)
        {
            wide.clear(self.out);
        }
    }

    pub(super) fn both(&mut self, left: Option<Value>, right: Option<Value>) -> Option<Value> {
        left.into_iter()
            .chain(right)
            .reduce(|left, right| self.out.pure(Arith::And, &[left, right]))
    }

    fn new_variable(&mut self, ty: Type, shape: Shape) -> WideVariable {
        let strided = shape.strided();
        let [needs_test, needs_test_if_masked] = strided
            .map_or([false; 2], |strided| [strided.needs_test, strided.needs_test_if_masked]);
        let mut part = |wanted: bool, ty: Type| wanted.then(|| self.out.func.add_variable(ty));
        WideVariable {
            first: part(strided.is_some(), ty),
            stride: strided.map_or(0, |strided| strided.stride),
            vector: part(strided.is_none_or(|strided| !strided.exact), ty.with_lanes(self.lanes)),
            holds: part(needs_test, Type::BOOL),
            holds_if_masked: part(needs_test_if_masked, Type::BOOL),
        }
    }

    fn computation(&mut self, value: Value, block: Block) -> Widened {
        let inst = &self.func[value];
        let operands = self.operands(value, block);
        let firsts = || operands.iter().map(|operand| operand.first_lane()).collect::<Vec<_>>();
        match self.shapes.of(value) {
            Shape::Uniform => Widened::strided(self.scalar_copy(value, &firsts()), 0),
            Shape::Strided(strided) => {
                let test = self.shapes.test(value);
                let mut result = Widened {
                    stride: strided.stride,
                    ..Widened::varying(self.vector_copy(value, &operands))
                };
                if test == Some(Test::EveryLane) {
                    result.first = result.vector.map(|vector| {
                        self.out.emit(Op::CrossLane(CrossLane::FirstLane), inst.ty, &[vector])
                    });
                } else {
                    result.first = Some(self.scalar_copy(value, &firsts()));
                    for operand in &operands {
                        result.holds = self.both(result.holds, operand.holds);
                        result.holds_if_masked =
                            self.both(result.holds_if_masked, operand.holds_if_masked);
                    }
                }
                if let Some(test) = test {
                    self.apply_test(test, value, &operands, &mut result, block);
                }
                Widened { vector: result.vector.filter(|_| !strided.exact), ..result }
            }
            Shape::Varying | Shape::Unknown => {
                if let Op::Pure(Arith::Sqrt, _) = inst.op {
                    let x = self.vector(operands[0]);
                    if let Some(root) = self.refined_root(x, block) {
                        return Widened::varying(root);
                    }
                }
                Widened::varying(self.vector_copy(value, &operands))
            }
        }
    }

    fn scalar_copy(&mut self, value: Value, args: &[Value]) -> Value {
        let inst = &self.func[value];
        if let Op::Hint(_) = inst.op { args[0] } else { self.out.emit(inst.op, inst.ty, args) }
    }

    fn vector_copy(&mut self, value: Value, operands: &[Widened]) -> Value {
        let inst = &self.func[value];
        let mut args: Vec<Value> = operands.iter().map(|&operand| self.vector(operand)).collect();
        match inst.op {
            Op::Hint(_) | Op::Pure(Arith::Likely, _) => return args[0],
            Op::Pure(Arith::Select, _) => args[0] = operands[0].as_uniform().unwrap_or(args[0]),
            Op::Index(scale) if let Some(index) = operands[1].as_uniform() => {
                return self.index_uniformly(args[0], index, scale);
            }
            _ => {}
        }
        self.out.emit(inst.op, inst.ty.with_lanes(self.lanes), &args)
    }

    /// Keeps an address in the form that gather instructions take: one base and an index a lane.
    pub(super) fn index_uniformly(&mut self, pointers: Value, index: Value, scale: i64) -> Value {
        let inst = self.out.func[pointers].clone();
        match inst.op {
            Op::CrossLane(CrossLane::Splat) => {
                let base = self.out.index(inst.args[0], index, scale);
                self.out.splat(base, self.lanes)
            }
            Op::Index(inner_scale)
                if self.out.func[inst.args[0]].op == Op::CrossLane(CrossLane::Splat) =>
            {
                let bases = self.index_uniformly(inst.args[0], index, scale);
                self.out.index(bases, inst.args[1], inner_scale)
            }
            _ => {
                let index = self.out.splat(index, self.lanes);
                self.out.index(pointers, index, scale)
            }
        }
    }
}
