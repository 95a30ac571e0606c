//! Turns the marks of an emitted module into debug information.

use super::{DIMENSIONS, DebugInfo, Frame, IDS, STATEMENT};
use crate::llvm::{
    self, BasicBlock, Builder, DW_OP_DEREF, DW_OP_PLUS_UCONST, DebugBuilder, Location, Metadata,
    Module, Opcode, Ty, Val,
};
use coprthr_ir::{Map, Set};
use std::iter::successors;

struct Describer<'a> {
    info: &'a DebugInfo,
    frame: &'a Frame,
    out: &'a DebugBuilder,
    /// A place on the stack, with the address of the current work-item's frame.
    slot: Val,
    /// How often each statement has been seen.
    copies: Map<Location, usize>,
    /// By the scope and the caller in the source, and the number of the copy.
    blocks: Map<(Metadata, Option<Location>, usize), Metadata>,
}

impl DebugInfo {
    pub fn describe(&self, module: &Module) {
        module.set_compile_units(&self.units);
        let out = DebugBuilder::new(module);
        for function in llvm::definitions(module) {
            let marks = Vec::from_iter(function.instructions().into_iter().filter(is_mark));
            let Some(&first) = marks.first() else { continue };
            let (at, frame) = self.statement(first);
            let subprogram =
                successors(Some(at), |at| at.caller()).last().unwrap_or(at).subprogram();
            function.set_subprogram(subprogram);
            let slot = track_frame(function, &marks, self.word_bytes as u32);
            let (copies, blocks) = Default::default();
            let mut describer = Describer { info: self, frame, out: &out, slot, copies, blocks };
            describer.locate(&put_in_order(function), subprogram);
            for &(variable, at, word) in &frame.private {
                out.declare(variable, at, slot, &mut self.steps_to_variable(word));
            }
            marks.into_iter().for_each(Val::erase);
        }
    }

    fn statement(&self, mark: Val) -> (Location, &Frame) {
        let number = mark.operand(0).as_int().expect("no two marks are merged");
        let (at, frame) = self.statements[number as usize];
        (at, &self.frames[frame])
    }

    fn steps_to_word(&self, word: u64) -> Vec<u64> {
        vec![DW_OP_DEREF, DW_OP_PLUS_UCONST, word * self.word_bytes]
    }

    fn steps_to_variable(&self, word: u64) -> Vec<u64> {
        [self.steps_to_word(word), vec![DW_OP_DEREF]].concat()
    }
}

fn is_mark(instruction: &Val) -> bool {
    instruction.callee_name().as_deref() == Some(STATEMENT)
}

/// A debugger stops before a statement's first instruction, so the slot is set as soon as the frame
/// is known. Setting it again at each mark gives every statement an instruction.
fn track_frame(function: Val, marks: &[Val], align: u32) -> Val {
    let (out, start) = (Builder::new(), function.blocks()[0].instructions()[0]);
    out.insert_before(start);
    let slot = out.alloca(Ty::pointer(), align);
    let mut known = Set::default();
    let is_code = |next: &Val| !next.is_instruction(Opcode::LLVMPHI);
    for mark in marks {
        let frame = mark.operand(1);
        let first =
            known.insert(frame).then(|| match frame.is_constant() || frame.is_parameter() {
                true => start,
                false => frame.next_instruction(),
            });
        let first = successors(first, |it| Some(it.next_instruction())).find(is_code);
        for before in first.into_iter().chain([mark.next_instruction()]) {
            out.insert_before(before);
            out.store(slot, frame, align).set_volatile(true);
        }
    }
    slot
}

/// Puts each block after those that lead to it, since a breakpoint goes to a line's lowest address.
fn put_in_order(function: Val) -> Vec<BasicBlock> {
    let entry = function.blocks()[0];
    let (mut order, mut seen) = (vec![], Set::from_iter([entry]));
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order.windows(2).for_each(|pair| pair[1].move_after(pair[0]));
    order
}

impl Describer<'_> {
    /// A block without a mark is part of a built-in, or of a loop over work-items.
    fn locate(&mut self, blocks: &[BasicBlock], subprogram: Metadata) {
        let mut current = Location::new(0, 0, subprogram, None);
        for instructions in blocks.iter().map(|block| block.instructions()) {
            if instructions.iter().any(is_mark) {
                current = Location::new(0, 0, current.scope(), current.caller());
            }
            for instruction in instructions {
                if is_mark(&instruction) {
                    current = self.in_own_block(self.info.statement(instruction).0);
                }
                instruction.set_location(current);
            }
        }
    }

    /// gdb breaks on a line once in each block, so each copy of a statement needs its own.
    fn in_own_block(&mut self, at: Location) -> Location {
        let copy = *self.copies.entry(at).and_modify(|copies| *copies += 1).or_default();
        let key = (at.scope(), at.caller(), copy);
        if !self.blocks.contains_key(&key) {
            self.blocks.insert(key, self.new_block(at));
        }
        Location::new(at.line(), at.column(), self.blocks[&key], at.caller())
    }

    /// With all that the work-item can see from anywhere.
    fn new_block(&self, at: Location) -> Metadata {
        let (Self { info, frame, out, slot, .. }, block) = (self, self.out.block(at));
        let inside = Location::new(at.line(), at.column(), block, at.caller());
        let declare = |name: &str, ty, mut steps: Vec<u64>| {
            out.declare(out.variable(block, name, ty), inside, *slot, &mut steps)
        };
        for (name, ty, word) in &frame.shared {
            declare(name, *ty, info.steps_to_variable(*word));
        }
        for (number, id) in (0..).zip(IDS).filter(|_| frame.has_ids) {
            let ty = out.sizes(8 * info.word_bytes, DIMENSIONS);
            let steps = info.steps_to_word(number * u64::from(DIMENSIONS));
            declare(&format!("__{}", id.name()), ty, steps);
        }
        block
    }
}
