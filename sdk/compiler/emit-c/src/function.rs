//! One function: its variables, blocks and calls.
//!
//! | Name | Is |
//! |---|---|
//! | `v7` | a value |
//! | `p7` | what the phi `v7` is about to become; all phis of a block change at once |
//! | `r7`, `m7`, `a7`, `b7`, `s7` | a variable, an array, a parameter, a block, a symbol |

use super::integer::Int;
use super::memory::FENCE;
use super::{NAME_HERE, Result, Unit, passed_as};
use coprthr_ir::analysis::cfg::Cfg;
use coprthr_ir::program::Symbol;
use coprthr_ir::{Arith, Block, Call, Exit, Function, Op, Ordering, Type, Value};

pub struct Printer<'a, 'u> {
    pub func: &'a Function,
    unit: &'a mut Unit<'u>,
}

impl<'a, 'u> Printer<'a, 'u> {
    pub fn new(unit: &'a mut Unit<'u>, func: &'a Function) -> Self {
        let widest = func.insts.iter().map(|inst| func.bits(inst.ty)).max();
        unit.widest = unit.widest.max(widest.unwrap_or(0));
        Self { func, unit }
    }

    pub fn define(mut self, head: &str, result: Type) -> Result<String> {
        let order = Cfg::new(self.func).order;
        let mut lines = self.declarations(&order);
        for &block in &order {
            if block != Function::ENTRY {
                lines.push(format!("b{}:", block.0));
            }
            for &value in &self.func[block].insts {
                lines.push(self.statement(value)?);
            }
            lines.extend(self.exit(block, result));
        }
        Ok(format!("\n{head} {{\n  {}\n}}\n", lines.join("\n  ")))
    }

    /// The type of the same bits, for floating point and addresses too.
    pub fn int(&self, ty: Type) -> Int {
        Int(self.func.bits(ty))
    }

    pub fn c_type(&self, ty: Type) -> &'static str {
        if ty.is_float() { passed_as(ty) } else { self.int(ty).c_type() }
    }

    fn declarations(&self, order: &[Block]) -> Vec<String> {
        let func = self.func;
        let arrays = func.arrays.iter().enumerate().map(|(number, array)| {
            let (bytes, align) = (array.bytes.max(1), array.align);
            format!("u8 m{number}[{bytes}] __attribute__((aligned({align})));")
        });
        let variables = func.variables.iter().enumerate().map(|(number, &ty)| {
            format!("{} r{number} = {};", self.c_type(ty), self.constant(ty, 0))
        });
        let values = order.iter().flat_map(|&block| &func[block].insts);
        let values = values.filter(|&&value| func[value].ty != Type::VOID).map(|&value| {
            let (c_type, number) = (self.c_type(func[value].ty), value.0);
            match func[value].op {
                Op::Phi => format!("{c_type} v{number}, p{number};"),
                _ => format!("{c_type} v{number};"),
            }
        });
        arrays.chain(variables).chain(values).collect()
    }

    fn operand(&self, value: Value) -> String {
        let ty = self.func[value].ty;
        match self.func[value].op {
            Op::Const(bits) => self.constant(ty, bits),
            Op::Param(number) => self.received(ty, &format!("a{number}")),
            Op::Symbol(number) => self.received(ty, &format!("&s{number}")),
            Op::Array(number) => self.received(ty, &format!("m{number}")),
            _ => format!("v{}", value.0),
        }
    }

    fn statement(&mut self, value: Value) -> Result<String> {
        let (func, name) = (self.func, format!("v{}", value.0));
        let inst = &func[value];
        let args: Vec<String> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let type_of = |at: usize| func[inst.args[at]].ty;
        let result = (inst.ty != Type::VOID).then_some(name.as_str());
        let expression = match inst.op {
            Op::Pure(arith, _) => self.arithmetic(arith, type_of(0), inst.ty, &args)?,
            Op::Index(scale) => {
                let address = self.int(Type::PTR);
                let scale = address.constant(scale as u64 & u64::MAX >> (64 - address.0));
                let steps = self.int(type_of(1)).sign_extend(&args[1], address);
                address.binary(Arith::Add, &args[0], &format!("{steps} * {scale}"))
            }
            Op::Phi => format!("p{}", value.0),
            Op::Hint(_) => args[0].clone(),
            Op::Get(variable) => format!("r{}", variable.0),
            Op::Load(access) => self.load(inst.ty, &args[0], access),
            Op::Call(call) => self.call(call, inst.ty, &inst.args),
            Op::Set(variable) => return Ok(format!("r{} = {};", variable.0, args[0])),
            Op::Store(access) => return Ok(self.store(type_of(1), &args[0], &args[1], access)),
            Op::Atomic(atomic, ordering) => {
                let ty = if args.len() > 1 { type_of(1) } else { inst.ty };
                return self.atomic((atomic, ordering), ty, &args, result);
            }
            Op::Fence(Ordering::Group) => return Ok(String::new()),
            Op::Fence(_) => return Ok(FENCE.into()),
            op => unreachable!("{op} does not survive scalar lowering"),
        };
        Ok(match result {
            Some(name) => format!("{name} = {expression};"),
            None => format!("{expression};"),
        })
    }

    fn exit(&self, block: Block, result: Type) -> Vec<String> {
        let func = self.func;
        let phis = func[block].exit.targets().iter().flat_map(|&target| func.phis(target));
        let moves =
            phis.map(|phi| format!("p{} = {};", phi.0, self.operand(func[phi].incoming(block))));
        let last = match func[block].exit {
            Exit::Jump(target) => format!("goto b{};", target.0),
            Exit::Branch(condition, [taken, other]) => {
                let condition = self.operand(condition);
                format!("if ({condition}) goto b{}; else goto b{};", taken.0, other.0)
            }
            Exit::Return(_) if result == Type::VOID => "return;".into(),
            Exit::Return(Some(value)) => format!("return {};", self.passed(value)),
            Exit::Return(None) if result == Type::PTR => "return 0;".into(),
            Exit::Return(None) => format!("return {};", self.constant(result, 0)),
        };
        moves.chain([last]).collect()
    }

    fn call(&mut self, call: Call, result: Type, operands: &[Value]) -> String {
        let (func, symbols) = (self.func, self.unit.symbols);
        let named = operands[1..].iter().take(call.variadic_after.map_or(usize::MAX, usize::from));
        let mut types: Vec<&str> = named.map(|&arg| passed_as(func[arg].ty)).collect();
        if types.is_empty() {
            types.push("void");
        }
        types.extend(call.variadic_after.map(|_| "..."));
        let declarator = |name: &str| format!("{} {name}({})", passed_as(result), types.join(", "));
        let callee = match func[operands[0]].op {
            Op::Symbol(number) if let Symbol::Import { name, .. } = &symbols[number as usize] => {
                self.unit.prototype(name, &declarator(NAME_HERE))
            }
            _ => format!("(({})(uintptr_t){})", declarator("(*)"), self.operand(operands[0])),
        };
        let args: Vec<String> = operands[1..].iter().map(|&arg| self.passed(arg)).collect();
        self.received(result, &format!("{callee}({})", args.join(", ")))
    }

    fn passed(&self, value: Value) -> String {
        let operand = self.operand(value);
        if self.func[value].ty == Type::PTR { format!("POINTER({operand})") } else { operand }
    }

    /// A value from outside, whose upper bits may hold anything.
    fn received(&self, ty: Type, x: &str) -> String {
        match ty {
            Type::VOID | Type::F32 | Type::F64 => x.into(),
            Type::PTR => self.int(ty).wrap(&format!("(uintptr_t){x}")),
            _ => self.int(ty).wrap(x),
        }
    }
}
