//! Partial linearisation: walks the scopes, keeping uniform branches and masking divergent ones.

use super::Widener;
use crate::analysis::idle::idle_side;
use coprthr_ir::analysis::rare::is_rare;
use coprthr_ir::analysis::structure::Node;
use coprthr_ir::{Across, Arith, Block, Exit, Op, Type, Value, Variable};

/// Records whether control has been sent to a block that comes later in the walk.
#[derive(Clone, Copy)]
pub(super) enum Gate {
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
                self.prepare_entry(block);
            }
        }
        let done = match node {
            Node::Block(block) => self.block(block),
            Node::Loop(header) => {
                self.whole_loop(header);
                vec![]
            }
        };
        for &child in children.iter().filter(|child| !done.contains(&child.first_block())) {
            self.if_reached(child);
        }
    }

    pub(super) fn mask(&self, block: Block) -> Value {
        self.masks[&self.shapes.mask_owner(block)]
    }

    pub(super) fn across(&mut self, across: Across, mask: Value) -> Value {
        self.out.emit(Op::Across(across), Type::BOOL, &[mask])
    }

    /// Leaves the step to other code unless `condition` holds.
    pub(super) fn give_up_unless(&mut self, condition: Value) {
        let condition = self.out.pure(Arith::Likely, &[condition]);
        self.out.continue_if(condition, self.give_up);
        self.may_give_up = true;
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
        if self.shapes.structure.inevitable_after(Node::Block(block)).is_none() {
            let owns_mask = self.shapes.mask_owner(block) == block;
            let none =
                self.out.constant(Type::BOOL.with_lanes(if owns_mask { self.lanes } else { 1 }), 0);
            let variable = self.out.variable(none);
            self.gates
                .insert(block, if owns_mask { Gate::Mask(variable) } else { Gate::Flag(variable) });
        }
        for phi in self.func.phis(block) {
            self.phi_cell(phi).clear(self.out);
        }
    }

    fn if_reached(&mut self, node: Node) {
        let Node::Block(block) = node else { return self.node(node) };
        let reached = match self.gates.get(&block) {
            None => return self.node(node),
            Some(&Gate::Flag(flag)) => self.out.get(flag),
            Some(&Gate::Mask(variable)) => {
                let mask = self.out.get(variable);
                self.masks.insert(block, mask);
                self.across(Across::Any, mask)
            }
        };
        let after = self.out.func.add_block();
        if is_rare(self.func, self.shapes.structure, block) {
            let (rare, usual) = (self.out.func.add_block(), self.out.not(reached));
            let usual = self.out.pure(Arith::Likely, &[usual]);
            self.out.finish_block(Exit::Branch(usual, [after, rare]));
            self.out.switch_to(rare);
        } else {
            self.out.continue_if(reached, after);
        }
        self.node(node);
        self.out.enter(after);
    }

    /// The latch jumps back, and comes last; so the loop ends when the walk gets past it.
    fn whole_loop(&mut self, header: Block) {
        self.clear_loop_results(header);
        let entering = self.mask(self.shapes.structure.preheader(header));
        let active = self.shapes.loop_diverges(header).then(|| self.out.variable(entering));
        self.headers.insert(header, self.out.enter_new_block());
        if let Some(active) = active {
            self.gates.insert(header, Gate::Mask(active));
            self.masks.insert(header, self.out.get(active));
        }
        self.node(Node::Block(header));
    }

    /// Returns the children that it has emitted itself.
    fn block(&mut self, block: Block) -> Vec<Block> {
        self.instructions(block);
        let mask = self.mask(block);
        match self.func[block].exit {
            Exit::Return(_) => {}
            Exit::Jump(target) => self.jump(block, target),
            Exit::Branch(condition, [taken, other]) if self.shapes.branch_diverges(block) => {
                let condition = self.vector_operand(condition, block);
                let inverse = self.out.not(condition);
                for (target, side) in [(taken, condition), (other, inverse)] {
                    let lanes = self.out.pure(Arith::And, &[mask, side]);
                    self.send(target, lanes);
                }
            }
            Exit::Branch(condition, targets) => {
                return self.uniform_branch(block, condition, targets);
            }
        }
        vec![]
    }

    fn uniform_branch(
        &mut self,
        block: Block,
        condition: Value,
        targets: [Block; 2],
    ) -> Vec<Block> {
        let assumed =
            self.shapes.assumes_lanes_agree(block).then(|| self.vector_operand(condition, block));
        let condition = match assumed {
            Some(lanes) => self.across(Across::All, lanes),
            None => self.operand(condition, block).first_lane(),
        };
        let children = self.shapes.structure.children(Node::Block(block));
        let is_child = |target: &Block| children.contains(&Node::Block(*target));
        let idle = assumed.and_then(|_| idle_side(self.shapes, block));
        self.either(condition, |this, side| {
            if let Some(lanes) = assumed.filter(|_| !side) {
                let some = this.across(Across::Any, lanes);
                let none = this.out.not(some);
                this.give_up_unless(none);
            }
            if let Some(done) = this.bindings.row_is_done.filter(|_| idle == Some(side)) {
                let yes = this.out.constant(Type::BOOL, 1);
                this.out.set(done, yes);
            }
            let target = targets[usize::from(!side)];
            if is_child(&target) {
                this.node(Node::Block(target))
            } else {
                this.send(target, this.mask(block))
            }
        });
        targets.into_iter().filter(is_child).collect()
    }

    fn jump(&mut self, from: Block, to: Block) {
        let mask = self.mask(from);
        let partial = self.shapes.join_diverges(to).then_some(mask);
        // All are read before any is written, since one phi's input may be a loop's result.
        let incoming: Vec<_> = self
            .func
            .phis(to)
            .map(|phi| (phi, self.operand(self.func[phi].incoming(from), from)))
            .collect();
        for (phi, value) in incoming {
            let cell = self.phi_cell(phi);
            self.write(cell, value, partial);
        }
        if self.shapes.structure.cfg.is_back_edge(from, to) {
            if let Some(&Gate::Mask(active)) = self.gates.get(&to) {
                self.out.set(active, mask);
            }
            self.out.finish_block(Exit::Jump(self.headers[&to]));
            let unreachable = self.out.func.add_block();
            self.out.switch_to(unreachable);
        } else {
            self.send(to, mask);
        }
    }

    fn send(&mut self, to: Block, lanes: Value) {
        match self.gates.get(&to) {
            None => {}
            Some(&Gate::Flag(flag)) => {
                let yes = self.out.constant(Type::BOOL, 1);
                self.out.set(flag, yes);
            }
            Some(&Gate::Mask(variable)) => {
                let earlier = self.out.get(variable);
                let all = self.out.pure(Arith::Or, &[earlier, lanes]);
                self.out.set(variable, all);
            }
        }
    }
}
