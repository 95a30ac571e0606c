//! Branches, loops and calls.

use super::bounds::{Bounds, Facts};
use super::types::Integer;
use super::{Tracer, Value};
use std::fmt;

/// Device functions that may be inside each other. They are inlined, so none can call itself.
const MAX_OPEN_CALLS: usize = 32;

/// Where a `return` goes.
#[derive(Clone, Copy)]
pub struct Call(Value<()>);

impl Tracer<'_> {
    pub fn begin_if(&self, condition: Value<bool>) {
        self.begin(format_args!("if ({condition})"), self.implied_by(condition));
    }

    pub fn begin_else(&self) {
        let [otherwise, then] = self.close();
        self.begin(format_args!("else"), [then, otherwise]);
    }

    /// `&&` if it `needs_both`, and otherwise `||`.
    pub fn logical(
        &self,
        needs_both: bool,
        left: Value<bool>,
        right: impl FnOnce() -> Value<bool>,
    ) -> Value<bool> {
        let result = self.variable(left);
        self.begin_if(if needs_both { left } else { self.not(left) });
        let right = right();
        self.assign(result, right);
        self.end();
        let (side, mut facts) = (usize::from(needs_both), <[Facts; 2]>::default());
        facts[side] = [left, right].map(|part| self.implied_by(part)[side].clone()).concat();
        self.0.borrow_mut().knowledge.imply(result.0, facts);
        result
    }

    pub fn begin_loop(&self) {
        self.begin(format_args!("for (;;)"), Default::default());
    }

    /// Returns the loop's variable.
    pub fn begin_for<T: Integer>(
        &self,
        start: Value<T>,
        end: Value<T>,
        is_inclusive: bool,
    ) -> Value<T> {
        let at = self.variable(start);
        if is_inclusive {
            // Counting past the end could wrap.
            let more: Value<bool> = self.define(format_args!("{at} <= {end}"));
            let head = format_args!("for (; {more}; {more} = {at} < {end}, {at} += {more})");
            self.begin(head, Default::default());
        } else {
            self.begin(format_args!("for (; {at} < {end}; {at}++)"), Default::default());
        }
        let (least, most) = (self.bounds(start).0, self.bounds(end).1 - i128::from(!is_inclusive));
        self.knowing(self.variable(at), Some(Bounds(least, most.max(least)).into()))
    }

    pub fn break_unless(&self, condition: Value<bool>) {
        self.begin_if(self.not(condition));
        self.jump("break");
        self.end();
    }

    /// `break` or `continue`.
    pub fn jump(&self, statement: &str) {
        self.line(format_args!("{statement};"));
        self.0.borrow_mut().knowledge.jump();
    }

    pub fn end(&self) {
        self.close();
    }

    /// `None` if the function is not to be traced, and the loop then does not run.
    pub fn begin_call(&self, name: &str) -> Option<Call> {
        let mut trace = self.0.borrow_mut();
        if trace.open_calls == MAX_OPEN_CALLS {
            trace.refusal.get_or_insert(format!(
                "the device function `{name}` calls itself, or is over {MAX_OPEN_CALLS} calls deep; use a loop"
            ));
        }
        trace.refusal.is_none().then(|| trace.open_calls += 1)?;
        drop(trace);
        self.begin(format_args!(""), Default::default());
        Some(Call(self.fresh()))
    }

    pub fn leave(&self, Call(label): Call) {
        self.jump(&format!("goto {label}"));
    }

    pub fn end_call(&self, Call(label): Call) {
        self.end();
        self.line(format_args!("{label}:;"));
        self.0.borrow_mut().open_calls -= 1;
    }

    pub(super) fn implied_by<T>(&self, condition: Value<T>) -> [Facts; 2] {
        self.0.borrow().knowledge.implied_by(condition.0)
    }

    fn begin(&self, head: fmt::Arguments<'_>, sides: [Facts; 2]) {
        self.line(format_args!("{head} {{"));
        self.0.borrow_mut().knowledge.open(sides);
    }

    fn close(&self) -> [Facts; 2] {
        let sides = self.0.borrow_mut().knowledge.close();
        self.line(format_args!("}}"));
        sides
    }
}
