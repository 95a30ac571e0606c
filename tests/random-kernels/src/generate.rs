//! Makes kernels that are free of races, and whose barriers all work-items reach.

use super::syntax::{Expr, Kernel, OUTPUTS, Operator, REACH, Statement, VARIABLES};
use Operator::*;
use fastrand::Rng;

#[derive(Clone, Copy)]
struct Place {
    loops: usize,
    /// A bit for each loop whose counter is the same in the whole group.
    uniform_counters: u32,
    barrier_allowed: bool,
    jump_allowed: bool,
    depth: u32,
}

struct Generator {
    rng: Rng,
    has_barriers: bool,
}

pub fn kernel(seed: u64) -> Kernel {
    let mut generator = Generator { rng: Rng::with_seed(seed), has_barriers: seed % 2 == 1 };
    let top = Place {
        loops: 0,
        uniform_counters: 0,
        barrier_allowed: generator.has_barriers,
        jump_allowed: false,
        depth: 0,
    };
    let mut body: Vec<Statement> =
        (0..2).map(|number| Statement::Assign(number, generator.index(top, 2))).collect();
    body.extend((0..generator.rng.usize(3..7)).map(|_| generator.statement(top)));
    body.extend((0..VARIABLES).map(|number| Statement::Output(number, Expr::Variable(number))));
    Kernel { body, outputs_as_records: generator.rng.bool() }
}

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn block(&mut self, place: Place) -> Vec<Statement> {
        (0..self.rng.usize(..4))
            .map(|_| self.statement(Place { depth: place.depth + 1, ..place }))
            .collect()
    }

    fn statement(&mut self, place: Place) -> Statement {
        let nests = place.depth < 4;
        let divergent = Place { barrier_allowed: false, ..place };
        match self.rng.u32(..20) {
            0..=1 if nests => {
                Statement::If(self.uniform(place, 2), self.block(place), self.block(place))
            }
            2..=4 if nests => {
                Statement::If(self.condition(place), self.block(divergent), self.block(divergent))
            }
            5..=8 if nests && place.loops < 3 => {
                let uniform = self.rng.bool();
                let trips = if uniform { self.uniform(place, 1) } else { self.value(place, 1) };
                let barrier_allowed = place.barrier_allowed && uniform && self.rng.u32(..4) > 0;
                let uniform_counters =
                    place.uniform_counters | u32::from(barrier_allowed) << place.loops;
                let inner = Place {
                    loops: place.loops + 1,
                    uniform_counters,
                    barrier_allowed,
                    jump_allowed: !barrier_allowed,
                    ..place
                };
                Statement::Loop(
                    place.loops,
                    binary(Rem, trips, Expr::Constant(5)),
                    self.block(inner),
                )
            }
            9..=11 if place.jump_allowed => {
                let jump = if self.rng.bool() { Statement::Break } else { Statement::Continue };
                Statement::If(self.condition(place), vec![jump], vec![])
            }
            9..=12 if place.barrier_allowed => {
                Statement::Exchange(self.rng.usize(..VARIABLES), self.rng.u32(..9))
            }
            12 if !self.has_barriers => {
                Statement::If(self.condition(place), vec![Statement::Return], vec![])
            }
            13 => Statement::SetPrivate(self.value(place, 1), self.value(place, 1)),
            14 => Statement::Output(self.rng.usize(VARIABLES..OUTPUTS), self.value(place, 2)),
            15 if self.rng.bool() => Statement::Count(self.value(place, 0), self.value(place, 1)),
            _ => {
                let number = self.rng.usize(..VARIABLES);
                Statement::Assign(
                    number,
                    binary(
                        self.pick(&[Add, Xor, Add, Mul]),
                        Expr::Variable(number),
                        self.value(place, 2),
                    ),
                )
            }
        }
    }

    fn small(&mut self) -> Expr {
        Expr::Constant(self.pick(&[1, 1, 2, 3, 4, 5, 7, 15, 16, 31, 32, 40, 64, 255]))
    }

    fn uniform(&mut self, place: Place, depth: u32) -> Expr {
        let counter = self.rng.usize(..3);
        match self.rng.u32(..if depth == 0 { 4 } else { 7 }) {
            0 => self.small(),
            1 if self.has_barriers => Expr::GroupId,
            2 | 3 if place.uniform_counters >> counter & 1 != 0 => Expr::Counter(counter),
            1..=3 => Expr::Argument,
            _ => binary(
                self.pick(&[Add, Sub, And, Less, Rem]),
                self.uniform(place, depth - 1),
                self.uniform(place, depth - 1),
            ),
        }
    }

    /// The forms from which the vectoriser finds or guesses strides. Always within reach.
    fn index(&mut self, place: Place, depth: u32) -> Expr {
        if depth == 0 {
            return if self.rng.u32(..4) == 0 { Expr::LocalId(0) } else { Expr::GlobalId(0) };
        }
        let inner = self.index(place, depth - 1);
        let bound = if self.rng.bool() { self.small() } else { Expr::Argument };
        match self.rng.u32(..8) {
            0 if place.loops > 0 => {
                binary(Add, inner, Expr::Counter(self.rng.usize(..place.loops)))
            }
            1 => binary(Sub, bound, inner),
            2 if depth == 1 => binary(Mul, inner, Expr::Constant(self.rng.u32(2..5))),
            3 => Expr::Choose(Box::new([
                self.condition(Place { depth: 9, ..place }),
                inner,
                self.index(place, 0),
            ])),
            4 => binary(
                self.pick(&[Div, Shr]),
                binary(And, inner, Expr::Constant(1023)),
                Expr::Constant(self.rng.u32(1..7)),
            ),
            5 => binary(Max, binary(Min, inner, Expr::Constant(200)), bound),
            _ => binary(self.pick(&[Add, Sub, Rem, And, Or, Xor, Min]), inner, bound),
        }
    }

    fn condition(&mut self, place: Place) -> Expr {
        match self.rng.u32(..4) {
            _ if place.depth == 9 => binary(Less, self.index(place, 0), self.small()),
            0 => binary(
                self.pick(&[Less, SignedLess, Equal]),
                self.index(place, 1),
                self.uniform(place, 0),
            ),
            1 => binary(Less, self.uniform(place, 0), self.index(place, 0)),
            _ => binary(And, self.value(place, 1), Expr::Constant(self.pick(&[1, 3, 4]))),
        }
    }

    fn value(&mut self, place: Place, depth: u32) -> Expr {
        let operators =
            [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Div, Rem, Less, SignedLess, Equal, Min, Max];
        match self.rng.u32(..if depth == 0 { 7 } else { 15 }) {
            0 => self.uniform(place, 0),
            1 if place.loops > 0 => Expr::Counter(self.rng.usize(..place.loops)),
            2 => Expr::GlobalId(self.rng.usize(..2)),
            3 if self.has_barriers => Expr::LocalId(self.rng.usize(..2)),
            1..=6 => Expr::Variable(self.rng.usize(..VARIABLES)),
            7 | 8 => {
                let depth = self.rng.u32(..3);
                Expr::Input(Box::new(self.index(place, depth)))
            }
            9 => Expr::Input(Box::new(binary(
                And,
                self.value(place, depth - 1),
                Expr::Constant(REACH - 1),
            ))),
            10 => Expr::NarrowInput(self.pick(&["uchar", "char"]), Box::new(self.index(place, 2))),
            11 => Expr::Private(Box::new(self.value(place, 0))),
            _ => binary(
                self.pick(&operators),
                self.value(place, depth - 1),
                self.value(place, depth - 1),
            ),
        }
    }
}
