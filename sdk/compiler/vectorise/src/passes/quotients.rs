//! Brings out the division in `x / 8 * 2 + 1`, which LLVM writes as `x >> 2 | 1`.
//!
//! Shape analysis can tell that `x >> 3` is the same in neighbouring lanes, where `x >> 2` is not.

use coprthr_ir::{Arith, Builder, Function, Map, Op, Value};

pub fn reveal_quotients(func: Function) -> Function {
    let mut out = Builder::new(func);
    let mut replacements = Map::default();
    for block in out.func.block_ids() {
        out.rewrite(block, |out, value| match with_longer_shift(out, value) {
            Some(equal) => _ = replacements.insert(value, equal),
            None => out.keep(value),
        });
    }
    out.func.replace(&replacements);
    out.func
}

/// For a mask that sets or clears the lowest bits of a shifted value.
fn with_longer_shift(out: &mut Builder, value: Value) -> Option<Value> {
    use Arith::*;
    let func = &out.func;
    let (Op::Pure(masking @ (And | Or), _), &[shifted, mask]) =
        (func[value].op, &func[value].args[..])
    else {
        return None;
    };
    let (Op::Pure(shift @ (LShr | AShr), _), &[x, amount]) =
        (func[shifted].op, &func[shifted].args[..])
    else {
        return None;
    };
    let (mask, amount) = (func.as_int(mask)?, func.as_int(amount)?);
    let lost = i64::from(if masking == And { mask.trailing_zeros() } else { mask.trailing_ones() });
    if lost == 0 || amount <= 0 || amount >= i64::from(func.bits(func[value].ty)) - lost {
        return None;
    }
    let quotient = out.with_constant(shift, x, amount + lost);
    let masked = out.with_constant(masking, quotient, mask >> lost);
    let scaled = out.with_constant(Shl, masked, lost);
    Some(out.with_constant(Add, scaled, mask & ((1 << lost) - 1)))
}
