//! Arithmetic, logic and comparisons.

use super::Body;
use super::calls::{signed, unsigned, with_sign};
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::kernels::Kernel;
use crate::operands::Operands;
use crate::types::{BOOL, I32, Type};
use spirv::{Decoration, FPFastMathMode, Op};

impl Body<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, ty: &Type, arguments: &[Value]) -> Result<Value> {
        use Op::*;
        Ok(match (op, arguments) {
            (_, [x, y]) if let Some(name) = simple(op) => {
                let flags = match op {
                    IAdd | ISub | IMul => self.wrap_flags(),
                    FAdd | FSub | FMul | FDiv => self.float_flags(),
                    _ => "".into(),
                };
                self.emit(ty, format_args!("{name}{flags} {x}, {}", y.text))
            }
            (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, [x, count]) => {
                let name = match op {
                    ShiftLeftLogical => format!("shl{}", self.wrap_flags()),
                    ShiftRightLogical => "lshr".into(),
                    _ => "ashr".into(),
                };
                let count = self.resize(count, ty, false)?;
                self.binary(&name, x, &count)
            }
            (SNegate, [x]) => {
                self.binary(&format!("sub{}", self.wrap_flags()), &Value::zero(ty), x)
            }
            (FNegate, [x]) => self.emit(ty, format_args!("fneg {x}")),
            (Not | LogicalNot, [x]) => self.binary("xor", x, &Value::splat(ty, -1)),
            (Select, [condition, chosen, other]) => self.select(condition, chosen, other),
            (SMod, [x, y]) => {
                let rest = self.binary("srem", x, y);
                self.with_sign_of_divisor(&rest, y)
            }
            (FRem, [x, y]) => self.built_in("fmod", ty, [signed(x)?, signed(y)?]),
            (FMod, [x, y]) => {
                let rest = self.built_in("fmod", ty, [signed(x)?, signed(y)?]);
                let rest = self.with_sign_of_divisor(&rest, y);
                self.built_in("copysign", ty, [signed(&rest)?, signed(y)?])
            }
            (VectorTimesScalar, [x, factor]) => {
                let factors = self.vector(ty, &vec![factor.clone(); ty.width() as usize]);
                self.binary(&format!("fmul{}", self.float_flags()), x, &factors)
            }
            (Dot, [x, y]) if x.ty.width() <= 4 => {
                self.built_in("dot", ty, [signed(x)?, signed(y)?])
            }
            (Dot, [x, y]) => {
                let products = self.binary("fmul", x, y);
                self.combine_components("fadd", &products)
            }
            (Any, [x]) => self.combine_components("or", x),
            (All, [x]) => self.combine_components("and", x),
            (IAddCarry | ISubBorrow | UMulExtended | SMulExtended, [x, y]) => {
                self.in_two_halves(op, ty, x, y)?
            }
            (IsNan, [x]) => self.compare("fcmp uno", x, x),
            (IsInf | IsFinite | IsNormal | SignBitSet, [x]) => {
                let name = if op == SignBitSet {
                    "signbit".into()
                } else {
                    format!("{op:?}").to_lowercase()
                };
                let answer = if ty.width() == 1 { I32 } else { ty.of(Type::Int(x.ty.bits()?)) };
                let answer = self.built_in(&name, &answer, [signed(x)?]);
                self.is_nonzero(&answer)
            }
            (BitCount, [x]) => {
                let count = self.intrinsic("ctpop", x)?;
                self.resize(&count, ty, false)?
            }
            (ArithmeticFenceEXT, [x]) => self.intrinsic("arithmetic.fence", x)?,
            (BitReverse, [x]) => self.built_in("bit_reverse", ty, [unsigned(x)?]),
            (
                BitFieldInsert | BitFieldSExtract | BitFieldUExtract,
                [values @ .., offset, count],
            ) => {
                let name = match op {
                    BitFieldInsert => "bitfield_insert",
                    BitFieldSExtract => "bitfield_extract_signed",
                    _ => "bitfield_extract_unsigned",
                };
                let range = [self.resize(offset, &I32, false)?, self.resize(count, &I32, false)?];
                let arguments =
                    values.iter().chain(&range).map(unsigned).collect::<Result<Vec<_>>>()?;
                self.built_in(name, ty, arguments)
            }
            _ => return Err(unsupported("an instruction, or one with these operands")),
        })
    }

    pub(super) fn integer_dot(
        &mut self,
        op: Op,
        ty: &Type,
        mut operands: Operands,
    ) -> Result<Value> {
        let signs = match op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => [false, false],
        };
        let mut arguments = Vec::new();
        for is_signed in signs {
            let factor = self.next(&mut operands)?;
            if factor.ty != I32 && factor.ty != Type::Int(8).times(4) {
                return Err(unsupported("a dot product of other integers than four bytes"));
            }
            arguments
                .push(with_sign(&self.reinterpret(&factor, &Type::Int(8).times(4))?, is_signed)?);
        }
        let product = self.built_in("dot", &I32, arguments);
        let product = self.resize(&product, ty, signs[0])?;
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(product);
        }
        let sum = self.next(&mut operands)?;
        Ok(self.built_in(
            "add_sat",
            ty,
            [with_sign(&product, signs[0])?, with_sign(&sum, signs[0])?],
        ))
    }

    pub(super) fn binary(&mut self, name: &str, x: &Value, y: &Value) -> Value {
        self.emit(&x.ty, format_args!("{name} {x}, {}", y.text))
    }

    pub(super) fn with_number(&mut self, name: &str, x: &Value, y: i64) -> Value {
        self.binary(name, x, &Value::splat(&x.ty, y))
    }

    pub(super) fn compare(&mut self, name: &str, x: &Value, y: &Value) -> Value {
        self.emit(&x.ty.of(BOOL), format_args!("{name} {x}, {}", y.text))
    }

    pub(super) fn is_nonzero(&mut self, x: &Value) -> Value {
        self.compare(if x.ty.is_float() { "fcmp une" } else { "icmp ne" }, x, &Value::zero(&x.ty))
    }

    pub(super) fn select(&mut self, condition: &Value, chosen: &Value, other: &Value) -> Value {
        self.emit(&chosen.ty, format_args!("select {condition}, {chosen}, {other}"))
    }

    fn intrinsic(&mut self, name: &str, x: &Value) -> Result<Value> {
        let vector = if x.ty.width() == 1 { String::new() } else { format!("v{}", x.ty.width()) };
        let symbol = format!(
            "@llvm.{name}.{vector}{}{}",
            if x.ty.is_float() { 'f' } else { 'i' },
            x.ty.bits()?
        );
        Ok(self.call(&symbol, &x.ty, std::slice::from_ref(x)))
    }

    pub(super) fn combine_components(&mut self, name: &str, vector: &Value) -> Value {
        let components = self.components(vector).into_iter();
        components.reduce(|sum, next| self.binary(name, &sum, &next)).expect("no vector is empty")
    }

    /// Turns the remainder of a division that truncates into that of one that rounds down.
    fn with_sign_of_divisor(&mut self, rest: &Value, divisor: &Value) -> Value {
        let (less, add) =
            if rest.ty.is_float() { ("fcmp olt", "fadd") } else { ("icmp slt", "add") };
        let [first, second] =
            [rest, divisor].map(|value| self.compare(less, value, &Value::zero(&rest.ty)));
        let (signs_differ, is_left) = (self.binary("xor", &first, &second), self.is_nonzero(rest));
        let (needs_step, stepped) =
            (self.binary("and", &signs_differ, &is_left), self.binary(add, rest, divisor));
        self.select(&needs_step, &stepped, rest)
    }

    /// The low half of a result, and its high half or its carry.
    fn in_two_halves(&mut self, op: Op, pair: &Type, x: &Value, y: &Value) -> Result<Value> {
        if !pair.is_struct() {
            return Err(invalid("the result must be a struct"));
        }
        let name = match op {
            Op::IAddCarry => "add",
            Op::ISubBorrow => "sub",
            _ => "mul",
        };
        let low = self.binary(name, x, y);
        let high = match op {
            Op::IAddCarry => self.compare("icmp ult", &low, x),
            Op::ISubBorrow => self.compare("icmp ult", x, y),
            _ => {
                let is_signed = op == Op::SMulExtended;
                self.built_in("mul_hi", &x.ty, [with_sign(x, is_signed)?, with_sign(y, is_signed)?])
            }
        };
        let high = self.resize(&high, &x.ty, false)?;
        Ok(self.aggregate(pair, &[low, high]))
    }

    fn wrap_flags(&self) -> String {
        let flags = [(Decoration::NoUnsignedWrap, " nuw"), (Decoration::NoSignedWrap, " nsw")];
        flags
            .iter()
            .filter(|(kind, _)| self.module.decorations.has(self.result, *kind))
            .map(|(_, flag)| *flag)
            .collect()
    }

    /// What the instruction and the build options allow.
    fn float_flags(&self) -> String {
        type Mode = FPFastMathMode;
        let module = self.module;
        let mode = Mode::from_bits_retain(
            module.decorations.word(self.result, Decoration::FPFastMathMode).unwrap_or(0),
        );
        let has = |option| module.settings.has_option(option);
        if mode.contains(Mode::FAST) || has("-cl-fast-relaxed-math") {
            return " fast".into();
        }
        let (is_unsafe, is_finite) =
            (has("-cl-unsafe-math-optimizations"), has("-cl-finite-math-only"));
        // A function that is linked later may serve a kernel that forbids it.
        let contracts = module.settings.is_whole_program
            && module.kernels.iter().all(Kernel::allows_contraction);
        let flags = [
            (Mode::NOT_NAN, is_finite, " nnan"),
            (Mode::NOT_INF, is_finite, " ninf"),
            (Mode::NSZ, is_unsafe || has("-cl-no-signed-zeros"), " nsz"),
            (Mode::ALLOW_RECIP, is_unsafe, " arcp"),
            (Mode::ALLOW_CONTRACT, is_unsafe || contracts, " contract"),
            (Mode::ALLOW_REASSOC, is_unsafe, " reassoc"),
        ];
        flags
            .iter()
            .filter(|(bit, is_set, _)| *is_set || mode.contains(*bit))
            .map(|(.., flag)| *flag)
            .collect()
    }
}

/// The instructions of two operands that LLVM has too.
fn simple(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv => "fdiv",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor | LogicalNotEqual => "xor",
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | PtrNotEqual => "icmp ne",
        ULessThan => "icmp ult",
        ULessThanEqual => "icmp ule",
        UGreaterThan => "icmp ugt",
        UGreaterThanEqual => "icmp uge",
        SLessThan => "icmp slt",
        SLessThanEqual => "icmp sle",
        SGreaterThan => "icmp sgt",
        SGreaterThanEqual => "icmp sge",
        Ordered => "fcmp ord",
        FOrdEqual => "fcmp oeq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FOrdLessThan => "fcmp olt",
        FOrdLessThanEqual => "fcmp ole",
        FOrdGreaterThan => "fcmp ogt",
        FOrdGreaterThanEqual => "fcmp oge",
        Unordered => "fcmp uno",
        FUnordEqual => "fcmp ueq",
        FUnordNotEqual => "fcmp une",
        FUnordLessThan => "fcmp ult",
        FUnordLessThanEqual => "fcmp ule",
        FUnordGreaterThan => "fcmp ugt",
        FUnordGreaterThanEqual => "fcmp uge",
        _ => return None,
    })
}
