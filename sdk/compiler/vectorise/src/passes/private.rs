//! Moves a kernel's private arrays into the scratch block, so that they never exhaust a stack.
//!
//! An array that is only indexed, and only with one element size, is interleaved: element `i` of
//! neighbouring work-items is adjacent, so `a[i]` with a uniform `i` is one vector access.

use coprthr_ir::{Arith, Array, Builder, Function, Map, Op, Query, Set, Type, Value};

/// Hands out private memory. `bytes` for each slot, at `offset`, start at `offset * slots`.
#[derive(Clone, Debug, Default)]
pub struct PrivateLayout {
    pub bytes_per_slot: u64,
}

impl PrivateLayout {
    pub fn reserve(&mut self, array: Array) -> u64 {
        let offset = self.bytes_per_slot.next_multiple_of(array.align.into());
        self.bytes_per_slot =
            offset.saturating_add(array.bytes.next_multiple_of(array.align.into()));
        offset
    }

    /// This work-item's address in the storage at `offset`, where work-items are `pitch` apart.
    pub fn address(out: &mut Builder, offset: u64, pitch: u64) -> Value {
        let place = Self::own_place(out);
        Self::address_at(out, place, offset, pitch)
    }

    pub fn own_place(out: &mut Builder) -> [Value; 3] {
        let size_type = out.func.size_type();
        [(Query::PrivateMemory, Type::PTR), (Query::Slots, size_type), (Query::Slot, size_type)]
            .map(|(query, ty)| out.func.leaf(Op::Query(query, 0), ty))
    }

    /// As [`Self::address`], given the start of private memory, the number of slots, and a slot.
    pub fn address_at(
        out: &mut Builder,
        [memory, slots, slot]: [Value; 3],
        offset: u64,
        pitch: u64,
    ) -> Value {
        let storage = if offset == 0 { memory } else { out.index(memory, slots, offset as i64) };
        out.index(storage, slot, pitch as i64)
    }
}

pub fn place_arrays(mut func: Function, layout: &mut PrivateLayout) -> Function {
    let arrays = std::mem::take(&mut func.arrays);
    if arrays.is_empty() {
        return func;
    }
    let mut users: Map<Value, Vec<Value>> = Map::default();
    for user in func.placed() {
        func[user].args.iter().for_each(|&arg| users.entry(arg).or_default().push(user));
    }
    let first_insts = std::mem::take(&mut func[Function::ENTRY].insts);
    let mut out = Builder::new(func);
    let mut replacements = Map::default();
    let mut interleaved: Map<Value, u32> = Map::default();
    for (number, array) in arrays.into_iter().enumerate() {
        let root = out.func.leaf(Op::Array(number as u32), Type::PTR);
        if !users.contains_key(&root) {
            continue;
        }
        let pitch = match interleavable(&out.func, root, &users) {
            Some((element, pointers)) => {
                interleaved.extend(pointers.into_iter().map(|pointer| (pointer, element)));
                element.into()
            }
            None => array.bytes.next_multiple_of(array.align.into()),
        };
        replacements.insert(root, PrivateLayout::address(&mut out, layout.reserve(array), pitch));
    }
    out.func[Function::ENTRY].insts.extend(first_insts);
    spread_indices(&mut out, &interleaved);
    out.func.replace(&replacements);
    out.func
}

/// The element size and every pointer into the array, if nothing can tell how it is laid out.
fn interleavable(
    func: &Function,
    root: Value,
    users: &Map<Value, Vec<Value>>,
) -> Option<(u32, Set<Value>)> {
    let mut pointers = Set::from_iter([root]);
    let mut pending = vec![root];
    let mut element = None;
    let mut merges = vec![];
    while let Some(pointer) = pending.pop() {
        for &user in users.get(&pointer).into_iter().flatten() {
            match func[user].op {
                Op::Index(_) => {}
                Op::Phi | Op::Pure(Arith::Select, _) => merges.push(user),
                Op::Pure(arith, _) if arith.is_comparison() => {
                    merges.push(user);
                    continue;
                }
                Op::Load(access) | Op::Store(access)
                    if func[user].args.get(1) != Some(&pointer) =>
                {
                    let bytes = func.bytes(func.accessed_type(user));
                    if u32::from(access.align) < bytes || *element.get_or_insert(bytes) != bytes {
                        return None;
                    }
                    continue;
                }
                _ => return None,
            }
            if pointers.insert(user) {
                pending.push(user);
            }
        }
    }
    let stays_inside = merges
        .iter()
        .flat_map(|&merge| &func[merge].args)
        .all(|arg| func[*arg].ty != Type::PTR || pointers.contains(arg));
    Some((element.filter(|_| stays_inside)?, pointers))
}

/// Multiplies each index into an interleaved array by the number of slots.
fn spread_indices(out: &mut Builder, interleaved: &Map<Value, u32>) {
    let slots = out.func.leaf(Op::Query(Query::Slots, 0), out.func.size_type());
    for block in out.func.block_ids() {
        out.rewrite(block, |out, value| {
            let inst = &mut out.func[value];
            match (&mut inst.op, inst.args.first().and_then(|pointer| interleaved.get(pointer))) {
                (Op::Index(_), Some(_)) => {
                    let index = inst.args[1];
                    out.func[value].args[1] = out.pure(Arith::Mul, &[slots, index]);
                }
                (Op::Load(access) | Op::Store(access), Some(&element)) => {
                    access.align = element as u8
                }
                _ => {}
            }
            out.keep(value);
        });
    }
}
