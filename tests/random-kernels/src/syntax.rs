//! A small language of kernels: a typed part of OpenCL C, in which no expression has a side effect.

use crate::Feature;
use crate::types::{INT, Type, Value};
use std::rc::Rc;

/// Indices into the inputs are at most this far from their middle.
pub const REACH: usize = 2048;
/// No type in shared memory is larger.
pub const LARGEST_ELEMENT: usize = 16;
/// Every word of the input at a multiple of this has its top bit set, which ends a search.
pub const SENTINEL_SPACING: usize = 8;
pub const COUNTER_BYTES: usize = 128;
pub const RECORDS_PER_ITEM: usize = 2;
/// In the evaluator's local memory, the board follows the scalars.
pub const BOARD_OFFSET: usize = 64;

/// The kernel's buffers come first, in the order of its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Out,
    In,
    Reals,
    Counters,
    Records,
    /// A word for each group.
    Cells,
    Local,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    // These wrap, whatever the type.
    Add,
    Sub,
    Mul,
    // C's own signed arithmetic, which must not overflow.
    SignedAdd,
    SignedSub,
    SignedMul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    AddSat,
    SubSat,
    MulHi,
    Rotate,
    Less,
    LessEqual,
    Equal,
    NotEqual,
    AndThen,
    OrElse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Complement,
    Clz,
    Popcount,
    Negate,
    Fabs,
    Floor,
    Sqrt,
    Any,
    All,
    /// From a real to an integer, the value must be in range.
    Convert,
    Saturate,
    Reinterpret,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    NumGroups,
    GlobalOffset,
}

#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub form: Rc<Form>,
}

pub enum Form {
    /// The bits of every component.
    Constant(u64),
    Load(Place),
    Query(Query, usize),
    Argument,
    Unary(Unary, Expr),
    Binary(Operator, Expr, Expr),
    /// `?:`, which with a scalar condition evaluates one side only.
    Choose(Expr, Expr, Expr),
    /// The built-in `select`, with the condition first.
    Select(Expr, Expr, Expr),
    Swizzle(Expr, Vec<usize>),
    Compose(Vec<Expr>),
    /// How many elements the first lies after the second.
    Distance(Place, Place),
    /// Whether the first has the lower address.
    Before(Place, Place),
    Call(Rc<Function>, Vec<Expr>),
    Parameter(usize),
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Expr,
}

/// An object in memory. For an array or a struct, `ty` is that of an element or means nothing.
#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    pub space: Space,
    pub name: String,
    pub base: Base,
    pub path: Vec<Step>,
}

#[derive(Clone, Copy)]
pub enum Base {
    Offset(usize),
    /// A pointer variable, by its own offset in private memory.
    Pointer(usize),
}

#[derive(Clone)]
pub enum Step {
    /// With its offset.
    Member(String, usize),
    /// With the size of an element.
    Index(Expr, usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomic {
    Add,
    Sub,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Min,
    Max,
    Xchg,
    Cmpxchg,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    Return,
    Goto(usize),
}

#[derive(Clone)]
pub enum Statement {
    Assign(Place, Expr),
    /// Assigns a whole record.
    Copy(Place, Place),
    /// Gives a pointer the address of a place.
    Point(Place, Place),
    Atomic {
        operation: Atomic,
        place: Place,
        operands: Vec<Expr>,
        old: Option<Place>,
    },
    If(Expr, Vec<Statement>, Vec<Statement>),
    Loop {
        tests_first: bool,
        condition: Expr,
        step: Vec<Statement>,
        body: Vec<Statement>,
    },
    /// A case without a value is the default.
    Switch(Expr, Vec<(Option<u64>, Vec<Statement>)>),
    Jump(Jump),
    Label(usize),
    /// Whether it orders global memory too.
    Barrier(bool),
    /// A comment. The evaluator notes that it was reached.
    Note(Feature),
}

pub struct Member {
    pub ty: Type,
    /// Of an array.
    pub length: Option<usize>,
    pub offset: usize,
}

/// The kernel's struct.
pub struct Record {
    pub members: Vec<Member>,
    pub bytes: usize,
}

pub struct Kernel {
    pub record: Record,
    pub functions: Vec<Rc<Function>>,
    pub board: Type,
    /// Private objects start as zeros.
    pub declarations: Vec<String>,
    pub body: Vec<Statement>,
    pub labels: usize,
    pub private_bytes: usize,
    /// Words for each work-item.
    pub outputs: usize,
}

impl Expr {
    pub fn new(ty: Type, form: Form) -> Self {
        Self { ty, form: Rc::new(form) }
    }

    pub fn number(ty: Type, number: i128) -> Self {
        Self::new(ty, Form::Constant(Value::number(ty, number).components[0]))
    }

    pub fn query(ty: Type, query: Query, dimension: usize) -> Self {
        Self::new(ty, Form::Query(query, dimension))
    }

    pub fn apply(&self, operator: Operator, right: Self) -> Self {
        use Operator::*;
        assert_eq!(self.ty, right.ty);
        let ty = match operator {
            Less | LessEqual | Equal | NotEqual | AndThen | OrElse => self.ty.truth(),
            _ => self.ty,
        };
        Self::new(ty, Form::Binary(operator, self.clone(), right))
    }

    /// With a constant on the right.
    pub fn by(&self, operator: Operator, number: i128) -> Self {
        self.apply(operator, Self::number(self.ty, number))
    }

    pub fn unary(&self, operation: Unary, ty: Type) -> Self {
        Self::new(ty, Form::Unary(operation, self.clone()))
    }

    pub fn cast(&self, ty: Type) -> Self {
        if ty == self.ty { self.clone() } else { self.unary(Unary::Convert, ty) }
    }

    pub fn choose(&self, yes: Self, no: Self) -> Self {
        assert_eq!(yes.ty, no.ty);
        Self::new(yes.ty, Form::Choose(self.clone(), yes, no))
    }

    pub fn swizzle(&self, components: Vec<usize>) -> Self {
        Self::new(self.ty.scalar.times(components.len()), Form::Swizzle(self.clone(), components))
    }
}

impl Place {
    pub fn new(ty: Type, space: Space, name: impl Into<String>, base: Base) -> Self {
        Self { ty, space, name: name.into(), base, path: vec![] }
    }

    pub fn then(&self, ty: Type, step: Step) -> Self {
        let mut place = Self { ty, ..self.clone() };
        place.path.push(step);
        place
    }

    pub fn at(&self, index: Expr) -> Self {
        self.then(self.ty, Step::Index(index, self.ty.bytes()))
    }

    pub fn element(&self, index: usize) -> Self {
        self.at(Expr::number(INT, index as i128))
    }

    pub fn load(&self) -> Expr {
        Expr::new(self.ty, Form::Load(self.clone()))
    }

    pub fn set(&self, value: Expr) -> Statement {
        assert_eq!(self.ty, value.ty);
        Statement::Assign(self.clone(), value)
    }
}

impl Statement {
    pub fn when(condition: Expr, body: Vec<Self>) -> Self {
        Self::If(condition, body, vec![])
    }
}

impl Record {
    pub fn new(members: impl IntoIterator<Item = (Type, Option<usize>)>) -> Self {
        let mut record = Self { members: vec![], bytes: 0 };
        for (ty, length) in members {
            let offset = record.bytes.next_multiple_of(ty.bytes());
            record.bytes = offset + ty.bytes() * length.unwrap_or(1);
            record.members.push(Member { ty, length, offset });
        }
        let alignment = record.members.iter().map(|member| member.ty.bytes()).max().unwrap();
        Self { bytes: record.bytes.next_multiple_of(alignment), ..record }
    }

    /// The type and offset of each scalar or vector in it.
    pub fn elements(&self) -> impl Iterator<Item = (Type, usize)> {
        self.members.iter().flat_map(|&Member { ty, length, offset }| {
            (0..length.unwrap_or(1)).map(move |at| (ty, offset + at * ty.bytes()))
        })
    }
}
