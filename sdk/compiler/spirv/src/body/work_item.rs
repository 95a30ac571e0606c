//! What a work-item may ask about itself: the built-in variables, and the clock.

use super::Body;
use super::calls::uint;
use crate::constants::Value;
use crate::error::{Result, unsupported};
use crate::operands::Operands;
use crate::types::{I32, Space, Type};
use spirv::{BuiltIn, Scope};

enum Answer {
    SizeForEachDimension,
    Size,
    Uint,
    Mask,
}

impl Body<'_> {
    /// A variable of this function that holds the answer. LLVM removes it, and the parts that are not used.
    pub(super) fn built_in_variable(&mut self, which: BuiltIn, pointer: &Type) -> Result<Value> {
        let ty = self.module.pointee(pointer)?;
        let answer = self.ask(which, ty)?;
        let variable = self.emit(&Space::Private.pointer(), format_args!("alloca {ty}"));
        self.effect(format_args!("store {ty} {}, {variable}", answer.text));
        Ok(Value { ty: pointer.clone(), ..self.reinterpret(&variable, pointer)? })
    }

    pub(super) fn ask(&mut self, which: BuiltIn, ty: &Type) -> Result<Value> {
        let size = self.module.size_type();
        let answer = match function_for(which)? {
            (name, Answer::SizeForEachDimension) => {
                let sizes =
                    [0, 1, 2].map(|dimension| self.built_in(name, &size, [uint(dimension)]));
                self.vector(&size.times(3), &sizes)
            }
            (name, Answer::Size) => self.built_in(name, &size, []),
            (name, Answer::Uint) => self.built_in(name, &I32, []),
            (name, Answer::Mask) => self.built_in(name, &I32.times(4), []),
        };
        self.resize(&answer, ty, false)
    }

    pub(super) fn read_clock(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        let name = match self.scope(operands.word()?)? {
            Scope::Subgroup => "clock_read_sub_group",
            Scope::Workgroup => "clock_read_work_group",
            _ => "clock_read_device",
        };
        let ticks = self.built_in(name, &Type::Int(64), []);
        self.reinterpret(&ticks, ty)
    }
}

fn function_for(which: BuiltIn) -> Result<(&'static str, Answer)> {
    use {Answer::*, BuiltIn::*};
    Ok(match which {
        GlobalInvocationId => ("get_global_id", SizeForEachDimension),
        GlobalSize => ("get_global_size", SizeForEachDimension),
        GlobalOffset => ("get_global_offset", SizeForEachDimension),
        LocalInvocationId => ("get_local_id", SizeForEachDimension),
        WorkgroupSize => ("get_local_size", SizeForEachDimension),
        EnqueuedWorkgroupSize => ("get_enqueued_local_size", SizeForEachDimension),
        WorkgroupId => ("get_group_id", SizeForEachDimension),
        NumWorkgroups => ("get_num_groups", SizeForEachDimension),
        GlobalLinearId => ("get_global_linear_id", Size),
        LocalInvocationIndex => ("get_local_linear_id", Size),
        WorkDim => ("get_work_dim", Uint),
        SubgroupSize => ("get_sub_group_size", Uint),
        SubgroupMaxSize => ("get_max_sub_group_size", Uint),
        NumSubgroups => ("get_num_sub_groups", Uint),
        NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", Uint),
        SubgroupId => ("get_sub_group_id", Uint),
        SubgroupLocalInvocationId => ("get_sub_group_local_id", Uint),
        SubgroupEqMask => ("get_sub_group_eq_mask", Mask),
        SubgroupGeMask => ("get_sub_group_ge_mask", Mask),
        SubgroupGtMask => ("get_sub_group_gt_mask", Mask),
        SubgroupLeMask => ("get_sub_group_le_mask", Mask),
        SubgroupLtMask => ("get_sub_group_lt_mask", Mask),
        other => return Err(unsupported(format!("the built-in variable {other:?}"))),
    })
}
