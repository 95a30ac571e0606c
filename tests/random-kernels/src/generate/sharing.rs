//! Memory that work-items share. The group's scalars change only between two barriers that stand
//! for that purpose, so everywhere else they are uniform values.

use super::{Block, Generator, Scope, linear, volume};
use crate::Feature;
use crate::syntax::{Operator::*, *};
use crate::types::{INT, Type, UINT, ULONG};

/// Within each family, the order of the operations makes no difference.
const FAMILIES: [&[Atomic]; 6] = [
    &[Atomic::Add, Atomic::Add, Atomic::Sub, Atomic::Inc, Atomic::Dec],
    &[Atomic::Xor],
    &[Atomic::And],
    &[Atomic::Or],
    &[Atomic::Min],
    &[Atomic::Max],
];

// Where things are in `counters`, in words. The first are four sums.
const FIRST_OF_FAMILIES: i128 = 4;
const TICKETS: usize = 28;
const LONG_SUM: usize = 30;

fn counters(ty: Type) -> Place {
    let name = if ty == UINT { "counters".into() } else { format!("((global {ty} *)counters)") };
    Place::new(ty, Space::Counters, name, Base::Offset(0))
}

impl Generator {
    pub fn declare_shared(&mut self, top: &Scope) {
        let cells = Place::new(UINT, Space::Cells, "cells", Base::Offset(0));
        if !self.has_barriers {
            return self.shared.push(cells.element(0));
        }
        let mut stores = vec![];
        for (number, ty) in
            [self.pick(&[UINT, INT]), self.some_type().scalar.times(1)].into_iter().enumerate()
        {
            let name = format!("shared{number}");
            self.kernel.declarations.push(format!("local {ty} {name}"));
            self.shared.push(Place::new(ty, Space::Local, name, Base::Offset(8 * number)));
            stores.push(self.shared[number].clone().set(self.value(top, ty, 0)));
        }
        self.prologue
            .extend([Statement::when(self.place.by(Equal, 0), stores), Statement::Barrier(false)]);
        if self.one_in(3) {
            let group = linear(|dim| Expr::query(UINT, Query::GroupId, dim), Query::NumGroups);
            self.shared.push(cells.at(group));
        }
    }

    /// A variable gets the value that it has in another work-item of the group.
    pub fn exchange(&mut self, _: &Scope) -> Block {
        let ty = self.kernel.board;
        let board = Place::new(ty, Space::Local, "board", Base::Offset(BOARD_OFFSET));
        let alike = Vec::from_iter(self.variables.iter().filter(|it| it.ty == ty).cloned());
        let variable = self.pick(&alike);
        let other =
            self.place.by(Add, self.rng.i128(0..9)).apply(Rem, volume(UINT, Query::LocalSize));
        vec![
            Statement::Note(Feature::Exchange),
            board.at(self.place.clone()).set(variable.load()),
            Statement::Barrier(false),
            variable.set(board.at(other).load()),
            Statement::Barrier(false),
        ]
    }

    /// Holds in one work-item of the group, or without barriers in one of the whole range.
    fn is_chosen(&mut self) -> Expr {
        if !self.has_barriers {
            return self.item.by(Equal, 2);
        }
        let size = volume(UINT, Query::LocalSize);
        let chosen = match self.rng.u32(..4) {
            0 => size.by(Sub, 1),
            1 => Expr::new(UINT, Form::Argument).apply(Rem, size),
            _ => Expr::number(UINT, 0),
        };
        self.place.apply(Equal, chosen)
    }

    /// One work-item reads and overwrites a shared scalar, and uses the old value later. LLVM may
    /// move that load out of its branch, where it looks uniform.
    pub fn work_of_one(&mut self, scope: &Scope) -> Block {
        let (scalar, is_chosen) =
            (self.rng.choice(&self.shared).unwrap().clone(), self.is_chosen());
        let inner = Scope { may_read_shared: false, exits: vec![], ..scope.divergent() };
        let barrier = Block::from_iter(
            self.has_barriers.then_some(Statement::Barrier(scalar.space == Space::Cells)),
        );
        let alone = |statement| Statement::when(is_chosen.clone(), vec![statement]);
        let old = self.declare(scalar.ty, "old");
        let (read, all_read) = (old.set(scalar.load()), self.has_barriers && self.one_in(4));

        let mut block = match all_read {
            true => [vec![read], barrier.clone()].concat(),
            false => {
                [barrier.clone(), vec![Statement::Note(Feature::LoadThenOverwritten), alone(read)]]
                    .concat()
            }
        };
        block.extend(if self.rng.bool() { self.store(&inner) } else { self.block(&inner, 0) });
        let value = self.value(&inner, scalar.ty, 1);
        block.push(alone(if self.rng.bool() {
            scalar.set(value)
        } else {
            self.mix_into(&scalar, value)
        }));
        if self.one_in(3) {
            block.push(alone(self.observe(scalar.load())));
        }
        if self.has_barriers {
            block.extend(barrier);
            block.extend(
                [Feature::ScalarOfOneItem, Feature::LoadKeptAcrossBarrier].map(Statement::Note),
            );
            block.extend(self.rng.bool().then(|| self.observe(scalar.load())));
        }
        let seen = self.observe(old.load());
        block.push(if all_read || self.one_in(4) { seen } else { alone(seen) });
        block
    }

    fn atomic(
        &mut self,
        scope: &Scope,
        operation: Atomic,
        place: Place,
        old: Option<Place>,
    ) -> Statement {
        let mut operands = match operation {
            Atomic::Inc | Atomic::Dec => vec![],
            Atomic::Cmpxchg => {
                vec![place.load().apply(Xor, self.value(scope, place.ty, 0).by(And, 1))]
            }
            _ => vec![self.value(scope, place.ty, 1)],
        };
        operands.extend((operation == Atomic::Cmpxchg).then(|| self.value(scope, place.ty, 0)));
        Statement::Atomic { operation, place, operands, old }
    }

    pub fn local_atomics(&mut self, scope: &Scope) -> Block {
        let inner = Scope { may_read_shared: false, exits: vec![], ..scope.divergent() };
        let (tally, family) = (self.shared[0].clone(), self.pick(&[0, 0, 0, 1, 2, 3, 4, 5]));
        let mut block = vec![Statement::Barrier(false)];
        for _ in 0..self.rng.u32(1..3) {
            let operation = self.pick(FAMILIES[family]);
            let atomic = self.atomic(&inner, operation, tally.clone(), None);
            block.push(if self.rng.bool() {
                atomic
            } else {
                Statement::when(self.condition(&inner), vec![atomic])
            });
        }
        block.extend([Statement::Barrier(false), self.observe(tally.load())]);
        block
    }

    pub fn global_atomic(&mut self, scope: &Scope) -> Block {
        let family = self.rng.usize(..FAMILIES.len());
        let (operation, sum) = (self.pick(FAMILIES[family]), self.pick(FAMILIES[0]));
        let (operation, place) = match self.rng.u32(..8) {
            0 | 1 => (sum, counters(UINT).at(self.value(scope, UINT, 0).by(Rem, 4))),
            2 => (sum, counters(ULONG).element(LONG_SUM / 2)),
            3 => return self.ticket(),
            4 => {
                // No other work-item has this word, so the old value is certain.
                let operation = self.pick(&[operation, Atomic::Xchg, Atomic::Cmpxchg]);
                let (place, old) = (self.free_output(), self.declare(UINT, "old"));
                let atomic = self.atomic(scope, operation, place, Some(old.clone()));
                return vec![
                    Statement::Note(Feature::AtomicResult),
                    atomic,
                    self.observe(old.load()),
                ];
            }
            _ => {
                // Each family has two unsigned words and two signed ones.
                let (ty, skipped) = self.pick(&[(UINT, 0), (INT, 2)]);
                let first = FIRST_OF_FAMILIES + 4 * family as i128 + skipped;
                (operation, counters(ty).at(self.value(scope, UINT, 0).by(And, 1).by(Add, first)))
            }
        };
        vec![self.atomic(scope, operation, place, None)]
    }

    /// Who draws which number is open, but the sum of their squares is not.
    fn ticket(&mut self) -> Block {
        let ticket = self.declare(UINT, "ticket");
        let [source, sum] = [TICKETS, TICKETS + 1].map(|at| counters(UINT).element(at));
        let square = ticket.load().apply(Mul, ticket.load());
        vec![
            Statement::Note(Feature::AtomicResult),
            Statement::Atomic {
                operation: Atomic::Inc,
                place: source,
                operands: vec![],
                old: Some(ticket),
            },
            Statement::Atomic {
                operation: Atomic::Add,
                place: sum,
                operands: vec![square],
                old: None,
            },
        ]
    }
}
