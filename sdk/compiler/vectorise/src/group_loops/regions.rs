//! The order in which a group's regions run.

use super::Emitter;
use crate::passes::states::{
    self, FIRST_STATE, ItemStates, LEADER_STATE, LEFT_WAITING, NEXT_REGION, REGION_SHIFT,
    ROUND_BITS,
};
use coprthr_ir::{Arith, Block, Call, Exit, Op, Query, Type, Value, Variable};

impl Emitter<'_> {
    pub(super) fn regions(&mut self) {
        for func in self.entry.arrangement.regions.iter().map(|region| &region.func) {
            for inst in func.placed().map(|value| &func[value]) {
                if let Op::Publish(number) = inst.op {
                    self.published(number, func[inst.args[0]].ty);
                }
            }
        }
        let starts: Vec<Block> =
            self.entry.arrangement.regions.iter().map(|_| self.out.func.add_block()).collect();
        let finished = self.out.func.add_block();
        match &self.entry.arrangement.states {
            None => self.convergent_order(&starts, finished),
            Some(states) => self.in_rounds(states, &starts, finished),
        }
        self.out.switch_to(finished);
    }

    fn published(&mut self, number: u32, ty: Type) -> Variable {
        *self.bindings.published.entry(number).or_insert_with(|| {
            let zero = self.out.constant(ty, 0);
            self.out.variable(zero)
        })
    }

    /// `shared` gives each shared value, before any work-item publishes the next ones.
    fn region(&mut self, number: usize, shared: impl Fn(&mut Self, u32, Type) -> Value) {
        let func = &self.entry.arrangement.regions[number].func;
        for inst in &func.insts {
            if let Op::Shared(which) = inst.op {
                let value = shared(self, which, inst.ty);
                self.bindings.leaves.insert((inst.op, inst.ty), value);
            }
        }
        self.work_items(number);
    }

    fn last_published(&mut self, number: u32, ty: Type) -> Value {
        let variable = self.published(number, ty);
        self.out.get(variable)
    }

    /// The whole group goes from each region to the one that it names.
    fn convergent_order(&mut self, starts: &[Block], finished: Block) {
        let next = self.published(NEXT_REGION, Type::I32);
        self.out.finish_block(Exit::Jump(starts[0]));
        for (number, &start) in starts.iter().enumerate() {
            self.out.switch_to(start);
            self.out.set_constant(next, 0);
            self.region(number, Self::last_published);
            for &successor in &self.entry.arrangement.regions[number].successors {
                let chosen = self.out.get(next);
                let elsewhere = self.out.with_constant(Arith::Ne, chosen, successor as i64);
                self.out.continue_if(elsewhere, starts[successor]);
            }
            self.out.finish_block(Exit::Jump(finished));
        }
    }

    /// As [`states`] describes.
    fn in_rounds(&mut self, states: &ItemStates, starts: &[Block], finished: Block) {
        let [arrived, left_waiting] =
            [NEXT_REGION, LEFT_WAITING].map(|number| self.published(number, Type::I32));
        let (first, zero) = (self.out.constant(Type::I32, FIRST_STATE), self.out.size(0));
        let [state, round, leader] = [first, first, zero].map(|value| self.out.variable(value));
        let [after_pass, search] = [(); 2].map(|()| self.out.func.add_block());
        let load = |this: &mut Self, offset: u64, ty: Type| {
            let [memory, slots] =
                [Query::PrivateMemory, Query::Slots].map(|query| this.answer(query, 0));
            let place = [memory, slots, this.out.get(leader)];
            states::load_at(&mut this.out, place, offset, ty)
        };
        self.out.finish_block(Exit::Jump(starts[0]));
        for (number, &start) in starts.iter().enumerate() {
            self.out.switch_to(start);
            self.region(number, |this, which, ty| match states.matched.get(&which) {
                Some(&offset) => load(this, offset, ty),
                None if which == LEADER_STATE => this.out.get(state),
                None => this.last_published(which, ty),
            });
            self.out.finish_block(Exit::Jump(after_pass));
        }

        self.out.switch_to(after_pass);
        let is_round_over = self.take_flag(left_waiting, Arith::Eq);
        self.out.continue_if(is_round_over, search);
        let any_arrived = self.take_flag(arrived, Arith::Ne);
        self.out.continue_if(any_arrived, finished);
        self.check_stops();
        let ended = self.out.get(round);
        let next = self.out.with_constant(Arith::Xor, ended, ROUND_BITS);
        self.out.set(round, next);
        self.out.set(leader, zero);

        // Some work-item waits, and none before the last leader of this round, so the search ends.
        self.out.enter(search);
        let (found, wanted) = (load(self, states.offset, Type::I32), self.out.get(round));
        let common = self.out.pure(Arith::And, &[found, wanted]);
        let (is_passed, chosen) =
            (self.out.with_constant(Arith::Eq, common, 0), self.out.func.add_block());
        self.out.continue_if(is_passed, chosen);
        let slot = self.out.get(leader);
        let slot = self.out.with_constant(Arith::Add, slot, 1);
        self.out.set(leader, slot);
        self.out.finish_block(Exit::Jump(search));

        self.out.switch_to(chosen);
        self.out.set(state, found);
        let region = self.out.with_constant(Arith::LShr, found, REGION_SHIFT);
        self.jump_to(region, 1, &starts[1..]);
    }

    /// Compares a flag with 0, and clears it.
    fn take_flag(&mut self, flag: Variable, compare: Arith) -> Value {
        let value = self.out.get(flag);
        self.out.set_constant(flag, 0);
        self.out.with_constant(compare, value, 0)
    }

    /// Goes to `targets[number - first]`, by a binary search.
    fn jump_to(&mut self, number: Value, first: usize, targets: &[Block]) {
        if let &[only] = targets {
            return self.out.finish_block(Exit::Jump(only));
        }
        let (low, high) = targets.split_at(targets.len() / 2);
        let middle = first + low.len();
        let (is_low, upper) =
            (self.out.with_constant(Arith::ULt, number, middle as i64), self.out.func.add_block());
        self.out.continue_if(is_low, upper);
        self.jump_to(number, first, low);
        self.out.switch_to(upper);
        self.jump_to(number, middle, high);
    }

    fn check_stops(&mut self) {
        let Some(callee) = self.entry.stops_callee else { return };
        let callee = self.out.func.leaf(callee, Type::PTR);
        let mut args =
            [Query::Launch, Query::PrivateMemory].map(|query| self.answer(query, 0)).to_vec();
        args.extend([0, 1, 2].map(|dim| self.answer(Query::GroupId, dim)));
        let call = Call { variadic_after: None, pure: false };
        self.out.call(call, self.out.func.size_type(), callee, &args);
    }
}
