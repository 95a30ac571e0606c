//! Uniform values, indices and conditions: the forms from which the vectoriser proves or tests
//! strides and branches.

use super::{Generator, Scope};
use crate::syntax::{Operator::*, *};
use crate::types::{INT, Scalar, Type, UINT};

impl Generator {
    pub fn small(&mut self, ty: Type) -> Expr {
        Expr::number(ty, self.pick(&[1, 1, 2, 3, 4, 5, 7, 15, 16, 31, 32, 40, 64, 255]))
    }

    /// A `uint` that is the same in the whole group.
    pub fn uniform(&mut self, scope: &Scope, depth: u32) -> Expr {
        let dim = self.pick(&[0, 0, 1, 2]);
        match self.rng.u32(..if depth == 0 { 9 } else { 16 }) {
            0 | 1 => self.small(UINT),
            2 if self.has_barriers => Expr::query(UINT, Query::GroupId, dim),
            3 | 4 if !scope.uniform_counters.is_empty() => self.pick(&scope.uniform_counters),
            5 if self.has_barriers && scope.may_read_shared => {
                let scalar = self.rng.choice(&self.shared).unwrap().load();
                self.convert(scalar, UINT)
            }
            6 => Expr::query(UINT, self.pick(&[Query::GlobalSize, Query::GlobalOffset]), dim),
            2..=8 => Expr::new(UINT, Form::Argument),
            _ => {
                let operator = self.pick(&[Add, Sub, And, Less, Rem]);
                let (left, right) =
                    (self.uniform(scope, depth - 1), self.uniform(scope, depth - 1));
                self.safely(operator, left, right).cast(UINT)
            }
        }
    }

    pub fn uniform_condition(&mut self, scope: &Scope) -> Expr {
        let value = self.uniform(scope, 2);
        if self.one_in(3) { value } else { value.by(And, self.pick(&[1, 2])) }
    }

    /// Within half of the reach when read as signed. The type has at least 32 bits.
    pub fn index(&mut self, scope: &Scope, ty: Type, depth: u32) -> Expr {
        if depth == 0 {
            let query =
                if self.has_barriers && self.one_in(4) { Query::LocalId } else { Query::GlobalId };
            return Expr::query(ty, query, if self.one_in(8) { self.rng.usize(1..3) } else { 0 });
        }
        let is_signed = ty.scalar.is_signed();
        let [add, sub, mul] =
            if is_signed { [SignedAdd, SignedSub, SignedMul] } else { [Add, Sub, Mul] };
        let inner = self.index(scope, ty, depth - 1);
        let bound =
            if self.rng.bool() { self.small(ty) } else { Expr::new(UINT, Form::Argument).cast(ty) };
        match self.rng.u32(..8) {
            0 if !scope.counters.is_empty() => {
                inner.apply(add, self.pick(&scope.counters).cast(ty))
            }
            1 => bound.apply(sub, inner),
            2 if depth == 1 => inner.by(mul, self.rng.i128(2..5)),
            3 => {
                let condition = self.index(scope, ty, 0).apply(Less, self.small(ty));
                condition.choose(inner, self.index(scope, ty, 0))
            }
            4 => inner.by(And, 1023).by(self.pick(&[Div, Shr]), self.rng.i128(1..7)),
            5 => inner.by(Min, 200).apply(Max, bound),
            _ => {
                let operator = self.pick(&[add, sub, Rem, And, Or, Xor, Min]);
                self.safely(operator, inner, bound)
            }
        }
    }

    /// An index into the inputs, which counts from their start.
    pub fn input_index(&mut self, scope: &Scope, depth: u32) -> Expr {
        use Scalar::*;
        let ty = self.pick(&[Uint, Uint, Int, Int, Ulong, Long]).times(1);
        let signed = match self.rng.u32(..6) {
            0 if depth > 0 => {
                self.value(scope, UINT, depth - 1).by(And, REACH as i128 / 2 - 1).cast(INT)
            }
            1 => self.index(scope, ty, 2).cast(self.pick(&[Uchar, Char, Short]).times(1)).cast(INT),
            2 if self.rng.bool() => self.uniform(scope, 0).by(And, 255).cast(INT),
            _ => {
                let depth = self.rng.u32(..3);
                self.index(scope, ty, depth).cast(ty.of(ty.scalar.signed()))
            }
        };
        signed.by(SignedAdd, REACH as i128)
    }

    /// A scalar integer that usually differs between work-items.
    pub fn condition(&mut self, scope: &Scope) -> Expr {
        match self.rng.u32(..10) {
            0 | 1 => {
                let ty = self.pick(&[UINT, INT]);
                let (index, bound) = (self.index(scope, ty, 1), self.uniform(scope, 0).cast(ty));
                index.apply(self.pick(&[Less, Less, Equal]), bound)
            }
            2 | 3 => self.uniform(scope, 0).apply(Less, self.index(scope, UINT, 0)),
            4 | 5 => {
                let ty = self.some_type();
                let holds = self.comparison(scope, ty, 0);
                if ty.is_vector() {
                    holds.unary(self.pick(&[Unary::Any, Unary::All]), INT)
                } else {
                    holds
                }
            }
            6 => {
                let [left, right] = [(); 2].map(|()| self.condition(scope).by(NotEqual, 0));
                left.apply(self.pick(&[AndThen, OrElse]), right)
            }
            _ => self.value(scope, UINT, 1).by(And, self.pick(&[1, 3, 4])),
        }
    }
}
