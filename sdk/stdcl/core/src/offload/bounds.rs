//! What is known of a loop's integers before it runs, so that its checks can be made on the host.

use std::collections::HashMap;

/// The least and the greatest value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds(pub i128, pub i128);

#[derive(Clone, Copy, Debug)]
pub struct Known {
    pub bounds: Bounds,
    /// The value is the iteration's number times `step`, plus something within `rest`.
    pub step: i128,
    pub rest: Bounds,
    /// Another value, and what this one adds to it.
    pub origin: Option<(usize, i128)>,
}

/// Values, each with bounds that it keeps.
pub type Facts = Vec<(usize, Bounds)>;

/// Only values that are never assigned to have an entry.
#[derive(Default)]
pub struct Knowledge {
    values: HashMap<usize, Known>,
    /// What follows from a condition if it is false, and if it is true.
    conditions: HashMap<usize, [Facts; 2]>,
    /// Those that hold at this point of the code.
    facts: Facts,
    blocks: Vec<Block>,
}

struct Block {
    earlier_facts: usize,
    /// What holds where it is skipped, and where it is not.
    sides: [Facts; 2],
    has_jumped: bool,
}

impl Bounds {
    pub fn at(number: i128) -> Self {
        Self(number, number)
    }

    pub fn point(self) -> Option<i128> {
        (self.0 == self.1).then_some(self.0)
    }

    pub fn has(self, number: i128) -> bool {
        (self.0..=self.1).contains(&number)
    }

    pub fn covers(self, other: Self) -> bool {
        self.has(other.0) && self.has(other.1)
    }

    /// Of an operation whose extremes are at the corners.
    pub fn combine(self, other: Self, operation: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let corners = [(self.0, other.0), (self.0, other.1), (self.1, other.0), (self.1, other.1)];
        corners.into_iter().try_fold(Self(i128::MAX, i128::MIN), |all, (left, right)| {
            operation(left, right).map(|result| Self(all.0.min(result), all.1.max(result)))
        })
    }

    /// Code in which nothing is left never runs, so any bounds will do.
    fn within(self, other: Self) -> Self {
        let least = self.0.max(other.0).min(self.1);
        Self(least, self.1.min(other.1).max(least))
    }

    /// What is left of it where `self SYMBOL other` holds.
    fn given(self, symbol: &str, other: Self) -> Self {
        self.within(match symbol {
            "<" => Self(self.0, other.1 - 1),
            "<=" => Self(self.0, other.1),
            ">" => Self(other.0 + 1, self.1),
            ">=" => Self(other.0, self.1),
            "==" => other,
            _ if other.point() == Some(self.0) => Self(self.0 + 1, self.1),
            _ if other.point() == Some(self.1) => Self(self.0, self.1 - 1),
            _ => self,
        })
    }
}

impl From<Bounds> for Known {
    fn from(bounds: Bounds) -> Self {
        Self { bounds, step: 0, rest: bounds, origin: None }
    }
}

impl Known {
    pub fn position(last: u64) -> Self {
        Self { step: 1, rest: Bounds::at(0), ..Bounds(0, last.into()).into() }
    }

    /// The exact result of `+`, `-` or `*` for two values with these numbers.
    pub fn arithmetic(
        symbol: &str,
        [(first, left), (second, right)]: [(usize, Self); 2],
    ) -> Option<Self> {
        let points = (left.bounds.point(), right.bounds.point());
        let (operation, step, origin): (fn(i128, i128) -> Option<i128>, _, _) =
            match (symbol, points) {
                ("+", (start, added)) => {
                    let origin =
                        added.map(|added| (first, added)).or(start.map(|start| (second, start)));
                    (i128::checked_add, left.step.checked_add(right.step), origin)
                }
                ("-", (_, taken)) => (
                    i128::checked_sub,
                    left.step.checked_sub(right.step),
                    taken.map(|it| (first, -it)),
                ),
                (_, (_, Some(factor))) => (i128::checked_mul, left.step.checked_mul(factor), None),
                (_, (Some(factor), _)) => (i128::checked_mul, right.step.checked_mul(factor), None),
                _ => (i128::checked_mul, None, None),
            };
        let bounds = left.bounds.combine(right.bounds, operation)?;
        let (step, rest) =
            step.zip(left.rest.combine(right.rest, operation)).unwrap_or((0, bounds));
        Some(Self { bounds, step, rest, origin })
    }
}

impl Knowledge {
    pub fn has(&self, value: usize) -> bool {
        self.values.contains_key(&value)
    }

    pub fn set(&mut self, value: usize, known: Known) {
        self.values.insert(value, known);
    }

    pub fn of(&self, value: usize, of_type: Bounds) -> Known {
        let known = self.values.get(&value).copied().unwrap_or(of_type.into());
        let facts = self.facts.iter().filter(|(about, _)| *about == value);
        let bounds = facts.fold(known.bounds, |bounds, &(_, fact)| bounds.within(fact));
        let is_plain = known.step == 0 || bounds.point().is_some();
        Known {
            origin: known.origin,
            ..if is_plain { bounds.into() } else { Known { bounds, ..known } }
        }
    }

    /// Notes what follows from `condition`, which compares two values.
    pub fn compare(&mut self, condition: usize, symbol: &str, sides: [(usize, Bounds); 2]) {
        const SYMBOLS: [[&str; 3]; 6] = [
            // Each, its negation, and its mirror image.
            ["<", ">=", ">"],
            ["<=", ">", ">="],
            [">", "<=", "<"],
            [">=", "<", "<="],
            ["==", "!=", "=="],
            ["!=", "==", "!="],
        ];
        let row = |symbol: &str| *SYMBOLS.iter().find(|row| row[0] == symbol).expect("it compares");
        let [(first, left), (second, right)] = sides;
        let follows = |symbol: &str| {
            let direct =
                [(first, left.given(symbol, right)), (second, right.given(row(symbol)[2], left))];
            let of_origin = |&(value, Bounds(least, most)): &(usize, Bounds)| {
                let (origin, added) = self.values.get(&value)?.origin?;
                Some((origin, Bounds(least - added, most - added)))
            };
            direct
                .into_iter()
                .flat_map(|fact| std::iter::successors(Some(fact), of_origin))
                .collect()
        };
        let facts = [follows(row(symbol)[1]), follows(symbol)];
        self.conditions.insert(condition, facts);
    }

    /// If it is false, and if it is true.
    pub fn implied_by(&self, condition: usize) -> [Facts; 2] {
        self.conditions.get(&condition).cloned().unwrap_or_default()
    }

    pub fn imply(&mut self, condition: usize, facts: [Facts; 2]) {
        self.conditions.insert(condition, facts);
    }

    /// For the rest of the open block.
    pub fn assume(&mut self, facts: &Facts) {
        self.facts.extend(facts);
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn open(&mut self, sides: [Facts; 2]) {
        let earlier_facts = self.facts.len();
        self.assume(&sides[1]);
        self.blocks.push(Block { earlier_facts, sides, has_jumped: false });
    }

    pub fn jump(&mut self) {
        self.blocks.last_mut().into_iter().for_each(|block| block.has_jumped = true);
    }

    /// Returns what the block was opened with.
    pub fn close(&mut self) -> [Facts; 2] {
        let Block { earlier_facts, sides, has_jumped } = self.blocks.pop().expect("one is open");
        self.facts.truncate(earlier_facts);
        if has_jumped {
            self.assume(&sides[0]);
        }
        sides
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_bounds() -> impl Iterator<Item = Bounds> + Clone {
        (-2..3).flat_map(|least| (least..3).map(move |most| Bounds(least, most)))
    }

    #[test]
    fn a_condition_never_rules_out_a_value_that_meets_it() {
        type Holds = fn(&i128, &i128) -> bool;
        let tests: [Holds; 6] = [i128::lt, i128::le, i128::gt, i128::ge, i128::eq, i128::ne];
        for (symbol, holds) in ["<", "<=", ">", ">=", "==", "!="].into_iter().zip(tests) {
            for (left, right) in
                all_bounds().flat_map(|left| all_bounds().map(move |it| (left, it)))
            {
                let mut knowledge = Knowledge::default();
                knowledge.compare(0, symbol, [(1, left), (2, right)]);
                for (a, b) in
                    (left.0..=left.1).flat_map(|a| (right.0..=right.1).map(move |b| (a, b)))
                {
                    knowledge.open([
                        vec![],
                        knowledge.implied_by(0)[usize::from(holds(&a, &b))].clone(),
                    ]);
                    let kept =
                        [knowledge.of(1, left).bounds.has(a), knowledge.of(2, right).bounds.has(b)];
                    assert_eq!(kept, [true; 2], "{a} {symbol} {b} in {left:?} and {right:?}");
                    knowledge.close();
                }
            }
        }
    }

    #[test]
    fn arithmetic_covers_every_result_and_keeps_the_step() {
        type Apply = fn(i128, i128) -> i128;
        let operations: [(_, Apply); 3] =
            [("+", |a, b| a + b), ("-", |a, b| a - b), ("*", |a, b| a * b)];
        for ((symbol, apply), other) in
            operations.into_iter().flat_map(|it| all_bounds().map(move |b| (it, b)))
        {
            let result =
                Known::arithmetic(symbol, [(0, Known::position(3)), (1, other.into())]).unwrap();
            for (position, b) in (0..4).flat_map(|a| (other.0..=other.1).map(move |b| (a, b))) {
                let exact = apply(position, b);
                assert!(
                    result.bounds.has(exact) && result.rest.has(exact - result.step * position)
                );
            }
        }
    }
}
