//! A small language of kernels, and its text in OpenCL C. All values are `uint`.

use std::fmt::{self, Display};

pub const VARIABLES: usize = 4;
pub const PRIVATE_LENGTH: u32 = 8;
pub const OUTPUTS: usize = 8;
pub const COUNTERS: u32 = 4;
/// Indices into the input are at most this far from its middle.
pub const REACH: u32 = 2048;

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Div,
    Rem,
    Less,
    SignedLess,
    Equal,
    Min,
    Max,
}

pub enum Expr {
    Constant(u32),
    Variable(usize),
    /// The counter of the loop at this depth.
    Counter(usize),
    GlobalId(usize),
    LocalId(usize),
    GroupId,
    Argument,
    Binary(Operator, Box<[Expr; 2]>),
    Choose(Box<[Expr; 3]>),
    /// The operand is a signed index that is known to be within reach.
    Input(Box<Expr>),
    /// With the index cut to this C type first.
    NarrowInput(&'static str, Box<Expr>),
    Private(Box<Expr>),
}

pub enum Statement {
    Assign(usize, Expr),
    SetPrivate(Expr, Expr),
    Output(usize, Expr),
    Count(Expr, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// Depth, trip count and body.
    Loop(usize, Expr, Vec<Statement>),
    Break,
    Continue,
    Return,
    /// The variable gets the value that it has in the work-item this much further on in the group.
    Exchange(usize, u32),
}

pub struct Kernel {
    pub body: Vec<Statement>,
    /// Whether one work-item's outputs are side by side.
    pub outputs_as_records: bool,
}

impl Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(out, "{value}u"),
            Self::Variable(number) => write!(out, "v{number}"),
            Self::Counter(depth) => write!(out, "i{depth}"),
            Self::GlobalId(dim) => write!(out, "(uint)get_global_id({dim})"),
            Self::LocalId(dim) => write!(out, "(uint)get_local_id({dim})"),
            Self::GroupId => write!(out, "(uint)get_group_id(0)"),
            Self::Argument => write!(out, "n"),
            Self::Choose(parts) => write!(out, "({} ? {} : {})", parts[0], parts[1], parts[2]),
            Self::Input(index) => write!(out, "in[{REACH} + (int){index}]"),
            Self::NarrowInput(ty, index) => write!(out, "in[{REACH} + ({ty}){index}]"),
            Self::Private(index) => write!(out, "own[{index} % {PRIVATE_LENGTH}]"),
            Self::Binary(operator, sides) => {
                let [left, right] = &**sides;
                let sign = match operator {
                    Operator::Add => "+",
                    Operator::Sub => "-",
                    Operator::Mul => "*",
                    Operator::And => "&",
                    Operator::Or => "|",
                    Operator::Xor => "^",
                    Operator::Shl => "<<",
                    Operator::Shr => ">>",
                    Operator::Less => "<",
                    Operator::Equal => "==",
                    Operator::SignedLess => {
                        return write!(out, "(uint)((int){left} < (int){right})");
                    }
                    Operator::Div => return write!(out, "divide({left}, {right})"),
                    Operator::Rem => return write!(out, "modulo({left}, {right})"),
                    Operator::Min => return write!(out, "least({left}, {right})"),
                    Operator::Max => return write!(out, "greatest({left}, {right})"),
                };
                write!(out, "(uint)({left} {sign} {right})")
            }
        }
    }
}

fn block(statements: &[Statement]) -> String {
    statements.iter().map(|statement| format!("{statement}\n")).collect()
}

impl Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Assign(number, value) => write!(out, "v{number} = {value};"),
            Self::SetPrivate(index, value) => {
                write!(out, "own[{index} % {PRIVATE_LENGTH}] = {value};")
            }
            Self::Output(number, value) => write!(out, "OUT({number}) = {value};"),
            Self::Count(index, value) => {
                write!(out, "atomic_add(&counters[{index} % {COUNTERS}], {value});")
            }
            Self::If(condition, taken, other) => {
                write!(out, "if ({condition}) {{\n{}}} else {{\n{}}}", block(taken), block(other))
            }
            Self::Loop(depth, trips, body) => {
                write!(
                    out,
                    "for (uint i{depth} = 0, end = {trips}; i{depth} < end; i{depth}++) {{\n{}}}",
                    block(body)
                )
            }
            Self::Break => write!(out, "break;"),
            Self::Continue => write!(out, "continue;"),
            Self::Return => write!(out, "return;"),
            Self::Exchange(number, distance) => write!(out, "EXCHANGE(v{number}, {distance});"),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.outputs_as_records {
            format!("item * {OUTPUTS} + k")
        } else {
            "k * items + item".into()
        };
        write!(
            out,
            "uint divide(uint a, uint b) {{ return b ? a / b : 0; }}
uint modulo(uint a, uint b) {{ return b ? a % b : 0; }}
uint least(uint a, uint b) {{ return a < b ? a : b; }}
uint greatest(uint a, uint b) {{ return a < b ? b : a; }}
#define OUT(k) out[{place}]
#define PLACE (get_local_id(1) * get_local_size(0) + get_local_id(0))
#define EXCHANGE(v, d) board[PLACE] = v; barrier(CLK_LOCAL_MEM_FENCE); \\
  v = board[(uint)(PLACE + d) % (uint)(get_local_size(0) * get_local_size(1))]; barrier(CLK_LOCAL_MEM_FENCE)
kernel void test(global uint *out, global const uint *in, global uint *counters, local uint *board, uint n) {{
int items = get_global_size(0) * get_global_size(1);
int item = (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0);
uint v0 = 0, v1 = 1, v2 = 2, v3 = 3, own[{PRIVATE_LENGTH}] = {{0}};
{}}}",
            block(&self.body)
        )
    }
}
