//! Evaluates `OpSpecConstantOp`. Array lengths need the numbers, and LLVM has few constant expressions.

use crate::constants::{Constant, Content};
use crate::error::{Result, invalid, unsupported};
use crate::module::Module;
use crate::operands::{Operands, all_ones};
use crate::types::Type;
use half::f16;
use spirv::Op;

pub fn fold(module: &Module, ty: &Type, mut operands: Operands) -> Result<Constant> {
    let op = operands.choice("the opcode", Op::from_u32)?;
    let mut next = || module.constant(operands.word()?);
    let expression =
        |text: String| Constant { ty: ty.clone(), content: Content::Expression(text.into()) };
    match op {
        Op::CompositeExtract => {
            let whole = next()?.clone();
            operands.rest().iter().try_fold(whole, |part, &index| part.member(index.into()))
        }
        Op::CompositeInsert => {
            let (member, whole) = (next()?, next()?);
            insert(module, whole, operands.rest(), member)
        }
        Op::VectorShuffle => {
            let all = [next()?.members(&module.budget)?, next()?.members(&module.budget)?].concat();
            let undefined = Constant { ty: ty.scalar().clone(), content: Content::Undefined };
            let pick = |&index: &u32| all.get(index as usize).unwrap_or(&undefined).clone();
            Constant::composite(ty, operands.rest().iter().map(pick).collect())
        }
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain => {
            let value = |&id: &u32| module.constant(id)?.to_value(&module.budget);
            let values = operands.rest().iter().map(value).collect::<Result<Vec<_>>>()?;
            let (keyword, arguments) = module.element_address(op, &values)?;
            Ok(expression(format!("{keyword} ({arguments})")))
        }
        _ => {
            let arguments = operands.rest().iter().map(|&id| module.constant(id).cloned());
            let arguments = arguments.collect::<Result<Vec<_>>>()?;
            match (op, &arguments[..]) {
                (Op::Select, [condition, chosen, other]) if condition.ty.width() == 1 => {
                    Ok(if condition.bits()? != 0 { chosen } else { other }.clone())
                }
                (_, [from]) if ty.space().is_some() || from.ty.space().is_some() => {
                    let cast = match (from.ty.space(), ty.space()) {
                        (from, to) if from == to => "bitcast",
                        (Some(_), Some(_)) => "addrspacecast",
                        (Some(_), None) => "ptrtoint",
                        _ => "inttoptr",
                    };
                    Ok(expression(format!("{cast} ({} to {ty})", from.to_value(&module.budget)?)))
                }
                (Op::Bitcast, [from]) if from.ty.width() != ty.width() => {
                    Ok(expression(format!("bitcast ({} to {ty})", from.to_value(&module.budget)?)))
                }
                _ if ty.width() == 1 => scalar(op, ty, &arguments),
                _ => {
                    let component = |index: u32| {
                        let parts = arguments.iter().map(|argument| argument.member(index.into()));
                        scalar(op, ty.scalar(), &parts.collect::<Result<Vec<_>>>()?)
                    };
                    Constant::composite(ty, (0..ty.width()).map(component).collect::<Result<_>>()?)
                }
            }
        }
    }
}

fn insert(module: &Module, whole: &Constant, path: &[u32], member: &Constant) -> Result<Constant> {
    let Some((&index, path)) = path.split_first() else { return Ok(member.clone()) };
    let changed = insert(module, &whole.member(index.into())?, path, member)?;
    let mut members = whole.members(&module.budget)?;
    members[index as usize] = changed;
    Constant::composite(&whole.ty, members)
}

/// One operand, in each way that an operation may take it.
#[derive(Clone, Copy)]
struct Number {
    bits: u128,
    signed: i128,
    float: f64,
}

impl Number {
    fn of(constant: &Constant) -> Result<Self> {
        let (bits, width) = (constant.bits()?, constant.ty.bits()?);
        let float = match width {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        };
        Ok(Self { bits, signed: (bits as i128) << (128 - width) >> (128 - width), float })
    }
}

/// `f16::from_f64` may round twice, and its `const` form drops the low 32 bits unless they stick.
fn nearest_half(number: f64) -> f16 {
    let sticky = u64::from(number.to_bits() as u32 != 0) << 32;
    f16::from_f64_const(f64::from_bits(number.to_bits() | sticky))
}

fn scalar(op: Op, ty: &Type, arguments: &[Constant]) -> Result<Constant> {
    use Op::*;
    let numbers = arguments.iter().map(Number::of).collect::<Result<Vec<_>>>()?;
    let (Some(&x), Some(&y)) = (numbers.first(), numbers.last()) else {
        return Err(invalid("an operand is missing"));
    };
    let width = ty.bits()?;
    // A double has enough digits that rounding its result again gives the narrower type's own.
    let float = |number: f64| match width {
        16 => u128::from(nearest_half(number).to_bits()),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits().into(),
    };
    let (shift, remainder) = (y.bits as u32, x.signed.checked_rem(y.signed).unwrap_or(0));
    let bits = match op {
        UConvert | Bitcast => x.bits,
        SConvert => x.signed as u128,
        ConvertFToS => x.float as i128 as u128,
        ConvertFToU => x.float as u128,
        ConvertSToF if width == 32 => (x.signed as f32).to_bits().into(),
        ConvertUToF if width == 32 => (x.bits as f32).to_bits().into(),
        ConvertSToF => float(x.signed as f64),
        ConvertUToF => float(x.bits as f64),
        FConvert => float(x.float),
        SNegate => x.bits.wrapping_neg(),
        Not | LogicalNot => !x.bits,
        IAdd => x.bits.wrapping_add(y.bits),
        ISub => x.bits.wrapping_sub(y.bits),
        IMul => x.bits.wrapping_mul(y.bits),
        UDiv => x.bits.checked_div(y.bits).unwrap_or(0),
        UMod => x.bits.checked_rem(y.bits).unwrap_or(0),
        SDiv => x.signed.checked_div(y.signed).unwrap_or(0) as u128,
        SMod if remainder != 0 && (remainder < 0) != (y.signed < 0) => {
            (remainder + y.signed) as u128
        }
        SRem | SMod => remainder as u128,
        ShiftLeftLogical => x.bits.wrapping_shl(shift),
        ShiftRightLogical => x.bits.wrapping_shr(shift),
        ShiftRightArithmetic => x.signed.wrapping_shr(shift) as u128,
        BitwiseOr | LogicalOr => x.bits | y.bits,
        BitwiseAnd | LogicalAnd => x.bits & y.bits,
        BitwiseXor => x.bits ^ y.bits,
        IEqual | LogicalEqual => (x.bits == y.bits).into(),
        INotEqual | LogicalNotEqual => (x.bits != y.bits).into(),
        ULessThan => (x.bits < y.bits).into(),
        ULessThanEqual => (x.bits <= y.bits).into(),
        UGreaterThan => (x.bits > y.bits).into(),
        UGreaterThanEqual => (x.bits >= y.bits).into(),
        SLessThan => (x.signed < y.signed).into(),
        SLessThanEqual => (x.signed <= y.signed).into(),
        SGreaterThan => (x.signed > y.signed).into(),
        SGreaterThanEqual => (x.signed >= y.signed).into(),
        Select if numbers.len() == 3 => numbers[if x.bits != 0 { 1 } else { 2 }].bits,
        FNegate => x.bits ^ 1 << (width - 1),
        FAdd => float(x.float + y.float),
        FSub => float(x.float - y.float),
        FMul => float(x.float * y.float),
        FDiv => float(x.float / y.float),
        FRem => float(x.float % y.float),
        FMod => match x.float % y.float {
            rest if rest != 0.0 && (rest < 0.0) != (y.float < 0.0) => float(rest + y.float),
            rest => float(rest.copysign(y.float)),
        },
        _ => return Err(unsupported(format!("Op{op:?} in a constant"))),
    };
    Ok(self::Constant { ty: ty.clone(), content: Content::Bits(bits & all_ones(width)) })
}
