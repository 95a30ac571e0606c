//! Partial linearisation: walks the scopes, keeping uniform branches and masking divergent ones.

use super::Widener;
use crate::analysis::idle::idle_side;
use coprthr_ir::analysis::cold::is_cold;
use coprthr_ir::analysis::structure::Node;
use coprthr_ir::{Arith, Block, CrossLane, Exit, Op, Type, Value, Variable};

/// Records whether control has been sent to a block that comes later in the walk.
#[derive(Clone, Copy)]
pub(super) enum Predicate {
    /// All lanes of the block's mask owner go there, or none.
    Flag(Variable),
    /// The lanes that go there.
    Mask(Variable),
}

impl Widener<'_> {
    pub(super) fn node(&mut self, node: Node) {
        let structure = self.shapes.structure;
        let children = structure.children(node);
        for &child in children {
            if let Node::Block(block) = child {
                self.each(|this| this.prepare_entry(block));
            }
        }
        let done = match node {
            Node::Block(block) => self.block(block),
            Node::Loop(header) if self.shapes.loop_diverges(header) => {
                self.each(|this| this.whole_loop(header));
                vec![]
            }
            Node::Loop(header) => {
                self.whole_loop(header);
                vec![]
            }
        };
        for &child in children.iter().filter(|child| !done.contains(&child.first_block())) {
            match child {
                Node::Block(block) if !self.shapes.has_entry_mask(block) => {
                    self.each(|this| this.if_reached(child))
                }
                _ => self.if_reached(child),
            }
        }
    }

    pub(super) fn mask(&self, block: Block) -> Value {
        self.own.masks[&self.shapes.mask_owner(block)]
    }

    pub(super) fn cross_lane(&mut self, cross_lane: CrossLane, mask: Value) -> Value {
        self.out.emit(Op::CrossLane(cross_lane), Type::BOOL, &[mask])
    }

    /// Leaves the work-items to the next kind of step unless `condition` holds.
    pub(super) fn side_exit_unless(&mut self, condition: Value) {
        let condition = self.out.pure(Arith::Likely, &[condition]);
        self.out.continue_if(condition, self.side_exit);
        self.has_side_exit = true;
    }

    /// Runs `arm` for true and for false, on the two sides of a branch.
    pub(super) fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        let [taken, other, after] = [(); 3].map(|()| self.out.func.add_block());
        self.out.finish_block(Exit::Branch(condition, [taken, other]));
        for (block, side) in [(taken, true), (other, false)] {
            self.out.switch_to(block);
            arm(self, side);
            self.out.enter(after);
        }
    }

    fn prepare_entry(&mut self, block: Block) {
        if self.shapes.structure.post_dominated_parent(Node::Block(block)).is_none() {
            let owns_mask = self.shapes.mask_owner(block) == block;
            let none =
                self.out.constant(Type::BOOL.with_lanes(if owns_mask { self.lanes } else { 1 }), 0);
            let variable = self.out.variable(none);
            self.own.predicates.insert(
                block,
                if owns_mask { Predicate::Mask(variable) } else { Predicate::Flag(variable) },
            );
        }
        for phi in self.func.phis(block) {
            self.phi_variable(phi).clear(self.out);
        }
    }

    fn if_reached(&mut self, node: Node) {
        let Node::Block(block) = node else { return self.node(node) };
        let reached = match self.own.predicates.get(&block) {
            None => return self.node(node),
            Some(&Predicate::Flag(flag)) => self.out.get(flag),
            Some(&Predicate::Mask(variable)) => {
                let mask = self.out.get(variable);
                self.own.masks.insert(block, mask);
                self.cross_lane(CrossLane::Any, mask)
            }
        };
        let after = self.out.func.add_block();
        if is_cold(self.func, self.shapes.structure, block) {
            let (cold, usual) = (self.out.func.add_block(), self.out.not(reached));
            let usual = self.out.pure(Arith::Likely, &[usual]);
            self.out.finish_block(Exit::Branch(usual, [after, cold]));
            self.out.switch_to(cold);
        } else {
            self.out.continue_if(reached, after);
        }
        self.node(node);
        self.out.enter(after);
    }

    /// The latch jumps back, and comes last; so the loop ends when the walk gets past it.
    fn whole_loop(&mut self, header: Block) {
        self.each(|this| this.clear_loop_results(header));
        let entering = self.mask(self.shapes.structure.preheader(header));
        let active = self.shapes.loop_diverges(header).then(|| self.out.variable(entering));
        self.headers.insert(header, self.out.enter_new_block());
        if let Some(active) = active {
            self.own.predicates.insert(header, Predicate::Mask(active));
            self.own.masks.insert(header, self.out.get(active));
        }
        self.node(Node::Block(header));
    }

    /// Returns the children that it has emitted itself.
    fn block(&mut self, block: Block) -> Vec<Block> {
        self.instructions(block);
        match self.func[block].exit {
            Exit::Return(_) => {}
            Exit::Jump(target) => self.jump(block, target),
            Exit::Branch(condition, targets) if self.shapes.branch_diverges(block) => {
                self.each(|this| this.divergent_branch(block, condition, targets))
            }
            Exit::Branch(condition, targets) => {
                return self.uniform_branch(block, condition, targets);
            }
        }
        vec![]
    }

    fn divergent_branch(&mut self, block: Block, condition: Value, [taken, other]: [Block; 2]) {
        let condition = self.vector_operand(condition, block);
        let inverse = self.out.not(condition);
        for (target, side) in [(taken, condition), (other, inverse)] {
            let lanes = self.out.pure(Arith::And, &[self.mask(block), side]);
            self.send(target, lanes);
        }
    }

    fn uniform_branch(
        &mut self,
        block: Block,
        condition: Value,
        targets: [Block; 2],
    ) -> Vec<Block> {
        let mut assumed = vec![];
        if self.shapes.assumes_lanes_agree(block) {
            self.each(|this| assumed.push(this.vector_operand(condition, block)));
        }
        let combined = |this: &mut Self, arith: Arith| {
            assumed.iter().copied().reduce(|left, right| this.out.pure(arith, &[left, right]))
        };
        let condition = match combined(self, Arith::And) {
            Some(lanes) => self.cross_lane(CrossLane::All, lanes),
            None => self.operand(condition, block).first_lane(),
        };
        let children = self.shapes.structure.children(Node::Block(block));
        let is_child = |target: &Block| children.contains(&Node::Block(*target));
        let idle = assumed.first().and_then(|_| idle_side(self.shapes, block));
        self.either(condition, |this, side| {
            if !side && let Some(lanes) = combined(this, Arith::Or) {
                let some = this.cross_lane(CrossLane::Any, lanes);
                let none = this.out.not(some);
                this.side_exit_unless(none);
            }
            if let Some(done) = this.bindings.row_is_done.filter(|_| idle == Some(side)) {
                this.out.set_constant(done, 1);
            }
            let target = targets[usize::from(!side)];
            if is_child(&target) {
                this.node(Node::Block(target))
            } else {
                this.each(|this| this.send(target, this.mask(block)))
            }
        });
        targets.into_iter().filter(is_child).collect()
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.each(|this| this.set_phis(from, to));
        if self.shapes.structure.cfg.is_back_edge(from, to) {
            if let Some(&Predicate::Mask(active)) = self.own.predicates.get(&to) {
                self.out.set(active, self.mask(from));
            }
            self.out.finish_block(Exit::Jump(self.headers[&to]));
            let unreachable = self.out.func.add_block();
            self.out.switch_to(unreachable);
        } else {
            self.each(|this| this.send(to, this.mask(from)));
        }
    }

    fn set_phis(&mut self, from: Block, to: Block) {
        let partial = self.shapes.join_diverges(to).then(|| self.mask(from));
        // All are read before any is written, since one phi's input may be a loop's result.
        let func = self.func;
        let read = |phi: Value| (phi, self.operand(func[phi].incoming(from), from));
        let incoming = Vec::from_iter(func.phis(to).map(read));
        for (phi, value) in incoming {
            let wide = self.phi_variable(phi);
            self.write(wide, value, partial);
        }
    }

    fn send(&mut self, to: Block, lanes: Value) {
        match self.own.predicates.get(&to) {
            None => {}
            Some(&Predicate::Flag(flag)) => {
                self.out.set_constant(flag, 1);
            }
            Some(&Predicate::Mask(variable)) => {
                let earlier = self.out.get(variable);
                let all = self.out.pure(Arith::Or, &[earlier, lanes]);
                self.out.set(variable, all);
            }
        }
    }
}
