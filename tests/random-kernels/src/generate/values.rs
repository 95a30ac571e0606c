//! Expressions of any type.

use super::{Block, Generator, Scope};
use crate::Feature;
use crate::syntax::{Operator::*, *};
use crate::types::{INT, Scalar, Type, UINT};

/// With a constant in the place of each NaN, whose bits differ between devices.
pub fn without_nan(value: Expr) -> Expr {
    if !value.ty.scalar.is_real() {
        return value;
    }
    value.apply(Equal, value.clone()).choose(value.clone(), Expr::number(value.ty, 77))
}

fn bits_of(value: Expr) -> Expr {
    let unsigned = value.ty.of(value.ty.scalar.unsigned());
    if unsigned == value.ty {
        value
    } else {
        without_nan(value).unary(Unary::Reinterpret, unsigned)
    }
}

/// A word that changes with any one component of the values.
pub fn digest(values: impl IntoIterator<Item = Expr>) -> Expr {
    let fold = |left: Expr, right| left.by(Mul, 31).apply(Add, right);
    let word = |value| {
        let mut bits = bits_of(value);
        if bits.ty.scalar.bytes() == 8 {
            bits = bits.apply(Add, bits.by(Shr, 32).by(Mul, 29));
        }
        let words = bits.cast(bits.ty.of(Scalar::Uint));
        let components = (0..words.ty.components).map(|component| words.swizzle(vec![component]));
        if words.ty.is_vector() { components.reduce(fold).unwrap() } else { words }
    };
    values.into_iter().map(word).reduce(fold).unwrap()
}

impl Generator {
    pub fn constant(&mut self, ty: Type) -> Expr {
        let scalar = ty.scalar;
        if scalar.is_real() {
            let real = self.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 0.1, 3.0, -2.75, 1e-3, 1000.25]);
            return Expr::new(ty, Form::Constant(scalar.encode_real(real)));
        }
        let any = self.rng.i128(..);
        match self.rng.bool() {
            true => self.small(ty),
            false => Expr::number(
                ty,
                self.pick(&[0, -1, -3, scalar.least(), scalar.greatest(), any, any]),
            ),
        }
    }

    /// Applies an operator, with a guard if it could be undefined.
    pub fn safely(&mut self, operator: Operator, left: Expr, right: Expr) -> Expr {
        let ty = left.ty;
        if !matches!(operator, Div | Rem) || ty.scalar.is_real() {
            return left.apply(operator, right);
        }
        if ty.is_vector() {
            return left.apply(operator, right.by(And, 63).by(Add, 1));
        }
        let [dividend, divisor] = [0, 1].map(|number| Expr::new(ty, Form::Parameter(number)));
        let mut defined = divisor.by(NotEqual, 0);
        if ty.scalar.is_signed() {
            let fits =
                dividend.by(NotEqual, ty.scalar.least()).apply(OrElse, divisor.by(NotEqual, -1));
            defined = defined.apply(AndThen, fits);
        }
        let result = defined.choose(dividend.apply(operator, divisor), Expr::number(ty, 0));
        let name = format!("{}_{ty}", if operator == Div { "divide" } else { "modulo" });
        Expr::new(ty, Form::Call(self.function(name, vec![ty; 2], result), vec![left, right]))
    }

    /// From any type to any other, in one of the ways that are defined for all values.
    pub fn convert(&mut self, mut value: Expr, ty: Type) -> Expr {
        let (from, to) = (value.ty, ty.scalar);
        let is_whole = |ty: Type| ty.components != 3;
        if from != ty
            && from.bytes() == ty.bytes()
            && is_whole(from)
            && is_whole(ty)
            && !to.is_real()
            && self.rng.bool()
        {
            return without_nan(value).unary(Unary::Reinterpret, ty);
        }
        if from.is_vector() && from.components != ty.components {
            value = value
                .swizzle((0..ty.components).map(|_| self.rng.usize(..from.components)).collect());
        }
        let componentwise = value.ty.of(to);
        let value = if to.is_real() || from.scalar == to {
            // Most integers are so large that they would swamp any sum.
            let is_cut = to.is_real() && !from.scalar.is_real() && !self.one_in(4);
            if is_cut { value.cast(value.ty.of(Scalar::Short)) } else { value }.cast(componentwise)
        } else if from.scalar.is_real() && !componentwise.is_vector() && self.rng.bool() {
            let above =
                Expr::number(value.ty, (to.least() - 1).max(-1 << 30)).apply(Less, value.clone());
            let fits = above.apply(AndThen, value.by(Less, to.greatest() + 1));
            fits.choose(value.cast(componentwise), self.constant(componentwise))
        } else if from.scalar.is_real() || self.one_in(5) {
            value.unary(Unary::Saturate, componentwise)
        } else {
            value.cast(componentwise)
        };
        if value.ty == ty { value } else { Expr::new(ty, Form::Compose(vec![value])) }
    }

    pub fn comparison(&mut self, scope: &Scope, ty: Type, depth: u32) -> Expr {
        let operator = self.pick(&[Less, Less, LessEqual, LessEqual, Equal, NotEqual]);
        self.value(scope, ty, depth).apply(operator, self.value(scope, ty, depth))
    }

    fn leaf(&mut self, scope: &Scope, ty: Type) -> Expr {
        let alike = Vec::from_iter(self.variables.iter().filter(|it| it.ty == ty).map(Place::load));
        let value = match self.rng.u32(..14) {
            0 => self.uniform(scope, 0),
            1 => self.constant(ty),
            2 if !scope.counters.is_empty() => self.pick(&scope.counters),
            3 if !self.counters.is_empty() => self.rng.choice(&self.counters).unwrap().load(),
            4 => Expr::query(UINT, Query::GlobalId, self.rng.usize(..3)),
            5 if self.has_barriers => Expr::query(UINT, Query::LocalId, self.rng.usize(..3)),
            6 if !self.pointers.is_empty() => {
                self.rng.choice(&self.pointers).unwrap().element(0).load()
            }
            2..=10 if !alike.is_empty() => self.pick(&alike),
            _ => self.variable().load(),
        };
        self.convert(value, ty)
    }

    pub fn value(&mut self, scope: &Scope, ty: Type, depth: u32) -> Expr {
        let Some(below) = depth.checked_sub(1) else { return self.leaf(scope, ty) };
        let is_real = ty.scalar.is_real();
        let value = match self.rng.u32(..if ty.is_vector() { 44 } else { 26 }) {
            0..=4 => self.leaf(scope, ty),
            5..=8 => self.input(scope, ty, depth),
            9 => self.own_element(scope).load(),
            10 | 11 if self.constructs.structs => self.member(scope).load(),
            12 => {
                let other = self.some_type();
                self.value(scope, other, below)
            }
            13 => self.comparison(scope, ty, below),
            14 => {
                let condition = self.leaf(scope, UINT).by(And, 2);
                condition.choose(self.value(scope, ty, below), self.value(scope, ty, below))
            }
            15 => {
                let operations = match is_real {
                    true => [Unary::Negate, Unary::Fabs, Unary::Floor, Unary::Sqrt],
                    false => [Unary::Complement, Unary::Complement, Unary::Clz, Unary::Popcount],
                };
                let (operation, value) = (self.pick(&operations), self.value(scope, ty, below));
                if operation == Unary::Sqrt { value.unary(Unary::Fabs, ty) } else { value }
                    .unary(operation, ty)
            }
            26.. => self.vector(scope, ty, below),
            // A product that is denormal or zero, scaled up again.
            21 if ty.scalar == Scalar::Float && self.one_in(3) => {
                let [down, up] = [1e-39, 1e38]
                    .map(|by| Expr::new(ty, Form::Constant(ty.scalar.encode_real(by))));
                self.value(scope, ty, below).apply(Mul, down).apply(Mul, up)
            }
            _ => {
                let operator = match (is_real, self.one_in(6)) {
                    (true, _) => self.pick(&[Add, Sub, Mul, Mul, Div]),
                    (false, true) => self.pick(&[AddSat, SubSat, MulHi, Rotate]),
                    (false, false) => {
                        self.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Div, Rem, Min, Max])
                    }
                };
                let (left, right) = (self.value(scope, ty, below), self.value(scope, ty, below));
                self.safely(operator, left, right)
            }
        };
        self.convert(value, ty)
    }

    /// What only vectors have.
    fn vector(&mut self, scope: &Scope, ty: Type, depth: u32) -> Expr {
        let first = self.value(scope, ty, depth);
        match self.rng.u32(..5) {
            0 => {
                first.swizzle((0..ty.components).map(|_| self.rng.usize(..ty.components)).collect())
            }
            1 => {
                let kept = ty.components / 2;
                let rest = self.value(scope, ty.scalar.times(ty.components - kept), 0);
                Expr::new(ty, Form::Compose(vec![rest, first.swizzle((0..kept).rev().collect())]))
            }
            2 => self.comparison(scope, ty, 0).choose(first, self.value(scope, ty, 0)),
            _ => {
                let signs = if self.rng.bool() {
                    self.comparison(scope, ty, 0)
                } else {
                    self.value(scope, ty.truth(), 0)
                };
                Expr::new(ty, Form::Select(signs, first, self.value(scope, ty, 0)))
            }
        }
    }

    /// Changes a place in a way that keeps its old value visible.
    pub fn mix_into(&mut self, place: &Place, value: Expr) -> Statement {
        let value = self.convert(value, place.ty);
        let mixed = match place.ty.scalar.is_real() {
            true => place.load().apply(self.pick(&[Add, Sub]), value),
            false if self.one_in(5) => place.load().apply(Mul, value.by(Or, 1)).by(Add, 1),
            false => place.load().apply(self.pick(&[Add, Xor, Add, Sub]), value),
        };
        // Records reach memory as they are.
        let is_seen = place.space == Space::Records || !place.path.is_empty();
        place.set(if is_seen { without_nan(mixed) } else { mixed })
    }

    /// Lets a value be seen in some variable.
    pub fn observe(&mut self, value: Expr) -> Statement {
        let alike = self.variables.iter().find(|variable| variable.ty == value.ty).cloned();
        match alike {
            Some(variable) => self.mix_into(&variable, value),
            None => self.mix_into(&self.variables[0].clone(), digest([value])),
        }
    }

    pub fn update(&mut self, scope: &Scope) -> Block {
        // The later variables have the kernel's own types.
        let number =
            self.rng.usize(..self.variables.len()).max(self.rng.usize(..self.variables.len()));
        let mut place = self.variables[number].clone();
        let (Type { scalar, components }, mut block) = (place.ty, vec![]);
        if components > 1 && self.one_in(3) {
            let (component, half) = (self.rng.usize(..components), components / 2);
            place = match components >= 4 && self.rng.bool() {
                true => {
                    place.then(scalar.times(half), Step::Member("hi".into(), half * scalar.bytes()))
                }
                false => place.then(
                    scalar.times(1),
                    Step::Member(format!("s{component:x}"), component * scalar.bytes()),
                ),
            };
            block.push(Statement::Note(Feature::ComponentStore));
        }
        let value = self.value(scope, place.ty, 2);
        block.push(self.mix_into(&place, value));
        block
    }

    /// Signed arithmetic that would overflow in some work-items, but for a test. LLVM computes it
    /// for all of them, and then chooses.
    pub fn guarded_update(&mut self, scope: &Scope) -> Block {
        let ty = self.pick(&[INT, INT, Scalar::Long.times(1)]);
        let (least, greatest) = (ty.scalar.least(), ty.scalar.greatest());
        let operand = self.declare(ty, "x");
        let (first, step) = match self.rng.bool() {
            true => (self.input(scope, ty, 0), self.rng.i128(greatest / 4..greatest)),
            false => (self.index(scope, ty, 1).by(Add, greatest - 40), self.rng.i128(1..40)),
        };
        let x = operand.load();
        let (fits, result) = match self.rng.u32(..4) {
            0 => {
                (Expr::number(ty, least + step).apply(LessEqual, x.clone()), x.by(SignedSub, step))
            }
            1 => {
                let above = Expr::number(ty, least / 3).apply(Less, x.clone());
                (above.apply(AndThen, x.by(Less, greatest / 3)), x.by(SignedMul, 3))
            }
            _ => (x.by(LessEqual, greatest - step), x.by(SignedAdd, step)),
        };
        let other = self.value(scope, ty, 0);
        let guarded = match self.rng.u32(..4) {
            0 => vec![self.observe(fits.choose(result, other))],
            1 => vec![Statement::when(fits, vec![self.observe(result)])],
            2 => vec![self.observe(fits.apply(AndThen, other.apply(Less, result)))],
            _ => {
                let both = fits.apply(AndThen, result.apply(Less, other));
                vec![Statement::when(both, self.update(scope))]
            }
        };
        [vec![Statement::Note(Feature::GuardedOverflow), operand.set(first)], guarded].concat()
    }
}
