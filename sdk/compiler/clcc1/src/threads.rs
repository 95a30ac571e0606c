//! Prepares kernels for the low-level API, whose threads form one group and may wait for each other.

use coprthr_abi::binary::Provider;
use coprthr_abi::call::{GROUP_ARGUMENT, PAUSE_IMPORT};
use coprthr_abi::kernel::{ArgInfo, ArgKind};
use coprthr_ir::program::{Program, Symbol};
use coprthr_vectorise::threads::{spread_over_threads, works_as_group};

pub fn spread_blocking_groups(Program { kernels, symbols, .. }: &mut Program) {
    for (info, body) in kernels {
        if !info.may_block || !works_as_group(body) {
            continue;
        }
        let bytes = body.pointer_bits / 8;
        let offset = info.args_bytes.next_multiple_of(bytes);
        info.args_bytes = offset + bytes;
        info.args.push(ArgInfo {
            name: GROUP_ARGUMENT.into(),
            type_name: "void*".into(),
            kind: ArgKind::Global,
            offset,
            bytes,
            ..Default::default()
        });
        info.required_local_size = None;
        symbols.push(Symbol::Import { name: PAUSE_IMPORT.into(), provider: Provider::Runtime });
        *body = spread_over_threads(body.clone(), offset, symbols.len() as u32 - 1);
    }
}
