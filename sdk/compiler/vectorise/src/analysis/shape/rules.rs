//! The shape of an operation's result, from the shapes of its operands.

use super::{Shape, Strided};
use crate::analysis::ids::{is_id32, is_id64};
use coprthr_ir::{Arith, Flags, Function, Inst, Op, Scalar, sign_extend};

/// What must be true at run time for a result to be strided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// The strided operand does not wrap between the first lane and the last.
    OperandInRange(Sign),
    /// As `OperandInRange`, but the source has promised it for active lanes.
    Promised(Sign),
    /// The result does not wrap as a signed number. This spares tests on all that follows.
    ResultInRange,
    /// As `OperandInRange`, and the last lane's result is where the stride puts it. That settles
    /// the lanes between, for an operation that never grows faster than its operand.
    Ends(Sign),
    /// Every active lane is where the stride puts it.
    EveryLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

pub struct Rule {
    pub result: Strided,
    pub test: Option<Test>,
}

/// For an operation with an operand that is not uniform. `None` means varying. The result does
/// not yet say that it needs the rule's own test.
pub fn strided_result(func: &Function, inst: &Inst, operands: &[Shape], lanes: u8) -> Option<Rule> {
    if !matches!(inst.ty.scalar, Scalar::Int(..=64) | Scalar::Ptr)
        || inst.args.iter().any(|&arg| func.bits(func[arg].ty) > 64)
    {
        return None;
    }
    let bits = func.bits(inst.ty);
    let rule = match inst.op {
        Op::Hint(stride) => speculate(stride),
        Op::Index(scale) => {
            let (pointer, index) = (operands[0].strided()?, operands[1].strided()?);
            let stride = pointer.stride.wrapping_add(index.stride.wrapping_mul(scale));
            linear(pointer.weakened_by(index), stride, Flags::default())
        }
        Op::Pure(Arith::Select, _) => selection(operands)?,
        Op::Pure(arith, flags) => arithmetic(func, inst, arith, flags, operands, lanes)?,
        _ => return None,
    };
    let stride = sign_extend(rule.result.stride as u64, bits);
    let fits = bits > 1 && span(stride, lanes) < 1 << (bits - 1);
    (stride == 0 || fits).then_some(Rule { result: Strided { stride, ..rule.result }, ..rule })
}

fn span(stride: i64, lanes: u8) -> u128 {
    u128::from(stride.unsigned_abs()) * u128::from(lanes - 1)
}

fn linear(inherited: Strided, stride: i64, flags: Flags) -> Rule {
    let no_signed_wrap = stride == 0 || (inherited.no_signed_wrap && flags.nsw);
    let no_unsigned_wrap = stride == 0 || (inherited.no_unsigned_wrap && flags.nuw);
    Rule { result: Strided { stride, no_signed_wrap, no_unsigned_wrap, ..inherited }, test: None }
}

fn speculate(stride: i64) -> Rule {
    Rule { test: Some(Test::EveryLane), ..linear(Strided::exact(0), stride, Flags::default()) }
}

fn selection(operands: &[Shape]) -> Option<Rule> {
    let (chosen, other) = (operands[1].strided()?, operands[2].strided()?);
    if operands[0] == Shape::Uniform && chosen.stride == other.stride {
        return Some(Rule { result: chosen.weakened_by(other), test: None });
    }
    // `i > 0 ? i - 1 : 0` and the like follow `i` everywhere but at an edge.
    [chosen.stride, other.stride].into_iter().find(|&stride| stride != 0).map(speculate)
}

fn arithmetic(
    func: &Function,
    inst: &Inst,
    arith: Arith,
    flags: Flags,
    operands: &[Shape],
    lanes: u8,
) -> Option<Rule> {
    use Arith::*;
    use Sign::*;
    let all: Vec<Strided> = operands.iter().map(|shape| shape.strided()).collect::<Option<_>>()?;
    let inherited = all.iter().copied().reduce(Strided::weakened_by)?;
    let mut moving = (0..all.len()).filter(|&at| all[at].stride != 0);
    let Some(first_moving) = moving.next() else { return Some(linear(inherited, 0, flags)) };
    match arith {
        Add => return Some(linear(inherited, all[0].stride.wrapping_add(all[1].stride), flags)),
        Sub => return Some(linear(inherited, all[0].stride.wrapping_sub(all[1].stride), flags)),
        _ if moving.next().is_some() => return None,
        Mul | And | Or | Xor | SMin | SMax | UMin | UMax => {}
        _ if first_moving != 0 => return None,
        _ => {}
    }
    let stride = all[first_moving].stride;
    let constant = inst.args.get(first_moving ^ 1).and_then(|&other| func.as_int(other));
    let bits = func.bits(inst.ty);
    let shift = constant.filter(|&amount| (0..i64::from(bits)).contains(&amount));
    // Whether lanes can often avoid a boundary that comes every `period` values.
    let exceeds_span = |period: u128| period > span(stride, lanes);
    let is_never_negative =
        matches!((arith, constant), (And | URem | UMin, Some(0..)) | (LShr, Some(1..)));
    let in_range = |stride: i64, sign: Sign, test: Test| {
        let result = Strided {
            stride,
            no_signed_wrap: sign == Signed || is_never_negative,
            no_unsigned_wrap: sign == Unsigned,
            ..inherited
        };
        Rule { result, test: Some(test) }
    };
    let extended = |stride: i64, sign: Sign| {
        let promised =
            if sign == Signed { inherited.no_signed_wrap } else { inherited.no_unsigned_wrap };
        let test = if promised { Test::Promised(sign) } else { Test::OperandInRange(sign) };
        let rule = in_range(stride, sign, test);
        Rule { result: Strided { no_signed_wrap: true, ..rule.result }, ..rule }
    };
    let ends = |stride: i64, sign: Sign| in_range(stride, sign, Test::Ends(sign));
    let sign =
        if matches!(arith, SExt | AShr | SDiv | SRem | SMin | SMax) { Signed } else { Unsigned };
    Some(match arith {
        Mul => linear(inherited, stride.wrapping_mul(constant?), flags),
        Shl => linear(inherited, stride << shift?, flags),
        PtrToInt | IntToPtr => linear(inherited, stride, Flags::default()),
        Trunc if bits == 32 && is_id64(func, inst.args[0]) => {
            Rule { result: inherited, test: None }
        }
        SExt | ZExt if is_id32(func, inst.args[0]) => Rule { result: inherited, test: None },
        Trunc if flags.nsw && inherited.no_signed_wrap => linear(inherited, stride, flags),
        Trunc if bits == 32 => in_range(stride, Signed, Test::ResultInRange),
        Trunc => linear(inherited, stride, Flags::default()),
        SExt | ZExt => extended(stride, sign),
        AShr | LShr if i64::from(stride.trailing_zeros()) >= shift? && shift? > 0 => {
            extended(stride >> shift?, sign)
        }
        AShr | LShr if exceeds_span(1 << shift?) => ends(0, sign),
        SDiv | UDiv | SRem | URem
            if constant.is_none_or(|divisor| exceeds_span(divisor.unsigned_abs().into())) =>
        {
            ends(if matches!(arith, SDiv | UDiv) { 0 } else { stride }, sign)
        }
        SMin | SMax | UMin | UMax => ends(stride, sign),
        And | Or | Xor if constant.is_none() => speculate(stride),
        And => {
            // Bits below the stride are the same in every lane, so the mask may treat them freely.
            let below_stride = (1i64 << stride.trailing_zeros()).wrapping_sub(1);
            let (kept, dropped) = (constant? | below_stride, !constant? | below_stride);
            if kept.count_ones() == kept.trailing_ones() && exceeds_span(1 << kept.trailing_ones())
            {
                ends(stride, Unsigned)
            } else if exceeds_span(1 << dropped.trailing_ones()) {
                speculate(0)
            } else {
                return None;
            }
        }
        Or | Xor if exceeds_span(1 << constant?.trailing_zeros()) => speculate(stride),
        _ => return None,
    })
}
