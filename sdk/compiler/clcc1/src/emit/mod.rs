//! Writes our form out as LLVM IR for the real target.
//!
//! A value that is wider than the machine's vectors becomes several LLVM values, its *parts*.

mod arithmetic;
mod dots;
mod lanes;
mod memory;
mod records;

use crate::llvm::{self, BasicBlock, Builder, Module, Ty, Val};
use coprthr_abi::binary::Provider;
use coprthr_abi::target::{Arch, System, Target};
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::passes::specialise;
use coprthr_ir::program::{Data, Symbol};
use coprthr_ir::{Array, Call, Exit, Function, Op, Scalar, Type, Value};
use coprthr_vectorise::Machine;
use coprthr_vectorise::analysis::access::SCATTERED_RECORD_BYTES;

const WIN64_CONVENTION: u32 = 79;

type Parts = Vec<Val>;

/// The symbol of the `number`th kernel's entry point.
pub fn entry_name(number: usize) -> String {
    format!("kernel.{number}")
}

pub fn emit_module(
    symbols: &[&Symbol],
    entries: &[Function],
    target: Target,
    machine: &Machine,
) -> Module {
    let module = llvm::new_module();
    let pointer_bytes = target.arch.pointer_bytes() as usize;
    let declare = |symbol: &Symbol| match symbol {
        Symbol::Data(data) => {
            let placeholder = initializer(data, pointer_bytes, |_| Ty::pointer().zero());
            llvm::add_global(&module, "data", placeholder)
        }
        Symbol::Function { parameters, result, .. } => {
            let types: Vec<Ty> = parameters.iter().map(|ty| element_type(ty.scalar)).collect();
            let ty = Ty::function(element_type(result.scalar), &types, false);
            let function = llvm::add_function(&module, "function", ty);
            function.make_internal();
            function
        }
        Symbol::Import { name, .. } => {
            llvm::declare(&module, name, Ty::function(Ty::void(), &[], false))
        }
    };
    let addresses: Vec<Val> = symbols.iter().copied().map(declare).collect();
    let unit = Unit { symbols, addresses: &addresses, target, machine };
    for (symbol, &address) in symbols.iter().zip(&addresses) {
        match symbol {
            Symbol::Data(data) => {
                address.set_initializer(initializer(data, pointer_bytes, |number| {
                    addresses[number as usize]
                }));
                address.set_alignment(data.align);
                address.set_read_only(!data.writable);
            }
            Symbol::Function { body, .. } => {
                unit.define(address, &specialise(body.clone(), machine.floats))
            }
            Symbol::Import { .. } => {}
        }
    }
    let entry_type = Ty::function(Ty::void(), &[Ty::pointer(); 4], false);
    for (number, body) in entries.iter().enumerate() {
        unit.define(llvm::add_function(&module, &entry_name(number), entry_type), body);
    }
    module
}

fn initializer(data: &Data, pointer_bytes: usize, address: impl Fn(u32) -> Val) -> Val {
    let mut members = vec![];
    let mut done = 0;
    for pointer in &data.pointers {
        members.extend([
            Val::bytes(&data.bytes[done..pointer.offset]),
            address(pointer.symbol).displaced(pointer.addend),
        ]);
        done = pointer.offset + pointer_bytes;
    }
    members.push(Val::bytes(&data.bytes[done..]));
    Val::packed_struct(&members)
}

fn element_type(scalar: Scalar) -> Ty {
    match scalar {
        Scalar::Void => Ty::void(),
        Scalar::Int(bits) => Ty::int(bits.into()),
        Scalar::F32 => Ty::float(),
        Scalar::F64 => Ty::double(),
        Scalar::Ptr => Ty::pointer(),
    }
}

#[derive(Clone, Copy)]
struct Unit<'a> {
    symbols: &'a [&'a Symbol],
    addresses: &'a [Val],
    target: Target,
    machine: &'a Machine,
}

struct Emitter<'a> {
    unit: Unit<'a>,
    func: &'a Function,
    out: Builder,
    parameters: Vec<Val>,
    values: Vec<Parts>,
    variables: Vec<Parts>,
    arrays: Vec<Val>,
    /// Where inactive lanes read and write when the machine cannot mask them.
    sink: Val,
}

impl Unit<'_> {
    fn define(self, function: Val, func: &Function) {
        // Windows has no red zone and needs its stack touched page by page; one image serves all.
        ["nounwind", "noredzone"].into_iter().for_each(|name| function.add_attribute(None, name));
        function.set_string_attribute("no-builtins", "");
        if matches!(self.target.arch, Arch::X86_64 | Arch::I686) {
            function.set_string_attribute("probe-stack", "inline-asm");
        }
        let blocks: Vec<BasicBlock> = func.block_ids().map(|_| function.add_block()).collect();
        let out = Builder::new();
        out.append_to(blocks[0]);
        let allocate = |array: &Array| out.alloca(Ty::int(8).array(array.bytes), array.align);
        let arrays = func.arrays.iter().map(allocate).collect();
        let sink = out.alloca(Ty::int(8).array(SCATTERED_RECORD_BYTES.into()), 16);
        let values = vec![vec![]; func.insts.len()];
        let mut emitter = Emitter {
            unit: self,
            func,
            out,
            parameters: function.parameters(),
            values,
            variables: vec![],
            arrays,
            sink,
        };
        emitter.body(&blocks, function.global_type().result());
    }
}

impl Emitter<'_> {
    fn body(&mut self, blocks: &[BasicBlock], result: Ty) {
        let func = self.func;
        self.variables = vec![vec![]; func.variables.len()];
        for value in func.placed() {
            if let Op::Get(variable) | Op::Set(variable) = func[value].op
                && self.variables[variable.index()].is_empty()
            {
                let ty = func.variables[variable.index()];
                self.variables[variable.index()] = (0..self.part_count(ty))
                    .map(|_| self.out.alloca(self.part_type(ty), 1))
                    .collect();
            }
        }
        for block in Cfg::new(func).order {
            self.out.append_to(blocks[block.index()]);
            for &value in &func[block].insts {
                self.values[value.index()] = self.instruction(value);
            }
            match func[block].exit {
                Exit::Jump(target) => self.out.jump(blocks[target.index()]),
                Exit::Branch(condition, [taken, other]) => self.out.branch(
                    self.parts(condition)[0],
                    blocks[taken.index()],
                    blocks[other.index()],
                ),
                Exit::Return(Some(value)) => self.out.ret(Some(self.parts(value)[0])),
                Exit::Return(None) => self.out.ret((result != Ty::void()).then(|| result.zero())),
            }
        }
        for phi in func.block_ids().flat_map(|block| func.phis(block)) {
            for (&value, from) in func[phi].args.iter().zip(&func[phi].from) {
                self.parts(phi)[0].add_incoming(self.parts(value)[0], blocks[from.index()]);
            }
        }
    }

    fn instruction(&self, value: Value) -> Parts {
        let inst = &self.func[value];
        match inst.op {
            Op::Phi => vec![self.out.phi(self.part_type(inst.ty))],
            Op::Get(variable) => self.variables[variable.index()]
                .iter()
                .map(|&slot| self.out.load(self.part_type(inst.ty), slot, 1))
                .collect(),
            Op::Set(variable) => self.variables[variable.index()]
                .iter()
                .zip(self.parts(inst.args[0]))
                .map(|(&slot, part)| self.out.store(slot, part, 1))
                .collect(),
            Op::Pure(arith, flags) => self.each_part(inst.ty, &inst.args, |args, _| {
                self.arithmetic(inst, arith, flags, args)
            }),
            Op::Index(scale) => {
                self.each_part(inst.ty, &inst.args, |args, _| self.index(args[0], args[1], scale))
            }
            Op::CrossLane(cross_lane) => self.cross_lane(cross_lane, inst),
            Op::Call(call) => vec![self.call(call, inst.ty, &inst.args)],
            _ => self.memory(value),
        }
    }

    fn call(&self, call: Call, result: Type, operands: &[Value]) -> Val {
        let args: Vec<Val> = operands[1..].iter().map(|&arg| self.parts(arg)[0]).collect();
        let named = call.variadic_after.map_or(args.len(), usize::from);
        let named: Vec<Ty> = args.iter().take(named).map(|arg| arg.ty()).collect();
        let is_host = matches!(self.func[operands[0]].op, Op::Symbol(number)
            if matches!(self.unit.symbols[number as usize], Symbol::Import { provider: Provider::Host, .. }));
        let is_win64 = is_host && self.unit.target.system == System::Windows;
        let convention = if is_win64 { WIN64_CONVENTION } else { 0 };
        let ty = Ty::function(element_type(result.scalar), &named, call.variadic_after.is_some());
        self.out.call(ty, self.parts(operands[0])[0], &args, convention)
    }

    fn parts(&self, value: Value) -> Parts {
        let inst = &self.func[value];
        match inst.op {
            Op::Const(bits) => {
                let bits = if inst.ty.is_bool() { bits.wrapping_neg() } else { bits };
                vec![self.part_type(inst.ty).constant(bits); self.part_count(inst.ty)]
            }
            Op::Param(number) => vec![self.parameters[number as usize]],
            Op::Symbol(number) => vec![self.unit.addresses[number as usize]],
            Op::Array(number) => vec![self.arrays[number as usize]],
            _ => self.values[value.index()].clone(),
        }
    }

    /// A scalar operand goes with every part of the others.
    fn each_part(
        &self,
        ty: Type,
        operands: &[Value],
        emit: impl Fn(&[Val], usize) -> Val,
    ) -> Parts {
        let operands: Vec<Parts> = operands.iter().map(|&operand| self.parts(operand)).collect();
        let args = |at: usize| Vec::from_iter(operands.iter().map(|parts| parts[at % parts.len()]));
        (0..self.part_count(ty)).map(|at| emit(&args(at), at)).collect()
    }

    fn part_lanes(&self, ty: Type) -> u32 {
        ty.lanes.min(self.unit.machine.lanes()).into()
    }

    fn part_count(&self, ty: Type) -> usize {
        usize::from(ty.lanes).div_ceil(self.part_lanes(ty) as usize)
    }

    fn part_type(&self, ty: Type) -> Ty {
        let element = if self.is_integer_mask(ty) { Ty::int(32) } else { element_type(ty.scalar) };
        element.times(self.part_lanes(ty))
    }

    /// Without mask registers, a mask is kept as 0 or -1 in each 32-bit lane. LLVM would pack it
    /// into smaller lanes between blocks, and unpack it for each use.
    fn is_integer_mask(&self, ty: Type) -> bool {
        ty.is_bool() && ty.is_wide() && !self.unit.machine.simd.has_masks()
    }
}
