//! Pointers that move in loops, and are used after them.

use super::control::MOST_TRIPS;
use super::places::{OWN_LENGTH, inputs};
use super::{Block, Generator, Scope};
use crate::Feature;
use crate::syntax::{Operator::*, *};
use crate::types::{INT, UINT, ULONG};

/// What a pointer adds to a counted loop.
#[derive(Default)]
pub struct Walk {
    pub before: Block,
    /// Replaces the test of the counter.
    pub condition: Option<Expr>,
    pub body: Block,
    pub step: Block,
    pub after: Block,
}

fn advance(pointer: &Place, distance: Expr) -> Statement {
    Statement::Point(pointer.clone(), pointer.at(distance))
}

impl Generator {
    /// It points into the array from the start, so any later expression may read through it.
    fn pointer_into(&mut self, array: &Place) -> Place {
        let qualifiers = match array.space {
            Space::Private => "private",
            Space::In | Space::Reals => "global const",
            _ => "global",
        };
        let name = self.fresh_name("p");
        let slot = self.allocate(format!("{qualifiers} {} *{name}", array.ty), ULONG.bytes());
        let pointer = Place::new(array.ty, array.space, name, Base::Pointer(slot));
        self.prologue.push(Statement::Point(pointer.clone(), array.element(0)));
        pointer
    }

    fn use_after_loop(&mut self, pointer: &Place, array: &Place) -> Block {
        let mut block = vec![Statement::Note(Feature::PointerUsedAfterLoop)];
        let uses = self.rng.u32(1..4);
        if uses & 1 != 0 {
            block.push(self.observe(pointer.element(0).load()));
        }
        if uses & 2 != 0 {
            block.push(
                self.observe(Expr::new(INT, Form::Distance(pointer.element(0), array.element(0)))),
            );
        }
        self.pointers.push(pointer.clone());
        block
    }

    pub fn walk(&mut self, outer: &Scope, inner: &Scope, trips: &Place) -> Walk {
        if self.one_in(3) {
            self.writing_walk(outer, inner)
        } else {
            self.reading_walk(outer, inner, trips)
        }
    }

    fn reading_walk(&mut self, outer: &Scope, inner: &Scope, trips: &Place) -> Walk {
        let array = inputs(self.some_type());
        let pointer = self.pointer_into(&array);
        let start = array.at(self.input_index(outer, 1));
        let mut walk =
            Walk { before: vec![Statement::Point(pointer.clone(), start)], ..Walk::default() };
        let distance = match self.rng.u32(..4) {
            0 => self.uniform(inner, 0).by(And, 7).cast(INT),
            1 => self.value(inner, UINT, 0).by(And, 7).cast(INT).by(SignedSub, 3),
            2 => Expr::number(INT, self.pick(&[-1, 2, 16])),
            _ => {
                let last = self.pointer_into(&array);
                walk.before.push(Statement::Point(last.clone(), pointer.at(trips.load())));
                walk.condition =
                    Some(Expr::new(INT, Form::Before(pointer.element(0), last.element(0))));
                Expr::number(INT, 1)
            }
        };
        walk.body.push(self.observe(pointer.element(0).load()));
        let step = advance(&pointer, distance);
        match self.rng.u32(..3) {
            0 if walk.condition.is_none() => walk.body.push(step),
            1 if walk.condition.is_none() => {
                walk.body.push(Statement::when(self.condition(inner), vec![step]))
            }
            _ => walk.step.push(step),
        }
        walk.after = self.use_after_loop(&pointer, &array);
        walk
    }

    fn writing_walk(&mut self, outer: &Scope, inner: &Scope) -> Walk {
        let member = self.constructs.structs.then(|| self.whole_member(1));
        let (array, length) = match member {
            Some((array, Some(length))) if length > MOST_TRIPS => (array, length),
            _ => (self.own(), OWN_LENGTH),
        };
        let pointer = self.pointer_into(&array);
        let start = array.at(self.value(outer, UINT, 0).by(Rem, (length - MOST_TRIPS) as i128));
        let [inside, last] = [inner, outer].map(|scope| {
            let value = self.value(scope, array.ty, 1);
            self.mix_into(&pointer.element(0), value)
        });
        Walk {
            before: vec![Statement::Point(pointer.clone(), start)],
            condition: None,
            body: vec![Statement::Note(Feature::StoreThroughPointer), inside],
            step: vec![advance(&pointer, Expr::number(INT, 1))],
            after: [vec![last], self.use_after_loop(&pointer, &array)].concat(),
        }
    }

    /// A loop without a counter, which one of the input's sentinels ends at the latest.
    pub fn search(&mut self, scope: &Scope) -> Block {
        let array = inputs(UINT);
        let pointer = self.pointer_into(&array);
        let limit = Expr::number(UINT, self.pick(&[0x4000_0000, 0x7fff_ffff]));
        let found = limit.apply(Less, pointer.element(0).load());
        let mut body = vec![
            advance(&pointer, Expr::number(INT, self.pick(&[1, 1, -1, 3]))),
            Statement::when(found, vec![Statement::Jump(Jump::Break)]),
        ];
        body.rotate_left(self.rng.usize(..2));
        body.extend(if self.one_in(3) { self.update(scope) } else { vec![] });
        let start = Statement::Point(pointer.clone(), array.at(self.input_index(scope, 1)));
        let search = vec![Statement::Note(Feature::SearchLoop), start, Self::endless(body)];
        [search, self.use_after_loop(&pointer, &array)].concat()
    }
}
