//! Makes kernels that are free of races and undefined behaviour, and whose barriers all work-items
//! reach. Each has a few types and constructs of its own, which keeps it short.

mod control;
mod indices;
mod places;
mod pointers;
mod sharing;
mod values;

use crate::syntax::{Operator::*, *};
use crate::types::{INT, Scalar, Type, UINT};
use fastrand::Rng;
use std::rc::Rc;

type Block = Vec<Statement>;

/// What may stand at a point of the kernel.
#[derive(Clone, Default)]
struct Scope {
    depth: u32,
    /// Of the loops around it.
    counters: Vec<Expr>,
    /// Those that are the same in the whole group.
    uniform_counters: Vec<Expr>,
    /// Whether the whole group gets here together, so that a barrier may follow.
    convergent: bool,
    /// With the number of loops around the target.
    exits: Vec<(Jump, usize)>,
    /// Whether no work-item writes the group's scalars between the barriers around it.
    may_read_shared: bool,
}

/// The constructs that a kernel may have besides the common ones.
struct Constructs {
    structs: bool,
    pointers: bool,
    switches: bool,
    gotos: bool,
    entries: bool,
    atomics: bool,
}

struct Generator {
    rng: Rng,
    kernel: Kernel,
    has_barriers: bool,
    constructs: Constructs,
    /// How many more statements may nest others.
    budget: u32,
    types: Vec<Type>,
    variables: Vec<Place>,
    /// Of all loops so far.
    counters: Vec<Place>,
    pointers: Vec<Place>,
    /// Runs before the body, so that no jump skips it.
    prologue: Block,
    /// The work-item's number in the range, and in its group.
    item: Expr,
    place: Expr,
    own: Option<Place>,
    mine: Option<Place>,
    /// Scalars of the whole group.
    shared: Vec<Place>,
    /// Whether one work-item's outputs are side by side.
    outputs_as_records: bool,
}

/// Outputs that statements write. The variables' last values follow them.
const FREE_OUTPUTS: usize = 3;

pub fn kernel(seed: u64) -> Kernel {
    let mut generator = Generator::new(seed);
    let mut top = Scope { convergent: generator.has_barriers, ..Scope::default() };
    generator.number_work_items();
    generator.declare_variables(&top);
    generator.declare_shared(&top);
    top.may_read_shared = true;
    top.exits.push((Jump::Return, 0));
    let count = generator.rng.usize(2..5);
    let mut body = generator.statements(&top, count);
    body.extend(generator.epilogue());
    Kernel { body: [generator.prologue, body].concat(), ..generator.kernel }
}

fn any_type(rng: &mut Rng) -> Type {
    use Scalar::*;
    let scalars = [Char, Uchar, Short, Ushort, Int, Int, Uint, Long, Ulong, Float, Float, Double];
    let scalar = rng.choice(scalars).unwrap();
    let components =
        if rng.u32(..5) > 1 { 1 } else { rng.choice([2, 2, 2, 3, 3, 4, 4, 4, 8, 16]).unwrap() };
    // Long vectors of wide elements take long to compile and show nothing new.
    scalar.times(if components > 4 && scalar.bytes() * components > 16 { 2 } else { components })
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut types = vec![UINT];
        types.extend((0..rng.usize(..4)).map(|_| any_type(&mut rng)));
        let storable = Vec::from_iter(types.iter().filter(|ty| ty.bytes() <= LARGEST_ELEMENT));
        let members = Vec::from_iter((0..rng.usize(2..4)).map(|number| {
            let ty = match rng.u32(..3) {
                0 => rng.choice(Scalar::INTEGERS).unwrap().times(1),
                _ => **rng.choice(&storable).unwrap(),
            };
            (ty, (number == 1).then(|| if ty.is_vector() { 2 } else { rng.usize(2..=6) }))
        }));
        let kernel = Kernel {
            record: Record::new(members),
            functions: vec![],
            board: **rng.choice(&storable).unwrap(),
            declarations: vec![],
            body: vec![],
            labels: 0,
            private_bytes: 0,
            // There is also a digest of the private array and one of the group's scalars.
            outputs: FREE_OUTPUTS + 2 + types.len().max(3) + 1,
        };
        let mut sometimes = |percent| rng.u32(..100) < percent;
        let constructs = Constructs {
            structs: sometimes(25),
            pointers: sometimes(45),
            switches: sometimes(45),
            gotos: sometimes(45),
            entries: sometimes(15),
            atomics: sometimes(35),
        };
        Self {
            outputs_as_records: sometimes(20),
            budget: rng.u32(2..5),
            rng,
            kernel,
            has_barriers: seed % 2 == 1,
            constructs,
            types,
            variables: vec![],
            counters: vec![],
            pointers: vec![],
            prologue: vec![],
            item: Expr::number(INT, 0),
            place: Expr::number(UINT, 0),
            own: None,
            mine: None,
            shared: vec![],
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn some_type(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn variable(&mut self) -> Place {
        self.rng.choice(&self.variables).unwrap().clone()
    }

    /// Returns the offset of a new private object.
    fn allocate(&mut self, declaration: String, bytes: usize) -> usize {
        self.kernel.declarations.push(declaration);
        self.kernel.private_bytes += bytes;
        self.kernel.private_bytes - bytes
    }

    fn fresh_name(&self, stem: &str) -> String {
        format!("{stem}{}", self.kernel.declarations.len())
    }

    fn declare(&mut self, ty: Type, stem: &str) -> Place {
        let name = self.fresh_name(stem);
        let offset = self.allocate(format!("{ty} {name} = 0"), ty.bytes());
        Place::new(ty, Space::Private, name, Base::Offset(offset))
    }

    /// A variable that has this value from the start.
    fn define(&mut self, stem: &str, value: Expr) -> Place {
        let variable = self.declare(value.ty, stem);
        self.prologue.push(variable.set(value));
        variable
    }

    fn function(&mut self, name: String, parameters: Vec<Type>, result: Expr) -> Rc<Function> {
        let functions = &mut self.kernel.functions;
        functions.iter().find(|known| known.name == name).cloned().unwrap_or_else(|| {
            functions.push(Rc::new(Function { name, parameters, result }));
            functions[functions.len() - 1].clone()
        })
    }

    /// A kernel without barriers never asks about its group, so that a device may merge groups.
    fn number_work_items(&mut self) {
        let position = |dim| {
            let id = Expr::query(INT, Query::GlobalId, dim);
            id.apply(SignedSub, Expr::query(INT, Query::GlobalOffset, dim))
        };
        self.item = self.define("item", linear(position, Query::GlobalSize)).load();
        if self.has_barriers {
            let place = linear(|dim| Expr::query(UINT, Query::LocalId, dim), Query::LocalSize);
            self.place = self.define("place", place).load();
        }
    }

    fn declare_variables(&mut self, top: &Scope) {
        for _ in 0..2 {
            let index = self.index(top, UINT, 2);
            let variable = self.define("v", index);
            self.variables.push(variable);
        }
        for number in 1..self.types.len().max(3) {
            let ty = self.types.get(number).copied().unwrap_or(UINT);
            let first = if self.rng.bool() { self.constant(ty) } else { self.input(top, ty, 0) };
            let variable = self.define("v", first);
            self.variables.push(variable);
        }
    }

    /// Brings everything that is still private or local to memory.
    fn epilogue(&mut self) -> Block {
        let mut results = Vec::from_iter(self.variables.iter().map(|it| vec![it.load()]));
        results.extend(self.own.iter().map(places::elements_of_own));
        results.extend(self.has_barriers.then(|| self.shared.iter().map(Place::load).collect()));
        // Stores are much of the time that a wide step takes to compile, so most kernels have one.
        if !self.outputs_as_records {
            results = vec![results.concat()];
        }
        let outputs = results.into_iter().zip(FREE_OUTPUTS..);
        let mut block = Block::from_iter(
            outputs.map(|(parts, number)| self.output(number).set(values::digest(parts))),
        );
        block.extend(self.mine.clone().map(|mine| Statement::Copy(self.record(1), mine)));
        block
    }
}

/// The number of a point in a box.
fn linear(coordinate: impl Fn(usize) -> Expr, size: Query) -> Expr {
    let ty = coordinate(0).ty;
    let (add, mul) = if ty == INT { (SignedAdd, SignedMul) } else { (Add, Mul) };
    [1, 0].into_iter().fold(coordinate(2), |outer, dim| {
        outer.apply(mul, Expr::query(ty, size, dim)).apply(add, coordinate(dim))
    })
}

/// The number of points in a box.
fn volume(ty: Type, size: Query) -> Expr {
    let mul = if ty == INT { SignedMul } else { Mul };
    (1..3).fold(Expr::query(ty, size, 0), |area, dim| area.apply(mul, Expr::query(ty, size, dim)))
}
