//! C expressions for integers of any width. Operands are free of side effects, so they may repeat.

use coprthr_ir::Arith::{self, *};

/// An integer type, by its bits. Every expression that it gives is parenthesised and zero-extended.
#[derive(Clone, Copy, PartialEq)]
pub struct Int(pub u32);

impl Int {
    /// The C type of its variables.
    pub fn c_type(self) -> &'static str {
        match self.0 {
            ..=32 => "u32",
            33..=64 => "u64",
            _ => "wide",
        }
    }

    pub fn is_wide(self) -> bool {
        self.0 > 64
    }

    pub fn c_bits(self) -> u32 {
        self.0.next_multiple_of(32)
    }

    pub fn constant(self, value: u64) -> String {
        match self.0 {
            ..=32 => format!("{value}u"),
            33..=64 => format!("(u64){value}ull"),
            _ => format!("wide_from({value}ull)"),
        }
    }

    /// Drops what does not fit from an expression of its C type, or of the signed one.
    pub fn wrap(self, x: &str) -> String {
        match self.0 {
            32 | 64 => format!("(({})({x}))", self.c_type()),
            65.. => format!("wide_fill({x}, {}, 0)", self.0),
            bits => format!("(({})({x}) & {})", self.c_type(), self.constant((1 << bits) - 1)),
        }
    }

    /// The value in the signed C type of that size.
    pub fn signed(self, x: &str) -> String {
        let (bits, unused) = (self.c_bits(), self.c_bits() - self.0);
        match self.0 {
            32 | 64 => format!("((i{bits}){x})"),
            65.. => format!("wide_signed({x}, {})", self.0),
            _ => format!("((i{bits})({x} << {unused}) >> {unused})"),
        }
    }

    /// Truncates, or extends with zeros.
    pub fn resize(self, x: &str, to: Self) -> String {
        let held = match (self.is_wide(), to.is_wide()) {
            (true, false) => format!("wide_low({x})"),
            (false, true) => format!("wide_from({x})"),
            _ => x.into(),
        };
        match to.0 {
            bits if bits < self.0 => to.wrap(&held),
            65.. => held,
            _ => format!("(({}){held})", to.c_type()),
        }
    }

    pub fn sign_extend(self, x: &str, to: Self) -> String {
        if to.is_wide() { to.wrap(&self.signed_as_wide(x)) } else { to.wrap(&self.signed(x)) }
    }

    pub fn compare(self, arith: Arith, x: &str, y: &str) -> String {
        let sign = match arith {
            Eq => "==",
            Ne => "!=",
            SLt | ULt => "<",
            _ => "<=",
        };
        match (matches!(arith, SLt | SLe), self.is_wide()) {
            (false, false) => format!("((u32)({x} {sign} {y}))"),
            (true, false) => format!("((u32)({} {sign} {}))", self.signed(x), self.signed(y)),
            (false, true) => format!("((u32)(wide_compare({x}, {y}) {sign} 0))"),
            (true, true) => format!(
                "((u32)(wide_compare_signed({}, {}) {sign} 0))",
                self.signed(x),
                self.signed(y)
            ),
        }
    }

    /// The operations that C has an operator for.
    pub fn binary(self, arith: Arith, x: &str, y: &str) -> String {
        let (left, right) = match arith {
            SDiv | SRem => (self.signed(x), self.signed(y)),
            AShr => (self.signed(x), y.into()),
            _ => (x.into(), y.into()),
        };
        if self.is_wide() {
            return self.wrap(&format!("wide_{}({left}, {right})", arith.name()));
        }
        let count = format!("({y} & {})", self.c_bits() - 1);
        match arith {
            Add => self.wrap(&format!("{x} + {y}")),
            Sub => self.wrap(&format!("{x} - {y}")),
            Mul => self.wrap(&format!("{x} * {y}")),
            And => format!("({x} & {y})"),
            Or => format!("({x} | {y})"),
            Xor => format!("({x} ^ {y})"),
            Shl => self.wrap(&format!("{x} << {count}")),
            LShr => format!("({x} >> {count})"),
            AShr => self.wrap(&format!("{left} >> {count}")),
            UDiv => format!("({y} ? {x} / {y} : {x})"),
            URem => format!("({y} ? {x} % {y} : 0)"),
            // Dividing by -1 overflows for the least number.
            SDiv => self.wrap(&format!(
                "{right} == -1 ? 0 - {x} : {y} ? ({})({left} / {right}) : {x}",
                self.c_type()
            )),
            SRem => self.wrap(&format!("{right} == -1 || !{y} ? 0 : {left} % {right}")),
            _ => unreachable!("{arith:?} has no operator"),
        }
    }

    /// The other integer operations, in terms of those. `None` if the type is too wide for one.
    pub fn compound(self, arith: Arith, args: &[String]) -> Option<String> {
        let (x, y) = (args[0].as_str(), args.get(1).map_or("", String::as_str));
        let [zero, one, bits] = [0, 1, self.0.into()].map(|value| self.constant(value));
        let on = |arith, x: &str, y: &str| self.binary(arith, x, y);
        let choose = |condition: String, x: &str, y: &str| format!("({condition} ? {x} : {y})");
        let is_negative = |x: &str| self.compare(SLt, x, &zero);
        let (all_ones, c_type) = (on(Sub, &zero, &one), self.c_type());
        Some(match arith {
            SMin => choose(self.compare(SLt, x, y), x, y),
            SMax => choose(self.compare(SLt, x, y), y, x),
            UMin => choose(self.compare(ULt, x, y), x, y),
            UMax => choose(self.compare(ULt, x, y), y, x),
            Abs => choose(is_negative(x), &on(Sub, &zero, x), x),
            UAddSat => choose(self.compare(ULt, &on(Add, x, y), x), &all_ones, &on(Add, x, y)),
            USubSat => choose(self.compare(ULt, x, y), &zero, &on(Sub, x, y)),
            SAddSat | SSubSat => {
                let wrapped = on(if arith == SAddSat { Add } else { Sub }, x, y);
                let other = if arith == SAddSat { on(Xor, y, &wrapped) } else { on(Xor, x, y) };
                let greatest = on(LShr, &all_ones, &one);
                let limit = choose(is_negative(x), &on(Add, &greatest, &one), &greatest);
                choose(is_negative(&on(And, &on(Xor, x, &wrapped), &other)), &limit, &wrapped)
            }
            FunnelLeft | FunnelRight => {
                let count = on(URem, &args[2], &bits);
                let rest = on(Sub, &bits, &count);
                let (up, down, unmoved) =
                    if arith == FunnelLeft { (&count, &rest, x) } else { (&rest, &count, y) };
                let joined = on(Or, &on(Shl, x, up), &on(LShr, y, down));
                choose(self.compare(Eq, &count, &zero), unmoved, &joined)
            }
            _ if self.is_wide() => return None,
            Popcount => format!("ones_{c_type}({x})"),
            LeadingZeros => format!("({bits} - length_{c_type}({x}))"),
            TrailingZeros => format!("length_{c_type}{}", self.wrap(&format!("~{x} & ({x} - 1)"))),
            SwapBytes => format!("reverse_{c_type}({x}, {}, 8)", self.0),
            ReverseBits => format!("reverse_{c_type}({x}, {}, 1)", self.0),
            _ => unreachable!("{arith:?} is not a compound integer operation"),
        })
    }

    fn signed_as_wide(self, x: &str) -> String {
        let held = if self.is_wide() { x.into() } else { format!("wide_from({x})") };
        format!("wide_signed({held}, {})", self.0)
    }
}
