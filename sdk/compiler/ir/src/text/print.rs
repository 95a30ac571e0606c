use crate::{Access, Exit, Function, Location, Op, Record, Scalar, Type, Value};
use std::fmt::{self, Display, Write};

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => out.write_str("void"),
            Scalar::Int(bits) => write!(out, "i{bits}"),
            Scalar::F32 => out.write_str("f32"),
            Scalar::F64 => out.write_str("f64"),
            Scalar::Ptr => out.write_str("ptr"),
        }?;
        if self.is_wide() { write!(out, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flag = |set: bool, name: &'static str| if set { name } else { "" };
        let access = |Access { align, volatile }| format!("{align}{}", flag(volatile, ".volatile"));
        let record = |Record { fields, used, align }| format!("{fields}.{used}.{align}");
        match *self {
            Op::Const(bits) => write!(out, "{bits}"),
            Op::Param(number) => write!(out, "param.{number}"),
            Op::Symbol(number) => write!(out, "symbol.{number}"),
            Op::Arg(offset) => write!(out, "arg.{offset}"),
            Op::Query(query, dim) => write!(out, "{}.{dim}", query.name()),
            Op::Array(number) => write!(out, "array.{number}"),
            Op::Shared(number) => write!(out, "shared.{number}"),
            Op::Pure(arith, flags) => {
                let (nsw, nuw) = (flag(flags.nsw, ".nsw"), flag(flags.nuw, ".nuw"));
                write!(out, "{}{nsw}{nuw}{}", arith.name(), flag(flags.fast, ".fast"))
            }
            Op::Index(scale) => write!(out, "index.{scale}"),
            Op::Phi => out.write_str("phi"),
            Op::Hint(stride) => write!(out, "hint.{stride}"),
            Op::Load(details) => write!(out, "load.{}", access(details)),
            Op::Store(details) => write!(out, "store.{}", access(details)),
            Op::Atomic(atomic, ordering) => {
                write!(out, "atomic.{}.{}", atomic.name(), ordering.name())
            }
            Op::Fence(ordering) => write!(out, "fence.{}", ordering.name()),
            Op::Call(call) => {
                write!(out, "call{}", flag(call.pure, ".pure"))?;
                call.variadic_after.map_or(Ok(()), |named| write!(out, ".{named}"))
            }
            Op::Invoke(helper) => write!(out, "invoke.{helper}"),
            Op::Yield => out.write_str("yield"),
            Op::Barrier => out.write_str("barrier"),
            Op::SubGroup(operation) => write!(out, "sub_group.{}", operation.name()),
            Op::Publish(number) => write!(out, "publish.{number}"),
            Op::Get(variable) => write!(out, "get.{}", variable.0),
            Op::Set(variable) => write!(out, "set.{}", variable.0),
            Op::CrossLane(cross_lane) => out.write_str(cross_lane.name()),
            Op::LoadRecords(layout) => write!(out, "load_records.{}", record(layout)),
            Op::Field(field) => write!(out, "field.{field}"),
            Op::StoreRecords(layout) => write!(out, "store_records.{}", record(layout)),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&annotated(self, |_| None))
    }
}

/// The function with a comment after each instruction for which `note` has one.
pub fn annotated(func: &Function, note: impl Fn(Value) -> Option<String>) -> String {
    let mut text = String::new();
    write_function(&mut text, func, note).expect("writing to a string cannot fail");
    text
}

fn write_function(
    out: &mut String,
    func: &Function,
    note: impl Fn(Value) -> Option<String>,
) -> fmt::Result {
    func.arrays
        .iter()
        .try_for_each(|array| writeln!(out, "array {} {}", array.bytes, array.align))?;
    func.variables.iter().try_for_each(|ty| writeln!(out, "variable {ty}"))?;
    for block in func.block_ids() {
        writeln!(out, "b{}:", block.0)?;
        for &value in &func[block].insts {
            let inst = &func[value];
            let result =
                if inst.ty == Type::VOID { String::new() } else { format!("v{} = ", value.0) };
            write!(out, "  {result}{} {}", inst.op, inst.ty)?;
            for (at, &arg) in inst.args.iter().enumerate() {
                out.push_str(if at == 0 { " " } else { ", " });
                match inst.from.get(at) {
                    Some(from) => write!(out, "[{} b{}]", operand(func, arg), from.0)?,
                    None => out.push_str(&operand(func, arg)),
                }
            }
            if let Some(Location { file, line }) = inst.location {
                write!(out, " @{file}:{line}")?;
            }
            writeln!(out, "{}", note(value).map(|note| format!("  ; {note}")).unwrap_or_default())?;
        }
        match func[block].exit {
            Exit::Jump(target) => writeln!(out, "  jump b{}", target.0),
            Exit::Branch(condition, [taken, other]) => {
                writeln!(out, "  branch {}, b{}, b{}", operand(func, condition), taken.0, other.0)
            }
            Exit::Return(Some(value)) => writeln!(out, "  return {}", operand(func, value)),
            Exit::Return(None) => writeln!(out, "  return"),
        }?;
    }
    Ok(())
}

fn operand(func: &Function, value: Value) -> String {
    let (op, ty) = (func[value].op, func[value].ty);
    match (op, ty.scalar) {
        (Op::Const(bits), Scalar::F32) => format!("{ty}:{:?}", f32::from_bits(bits as u32)),
        (Op::Const(bits), Scalar::F64) => format!("{ty}:{:?}", f64::from_bits(bits)),
        _ if let Some(number) = func.as_int(value) => format!("{ty}:{number}"),
        _ if op.is_leaf() => format!("{ty}:{op}"),
        _ => format!("v{}", value.0),
    }
}
