//! Blocks, branches and phis.

use super::Body;
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::operands::Operands;
use crate::output::join;
use crate::types::Type;
use crate::{Id, Map};
use coprthr_abi::spirv::Instruction;
use spirv::{LoopControl, Op};
use std::collections::VecDeque;
use std::fmt::Write;

#[derive(Default)]
pub struct Flow {
    block: Id,
    /// Where instructions go now. One block of SPIR-V may become several.
    label: String,
    /// The blocks that have been reached, each with the edges that lead there: a block and its last label.
    edges: Map<Id, Vec<(Id, String)>>,
    unwritten: VecDeque<Id>,
    /// The metadata of each loop that has any, by its header.
    loops: Map<Id, String>,
}

struct Block<'a> {
    phis: Vec<(Value, &'a Instruction<'a>)>,
    text: String,
}

impl<'a> Body<'a> {
    /// Each block is written after one that leads to it, and so after all that dominate it. Those
    /// that nothing reaches are left out.
    pub(super) fn write_blocks(&mut self, instructions: &'a [Instruction<'a>]) -> Result<String> {
        let mut order = Vec::new();
        let mut unread = Map::default();
        for block in instructions.chunk_by(|_, next| next.opcode != Op::Label as u32) {
            let label = Operands(block[0].operands).word().map_err(|error| error.at(&block[0]))?;
            order.push(label);
            unread.insert(label, &block[1..]);
        }
        self.flow.label = "start".into();
        let entry = self.edge_to(order[0]);
        let mut written = Map::default();
        while let Some(id) = self.flow.unwritten.pop_front() {
            let instructions =
                unread.get(&id).ok_or_else(|| invalid(format!("%{id} is not a label")))?;
            (self.flow.block, self.flow.label) = (id, format!("b{id}"));
            written.insert(id, self.write_block(instructions)?);
        }
        let mut text = String::new();
        for (id, block) in order.into_iter().filter_map(|id| written.remove_entry(&id)) {
            _ = writeln!(text, "b{id}:");
            for (phi, instruction) in block.phis {
                let incoming =
                    self.incoming(id, instruction).map_err(|error| error.at(instruction))?;
                _ = writeln!(text, "{} = phi {} {incoming}", phi.text, phi.ty);
            }
            text += &block.text;
        }
        Ok(format!("start:\n{}br {entry}\n{text}", self.prologue))
    }

    pub(super) fn loop_controls(&mut self, mut operands: Operands) -> Result<()> {
        let [_merge, _continue, controls] = operands.words()?;
        let controls = LoopControl::from_bits_retain(controls);
        let hint = if controls.contains(LoopControl::DONT_UNROLL) {
            "disable"
        } else if controls.contains(LoopControl::UNROLL) {
            "enable"
        } else {
            return Ok(());
        };
        let node = self
            .output
            .node(|own| format!("distinct !{{{own}, !{{!\"llvm.loop.unroll.{hint}\"}}}}"));
        self.flow.loops.insert(self.flow.block, node);
        Ok(())
    }

    /// Writes `if (condition) side(true) else side(false)`.
    pub(super) fn either(
        &mut self,
        condition: &Value,
        side: impl Fn(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let [taken, other, after] = [(); 3].map(|()| self.new_name());
        self.effect(format_args!("br {condition}, label %{taken}, label %{other}"));
        let (mut ty, mut incoming) = (Type::Void, Vec::new());
        for (label, holds) in [(taken, true), (other, false)] {
            self.start_block(label);
            let value = side(self, holds)?;
            incoming.push(format!("[{}, %{}]", value.text, self.flow.label));
            self.effect(format_args!("br label %{after}"));
            ty = value.ty;
        }
        self.start_block(after);
        Ok(match ty {
            Type::Void => Value::zero(&ty),
            _ => self.emit(&ty, format_args!("phi {ty} {}", join(incoming))),
        })
    }

    fn start_block(&mut self, label: String) {
        _ = writeln!(self.text, "{label}:");
        self.flow.label = label;
    }

    fn write_block(&mut self, instructions: &'a [Instruction<'a>]) -> Result<Block<'a>> {
        let mut phis = Vec::new();
        for instruction in instructions {
            let mut write = || {
                let (start, mut operands) = (self.text.len(), Operands(instruction.operands));
                let op = Op::from_u32(instruction.opcode)
                    .ok_or_else(|| unsupported("an instruction"))?;
                let has_ended = self.end_block(op, operands)?;
                if op == Op::Phi {
                    let ty = self.module.ty(operands.word()?)?;
                    self.result = operands.word()?;
                    let phi = Value::new(ty, format!("%{}", self.new_name()));
                    self.values.insert(self.result, phi.clone());
                    phis.push((phi, instruction));
                } else if !has_ended {
                    self.instruction(op, operands)?;
                }
                self.module.budget.spend((self.text.len() - start) as u64).map(|()| has_ended)
            };
            if write().map_err(|error| error.at(instruction))? {
                return Ok(Block { phis, text: std::mem::take(&mut self.text) });
            }
        }
        Err(invalid(format!("the block %{} has no end", self.flow.block)))
    }

    /// Returns whether it is an instruction that ends a block.
    fn end_block(&mut self, op: Op, mut operands: Operands) -> Result<bool> {
        match op {
            Op::Return => self.effect("ret void"),
            Op::Unreachable => self.effect("unreachable"),
            Op::ReturnValue => {
                let value = self.next(&mut operands)?;
                self.effect(format_args!("ret {value}"));
            }
            Op::Branch => self.branch(String::new(), &operands.words::<1>()?),
            Op::BranchConditional => {
                let condition = self.next(&mut operands)?;
                self.branch(format!("{condition}, "), &operands.words::<2>()?);
            }
            Op::Switch => {
                let selector = self.next(&mut operands)?;
                let (default, mut cases) = (self.edge_to(operands.word()?), String::new());
                while !operands.0.is_empty() {
                    let number = operands.number(selector.ty.bits()?)?;
                    _ = write!(
                        cases,
                        " {} {number}, {}",
                        selector.ty,
                        self.edge_to(operands.word()?)
                    );
                }
                self.effect(format_args!("switch {selector}, {default} [{cases} ]"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn branch(&mut self, condition: String, targets: &[Id]) {
        let labels = join(targets.iter().map(|&target| self.edge_to(target)));
        // A loop's header has been written by the time of its back edge, which is where LLVM looks.
        let controls = targets.iter().find_map(|target| self.flow.loops.get(target));
        let controls = controls.map(|node| format!(", !llvm.loop {node}")).unwrap_or_default();
        self.effect(format_args!("br {condition}{labels}{controls}"));
    }

    fn edge_to(&mut self, target: Id) -> String {
        let Flow { block, label, edges, unwritten, .. } = &mut self.flow;
        let edges = edges.entry(target).or_insert_with(|| {
            unwritten.push_back(target);
            Vec::new()
        });
        edges.push((*block, label.clone()));
        format!("label %b{target}")
    }

    /// SPIR-V lists a value for each block that leads here, and LLVM one for each edge.
    fn incoming(&mut self, block: Id, phi: &Instruction) -> Result<String> {
        let values: Map<Id, Id> =
            phi.operands[2..].as_chunks().0.iter().map(|&[value, from]| (from, value)).collect();
        let mut pairs = Vec::new();
        for (from, label) in self.flow.edges[&block].clone() {
            let value =
                values.get(&from).ok_or_else(|| invalid(format!("no value comes from %{from}")))?;
            self.module.budget.spend(label.len() as u64)?;
            pairs.push(format!("[{}, %{label}]", self.value(*value)?.text));
        }
        Ok(join(pairs))
    }
}
