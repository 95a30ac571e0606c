//! Follows a pointer back to the object that it was derived from.
//!
//! Beside each pointer runs its offset in that object, so an access that jumps over a gap into
//! another object is caught too, and no private array has its address taken.

use super::sites::Sites;
use crate::llvm::{
    self, AddressTerm, Builder, IntPredicate, Layout, Module, Opcode, Ty, TypeKind, Val,
};
use crate::local::is_local;
use crate::prepare::Entry;
use coprthr_abi::check::FIND_IMPORT;
use coprthr_abi::kernel::ArgKind;
use coprthr_ir::Map;
use coprthr_ir::analysis::reachable;

/// `fn(word) -> size_t`: a word of [`coprthr_abi::check::CheckedLaunch::extents`].
pub const EXTENT: &str = "__coprthr_extent";

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Its description.
    pub object: Val,
    pub offset: Val,
    pub size: Val,
    /// Points to a byte that is set while nothing has written the object.
    pub is_blank: Val,
}

impl Bounds {
    /// Whether no access of this many bytes can fail its check.
    pub fn statically_hold(self, bytes: Val) -> bool {
        let known = [self.offset, bytes, self.size].map(Val::as_int);
        self.object.is_null()
            || matches!(known, [Some(offset), Some(bytes), Some(size)] if offset.saturating_add(bytes) <= size)
    }

    fn parts(self) -> [Val; 4] {
        [self.object, self.offset, self.size, self.is_blank]
    }

    fn from_parts([object, offset, size, is_blank]: [Val; 4]) -> Self {
        Self { object, offset, size, is_blank }
    }

    fn from_words(out: &Builder, object: Val, [offset, size, flag]: [Val; 3]) -> Self {
        Self { object, offset, size, is_blank: out.cast(Opcode::LLVMIntToPtr, flag, Ty::pointer()) }
    }

    fn or_else(self, out: &Builder, condition: Val, other: Self) -> Self {
        let (own, other) = (self.parts(), other.parts());
        Self::from_parts([0, 1, 2, 3].map(|part| out.select(condition, own[part], other[part])))
    }
}

/// Whether the pointer may have been read from memory.
pub fn is_loaded(pointer: Val) -> bool {
    let origins = reachable([pointer], |pointer| match pointer.opcode() {
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => vec![pointer.operand(0)],
        Some(Opcode::LLVMPHI) => pointer.operands(),
        Some(Opcode::LLVMSelect) => pointer.operands().split_off(1),
        Some(Opcode::LLVMIntToPtr) => Vec::from_iter(only_address_in(pointer.operand(0))),
        _ => vec![],
    });
    origins.iter().any(|origin| origin.is_instruction(Opcode::LLVMLoad))
}

/// The pointer that an integer was computed from, as in `((size_t)p + 15) & ~15`.
fn only_address_in(integer: Val) -> Option<Val> {
    use Opcode::{LLVMAdd, LLVMAnd, LLVMOr, LLVMPtrToInt, LLVMSub};
    let terms = reachable([integer], |term| match term.opcode() {
        Some(LLVMAdd | LLVMSub | LLVMAnd | LLVMOr) => term.operands(),
        _ => vec![],
    });
    let mut casts = terms.into_iter().filter(|term| term.opcode() == Some(LLVMPtrToInt));
    casts.next().filter(|_| casts.next().is_none()).map(|cast| cast.operand(0))
}

pub struct Tracker<'a> {
    module: &'a Module,
    entry: &'a Entry,
    layout: Layout,
    size_type: Ty,
    not_blank: Val,
    known: Map<Val, Bounds>,
}

impl<'a> Tracker<'a> {
    pub fn new(module: &'a Module, entry: &'a Entry, sites: &mut Sites) -> Self {
        let (layout, not_blank) = (Layout::of(module), sites.text(String::new()));
        Self {
            module,
            entry,
            layout,
            size_type: layout.size_type(),
            not_blank,
            known: Map::default(),
        }
    }

    /// They are available wherever the pointer is.
    pub fn bounds(&mut self, pointer: Val, sites: &mut Sites) -> Bounds {
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        let out = Builder::new();
        out.insert_before(if pointer.is_constant() || pointer.is_parameter() {
            self.entry.function.blocks()[0].instructions()[0]
        } else {
            pointer
        });
        let bounds = match pointer.opcode() {
            Some(Opcode::LLVMPHI) => return self.merged(&out, pointer, sites),
            Some(Opcode::LLVMAddrSpaceCast) => self.bounds(pointer.operand(0), sites),
            Some(Opcode::LLVMGetElementPtr) => {
                let base = self.bounds(pointer.operand(0), sites);
                Bounds { offset: self.indexed(&out, base.offset, pointer), ..base }
            }
            Some(Opcode::LLVMSelect) => {
                let [chosen, other] = [1, 2].map(|side| self.bounds(pointer.operand(side), sites));
                chosen.or_else(&out, pointer.operand(0), other)
            }
            Some(Opcode::LLVMIntToPtr)
                if let Some(origin) = only_address_in(pointer.operand(0)) =>
            {
                let base = self.bounds(origin, sites);
                let address = out.resize(pointer.operand(0), self.size_type, Opcode::LLVMZExt);
                let moved = out.binary(Opcode::LLVMSub, address, self.address(&out, origin));
                Bounds { offset: out.binary(Opcode::LLVMAdd, base.offset, moved), ..base }
            }
            Some(Opcode::LLVMLoad | Opcode::LLVMIntToPtr) if !pointer.is_constant() => {
                self.looked_up(pointer, sites)
            }
            _ if pointer.callee_name().is_some_and(|name| name.starts_with(super::GUARD)) => {
                self.looked_up(pointer, sites)
            }
            _ if pointer.is_parameter() => self.argument(&out, pointer, sites),
            _ => self.declared(pointer, sites).unwrap_or_else(|| self.unbounded()),
        };
        self.known.insert(pointer, bounds);
        bounds
    }

    /// In the middle of an object that has no description and fills the address space.
    fn unbounded(&self) -> Bounds {
        let offset = self.size_type.constant(1 << (self.size_type.int_bits() - 1));
        Bounds { offset, ..self.whole(Ty::pointer().zero(), u64::MAX) }
    }

    fn whole(&self, object: Val, bytes: u64) -> Bounds {
        Bounds {
            object,
            offset: self.size_type.zero(),
            size: self.size_type.constant(bytes),
            is_blank: self.not_blank,
        }
    }

    fn address(&self, out: &Builder, pointer: Val) -> Val {
        out.cast(Opcode::LLVMPtrToInt, pointer, self.size_type)
    }

    fn merged(&mut self, out: &Builder, phi: Val, sites: &mut Sites) -> Bounds {
        let phis = self.unbounded().parts().map(|part| out.phi(part.ty()));
        self.known.insert(phi, Bounds::from_parts(phis));
        for (pointer, from) in phi.incoming() {
            let parts = self.bounds(pointer, sites).parts();
            phis.iter().zip(parts).for_each(|(phi, part)| phi.add_incoming(part, from));
        }
        Bounds::from_parts(phis)
    }

    fn indexed(&self, out: &Builder, mut offset: Val, element_address: Val) -> Val {
        for term in self.layout.address_terms(element_address) {
            let step = match term {
                AddressTerm::Bytes(bytes) => self.size_type.constant(bytes),
                AddressTerm::Elements { index, bytes } => out.by(
                    Opcode::LLVMMul,
                    out.resize(index, self.size_type, Opcode::LLVMSExt),
                    bytes,
                ),
            };
            offset = out.binary(Opcode::LLVMAdd, offset, step);
        }
        offset
    }

    fn argument(&self, out: &Builder, parameter: Val, sites: &mut Sites) -> Bounds {
        let number = self.entry.function.parameters().iter().position(|&own| own == parameter);
        let number = number.expect("it is the entry's");
        let arg = &self.entry.info.args[number];
        let object = sites.text(format!("argument {number} '{}'", arg.name));
        match arg.kind {
            ArgKind::Value => self.whole(object, arg.bytes.into()),
            ArgKind::Image(_) | ArgKind::Sampler => self.unbounded(),
            ArgKind::Global | ArgKind::Constant | ArgKind::Local => {
                let ty = Ty::function(self.size_type, &[self.size_type], false);
                let flag = 2 * self.entry.info.args.len() + number;
                Bounds::from_words(
                    out,
                    object,
                    [2 * number, 2 * number + 1, flag].map(|word| {
                        let word = self.size_type.constant(word as u64);
                        out.call(ty, llvm::declare(self.module, EXTENT, ty), &[word], 0)
                    }),
                )
            }
        }
    }

    /// Of a variable of the program, or of no object at all.
    fn declared(&self, pointer: Val, sites: &mut Sites) -> Option<Bounds> {
        let name = pointer.name();
        let (space, name, ty, count) = if pointer.is_instruction(Opcode::LLVMAlloca) {
            // Inlining adds suffixes.
            let name = name.split('.').next();
            ("private", name, pointer.allocated_type(), pointer.operand(0).as_int()?)
        } else if pointer.is_variable() && !pointer.is_declaration() {
            let space = match pointer.is_read_only() {
                _ if is_local(pointer) => "local",
                true => "constant",
                false => "global",
            };
            // A function's variable has that function's name in front, and perhaps a number behind.
            let name = name.rsplit('.').find(|part| part.parse::<u32>().is_err());
            (space, name, pointer.global_type(), 1)
        } else if pointer.is_null() || pointer.is_undefined() {
            return Some(self.whole(sites.text("a pointer that is null or not set".into()), 0));
        } else {
            return None;
        };
        let kind = if ty.kind() == TypeKind::LLVMArrayTypeKind { "array" } else { "variable" };
        let description = match name.filter(|name| !name.is_empty()) {
            Some(name) => format!("{space} {kind} '{name}'"),
            None => format!("a {space} {kind}"),
        };
        Some(self.whole(sites.text(description), self.layout.size(ty).saturating_mul(count)))
    }

    /// Of whatever the runtime knows to be at an address.
    fn found(&self, out: &Builder, address: Val, sites: &mut Sites) -> Bounds {
        let ty = Ty::function(self.size_type, &[self.size_type; 2], false);
        let find = llvm::declare(self.module, FIND_IMPORT, ty);
        // The first of these says that it touches no memory.
        ["memory", "nounwind", "willreturn"].iter().for_each(|name| find.add_attribute(None, name));
        let words =
            [0, 1, 2].map(|word| out.call(ty, find, &[address, self.size_type.constant(word)], 0));
        Bounds::from_words(out, sites.text("an allocation that is no argument".into()), words)
    }

    /// A pointer from memory belongs to the largest argument that it points into. Just past the end
    /// of one it could belong to either, so there, as elsewhere, the runtime is asked.
    fn looked_up(&mut self, pointer: Val, sites: &mut Sites) -> Bounds {
        let out = Builder::new();
        out.insert_before(pointer.next_instruction());
        let address = self.address(&out, pointer);
        let mut best = self.whole(Ty::pointer().zero(), 0);
        let mut is_unsure = Ty::int(1).zero();
        for (arg, parameter) in self.entry.info.args.iter().zip(self.entry.function.parameters()) {
            if !matches!(arg.kind, ArgKind::Global | ArgKind::Constant | ArgKind::Local) {
                continue;
            }
            let own = self.bounds(parameter, sites);
            let distance = out.binary(Opcode::LLVMSub, address, self.address(&out, parameter));
            let offset = out.binary(Opcode::LLVMAdd, own.offset, distance);
            let is_inside = out.compare(IntPredicate::LLVMIntULT, offset, own.size);
            let is_larger = out.compare(IntPredicate::LLVMIntULT, best.size, own.size);
            let is_better = out.binary(Opcode::LLVMAnd, is_inside, is_larger);
            best = Bounds { offset, ..own }.or_else(&out, is_better, best);
            let is_at_end = out.compare(IntPredicate::LLVMIntEQ, offset, own.size);
            is_unsure = out.binary(Opcode::LLVMOr, is_unsure, is_at_end);
        }
        let is_absent = out.compare(IntPredicate::LLVMIntEQ, best.size, self.size_type.zero());
        self.found(&out, address, sites).or_else(
            &out,
            out.binary(Opcode::LLVMOr, is_unsure, is_absent),
            best,
        )
    }
}
