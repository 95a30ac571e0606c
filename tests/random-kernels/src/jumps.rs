//! Statements as a list with jumps, in which a work-item can stop at a barrier and go on later.

use crate::syntax::{Expr, Jump, Kernel, Statement};

pub enum Instruction<'a> {
    Do(&'a Statement),
    Jump(usize),
    JumpUnless(&'a Expr, usize),
    /// The label of each value, and the one for all others.
    Switch(&'a Expr, Vec<(u64, usize)>, usize),
    Barrier,
    Return,
}

pub struct Code<'a> {
    pub instructions: Vec<Instruction<'a>>,
    /// Where each label stands.
    pub labels: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Option<usize>,
    on_continue: Option<usize>,
}

impl<'a> Code<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let mut code = Self { instructions: vec![], labels: vec![0; kernel.labels] };
        code.block(&kernel.body, Exits::default());
        code.instructions.push(Instruction::Return);
        code
    }

    fn label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn place(&mut self, label: usize) {
        self.labels[label] = self.instructions.len();
    }

    fn block(&mut self, statements: &'a [Statement], exits: Exits) {
        statements.iter().for_each(|statement| self.statement(statement, exits));
    }

    fn statement(&mut self, statement: &'a Statement, exits: Exits) {
        match statement {
            Statement::If(condition, yes, no) => {
                let [other, end] = [self.label(), self.label()];
                self.instructions.push(Instruction::JumpUnless(condition, other));
                self.block(yes, exits);
                self.instructions.push(Instruction::Jump(end));
                self.place(other);
                self.block(no, exits);
                self.place(end);
            }
            Statement::Loop { tests_first, condition, step, body } => {
                let [test, start, next, end] = [(); 4].map(|()| self.label());
                self.instructions.push(Instruction::Jump(if *tests_first { test } else { start }));
                self.place(start);
                self.block(body, Exits { on_break: Some(end), on_continue: Some(next) });
                self.place(next);
                self.block(step, exits);
                self.place(test);
                self.instructions.push(Instruction::JumpUnless(condition, end));
                self.instructions.push(Instruction::Jump(start));
                self.place(end);
            }
            Statement::Switch(selector, cases) => {
                let end = self.label();
                let starts = Vec::from_iter(cases.iter().map(|(value, _)| (*value, self.label())));
                let table = starts.iter().filter_map(|&(value, label)| Some((value?, label)));
                let default = starts.iter().find(|(value, _)| value.is_none());
                let default = default.map_or(end, |&(_, label)| label);
                self.instructions.push(Instruction::Switch(selector, table.collect(), default));
                for ((_, body), (_, label)) in cases.iter().zip(starts) {
                    self.place(label);
                    self.block(body, Exits { on_break: Some(end), ..exits });
                }
                self.place(end);
            }
            Statement::Jump(jump) => self.instructions.push(match jump {
                Jump::Break => Instruction::Jump(exits.on_break.unwrap()),
                Jump::Continue => Instruction::Jump(exits.on_continue.unwrap()),
                Jump::Goto(label) => Instruction::Jump(*label),
                Jump::Return => Instruction::Return,
            }),
            Statement::Label(label) => self.place(*label),
            Statement::Barrier(_) => self.instructions.push(Instruction::Barrier),
            _ => self.instructions.push(Instruction::Do(statement)),
        }
    }
}
