//! Replaces what is known of a launch by constants, for LLVM to fold.

use crate::llvm::{self, Builder, Module, Opcode, Val};
use crate::prepare::Entry;
use coprthr_abi::call::ImageDescriptor;
use coprthr_abi::kernel::ArgKind;
use coprthr_abi::version::FixedArgument;
use coprthr_builtins::source_name;
use coprthr_ir::{Map, Query};
use std::mem::offset_of;

/// Gives an image or a sampler back as an address or as bits.
pub const UNWRAP: &str = "__coprthr_unwrap";
/// `(image, offset, _)` loads from an image's descriptor.
pub const IMAGE_FIELD: &str = "__coprthr_image_field";
/// Makes a sampler of constant bits.
pub const MAKE_SAMPLER: &str = "__translate_sampler_initializer";

/// The last group may be smaller unless they `are_uniform`.
pub fn fix_local_size(entry: &Entry, sizes: [u32; 3], are_uniform: bool) {
    let parameters = entry.function.parameters();
    for (at, &(query, dim)) in (entry.info.args.len()..).zip(&entry.queries) {
        let (parameter, size) = (parameters[at], u64::from(sizes[usize::from(dim)]));
        match query {
            Query::EnqueuedSize => parameter.replace_with(parameter.ty().constant(size)),
            Query::LocalSize if are_uniform => {
                parameter.replace_with(parameter.ty().constant(size))
            }
            Query::LocalId if size == 1 => parameter.replace_with(parameter.ty().zero()),
            Query::LocalId if size > 1 => entry.function.bound_parameter(at, size),
            _ => {}
        }
    }
}

/// Folds the samplers that the source spells out, and the arguments that are `fixed`, if any are.
pub fn fix_images(module: &Module, entry: &Entry, fixed: &[FixedArgument]) {
    let is_opaque = |kind| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler);
    let parameters = entry.function.parameters().into_iter().zip(&entry.info.args);
    let opaque = parameters.filter(|(_, arg)| is_opaque(arg.kind)).map(|(parameter, _)| parameter);
    let known: Map<Val, FixedArgument> = opaque.zip(fixed.iter().copied()).collect();
    let is_call_of = |value: Val, name: &str| {
        value.callee_name().is_some_and(|callee| source_name(&callee) == name)
    };

    for load in calls_of(module, IMAGE_FIELD).filter(|load| is_call_of(load.operand(0), UNWRAP)) {
        if let Some(&FixedArgument::Image { channel_order, channel_type, pixel_bytes }) =
            known.get(&load.operand(0).operand(0))
        {
            // Versions are built on the machine that runs them, so the layout is this one's.
            let fields = [
                (offset_of!(ImageDescriptor, channel_order), channel_order),
                (offset_of!(ImageDescriptor, channel_type), channel_type),
                (offset_of!(ImageDescriptor, pixel_bytes), pixel_bytes),
            ];
            if let Some(&(_, value)) =
                fields.iter().find(|(offset, _)| load.operand(1).as_int() == Some(*offset as u64))
            {
                load.replace_with(load.ty().constant(value.into()));
            }
        }
    }
    for unwrap in calls_of(module, UNWRAP) {
        let bits = match (unwrap.operand(0), known.get(&unwrap.operand(0))) {
            (_, Some(&FixedArgument::Sampler(bits))) => Some(bits.into()),
            (made, _) if is_call_of(made, MAKE_SAMPLER) => made.operand(0).as_int(),
            _ => None,
        };
        if let Some(bits) = bits {
            let bits = llvm::Ty::int(32).constant(bits);
            unwrap.replace_with(Builder::new().cast(Opcode::LLVMIntToPtr, bits, unwrap.ty()));
        }
    }
    calls_of(module, UNWRAP).chain(calls_of(module, MAKE_SAMPLER)).for_each(|call| {
        if call.users().is_empty() {
            call.erase();
        }
    });
}

fn calls_of(module: &Module, name: &'static str) -> impl Iterator<Item = Val> + use<> {
    let callees =
        llvm::functions(module).filter(move |function| source_name(&function.name()) == name);
    callees.flat_map(Val::users)
}
