//! Writes one function.

mod arithmetic;
mod atomics;
mod calls;
mod checked_casts;
mod composites;
mod control;
mod conversions;
mod extended;
mod groups;
mod images;
mod memory;
mod work_item;

use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::kernels::Kernel;
use crate::module::{Item, Module, has_no_effect};
use crate::operands::Operands;
use crate::output::{Output, join, quoted};
use crate::types::Type;
use crate::{Id, Map};
use coprthr_abi::spirv::Instruction;
use spirv::Op;
use std::fmt::{Display, Write};

/// Any function may hold a barrier, so LLVM must not move a call into or out of a branch.
const ATTRIBUTES: &str = "convergent nounwind";

/// As a kernel, or else as a function that others call.
pub fn write_function(
    module: &Module,
    id: Id,
    kernel: Option<&Kernel>,
    output: &mut Output,
) -> Result<()> {
    let function = module.function(id)?;
    let (symbol, kind, metadata) = match kernel {
        Some(kernel) => {
            (format!("@{}", quoted(&kernel.name)), "spir_kernel".into(), kernel.metadata(module)?)
        }
        None => (function.symbol.clone(), format!("{} spir_func", function.linkage), String::new()),
    };
    let mut body = Body::new(module, output);
    let mut parameters = Vec::new();
    for (id, ty) in &function.parameters {
        let value = Value::new(ty, format!("%{}", module.unique_name(*id)));
        parameters.push(body.with_attributes(*id, &value)?);
        body.values.insert(*id, value);
    }
    let head = format!(
        "{kind} {} {symbol}({}) {ATTRIBUTES} {metadata}",
        function.result,
        join(parameters)
    );
    module.budget.spend(head.len() as u64)?;
    if function.body.is_empty() {
        output.declare(&symbol, || format!("declare {head}"));
        return Ok(());
    }
    let name = kernel.map(|kernel| &kernel.name).or(module.names.get(&id));
    let scope = body.begin_lines(name.map_or("", String::as_str), function.body);
    let blocks = body.write_blocks(function.body)?;
    output.note_definition(&symbol);
    _ = writeln!(output.text, "define {head}{scope} {{\n{blocks}}}");
    Ok(())
}

struct Body<'a> {
    module: &'a Module<'a>,
    output: &'a mut Output,
    values: Map<Id, Value>,
    /// See [`checked_casts`].
    unchecked: Map<Id, Value>,
    /// The instructions of the current block.
    text: String,
    /// Those that come first in the function: variables, built-in variables and samplers.
    prologue: String,
    /// The id that the current instruction defines, whose decorations apply. It also names what is written.
    result: Id,
    names_made: usize,
    flow: control::Flow,
    lines: Option<Lines>,
}

struct Lines {
    subprogram: String,
    /// What ends each instruction that is written now.
    location: String,
}

impl<'a> Body<'a> {
    fn new(module: &'a Module<'a>, output: &'a mut Output) -> Self {
        let (values, unchecked, text, prologue, result, names_made, flow, lines) =
            Default::default();
        Self { module, output, values, unchecked, text, prologue, result, names_made, flow, lines }
    }

    /// Returns what ends the function's head.
    fn begin_lines(&mut self, name: &str, instructions: &[Instruction]) -> String {
        let first = instructions.iter().find(|it| it.opcode == Op::Line as u32);
        let file = first
            .and_then(|line| line.operands.first())
            .filter(|_| self.module.settings.keeps_lines);
        let Some(&file) = file else { return String::new() };
        let file = self.output.file(self.module, file);
        let subprogram = self.output.subprogram(name, &file);
        let location = format!(", !dbg !DILocation(line: 0, scope: {subprogram})");
        let attachment = format!(" !dbg {subprogram}");
        self.lines = Some(Lines { subprogram, location });
        attachment
    }

    fn set_line(&mut self, [file, line, column]: [u32; 3]) {
        let Some(Lines { subprogram, location }) = &mut self.lines else { return };
        let (file, column) = (self.output.file(self.module, file), column.min(u16::MAX.into()));
        let scope =
            format!("!DILexicalBlockFile(scope: {subprogram}, file: {file}, discriminator: 0)");
        *location = format!(", !dbg !DILocation(line: {line}, column: {column}, scope: {scope})");
    }

    /// Any but a label, a phi or the end of a block.
    fn instruction(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        use Op::*;
        match op {
            Line => self.set_line(operands.words()?),
            // LLVM's markers change from version to version, and our passes ignore them.
            LifetimeStart | LifetimeStop | SelectionMerge | LoopControlINTEL => {}
            _ if has_no_effect(op) => {}
            LoopMerge => self.loop_controls(operands)?,
            Store | CopyMemory | CopyMemorySized => self.write_memory(op, operands)?,
            AtomicStore | AtomicFlagClear => self.atomic_store(op, operands)?,
            ControlBarrier | MemoryBarrier => self.barrier(op, operands)?,
            GroupWaitEvents => self.wait_for_copies(operands)?,
            SubgroupBlockWriteINTEL => self.block_write(operands)?,
            ImageWrite => self.write_image(operands)?,
            AssumeTrueKHR => {
                let condition = self.next(&mut operands)?;
                self.call("@llvm.assume", &Type::Void, &[condition]);
            }
            _ => {
                let ty = operands.word().and_then(|ty| self.module.ty(ty));
                // An unknown instruction need not start with a type.
                let (Ok(ty), Some(result)) = (ty, operands.optional()) else {
                    return Err(invalid(
                        "the instruction is unknown here, or its result has no type",
                    ));
                };
                self.result = result;
                let value = self.operation(op, ty, operands)?;
                self.derive_unchecked(op, ty, operands)?;
                // A pointer's type says what it points to, which LLVM's does not.
                self.values.insert(result, Value { ty: ty.clone(), text: value.text });
            }
        }
        Ok(())
    }

    fn operation(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        use Op::*;
        let is_among = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
        match op {
            Undef => Ok(Value::new(ty, "undef")),
            // Structs with the same members are one type here.
            CopyObject | CopyLogical | ExpectKHR => self.next(&mut operands),
            FunctionCall => self.call_function(operands),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(ty, operands),
            Variable | Load | SizeOf | PtrDiff | GenericPtrMemSemantics => {
                self.memory(op, ty, operands)
            }
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                let (keyword, arguments) = self.module.element_address(op, &self.all(operands)?)?;
                Ok(self.emit(ty, format_args!("{keyword} {arguments}")))
            }
            _ if is_among(VectorExtractDynamic, CompositeInsert) => {
                self.composite(op, ty, operands)
            }
            _ if is_among(SampledImage, ImageQuerySamples) => self.image(op, ty, operands),
            _ if is_among(ConvertFToU, Bitcast) => {
                let from = self.next(&mut operands)?;
                self.convert(op, ty, &from)
            }
            _ if is_among(AtomicLoad, AtomicXor) => self.atomic(op, ty, operands),
            AtomicFlagTestAndSet | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => {
                self.atomic(op, ty, operands)
            }
            GroupAsyncCopy => self.async_copy(ty, operands),
            _ if is_among(GroupAll, GroupSMax)
                || is_among(GroupNonUniformElect, GroupNonUniformLogicalXor)
                || is_among(GroupIMulKHR, GroupLogicalXorKHR) =>
            {
                self.group(op, ty, operands)
            }
            GroupNonUniformRotateKHR => self.group(op, ty, operands),
            SubgroupBlockReadINTEL => self.block_read(ty, operands),
            _ if is_among(SubgroupShuffleINTEL, SubgroupShuffleXorINTEL) => {
                self.intel_sub_group(op, operands)
            }
            ReadClockKHR => self.read_clock(ty, operands),
            _ if is_among(SDot, SUDotAccSat) => self.integer_dot(op, ty, operands),
            _ if is_among(SNegate, BitCount)
                || matches!(op, PtrEqual | PtrNotEqual | ArithmeticFenceEXT) =>
            {
                let arguments = self.all(operands)?;
                self.arithmetic(op, ty, &arguments)
            }
            _ => Err(unsupported("an instruction")),
        }
    }

    fn value(&mut self, id: Id) -> Result<Value> {
        if let Some(known) = self.values.get(&id) {
            self.module.budget.spend(known.text.len() as u64)?;
            return Ok(known.clone());
        }
        let made = match self.module.items.get(&id) {
            Some(Item::Constant(constant)) => return constant.to_value(&self.module.budget),
            Some(Item::BuiltIn(which, pointer)) => {
                self.at_start(|this| this.built_in_variable(*which, pointer))
            }
            Some(Item::Sampler(bits)) => self.at_start(|this| Ok(this.constant_sampler(*bits))),
            None => Err(invalid(format!("%{id} is used where it is not defined"))),
        }?;
        self.values.insert(id, made.clone());
        Ok(made)
    }

    fn next(&mut self, operands: &mut Operands) -> Result<Value> {
        self.value(operands.word()?)
    }

    fn all(&mut self, operands: Operands) -> Result<Vec<Value>> {
        operands.0.iter().map(|&id| self.value(id)).collect()
    }

    /// Puts what `write` writes into the prologue.
    fn at_start<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.text, &mut self.prologue);
        let made = write(self);
        std::mem::swap(&mut self.text, &mut self.prologue);
        made
    }

    fn new_name(&mut self) -> String {
        self.names_made += 1;
        format!("v{}_{}", self.result, self.names_made)
    }

    /// Writes an instruction whose result has this type.
    fn emit(&mut self, ty: &Type, instruction: impl Display) -> Value {
        let name = format!("%{}", self.new_name());
        if *ty != Type::Void {
            _ = write!(self.text, "{name} = ");
        }
        self.effect(instruction);
        Value { ty: ty.clone(), text: name }
    }

    fn effect(&mut self, instruction: impl Display) {
        let location = self.lines.as_ref().map_or("", |lines| &lines.location);
        _ = writeln!(self.text, "{instruction}{location}");
    }
}
