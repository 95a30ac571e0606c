//! Reads all that stands outside the functions.

use crate::constants::{Constant, Content, Value};
use crate::decorations::Decorations;
use crate::error::{Error, Result, invalid, unsupported};
use crate::fold::fold;
use crate::kernels::Kernel;
use crate::operands::Operands;
use crate::output::{join, quoted};
use crate::types::{Aggregate, Image, Layout, Members, Space, Type};
use crate::{Id, Map, Settings};
use coprthr_abi::spirv::{Instruction, is_supported};
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, LinkageType, Op};
use std::cell::Cell;
use std::fmt::Write;

/// What a module may expand to: this much, and so many times its own size.
const BASE_BUDGET: u64 = 2 << 20;
const BUDGET_PER_BYTE: u64 = 256;

const IMPORTED: &str = "external";
const INTERNAL: &str = "internal";

/// The bytes that may still be written. Constants that hold each other could otherwise fill the memory.
pub struct Budget(Cell<u64>);

pub struct Module<'a> {
    pub settings: Settings<'a>,
    pub budget: Budget,
    pub decorations: Decorations<'a>,
    pub kernels: Vec<Kernel<'a>>,
    /// `OpName`.
    pub names: Map<Id, String>,
    /// `OpString`, and the names of instruction sets.
    pub strings: Map<Id, String>,
    /// The definitions of structs and variables.
    pub globals: String,
    pub items: Map<Id, Item>,
    types: Map<Id, Type>,
    pointees: Map<Id, Type>,
    /// The name of each list of members.
    structs: Map<String, String>,
    functions: Map<Id, Function<'a>>,
    exported: Vec<Id>,
    has_memory_model: bool,
}

/// What an operand may name, besides a function's own values.
pub enum Item {
    /// The address of a variable is one too.
    Constant(Constant),
    /// With the type of its address.
    BuiltIn(BuiltIn, Type),
    /// With OpenCL C's bits for it.
    Sampler(u32),
}

pub struct Function<'a> {
    pub result: Type,
    pub parameters: Vec<(Id, Type)>,
    /// From its first label. An import has none.
    pub body: &'a [Instruction<'a>],
    pub symbol: String,
    pub linkage: &'static str,
}

impl Budget {
    pub fn spend(&self, bytes: u64) -> Result<()> {
        self.0.get().checked_sub(bytes).map(|left| self.0.set(left)).ok_or(Error::TooLarge)
    }
}

impl<'a> Module<'a> {
    pub fn read(
        mut instructions: &'a [Instruction<'a>],
        bytes: usize,
        settings: Settings<'a>,
    ) -> Result<Self> {
        let mut module = Self {
            settings,
            budget: Budget((BASE_BUDGET + BUDGET_PER_BYTE * bytes as u64).into()),
            decorations: Decorations::default(),
            kernels: Vec::new(),
            names: Map::default(),
            strings: Map::default(),
            globals: String::new(),
            items: Map::default(),
            types: Map::default(),
            pointees: Map::default(),
            structs: Map::default(),
            functions: Map::default(),
            exported: Vec::new(),
            has_memory_model: false,
        };
        while let Some(first) = instructions.first() {
            let taken = module.read_next(instructions).map_err(|error| error.at(first))?;
            instructions = &instructions[taken..];
        }
        if module.has_memory_model { Ok(module) } else { Err(invalid("it has no OpMemoryModel")) }
    }

    pub fn ty(&self, id: Id) -> Result<&Type> {
        self.types.get(&id).ok_or_else(|| invalid(format!("%{id} is not a type")))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<&Type> {
        let found = if let Type::Pointer(_, id) = pointer { self.pointees.get(id) } else { None };
        found.ok_or_else(|| invalid("a pointer was expected"))
    }

    pub fn constant(&self, id: Id) -> Result<&Constant> {
        match self.items.get(&id) {
            Some(Item::Constant(constant)) => Ok(constant),
            _ => Err(invalid(format!("%{id} is not a constant"))),
        }
    }

    pub fn number(&self, id: Id) -> Result<u64> {
        Ok(self.constant(id)?.bits()? as u64)
    }

    pub fn function(&self, id: Id) -> Result<&Function<'a>> {
        self.functions.get(&id).ok_or_else(|| invalid(format!("%{id} is not a function")))
    }

    pub fn exported_functions(&self) -> impl Iterator<Item = Id> {
        self.exported.iter().copied()
    }

    pub fn layout(&self, ty: &Type) -> Result<Layout> {
        ty.layout(self.settings.pointer_bytes)
    }

    pub fn size_type(&self) -> Type {
        Type::Int(8 * self.settings.pointer_bytes)
    }

    /// Of the variable or the struct argument `id`, which holds a `ty`.
    pub fn alignment(&self, id: Id, ty: &Type) -> Result<u64> {
        let by_id =
            self.decorations.word(id, Decoration::AlignmentId).and_then(|id| self.number(id).ok());
        match by_id.or(self.decorations.word(id, Decoration::Alignment).map(u64::from)) {
            Some(align @ 1..) => Ok(align),
            _ => Ok(self.layout(ty)?.align),
        }
    }

    /// A symbol that no other has. Messages show what stands before its dot.
    pub fn unique_name(&self, id: Id) -> String {
        let name = self.names.get(&id).map_or("", String::as_str);
        quoted(&format!("{}.{id}", name.trim_start_matches("llvm.")))
    }

    /// The keyword and the arguments of the `getelementptr` for an access chain.
    pub fn element_address(&self, op: Op, values: &[Value]) -> Result<(&'static str, String)> {
        let (base, mut indices) =
            values.split_first().ok_or_else(|| invalid("an operand is missing"))?;
        let mut ty = self.pointee(&base.ty)?;
        let mut arguments = format!("{ty}, {base}, ");
        match op {
            Op::AccessChain | Op::InBoundsAccessChain => arguments += "i32 0",
            _ => {
                arguments += &indices
                    .split_off_first()
                    .ok_or_else(|| invalid("an operand is missing"))?
                    .to_string()
            }
        }
        for index in indices {
            ty = match ty {
                Type::Aggregate(it) if let Members::Array(element, _) = &it.members => {
                    _ = write!(arguments, ", {index}");
                    element
                }
                _ if ty.is_struct() => {
                    let number =
                        if index.text == "zeroinitializer" { Ok(0) } else { index.text.parse() };
                    let number = number.map_err(|_| invalid("a struct's index is not constant"))?;
                    _ = write!(arguments, ", i32 {number}");
                    ty.member(number)?
                }
                _ => {
                    _ = write!(arguments, ", {index}");
                    ty.member(0)?
                }
            };
        }
        let is_in_bounds = matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        Ok((if is_in_bounds { "getelementptr inbounds" } else { "getelementptr" }, arguments))
    }

    /// Returns how many instructions it has read.
    fn read_next(&mut self, instructions: &'a [Instruction<'a>]) -> Result<usize> {
        let (first, rest) = (instructions[0], &instructions[1..]);
        let op = Op::from_u32(first.opcode).ok_or_else(|| unsupported("an instruction"))?;
        let mut operands = Operands(first.operands);
        let continuation = match op {
            Op::Function => return self.read_function(operands, rest).map(|taken| taken + 1),
            Op::TypeStruct => Some(Op::TypeStructContinuedINTEL),
            Op::ConstantComposite => Some(Op::ConstantCompositeContinuedINTEL),
            Op::SpecConstantComposite => Some(Op::SpecConstantCompositeContinuedINTEL),
            _ => None,
        };
        if let Some(continuation) = continuation {
            let count = 1 + rest.iter().take_while(|it| it.opcode == continuation as u32).count();
            let words =
                Vec::from_iter(instructions[..count].iter().flat_map(|it| it.operands).copied());
            return self.define(op, Operands(&words)).map(|()| count);
        }
        match op {
            Op::Capability => match operands.choice("the capability", Capability::from_u32)? {
                Capability::Shader => return Err(Error::Shader),
                known if is_supported(known) => {}
                other => return Err(unsupported(format!("the capability {other:?}"))),
            },
            Op::MemoryModel => self.read_memory_model(operands)?,
            Op::EntryPoint => self.kernels.push(Kernel::read(operands)?),
            Op::ExecutionMode | Op::ExecutionModeId => {
                let function = operands.word()?;
                let kernels = self.kernels.iter_mut().filter(|kernel| kernel.function == function);
                for kernel in kernels {
                    self.budget.spend(size_of::<Operands>() as u64)?;
                    kernel.modes.push(operands);
                }
            }
            Op::Name => _ = self.names.insert(operands.word()?, operands.text()?),
            Op::String | Op::ExtInstImport => {
                _ = self.strings.insert(operands.word()?, operands.text()?)
            }
            Op::Decorate | Op::DecorateId => {
                self.decorations.add(operands.word()?, [operands.rest()])
            }
            Op::GroupDecorate => {
                let shared = self.decorations.all(operands.word()?).to_vec();
                for &target in operands.rest() {
                    self.budget.spend(size_of_val(&shared[..]) as u64)?;
                    self.decorations.add(target, shared.iter().copied());
                }
            }
            _ if has_no_effect(op) || op.is_debug() || op.is_annotation() => {}
            // Outside a function these only describe the source.
            Op::Extension | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
            _ => self.define(op, operands)?,
        }
        Ok(1)
    }

    fn read_memory_model(&mut self, mut operands: Operands) -> Result<()> {
        let found = match operands.choice("the addressing model", AddressingModel::from_u32)? {
            AddressingModel::Physical32 => 32,
            AddressingModel::Physical64 => 64,
            _ => return Err(Error::Shader),
        };
        self.has_memory_model = true;
        let wanted = 8 * self.settings.pointer_bytes;
        if found == wanted { Ok(()) } else { Err(Error::PointerSize { found, wanted }) }
    }

    fn define(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        if op.is_type() || op == Op::TypeForwardPointer {
            let id = operands.word()?;
            // Calls and definitions both say what the parameters are.
            if op != Op::TypeFunction {
                let ty = self.read_type(op, id, operands)?;
                self.types.insert(id, ty);
            }
            return Ok(());
        }
        if !op.is_constant() && !matches!(op, Op::Undef | Op::Variable) {
            return Err(unsupported("an instruction outside its functions"));
        }
        let (ty, id) = (self.ty(operands.word()?)?.clone(), operands.word()?);
        let constant = |content| Item::Constant(Constant { ty: ty.clone(), content });
        let item = match op {
            Op::ConstantTrue | Op::SpecConstantTrue => constant(Content::Bits(1)),
            Op::ConstantFalse | Op::SpecConstantFalse => constant(Content::Bits(0)),
            Op::Constant | Op::SpecConstant => {
                constant(Content::Bits(operands.number(ty.bits()?)?))
            }
            Op::ConstantNull => constant(Content::Zero),
            Op::Undef => constant(Content::Undefined),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = operands.rest().iter().map(|&member| self.constant(member).cloned());
                Item::Constant(Constant::composite(&ty, members.collect::<Result<_>>()?)?)
            }
            Op::SpecConstantOp => Item::Constant(fold(self, &ty, operands)?),
            Op::ConstantSampler => {
                let [addressing, is_normalised, is_linear] = operands.words()?;
                Item::Sampler((addressing & 7) << 1 | is_normalised & 1 | 0x10 << (is_linear & 1))
            }
            Op::Variable => self.read_variable(id, ty, operands)?,
            _ => return Err(unsupported("a kind of constant")),
        };
        self.items.insert(id, item);
        Ok(())
    }

    fn read_type(&mut self, op: Op, id: Id, mut operands: Operands) -> Result<Type> {
        let aggregate = |this: &Self, members, spelling| {
            let name = this.names.get(&id).cloned();
            Aggregate::new(members, spelling, name, this.settings.pointer_bytes)
                .map(|it| Type::Aggregate(it.into()))
        };
        Ok(match op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Int(1),
            Op::TypeInt => match operands.word()? {
                bits @ 1..=128 => Type::Int(bits),
                bits => return Err(unsupported(format!("integers of {bits} bits"))),
            },
            Op::TypeFloat => match operands.rest() {
                &[bits @ (16 | 32 | 64)] => Type::Float(bits),
                _ => return Err(unsupported("a format of floats")),
            },
            Op::TypeVector => match (self.ty(operands.word()?)?, operands.word()?) {
                (element @ (Type::Int(_) | Type::Float(_)), width @ 2..=16) => {
                    element.clone().times(width)
                }
                _ => return Err(unsupported("a kind of vector")),
            },
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.ty(operands.word()?)?.clone();
                let length = if op == Op::TypeArray { self.number(operands.word()?)? } else { 0 };
                let spelling = format!("[{length} x {element}]");
                self.budget.spend(spelling.len() as u64)?;
                aggregate(self, Members::Array(element, length), spelling)?
            }
            Op::TypeStruct => {
                let types = operands.rest().iter().map(|&member| self.ty(member).cloned());
                let types = types.collect::<Result<Vec<_>>>()?;
                let is_packed = self.decorations.has(id, Decoration::CPacked);
                let list = join(&types);
                self.budget.spend(list.len() as u64)?;
                let body =
                    if is_packed { format!("<{{ {list} }}>") } else { format!("{{ {list} }}") };
                let number = self.structs.len();
                let name = self.structs.entry(body).or_insert_with_key(|body| {
                    _ = writeln!(self.globals, "%struct.{number} = type {body}");
                    format!("%struct.{number}")
                });
                let spelling = name.clone();
                aggregate(self, Members::Struct { types, is_packed }, spelling)?
            }
            Op::TypeForwardPointer => Type::Pointer(Space::read(&mut operands)?, id),
            Op::TypePointer => {
                let space = Space::read(&mut operands)?;
                self.pointees.insert(id, self.ty(operands.word()?)?.clone());
                Type::Pointer(space, id)
            }
            Op::TypeImage => Type::Image(Image::read(&mut operands)?),
            Op::TypeSampledImage => match self.ty(operands.word()?)? {
                Type::Image(image) => Type::SampledImage(*image),
                _ => return Err(invalid("an image was expected")),
            },
            Op::TypeSampler => Type::Sampler,
            Op::TypeEvent => Type::Event,
            Op::TypeOpaque => Type::Opaque,
            _ => return Err(unsupported("a kind of type")),
        })
    }

    fn read_variable(&mut self, id: Id, pointer: Type, mut operands: Operands) -> Result<Item> {
        if let Some(mut decoration) = self.decorations.find(id, Decoration::BuiltIn) {
            return Ok(Item::BuiltIn(
                decoration.choice("the built-in variable", BuiltIn::from_u32)?,
                pointer,
            ));
        }
        let (space, ty) = (Space::read(&mut operands)?, self.pointee(&pointer)?);
        let (symbol, linkage) = self.symbol(id)?;
        let initial = match operands.optional() {
            _ if linkage == IMPORTED => ty.to_string(),
            _ if space == Space::Local => format!("{ty} undef"),
            Some(initial) => self.constant(initial)?.to_value(&self.budget)?.to_string(),
            None => Value::zero(ty).to_string(),
        };
        let is_constant =
            space == Space::Constant || self.decorations.has(id, Decoration::Constant);
        let (kind, align) =
            (if is_constant { "constant" } else { "global" }, self.alignment(id, ty)?);
        _ = writeln!(self.globals, "{symbol} = {linkage}{space} {kind} {initial}, align {align}");
        Ok(Item::Constant(Constant { ty: pointer, content: Content::Expression(symbol.into()) }))
    }

    /// With LLVM's linkage.
    fn symbol(&self, id: Id) -> Result<(String, &'static str)> {
        let (name, linkage) = match self.decorations.linkage(id)? {
            Some((name, LinkageType::Import)) => (name, IMPORTED),
            // Some producers export a kernel's body under the name of the entry point that calls it.
            Some((name, kind))
                if !self.settings.is_whole_program
                    && self.kernels.iter().all(|kernel| kernel.name != name) =>
            {
                // Unlike `linkonce_odr`, this survives a link in which nothing uses it yet.
                (name, if kind == LinkageType::Export { "dso_local" } else { "weak_odr" })
            }
            _ => return Ok((format!("@{}", self.unique_name(id)), INTERNAL)),
        };
        Ok((format!("@{}", quoted(&name)), linkage))
    }

    /// Returns how many of `rest` belong to it.
    fn read_function(
        &mut self,
        mut operands: Operands,
        rest: &'a [Instruction<'a>],
    ) -> Result<usize> {
        let position =
            |all: &[Instruction], op: Op| all.iter().position(|it| it.opcode == op as u32);
        let end =
            position(rest, Op::FunctionEnd).ok_or_else(|| invalid("a function has no end"))?;
        let (head, body) = rest[..end].split_at(position(&rest[..end], Op::Label).unwrap_or(end));
        let parameter = |instruction: &Instruction| {
            let [ty, id] = Operands(instruction.operands).words()?;
            Ok((id, self.ty(ty)?.clone()))
        };
        let parameters = head.iter().filter(|it| it.opcode == Op::FunctionParameter as u32);
        let parameters = parameters.map(parameter).collect::<Result<_>>()?;
        let (result, id) = (self.ty(operands.word()?)?.clone(), operands.word()?);
        let (symbol, linkage) = self.symbol(id)?;
        if body.is_empty() != (linkage == IMPORTED) {
            return Err(invalid("a function must either be imported or have a body"));
        }
        if ![IMPORTED, INTERNAL].contains(&linkage) {
            self.exported.push(id);
        }
        self.functions.insert(id, Function { result, parameters, body, symbol, linkage });
        Ok(end + 1)
    }
}

/// Instructions that may stand anywhere, and only give hints.
pub fn has_no_effect(op: Op) -> bool {
    matches!(
        op,
        Op::Nop
            | Op::Line
            | Op::NoLine
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
    )
}
