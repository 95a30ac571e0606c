//! What a kernel must compute, worked out statement by statement for all items of a group.

use super::syntax::{
    COUNTERS, Expr, Kernel, OUTPUTS, Operator, PRIVATE_LENGTH, REACH, Statement, VARIABLES,
};
use crate::Range;

#[derive(Debug, PartialEq)]
pub struct Memory {
    pub out: Vec<u32>,
    pub counters: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    Continuing,
    Broken,
    Returned,
}

struct Item {
    local: [usize; 2],
    position: [usize; 2],
    variables: [u32; VARIABLES],
    counters: [u32; 3],
    own: [u32; PRIVATE_LENGTH as usize],
    state: State,
}

struct Group<'a> {
    kernel: &'a Kernel,
    range: Range,
    input: &'a [u32],
    argument: u32,
    memory: &'a mut Memory,
    items: Vec<Item>,
}

impl Memory {
    pub fn new(range: Range) -> Self {
        Self {
            out: vec![u32::MAX; range.global[0] * range.global[1] * OUTPUTS],
            counters: vec![0; COUNTERS as usize],
        }
    }
}

pub fn evaluate(kernel: &Kernel, range: Range, input: &[u32], argument: u32) -> Memory {
    let mut memory = Memory::new(range);
    let grid = |size: [usize; 3], step: [usize; 3]| {
        (0..size[1])
            .step_by(step[1])
            .flat_map(move |y| (0..size[0]).step_by(step[0]).map(move |x| [x, y]))
    };
    for origin in grid(range.global, range.local) {
        let item = |local: [usize; 2]| Item {
            local,
            position: [origin[0] + local[0], origin[1] + local[1]],
            variables: [0, 1, 2, 3],
            counters: [0; 3],
            own: Default::default(),
            state: State::Running,
        };
        let items: Vec<Item> = grid(range.local, [1; 3]).map(item).collect();
        let all: Vec<usize> = (0..items.len()).collect();
        Group { kernel, range, input, argument, memory: &mut memory, items }
            .block(&kernel.body, &all);
    }
    memory
}

impl Group<'_> {
    fn block(&mut self, statements: &[Statement], members: &[usize]) {
        for statement in statements {
            let running: Vec<usize> = members
                .iter()
                .copied()
                .filter(|&at| self.items[at].state == State::Running)
                .collect();
            self.statement(statement, &running);
        }
    }

    fn statement(&mut self, statement: &Statement, members: &[usize]) {
        match statement {
            Statement::If(condition, taken, other) => {
                let (yes, no): (Vec<usize>, Vec<usize>) =
                    members.iter().partition(|&&at| self.value(condition, at) != 0);
                self.block(taken, &yes);
                self.block(other, &no);
            }
            Statement::Loop(depth, trips, body) => {
                let trips: Vec<u32> = members.iter().map(|&at| self.value(trips, at)).collect();
                for counter in 0..trips.iter().copied().max().unwrap_or(0) {
                    let inside: Vec<usize> = members
                        .iter()
                        .zip(&trips)
                        .filter(|&(_, &trips)| counter < trips)
                        .map(|(&at, _)| at)
                        .collect();
                    inside.iter().for_each(|&at| self.items[at].counters[*depth] = counter);
                    self.block(body, &inside);
                    self.resume(members, State::Continuing);
                }
                self.resume(members, State::Broken);
            }
            Statement::Exchange(number, distance) => {
                let board: Vec<u32> =
                    self.items.iter().map(|item| item.variables[*number]).collect();
                members.iter().for_each(|&at| {
                    self.items[at].variables[*number] =
                        board[(at + *distance as usize) % board.len()]
                });
            }
            _ => members.iter().for_each(|&at| self.simple(statement, at)),
        }
    }

    fn resume(&mut self, members: &[usize], from: State) {
        for &at in members {
            if self.items[at].state == from {
                self.items[at].state = State::Running;
            }
        }
    }

    fn simple(&mut self, statement: &Statement, at: usize) {
        match statement {
            Statement::Assign(number, value) => {
                self.items[at].variables[*number] = self.value(value, at)
            }
            Statement::SetPrivate(index, value) => {
                let index = self.value(index, at) % PRIVATE_LENGTH;
                self.items[at].own[index as usize] = self.value(value, at);
            }
            Statement::Output(number, value) => {
                let ([x, y], [width, height, _]) = (self.items[at].position, self.range.global);
                let item = y * width + x;
                let place = if self.kernel.outputs_as_records {
                    item * OUTPUTS + number
                } else {
                    number * width * height + item
                };
                self.memory.out[place] = self.value(value, at);
            }
            Statement::Count(index, value) => {
                let index = (self.value(index, at) % COUNTERS) as usize;
                self.memory.counters[index] =
                    self.memory.counters[index].wrapping_add(self.value(value, at));
            }
            Statement::Break => self.items[at].state = State::Broken,
            Statement::Continue => self.items[at].state = State::Continuing,
            Statement::Return => self.items[at].state = State::Returned,
            Statement::If(..) | Statement::Loop(..) | Statement::Exchange(..) => {
                unreachable!("they concern the whole group")
            }
        }
    }

    fn value(&self, expr: &Expr, at: usize) -> u32 {
        let item = &self.items[at];
        let input = |index: i32| self.input[(REACH as i32 + index) as usize];
        match expr {
            Expr::Constant(value) => *value,
            Expr::Variable(number) => item.variables[*number],
            Expr::Counter(depth) => item.counters[*depth],
            Expr::GlobalId(dim) => (item.position[*dim] + self.range.offset[*dim]) as u32,
            Expr::LocalId(dim) => item.local[*dim] as u32,
            Expr::GroupId => (item.position[0] / self.range.local[0]) as u32,
            Expr::Argument => self.argument,
            Expr::Choose(parts) => {
                self.value(&parts[if self.value(&parts[0], at) != 0 { 1 } else { 2 }], at)
            }
            Expr::Input(index) => input(self.value(index, at) as i32),
            Expr::NarrowInput("char", index) => input((self.value(index, at) as i8).into()),
            Expr::NarrowInput(_, index) => input((self.value(index, at) as u8).into()),
            Expr::Private(index) => item.own[(self.value(index, at) % PRIVATE_LENGTH) as usize],
            Expr::Binary(operator, sides) => {
                apply(*operator, self.value(&sides[0], at), self.value(&sides[1], at))
            }
        }
    }
}

fn apply(operator: Operator, left: u32, right: u32) -> u32 {
    match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Sub => left.wrapping_sub(right),
        Operator::Mul => left.wrapping_mul(right),
        Operator::And => left & right,
        Operator::Or => left | right,
        Operator::Xor => left ^ right,
        Operator::Shl => left.wrapping_shl(right),
        Operator::Shr => left.wrapping_shr(right),
        Operator::Div => left.checked_div(right).unwrap_or(0),
        Operator::Rem => left.checked_rem(right).unwrap_or(0),
        Operator::Less => (left < right).into(),
        Operator::SignedLess => ((left as i32) < right as i32).into(),
        Operator::Equal => (left == right).into(),
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
    }
}
