//! Tells LLVM which accesses cannot meet, so that it keeps sums in registers across loops.
//!
//! This says nothing of barriers, which may still change any memory.

use crate::llvm::{Metadata, Opcode, Val};
use crate::local::LOCAL_ADDRESS_SPACE;
use crate::prepare::Entry;
use coprthr_abi::kernel::ArgKind;
use coprthr_ir::analysis::reachable;
use coprthr_ir::{Map, Set};

/// `__global` and `__constant`. One buffer may be passed as both.
const BUFFER_SPACES: [u32; 2] = [1, 2];

/// A set of memory that overlaps no other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Area {
    /// What one argument points to.
    Argument(usize),
    /// All buffers that are passed and may overlap, and constant variables.
    OtherBuffers,
    LocalVariables,
}

/// For OpenCL C only. `distinct` has a bit for each buffer argument that overlaps no other.
pub fn separate_memory(entry: &Entry, distinct: u64) {
    let parameters = entry.function.parameters();
    let area_of = |origin: Val| match parameters.iter().position(|&parameter| parameter == origin) {
        Some(at) => match entry.info.args.get(at)?.kind {
            ArgKind::Local => Some(Area::Argument(at)),
            ArgKind::Global | ArgKind::Constant if at < 64 && distinct >> at & 1 != 0 => {
                Some(Area::Argument(at))
            }
            ArgKind::Global | ArgKind::Constant => Some(Area::OtherBuffers),
            _ => None,
        },
        None if origin.is_variable() && origin.ty().address_space() == LOCAL_ADDRESS_SPACE => {
            Some(Area::LocalVariables)
        }
        None if origin.is_variable()
            && origin.is_read_only()
            && BUFFER_SPACES.contains(&origin.ty().address_space()) =>
        {
            Some(Area::OtherBuffers)
        }
        None => None,
    };
    let (mut accesses, mut areas): (Vec<(Val, usize)>, Vec<Area>) = (vec![], vec![]);
    let mut known: Map<Val, Option<Area>> = Map::default();
    for access in entry.function.instructions() {
        let address = match access.opcode() {
            Some(Opcode::LLVMLoad) => access.operand(0),
            Some(Opcode::LLVMStore) => access.operand(1),
            _ => continue,
        };
        let base = std::iter::successors(Some(address), |&pointer| moved_pointer(pointer))
            .last()
            .unwrap_or(address);
        let area = *known.entry(base).or_insert_with(|| {
            let found: Set<Option<Area>> = origins(base).map(area_of).collect();
            found.iter().next().copied().flatten().filter(|_| found.len() == 1)
        });
        if let Some(area) = area {
            if !areas.contains(&area) {
                areas.push(area);
            }
            accesses.extend(
                areas.iter().position(|&known| known == area).map(|number| (access, number)),
            );
        }
    }
    // Marks from an earlier round may remain on other accesses, so each round has its own domain.
    let domain = Metadata::list([Metadata::text(&format!("areas.{distinct}"))]);
    let scope = |area: &Area| {
        let name = match area {
            Area::Argument(at) => format!("argument.{at}"),
            Area::OtherBuffers => "buffers".into(),
            Area::LocalVariables => "local".into(),
        };
        Metadata::list([Metadata::text(&name), domain])
    };
    let scopes = Vec::from_iter(areas.iter().map(scope));
    let lists = |own: usize| {
        let others = (0..scopes.len()).filter(|&other| other != own).map(|other| scopes[other]);
        (Metadata::list([scopes[own]]), Metadata::list(others))
    };
    let lists = Vec::from_iter((0..scopes.len()).map(lists));
    for (access, number) in accesses.into_iter().filter(|_| areas.len() > 1) {
        access.set_metadata("alias.scope", lists[number].0);
        access.set_metadata("noalias", lists[number].1);
    }
}

fn moved_pointer(pointer: Val) -> Option<Val> {
    use Opcode::*;
    matches!(pointer.opcode(), Some(LLVMGetElementPtr | LLVMAddrSpaceCast))
        .then(|| pointer.operand(0))
}

/// The pointers that this one may be computed from.
fn origins(pointer: Val) -> impl Iterator<Item = Val> {
    let sources = |pointer: Val| match pointer.opcode() {
        Some(Opcode::LLVMPHI) => pointer.operands(),
        Some(Opcode::LLVMSelect) => pointer.operands()[1..].to_vec(),
        _ => Vec::from_iter(moved_pointer(pointer)),
    };
    reachable([pointer], sources).into_iter().filter(move |&found| sources(found).is_empty())
}
