//! Reads simplified LLVM IR into our own form. Each LLVM value becomes a list of scalars.

mod arithmetic;
mod assembly;
mod calls;
mod checks;
mod helpers;
mod intrinsics;
mod memory;
mod symbols;
mod wide;

use crate::ProgramError::{self, Restricted};
use crate::llvm::{self, BasicBlock, Layout, Module, Opcode, Ty, TypeKind, Val};
use crate::prepare::Entry;
use coprthr_abi::binary::Provider;
use coprthr_abi::call::PAUSE_IMPORT;
use coprthr_abi::kernel::{ArgKind, KernelInfo};
use coprthr_builtins::source_name;
use coprthr_ir::program::{Program, Symbol};
use coprthr_ir::{Arith, Block, Builder, Exit, Function, Map, Op, Query, Set, Type, Value};
use symbols::Symbols;

type Result<T> = crate::Result<T, ProgramError>;
type Parts = Vec<Value>;

pub fn read_program(
    module: &Module,
    entries: &[Entry],
    pointer_bytes: u32,
    allows_host: bool,
) -> Result<Program> {
    let mut symbols = Symbols::new(module, pointer_bytes, allows_host);
    let kernels =
        entries.iter().map(|entry| read_kernel(entry, &mut symbols)).collect::<Result<_>>()?;
    while let Some((function, number)) = symbols.unread.pop() {
        symbols.table[number as usize] = read_function(function, &mut symbols)?;
    }
    Ok(Program { kernels, helpers: symbols.helpers, symbols: symbols.table, files: symbols.files })
}

fn read_kernel(entry: &Entry, symbols: &mut Symbols) -> Result<(KernelInfo, Function)> {
    let mut reader = Reader { is_kernel: true, ..Reader::new(symbols) };
    let parameters = entry.function.parameters();
    for (arg, &parameter) in entry.info.args.iter().zip(&parameters) {
        let parts = match arg.kind {
            ArgKind::Local => {
                let offset = reader.out.func.leaf(Op::Arg(arg.offset), reader.out.func.size_type());
                let memory = reader.query(Query::LocalMemory);
                vec![reader.out.index(memory, offset, 1)]
            }
            ArgKind::Value if parameter.ty().is_pointer() => {
                let block = reader.query(Query::Arguments);
                vec![reader.out.offset(block, arg.offset.into())]
            }
            _ => reader.each_scalar(parameter.ty(), |out, at, ty| {
                out.func.leaf(Op::Arg(arg.offset + at as u32), ty)
            })?,
        };
        reader.values.insert(parameter, parts);
    }
    for (&(query, dim), &parameter) in
        entry.queries.iter().zip(&parameters[entry.info.args.len()..])
    {
        let answer = reader.out.func.leaf(Op::Query(query, dim), reader.scalar(parameter.ty())?);
        reader.values.insert(parameter, vec![answer]);
    }
    reader
        .body(entry.function)
        .map_err(|reason| ProgramError::InKernel(entry.info.name.clone(), reason.into()))?;
    let (func, local_bytes) = (reader.out.func, reader.local_bytes);
    let may_block = symbols.allows_host && blocking_calls(&func, &symbols.table).next().is_some();
    Ok((KernelInfo { local_bytes, may_block, ..entry.info.clone() }, func))
}

/// The calls that may reach the host, and the pause in each loop that polls memory.
pub fn blocking_calls(func: &Function, symbols: &[Symbol]) -> impl Iterator<Item = Value> {
    let may_block = |callee: Value| match func[callee].op {
        Op::Symbol(number)
            if let Symbol::Import { name, provider: Provider::Runtime } =
                &symbols[number as usize] =>
        {
            name == PAUSE_IMPORT
        }
        _ => true,
    };
    func.placed().filter(move |&value| {
        matches!(func[value].op, Op::Call(_)) && may_block(func[value].args[0])
    })
}

fn read_function(function: Val, symbols: &mut Symbols) -> Result<Symbol> {
    let mut reader = Reader::new(symbols);
    let mut parameters = vec![];
    let mut read = || {
        for parameter in function.parameters() {
            let ty = reader.scalar(parameter.ty())?;
            let value = reader.out.func.leaf(Op::Param(parameters.len() as u32), ty);
            reader.values.insert(parameter, vec![value]);
            parameters.push(ty);
        }
        reader.body(function)?;
        reader.scalar(function.global_type().result())
    };
    let result = read().map_err(|reason| {
        ProgramError::InFunction(source_name(&function.name()).into(), reason.into())
    })?;
    Ok(Symbol::Function { body: reader.out.func, parameters, result })
}

struct Reader<'a> {
    out: Builder,
    symbols: &'a mut Symbols,
    layout: Layout,
    is_kernel: bool,
    /// In a helper.
    returns: Option<helpers::Returns>,
    values: Map<Val, Parts>,
    /// Where each `__local` variable is.
    locals: Map<Val, u64>,
    local_bytes: u64,
}

impl<'a> Reader<'a> {
    fn new(symbols: &'a mut Symbols) -> Self {
        let out = Builder::new(Function::new(symbols.pointer_bytes * 8));
        Self {
            out,
            layout: symbols.layout,
            symbols,
            is_kernel: false,
            returns: None,
            values: Map::default(),
            locals: Map::default(),
            local_bytes: 0,
        }
    }

    fn body(&mut self, function: Val) -> Result<()> {
        let order = dominators_first(function);
        let starts: Map<BasicBlock, Block> =
            order.iter().map(|&block| (block, self.out.func.add_block())).collect();
        self.out.finish_block(Exit::Jump(starts[&order[0]]));
        let mut phis = vec![];
        for &block in &order {
            self.out.switch_to(starts[&block]);
            let mut instructions = block.instructions();
            instructions.pop();
            for instruction in instructions {
                self.out.location = self.symbols.location(instruction);
                let parts = if instruction.is_instruction(Opcode::LLVMPHI) {
                    phis.push(instruction);
                    self.each_scalar(instruction.ty(), |out, _, ty| out.emit(Op::Phi, ty, &[]))?
                } else {
                    self.operation(instruction).map_err(|reason| instruction.locate(reason))?
                };
                self.values.insert(instruction, parts);
            }
            self.out.location = None;
            let exit =
                self.exit(block, &starts).map_err(|reason| block.terminator().locate(reason))?;
            self.out.finish_block(exit);
        }
        for phi in phis {
            let mut seen = Set::default();
            let is_new =
                |(_, from): &(Val, BasicBlock)| starts.contains_key(from) && seen.insert(*from);
            for (value, from) in phi.incoming().into_iter().filter(is_new) {
                // A constant expression turns into instructions, which belong in the predecessor.
                self.out.switch_to(starts[&from]);
                for (part, incoming) in self.parts(phi)?.into_iter().zip(self.parts(value)?) {
                    self.out.func[part].args.push(incoming);
                    self.out.func[part].from.push(starts[&from]);
                }
            }
        }
        Ok(())
    }

    fn exit(&mut self, block: BasicBlock, starts: &Map<BasicBlock, Block>) -> Result<Exit> {
        let last = block.terminator();
        let targets: Vec<Block> = block.successors().iter().map(|target| starts[target]).collect();
        Ok(match (last.opcode(), &targets[..]) {
            (Some(Opcode::LLVMBr), &[taken, other]) if taken != other => {
                Exit::Branch(self.single(last.operand(0))?, [taken, other])
            }
            (Some(Opcode::LLVMBr), &[target, ..]) => Exit::Jump(target),
            (Some(Opcode::LLVMRet | Opcode::LLVMUnreachable), _) if self.returns.is_some() => {
                self.leave_helper(last.operands().first().copied())?
            }
            (Some(Opcode::LLVMRet | Opcode::LLVMUnreachable), _) => {
                Exit::Return(last.operands().first().map(|&value| self.single(value)).transpose()?)
            }
            _ => return Err(unsupported(last)),
        })
    }

    /// An instruction, or a constant expression.
    fn operation(&mut self, value: Val) -> Result<Parts> {
        use Opcode::*;
        match value.opcode().ok_or_else(|| unsupported(value))? {
            LLVMCall => self.call(value),
            LLVMAlloca | LLVMGetElementPtr | LLVMLoad | LLVMStore | LLVMAtomicRMW
            | LLVMAtomicCmpXchg | LLVMFence => self.memory(value),
            // Our form has no poison to freeze.
            LLVMFreeze | LLVMAddrSpaceCast => self.parts(value.operand(0)),
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue
            | LLVMInsertValue => self.rearrangement(value),
            opcode => self.arithmetic(value, opcode),
        }
    }

    fn parts(&mut self, value: Val) -> Result<Parts> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        if value.is_variable() || value.is_function() {
            return Ok(vec![self.address_of(value)?]);
        }
        if value.is_null() || value.is_undefined() {
            return self.each_scalar(value.ty(), |out, _, ty| out.constant(ty, 0));
        }
        if let Some(words) = value.words() {
            let ty = self.scalar(value.ty())?;
            let leaf = |&word: &u64| self.out.func.leaf(Op::Const(word), ty);
            let highest_first: Parts = words.iter().rev().map(leaf).collect();
            return Ok(vec![highest_first[1..].iter().fold(highest_first[0], |high, &low| {
                let shifted = self.out.with_constant(Arith::Shl, high, 64);
                self.out.pure(Arith::Or, &[shifted, low])
            })]);
        }
        match value.ty().member_count().filter(|_| value.opcode().is_none()) {
            Some(count) => {
                let members = (0..count).map(|index| {
                    self.parts(value.member(index).ok_or_else(|| unsupported(value))?)
                });
                Ok(members.collect::<Result<Vec<_>>>()?.concat())
            }
            None => self.operation(value),
        }
    }

    fn singles(&mut self, values: &[Val]) -> Result<Parts> {
        values.iter().map(|&value| self.single(value)).collect()
    }

    fn single(&mut self, value: Val) -> Result<Value> {
        self.scalar(value.ty())?;
        Ok(self.parts(value)?[0])
    }

    fn scalar(&self, ty: Ty) -> Result<Type> {
        Ok(match ty.kind() {
            TypeKind::LLVMVoidTypeKind => Type::VOID,
            TypeKind::LLVMIntegerTypeKind => Type::int(ty.int_bits()),
            TypeKind::LLVMHalfTypeKind => Type::I16,
            TypeKind::LLVMFloatTypeKind => Type::F32,
            TypeKind::LLVMDoubleTypeKind => Type::F64,
            // Images, samplers and events.
            TypeKind::LLVMPointerTypeKind | TypeKind::LLVMTargetExtTypeKind => Type::PTR,
            _ => {
                return Err(Restricted("only scalars and pointers can be passed or returned here"));
            }
        })
    }

    /// The scalars of a type, each with its offset in memory.
    fn scalars(&self, ty: Ty) -> Result<Vec<(u64, Type)>> {
        let Some(count) = ty.member_count() else { return Ok(vec![(0, self.scalar(ty)?)]) };
        let mut all = vec![];
        for index in 0..count {
            let start = self.layout.member_offset(ty, index);
            let inner = self.scalars(ty.member(index))?;
            all.extend(inner.into_iter().map(|(offset, ty)| (start + offset, ty)));
        }
        Ok(all)
    }

    /// What `make` gives for each of [`Self::scalars`].
    fn each_scalar(
        &mut self,
        ty: Ty,
        make: impl Fn(&mut Builder, u64, Type) -> Value,
    ) -> Result<Parts> {
        Ok(self.scalars(ty)?.into_iter().map(|(at, ty)| make(&mut self.out, at, ty)).collect())
    }

    fn query(&mut self, query: Query) -> Value {
        self.out.func.leaf(Op::Query(query, 0), Type::PTR)
    }

    fn rearrangement(&mut self, value: Val) -> Result<Parts> {
        let mut parts = self.parts(value.operand(0))?;
        match value.opcode() {
            Some(Opcode::LLVMShuffleVector) => {
                parts.extend(self.parts(value.operand(1))?);
                let unused = self.out.constant(self.out.ty(parts[0]), 0);
                let pick = |source: Option<usize>| source.map_or(unused, |at| parts[at]);
                Ok(value.shuffle_mask().into_iter().map(pick).collect())
            }
            Some(Opcode::LLVMExtractElement) => {
                let index = self.single(value.operand(1))?;
                let choose = |other, at: usize| self.choose_at(index, at, parts[at], other);
                Ok(vec![(1..parts.len()).fold(parts[0], choose)])
            }
            Some(Opcode::LLVMInsertElement) => {
                let (new, index) = (self.single(value.operand(1))?, self.single(value.operand(2))?);
                let choose = |(at, old)| self.choose_at(index, at, new, old);
                Ok(parts.into_iter().enumerate().map(choose).collect())
            }
            opcode => {
                let (mut ty, mut start) = (value.operand(0).ty(), 0);
                for index in value.member_path() {
                    for earlier in 0..index {
                        start += self.scalars(ty.member(earlier))?.len();
                    }
                    ty = ty.member(index);
                }
                let member = start..start + self.scalars(ty)?.len();
                if opcode == Some(Opcode::LLVMExtractValue) {
                    return Ok(parts[member].to_vec());
                }
                parts.splice(member, self.parts(value.operand(1))?);
                Ok(parts)
            }
        }
    }

    fn choose_at(&mut self, index: Value, component: usize, chosen: Value, other: Value) -> Value {
        if let Some(known) = self.out.func.as_int(index) {
            return if known == component as i64 { chosen } else { other };
        }
        let matches = self.out.with_constant(Arith::Eq, index, component as i64);
        self.out.pure(Arith::Select, &[matches, chosen, other])
    }
}

/// Says what it is in the source's terms.
fn unsupported(value: Val) -> ProgramError {
    let intrinsic = value.callee_name().and_then(|name| Some(name.split('.').nth(1)?.to_owned()));
    let what = match (value.opcode(), intrinsic) {
        (_, Some(name)) => format!("the compiler's built-in operation '{name}'"),
        (Some(Opcode::LLVMCallBr), _) => "`asm goto`".into(),
        (Some(Opcode::LLVMIndirectBr), _) => "a `goto` to a computed address".into(),
        (Some(Opcode::LLVMVAArg), _) => "a variable number of arguments".into(),
        (Some(Opcode::LLVMAtomicRMW), _) => "this kind of atomic update".into(),
        _ if value.is_constant() => "a constant of this kind, such as a label's address,".into(),
        _ => "this operation".into(),
    };
    ProgramError::Unsupported(what)
}

/// The reachable blocks, each after one of its predecessors and so after all that dominate it.
fn dominators_first(function: Val) -> Vec<llvm::BasicBlock> {
    let mut order = function.blocks()[..1].to_vec();
    let mut seen = Set::from_iter(order.clone());
    let mut next = 0;
    while let Some(block) = order.get(next) {
        order.extend(block.successors().into_iter().filter(|&successor| seen.insert(successor)));
        next += 1;
    }
    order
}
