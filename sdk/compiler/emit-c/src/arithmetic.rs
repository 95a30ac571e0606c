//! Pure operations, as C expressions.

use super::function::Printer;
use super::{Error, Result};
use coprthr_ir::{Arith, Type};

impl Printer<'_, '_> {
    /// `from` is the type of the first operand.
    pub(super) fn arithmetic(
        &self,
        arith: Arith,
        from: Type,
        to: Type,
        args: &[String],
    ) -> Result<String> {
        use Arith::*;
        let arg = |at: usize| args.get(at).map_or("", String::as_str);
        let (x, y, z) = (arg(0), arg(1), arg(2));
        let (source, target) = (self.int(from), self.int(to));
        let (from_name, to_name) = (self.c_type(from), self.c_type(to));
        let suffix = if to == Type::F32 { "f" } else { "" };

        Ok(match arith {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr => {
                target.binary(arith, x, y)
            }
            SMin | SMax | UMin | UMax | Abs | SAddSat | UAddSat | SSubSat | USubSat | Popcount
            | LeadingZeros | TrailingZeros | FunnelLeft | FunnelRight | SwapBytes | ReverseBits => {
                target.compound(arith, args).ok_or(Error::WideInteger(arith))?
            }
            Eq | Ne | SLt | SLe | ULt | ULe => source.compare(arith, x, y),
            DotUU | DotSS | DotUS => {
                let signs = arith.dot_signs().expect("it is a dot product");
                let [left, right] = signs.map(|is_signed| if is_signed { "" } else { "un" });
                let product = |shift: u32| {
                    format!(
                        "({left}signed char)({x} >> {shift}) * ({right}signed char)({y} >> {shift})"
                    )
                };
                format!("({to_name})({})", [0, 8, 16, 24].map(product).join(" + "))
            }

            FAdd => format!("{x} + {y}"),
            FSub => format!("{x} - {y}"),
            FMul => format!("{x} * {y}"),
            FDiv => format!("{x} / {y}"),
            FNeg => format!("-{x}"),
            MulAdd => format!("mad_{to_name}({x}, {y}, {z})"),
            Fma | Sqrt | Floor | Ceil | Rint | Round => {
                format!("{}{suffix}({})", arith.name(), args.join(", "))
            }
            FTrunc => format!("trunc{suffix}({x})"),
            Scale | IfFused => unreachable!("{arith:?} is specialised away"),
            Rsqrt | RsqrtEstimate => format!("1 / sqrt{suffix}({x})"),
            FAbs => format!("abs_{to_name}({x})"),
            CopySign => format!("copy_sign_{to_name}({x}, {y})"),
            FMin => format!("{y} < {x} || {x} != {x} ? {y} : {x}"),
            FMax => format!("{y} > {x} || {x} != {x} ? {y} : {x}"),
            FEq => format!("{x} == {y}"),
            FNe => format!("{x} < {y} || {x} > {y}"),
            FLt => format!("{x} < {y}"),
            FLe => format!("{x} <= {y}"),
            FOrdered => format!("{x} == {x} && {y} == {y}"),

            Select => format!("{x} ? {y} : {z}"),
            Likely => x.into(),
            Trunc | ZExt | PtrToInt | IntToPtr => source.resize(x, target),
            SExt => source.sign_extend(x, target),
            Bitcast => self.cast_from_bits(to, &self.bits_of(from, x)),
            SIntToFloat | UIntToFloat | FloatToSInt | FloatToUInt
                if source.is_wide() || target.is_wide() =>
            {
                return Err(Error::WideInteger(arith));
            }
            SIntToFloat => format!("({to_name}){}", source.signed(x)),
            UIntToFloat | FExt | FNarrow => format!("({to_name}){x}"),
            FloatToSInt => target.wrap(&format!("{from_name}_to_i{}({x})", target.c_bits())),
            FloatToUInt => target.wrap(&format!("{from_name}_to_u{}({x})", target.c_bits())),
            HalfToFloat => format!("from_half({x})"),
            FloatToHalf => format!("to_half({x})"),
        })
    }

    pub(super) fn bits_of(&self, ty: Type, x: &str) -> String {
        if ty.is_float() { format!("bits_of_{}({x})", self.c_type(ty)) } else { x.into() }
    }

    pub(super) fn cast_from_bits(&self, ty: Type, bits: &str) -> String {
        if ty.is_float() { format!("{}_from({bits})", self.c_type(ty)) } else { bits.into() }
    }

    pub(super) fn constant(&self, ty: Type, bits: u64) -> String {
        // Hexadecimal is exact, whatever the compiler's decimal conversion is like.
        let (fraction_bits, bias, suffix) = match ty {
            Type::F32 => (23, 127, "f"),
            Type::F64 => (52, 1023, ""),
            _ => return self.int(ty).constant(bits),
        };
        let exponent = (bits >> fraction_bits) as i64 & (2 * bias + 1);
        if exponent > 2 * bias {
            return self.cast_from_bits(ty, &self.int(ty).constant(bits));
        }
        let digits = bits & ((1 << fraction_bits) - 1) | u64::from(exponent > 0) << fraction_bits;
        let sign = if bits >> (self.func.bits(ty) - 1) == 0 { "" } else { "-" };
        format!("({sign}{digits:#x}p{}{suffix})", exponent.max(1) - bias - fraction_bits)
    }
}
