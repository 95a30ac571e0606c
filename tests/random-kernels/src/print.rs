//! A kernel's text in OpenCL C. Each expression has exactly its type, also where C would promote it.

use crate::syntax::*;
use crate::types::{INT, Scalar, Type, UINT};
use std::fmt::{self, Debug, Display, Formatter};

/// `AddSat` becomes `add_sat`.
fn snake_case(name: impl Debug) -> String {
    let name = format!("{name:?}");
    let spaced = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    String::from_iter(spaced.skip(1)).to_lowercase()
}

fn list(parts: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(parts.into_iter().map(|part| part.to_string())).join(", ")
}

fn constant(ty: Type, bits: u64) -> String {
    let number = ty.scalar.integer(bits);
    match ty.scalar {
        scalar if ty.is_vector() => format!("({ty})({})", constant(scalar.times(1), bits)),
        Scalar::Float => format!("({:?}f)", f32::from_bits(bits as u32)),
        Scalar::Double => format!("({:?})", f64::from_bits(bits)),
        Scalar::Uint => format!("{number}u"),
        Scalar::Int if number >= 0 => format!("{number}"),
        _ if number.abs() < 1 << 31 => format!("({ty}){number}"),
        _ => format!("({ty}){bits:#x}ul"),
    }
}

fn binary(operator: Operator, left: &Expr, right: &Expr) -> String {
    use Operator::*;
    let sign = match operator {
        Add | SignedAdd => "+",
        Sub | SignedSub => "-",
        Mul | SignedMul => "*",
        Div => "/",
        Rem => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Shr => ">>",
        Less => "<",
        LessEqual => "<=",
        Equal => "==",
        NotEqual => "!=",
        AndThen => "&&",
        OrElse => "||",
        Min | Max | AddSat | SubSat | MulHi | Rotate => {
            return format!("{}({left}, {right})", snake_case(operator));
        }
    };
    let (ty, unsigned) = (left.ty, left.ty.of(left.ty.scalar.unsigned()));
    match operator {
        Less | LessEqual | Equal | NotEqual => format!("({left} {sign} {right})"),
        Mul | Shl if is_promoted(ty) => format!("({ty})(({UINT}){left} {sign} {right})"),
        _ if is_promoted(ty) => format!("({ty})({left} {sign} {right})"),
        Add | Sub | Mul | Shl if ty.scalar.is_signed() => {
            format!("as_{ty}(as_{unsigned}({left}) {sign} as_{unsigned}({right}))")
        }
        _ => format!("({left} {sign} {right})"),
    }
}

fn is_promoted(ty: Type) -> bool {
    !ty.is_vector() && ty.bytes() < INT.bytes()
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let ty = self.ty;
        let cast = if is_promoted(ty) { format!("({ty})") } else { String::new() };
        match &*self.form {
            Form::Constant(bits) => write!(out, "{}", constant(ty, *bits)),
            Form::Load(place) => write!(out, "{place}"),
            Form::Query(query, dim) => write!(out, "({ty})get_{}({dim})", snake_case(query)),
            Form::Argument => write!(out, "n"),
            Form::Unary(operation, value) => match operation {
                Unary::Complement => write!(out, "{cast}(~{value})"),
                Unary::Negate => write!(out, "(-{value})"),
                Unary::Convert if !ty.is_vector() => write!(out, "({ty}){value}"),
                Unary::Convert => write!(out, "convert_{ty}({value})"),
                Unary::Saturate => write!(out, "convert_{ty}_sat({value})"),
                Unary::Reinterpret => write!(out, "as_{ty}({value})"),
                _ => write!(out, "{}({value})", snake_case(operation)),
            },
            Form::Binary(operator, left, right) => out.write_str(&binary(*operator, left, right)),
            Form::Choose(condition, yes, no) => write!(out, "{cast}({condition} ? {yes} : {no})"),
            Form::Select(condition, yes, no) => write!(out, "select({no}, {yes}, {condition})"),
            Form::Swizzle(vector, components) => {
                write!(out, "({vector}).s")?;
                components.iter().try_for_each(|component| write!(out, "{component:x}"))
            }
            Form::Compose(parts) => write!(out, "(({ty})({}))", list(parts)),
            Form::Distance(to, from) => write!(out, "({ty})(&{to} - &{from})"),
            Form::Before(first, second) => write!(out, "(&{first} < &{second})"),
            Form::Call(function, arguments) => {
                write!(out, "{}({})", function.name, list(arguments))
            }
            Form::Parameter(number) => write!(out, "a{number}"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.path.iter().try_for_each(|step| match step {
            Step::Member(name, _) => write!(out, ".{name}"),
            Step::Index(index, _) => write!(out, "[{index}]"),
        })
    }
}

fn indented(statements: &[Statement]) -> String {
    let text = String::from_iter(statements.iter().map(|statement| format!("{statement}\n")));
    text.lines().map(|line| format!("  {line}\n")).collect()
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Assign(place, value) => write!(out, "{place} = {value};"),
            Self::Copy(to, from) => write!(out, "{to} = {from};"),
            Self::Point(pointer, place) => write!(out, "{pointer} = &{place};"),
            Self::Atomic { operation, place, operands, old } => {
                old.iter().try_for_each(|old| write!(out, "{old} = "))?;
                let family = if place.ty.bytes() == 8 { "atom" } else { "atomic" };
                write!(out, "{family}_{}(&{place}", snake_case(operation))?;
                operands.iter().try_for_each(|operand| write!(out, ", {operand}"))?;
                write!(out, ");")
            }
            Self::If(condition, yes, no) => {
                write!(out, "if ({condition}) {{\n{}}}", indented(yes))?;
                if no.is_empty() { Ok(()) } else { write!(out, " else {{\n{}}}", indented(no)) }
            }
            Self::Loop { tests_first, condition, step, body } => {
                let (step, body) = (list(step).replace(';', ""), indented(body));
                match tests_first {
                    true => write!(out, "for (; {condition}; {step}) {{\n{body}}}"),
                    false => write!(out, "do {{\n{body}}} while ({step}, {condition});"),
                }
            }
            Self::Switch(selector, cases) => {
                writeln!(out, "switch ({selector}) {{")?;
                for (value, body) in cases {
                    let case = |bits| format!("case {}", constant(selector.ty, bits));
                    write!(out, "{}:;\n{}", value.map_or("default".into(), case), indented(body))?;
                }
                write!(out, "}}")
            }
            Self::Jump(Jump::Break) => write!(out, "break;"),
            Self::Jump(Jump::Continue) => write!(out, "continue;"),
            Self::Jump(Jump::Return) => write!(out, "return;"),
            Self::Jump(Jump::Goto(label)) => write!(out, "goto label{label};"),
            Self::Label(label) => write!(out, "label{label}:;"),
            Self::Barrier(false) => write!(out, "barrier(CLK_LOCAL_MEM_FENCE);"),
            Self::Barrier(true) => {
                write!(out, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
            }
            Self::Note(feature) => write!(out, "/* {} */", snake_case(feature).replace('_', " ")),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "#pragma OPENCL FP_CONTRACT OFF")?;
        writeln!(out, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable")?;
        write!(out, "typedef struct {{")?;
        for (number, Member { ty, length, .. }) in self.record.members.iter().enumerate() {
            let length = length.map(|length| format!("[{length}]")).unwrap_or_default();
            write!(out, " {ty} m{number}{length};")?;
        }
        writeln!(out, " }} Record;")?;
        for Function { name, parameters, result } in self.functions.iter().map(|shared| &**shared) {
            let parameters = list(parameters.iter().zip(0..).map(|(ty, at)| format!("{ty} a{at}")));
            writeln!(out, "{} {name}({parameters}) {{ return {result}; }}", result.ty)?;
        }
        writeln!(
            out,
            "kernel void test(global uint *out, global const uint *in, global const float *reals,
    global uint *counters, global Record *records, global uint *cells, local {} *board, uint n) {{",
            self.board
        )?;
        self.declarations.iter().try_for_each(|text| writeln!(out, "  {text};"))?;
        writeln!(out, "{}}}", indented(&self.body))
    }
}
