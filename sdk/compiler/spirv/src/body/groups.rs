//! What the work-items of a work-group or a sub-group do together.

use super::Body;
use super::calls::{Argument, signed, unsigned, with_sign};
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::operands::Operands;
use crate::types::{BOOL, I32, Type};
use spirv::{GroupOperation, Op, Scope};

impl Body<'_> {
    pub(super) fn group(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        use Op::*;
        let is_uniform = !format!("{op:?}").starts_with("GroupNonUniform");
        let group = match self.scope(operands.word()?)? {
            Scope::Subgroup => "sub_group",
            Scope::Workgroup if is_uniform => "work_group",
            other => return Err(unsupported(format!("this instruction for the scope {other:?}"))),
        };
        if let Some(name) = arithmetic_name(op) {
            return self.group_arithmetic(op, group, name, operands);
        }
        let kind = if op == GroupNonUniformBallotBitCount {
            Some(read_operation(&mut operands)?)
        } else {
            None
        };
        let values = self.all(operands)?;
        let name = match (op, kind) {
            (GroupAll, _) => "all",
            (GroupAny, _) => "any",
            (GroupBroadcast, _) => "broadcast",
            (GroupNonUniformElect, _) => "elect",
            (GroupNonUniformAll, _) => "non_uniform_all",
            (GroupNonUniformAny, _) => "non_uniform_any",
            (GroupNonUniformAllEqual, _) => "non_uniform_all_equal",
            (GroupNonUniformBroadcast, _) => "non_uniform_broadcast",
            (GroupNonUniformBroadcastFirst, _) => "broadcast_first",
            (GroupNonUniformBallot, _) => "ballot",
            (GroupNonUniformInverseBallot, _) => "inverse_ballot",
            (GroupNonUniformBallotBitExtract, _) => "ballot_bit_extract",
            (GroupNonUniformBallotFindLSB, _) => "ballot_find_lsb",
            (GroupNonUniformBallotFindMSB, _) => "ballot_find_msb",
            (GroupNonUniformShuffle, _) => "shuffle",
            (GroupNonUniformShuffleXor, _) => "shuffle_xor",
            (GroupNonUniformShuffleUp, _) => "shuffle_up",
            (GroupNonUniformShuffleDown, _) => "shuffle_down",
            (GroupNonUniformRotateKHR, _) if values.len() > 2 => "clustered_rotate",
            (GroupNonUniformRotateKHR, _) => "rotate",
            (_, Some(GroupOperation::Reduce)) => "ballot_bit_count",
            (_, Some(GroupOperation::InclusiveScan)) => "ballot_inclusive_scan",
            (_, Some(GroupOperation::ExclusiveScan)) => "ballot_exclusive_scan",
            _ => return Err(unsupported("an instruction")),
        };
        let name = format!("{group}_{name}");
        match (op, &values[..]) {
            (GroupNonUniformAllEqual, [value]) => {
                let mut all = Value::new(&BOOL, true);
                for component in self.components(value) {
                    let word = self.widened(&component)?;
                    let answer = self.built_in(&name, &I32, [unsigned(&word)?]);
                    let answer = self.is_nonzero(&answer);
                    all = self.binary("and", &all, &answer);
                }
                Ok(all)
            }
            (GroupBroadcast, [value, place]) if group == "work_group" => {
                let place = self.resize(place, &self.module.size_type(), false)?;
                let place =
                    self.components(&place).iter().map(unsigned).collect::<Result<Vec<_>>>()?;
                self.exchange(&name, std::slice::from_ref(value), &place)
            }
            (
                GroupBroadcast
                | GroupNonUniformBroadcast
                | GroupNonUniformBroadcastFirst
                | GroupNonUniformShuffle
                | GroupNonUniformShuffleXor
                | GroupNonUniformShuffleUp
                | GroupNonUniformShuffleDown
                | GroupNonUniformRotateKHR,
                [value, rest @ ..],
            ) => {
                let mut lanes = Vec::new();
                for (index, lane) in rest.iter().take(2).enumerate() {
                    let is_signed = op == GroupNonUniformRotateKHR && index == 0;
                    lanes.push(with_sign(&self.resize(lane, &I32, false)?, is_signed)?);
                }
                self.exchange(&name, std::slice::from_ref(value), &lanes)
            }
            // Votes and ballots. OpenCL C has an `int` for each boolean, and `uint`s for the rest.
            _ => {
                let mut arguments = Vec::new();
                for value in &values {
                    arguments.push(with_sign(&self.resize(value, &I32, false)?, value.ty == BOOL)?);
                }
                let answer = self.built_in(&name, &ty.of(I32), arguments);
                if *ty == BOOL {
                    Ok(self.is_nonzero(&answer))
                } else {
                    self.resize(&answer, ty, false)
                }
            }
        }
    }

    pub(super) fn intel_sub_group(&mut self, op: Op, operands: Operands) -> Result<Value> {
        let values = self.all(operands)?;
        let (name, data, lane) = match (op, &values[..]) {
            (Op::SubgroupShuffleINTEL, [_, lane]) => ("sub_group_shuffle", &values[..1], lane),
            (Op::SubgroupShuffleXorINTEL, [_, lane]) => {
                ("sub_group_shuffle_xor", &values[..1], lane)
            }
            (Op::SubgroupShuffleDownINTEL, [_, _, lane]) => {
                ("intel_sub_group_shuffle_down", &values[..2], lane)
            }
            (Op::SubgroupShuffleUpINTEL, [_, _, lane]) => {
                ("intel_sub_group_shuffle_up", &values[..2], lane)
            }
            _ => return Err(invalid("the number of operands is wrong")),
        };
        let lane = unsigned(&self.resize(lane, &I32, false)?)?;
        self.exchange(name, data, &[lane])
    }

    pub(super) fn block_read(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        let pointer = self.address(&mut operands)?;
        let places = self.block_places(&pointer, ty)?;
        let load =
            |place: &Value| self.emit(ty.scalar(), format_args!("load {}, {place}", ty.scalar()));
        let components = Vec::from_iter(places.iter().map(load));
        Ok(self.vector(ty, &components))
    }

    pub(super) fn block_write(&mut self, mut operands: Operands) -> Result<()> {
        let (pointer, data) = (self.address(&mut operands)?, self.next(&mut operands)?);
        for (place, component) in
            self.block_places(&pointer, &data.ty)?.iter().zip(self.components(&data))
        {
            self.effect(format_args!("store {component}, {place}"));
        }
        Ok(())
    }

    /// Where this work-item's components of a block are. OpenCL C's functions lack some types and spaces.
    fn block_places(&mut self, start: &Value, data: &Type) -> Result<Vec<Value>> {
        let size = self.module.size_type();
        let [lane, stride] = ["get_sub_group_local_id", "get_max_sub_group_size"]
            .map(|name| self.built_in(name, &I32, []));
        let (mut step, stride) =
            (self.resize(&lane, &size, false)?, self.resize(&stride, &size, false)?);
        let mut places: Vec<Value> = Vec::new();
        for _ in 0..data.width() {
            let last = places.last().unwrap_or(start);
            places.push(
                self.emit(
                    &start.ty,
                    format_args!("getelementptr {}, {last}, {step}", data.scalar()),
                ),
            );
            step = stride.clone();
        }
        Ok(places)
    }

    /// Calls a function that only moves values between work-items, for each component of the `data`.
    fn exchange(&mut self, name: &str, data: &[Value], others: &[Argument]) -> Result<Value> {
        let ty = &data[0].ty;
        if data.iter().any(|value| value.ty != *ty) {
            return Err(invalid("the operands differ in type"));
        }
        let sources = Vec::from_iter(data.iter().map(|value| self.components(value)));
        let (mut moved, bits) = (Vec::new(), Type::Int(ty.bits()?));
        for index in 0..ty.width() as usize {
            let mut arguments = Vec::new();
            for source in &sources {
                let own = &source[index];
                let own = if *ty.scalar() == Type::Float(16) {
                    self.reinterpret(own, &bits)?
                } else {
                    own.clone()
                };
                arguments.push(unsigned(&self.widened(&own)?)?);
            }
            let word = arguments[0].value.ty.clone();
            let word =
                self.built_in(name, &word, arguments.into_iter().chain(others.iter().cloned()));
            let narrow = self.resize(&word, &bits, false)?;
            moved.push(self.reinterpret(&narrow, ty.scalar())?);
        }
        Ok(self.vector(ty, &moved))
    }

    fn group_arithmetic(
        &mut self,
        op: Op,
        group: &str,
        name: &str,
        mut operands: Operands,
    ) -> Result<Value> {
        let kind = read_operation(&mut operands)?;
        let value = self.next(&mut operands)?;
        let is_basic = (Op::GroupIAdd as u32..=Op::GroupSMax as u32).contains(&(op as u32));
        let manner = if is_basic || group == "work_group" { "" } else { "non_uniform_" };
        let (function, cluster) = match kind {
            GroupOperation::Reduce => (format!("{group}_{manner}reduce_{name}"), None),
            GroupOperation::InclusiveScan => {
                (format!("{group}_{manner}scan_inclusive_{name}"), None)
            }
            GroupOperation::ExclusiveScan => {
                (format!("{group}_{manner}scan_exclusive_{name}"), None)
            }
            GroupOperation::ClusteredReduce => {
                let size = Value::new(&I32, self.module.number(operands.word()?)?);
                (format!("{group}_clustered_reduce_{name}"), Some(unsigned(&size)?))
            }
            other => return Err(unsupported(format!("the group operation {other:?}"))),
        };
        let is_unsigned = matches!(
            op,
            Op::GroupUMin | Op::GroupUMax | Op::GroupNonUniformUMin | Op::GroupNonUniformUMax
        );
        let mut results = Vec::new();
        for component in self.components(&value) {
            let word = self.widened(&component)?;
            // At the top of the word, a narrow integer keeps its order and the extremes keep theirs.
            let gap = i64::from(word.ty.bits()? - component.ty.bits()?);
            let is_raised = gap > 0 && matches!(name, "min" | "max");
            let word = if is_raised { self.with_number("shl", &word, gap) } else { word };
            let argument = if is_unsigned { unsigned(&word)? } else { signed(&word)? };
            let result =
                self.built_in(&function, &word.ty, [argument].into_iter().chain(cluster.clone()));
            let result = if is_raised { self.with_number("lshr", &result, gap) } else { result };
            results.push(self.resize(&result, &component.ty, false)?);
        }
        Ok(self.vector(&value.ty, &results))
    }

    /// An integer as one of 32 or 64 bits, for which every function has a form.
    fn widened(&mut self, scalar: &Value) -> Result<Value> {
        match scalar.ty {
            Type::Int(bits) => self.resize(scalar, &Type::Int(bits.next_multiple_of(32)), false),
            _ => scalar.ty.bits().map(|_| scalar.clone()),
        }
    }
}

fn read_operation(operands: &mut Operands) -> Result<GroupOperation> {
    operands.choice("the group operation", GroupOperation::from_u32)
}

/// A boolean is 0 or 1 here, so the bitwise functions serve for it.
fn arithmetic_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => "mul",
        GroupSMin | GroupUMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformUMin
        | GroupNonUniformFMin => "min",
        GroupSMax | GroupUMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformUMax
        | GroupNonUniformFMax => "max",
        GroupBitwiseAndKHR
        | GroupLogicalAndKHR
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformLogicalAnd => "and",
        GroupBitwiseOrKHR
        | GroupLogicalOrKHR
        | GroupNonUniformBitwiseOr
        | GroupNonUniformLogicalOr => "or",
        GroupBitwiseXorKHR
        | GroupLogicalXorKHR
        | GroupNonUniformBitwiseXor
        | GroupNonUniformLogicalXor => "xor",
        _ => return None,
    })
}
