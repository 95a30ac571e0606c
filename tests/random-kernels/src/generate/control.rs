//! Statements, branches, loops and jumps.

use super::{Block, FREE_OUTPUTS, Generator, Scope, values};
use crate::Feature;
use crate::syntax::{Operator::*, *};
use crate::types::{INT, Scalar, UINT};

/// No counted loop goes round more often.
pub const MOST_TRIPS: usize = 4;

impl Scope {
    /// For code that only some work-items may run. No jump from there may skip a barrier.
    pub fn divergent(&self) -> Self {
        let exits = if self.convergent { vec![] } else { self.exits.clone() };
        Self { convergent: false, exits, ..self.clone() }
    }

    fn with_exit(mut self, jump: Jump) -> Self {
        self.exits.retain(|&(other, _)| other != jump);
        self.exits.push((jump, self.counters.len()));
        self
    }
}

impl Generator {
    pub fn block(&mut self, scope: &Scope, least: usize) -> Block {
        let count = self.rng.usize(least..3);
        self.statements(&Scope { depth: scope.depth + 1, ..scope.clone() }, count)
    }

    pub fn statements(&mut self, scope: &Scope, count: usize) -> Block {
        (0..count).flat_map(|_| self.statement(scope)).collect()
    }

    fn statement(&mut self, scope: &Scope) -> Block {
        let constructs = &self.constructs;
        let (nests, may_loop) = (scope.depth < 4 && self.budget > 0, scope.counters.len() < 3);
        let may_jump = scope.exits.iter().any(|&(jump, _)| jump != Jump::Return);
        type Maker = fn(&mut Generator, &Scope) -> Block;
        let nesting: [(u32, bool, Maker); 7] = [
            (5, true, Self::branch),
            (7, may_loop, Self::counted_loop),
            (4, constructs.switches, Self::switch),
            (6, constructs.gotos, Self::skipped_part),
            (2, constructs.pointers, Self::search),
            (
                if self.has_barriers { 6 } else { 1 },
                scope.convergent || !self.has_barriers,
                Self::work_of_one,
            ),
            (8, scope.convergent && constructs.atomics, Self::local_atomics),
        ];
        let simple: [(u32, bool, Maker); 8] = [
            (8, true, Self::update),
            (1, true, Self::guarded_update),
            (3, true, Self::store),
            (4, constructs.structs, Self::struct_access),
            (5, constructs.atomics, Self::global_atomic),
            (4, scope.convergent, Self::exchange),
            (7, may_jump, Self::jump),
            (1, !scope.exits.is_empty(), Self::jump),
        ];
        let nesting = nesting.map(|(weight, allowed, make)| (weight, allowed && nests, make, 1));
        let simple = simple.map(|(weight, allowed, make)| (weight, allowed, make, 0));
        let lots = nesting.into_iter().chain(simple).filter(|&(_, allowed, ..)| allowed);
        let lots = lots.flat_map(|(weight, _, make, cost)| (0..weight).map(move |_| (make, cost)));
        let (make, cost) = self.pick(&Vec::from_iter(lots));
        self.budget -= cost;
        make(self, scope)
    }

    /// Chooses whether the whole group decides alike, and gives the scope of what follows from that.
    fn decision(&mut self, scope: &Scope) -> (bool, Scope) {
        let is_uniform = self.rng.u32(..5) < if scope.convergent { 3 } else { 2 };
        let stays = is_uniform && !self.one_in(4);
        (is_uniform, if stays { scope.clone() } else { scope.divergent() })
    }

    /// One that keeps a convergent scope so.
    fn condition_for(&mut self, scope: &Scope) -> Expr {
        if scope.convergent { self.uniform_condition(scope) } else { self.condition(scope) }
    }

    fn branch(&mut self, scope: &Scope) -> Block {
        let (is_uniform, inner) = self.decision(scope);
        let condition =
            if is_uniform { self.uniform_condition(scope) } else { self.condition(scope) };
        vec![Statement::If(condition, self.block(&inner, 1), self.block(&inner, 0))]
    }

    fn label(&mut self) -> usize {
        self.kernel.labels += 1;
        self.kernel.labels - 1
    }

    fn counted_loop(&mut self, scope: &Scope) -> Block {
        let (is_uniform, mut inner) = self.decision(scope);
        let trips = if is_uniform { self.uniform(scope, 1) } else { self.value(scope, UINT, 1) };
        let ty = self
            .pick(&[Scalar::Uint, Scalar::Uint, Scalar::Int, Scalar::Uchar, Scalar::Long])
            .times(1);
        let (counter, end) = (self.declare(ty, "i"), self.declare(ty, "end"));
        let mut before = vec![
            end.set(trips.by(Rem, MOST_TRIPS as i128 + 1).cast(ty)),
            counter.set(Expr::number(ty, 0)),
        ];
        let mut condition = counter.load().apply(Less, end.load());
        let add = if ty.scalar.is_signed() { SignedAdd } else { Add };
        let mut step = vec![counter.set(counter.load().by(add, 1))];
        let mut after = vec![];
        let mut body =
            Block::from_iter(inner.convergent.then_some(Statement::Note(Feature::BarrierInLoop)));

        inner.counters.push(counter.load().cast(UINT));
        inner.uniform_counters.extend(inner.convergent.then(|| counter.load().cast(UINT)));
        let inner = inner.with_exit(Jump::Break).with_exit(Jump::Continue);
        if self.constructs.pointers && !self.one_in(4) {
            let walk = self.walk(scope, &inner, &end);
            before.extend(walk.before);
            body.extend(walk.body);
            step.extend(walk.step);
            after = walk.after;
            condition = walk.condition.unwrap_or(condition);
        }
        body.extend(self.block(&inner, 1));
        if inner.convergent {
            body.extend(self.exchange(&inner));
        } else if self.constructs.entries {
            let label = self.label();
            let jump =
                vec![Statement::Note(Feature::GotoIntoLoop), Statement::Jump(Jump::Goto(label))];
            before.push(Statement::when(self.condition(scope), jump));
            body.push(Statement::Label(label));
            body.extend(self.block(&inner, 1));
        }
        self.counters.push(counter);
        let whole = Statement::Loop { tests_first: !self.one_in(4), condition, step, body };
        [before, vec![whole], after].concat()
    }

    fn switch(&mut self, scope: &Scope) -> Block {
        let (is_uniform, inner) = self.decision(scope);
        let inner = inner.with_exit(Jump::Break);
        let value = if is_uniform { self.uniform(scope, 1) } else { self.value(scope, UINT, 1) };
        let ty = self.pick(&[Scalar::Uint, Scalar::Int, Scalar::Char, Scalar::Long]).times(1);
        let first = if ty.scalar.is_signed() { -2 } else { 0 };
        let spacing = self.pick(&[1, 1, 1, 19]);
        let selector = value.by(Rem, 6).cast(ty).by(Add, first).by(Mul, spacing);
        let case = |number| Some(ty.scalar.encode_integer((number + first) * spacing));
        let mut labels = Vec::from_iter((0..6).map(case).chain([None]));
        self.rng.shuffle(&mut labels);
        // LLVM makes a table of a switch that only chooses a constant.
        let table = self.one_in(4).then(|| self.variable());
        labels.truncate(if table.is_some() { 6 } else { self.rng.usize(2..5) });
        let last = labels.len() - 1;
        let cases = labels.into_iter().enumerate().map(|(number, label)| {
            let mut body = match &table {
                Some(variable) => vec![variable.set(self.constant(variable.ty))],
                None => self.statements(&Scope { depth: inner.depth + 1, ..inner.clone() }, 1),
            };
            let falls = table.is_none() && number < last && self.rng.bool();
            body.push(if falls {
                Statement::Note(Feature::FallThrough)
            } else {
                Statement::Jump(Jump::Break)
            });
            (label, body)
        });
        vec![Statement::Switch(selector, cases.collect())]
    }

    /// Statements from which a `goto` leads to their end.
    fn skipped_part(&mut self, scope: &Scope) -> Block {
        let label = self.label();
        let inner = self.decision(scope).1.with_exit(Jump::Goto(label));
        let mut block = match inner.counters.len() < 3 && self.rng.bool() {
            true => self.counted_loop(&inner),
            false => self.block(&inner, 0),
        };
        match block.iter_mut().find(|statement| matches!(statement, Statement::Loop { .. })) {
            Some(Statement::Loop { body, .. }) if !inner.convergent => {
                let leave = vec![
                    Statement::Note(Feature::GotoOutOfLoop),
                    Statement::Jump(Jump::Goto(label)),
                ];
                body.push(Statement::when(self.condition(&inner), leave));
            }
            _ => block.extend(self.jump_to(&inner, (Jump::Goto(label), inner.counters.len()))),
        }
        block.extend(self.block(&inner, 1));
        block.push(Statement::Label(label));
        block
    }

    fn jump(&mut self, scope: &Scope) -> Block {
        // The later exits are the nearer ones.
        let exit = self.rng.usize(..scope.exits.len()).max(self.rng.usize(..scope.exits.len()));
        self.jump_to(scope, scope.exits[exit])
    }

    fn jump_to(&mut self, scope: &Scope, (jump, loops): (Jump, usize)) -> Block {
        let mut condition = self.condition_for(scope);
        let mut body = if self.one_in(3) { self.update(scope) } else { vec![] };
        if jump == Jump::Return {
            // Most work-items stay, since little of the others' work is seen.
            let again = self.condition_for(scope);
            condition = condition.by(NotEqual, 0).apply(AndThen, again.by(NotEqual, 0));
            let digest = values::digest(self.variables.iter().map(Place::load));
            body.push(self.output(FREE_OUTPUTS).set(digest));
        }
        body.push(Statement::Note(match jump {
            Jump::Break => Feature::Break,
            Jump::Continue => Feature::Continue,
            Jump::Return => Feature::Return,
            Jump::Goto(_) if loops < scope.counters.len() => Feature::GotoOutOfLoop,
            Jump::Goto(_) => Feature::GotoForwards,
        }));
        body.push(Statement::Jump(jump));
        vec![Statement::when(condition, body)]
    }

    pub fn endless(body: Block) -> Statement {
        Statement::Loop { tests_first: true, condition: Expr::number(INT, 1), step: vec![], body }
    }
}
