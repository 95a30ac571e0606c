//! What a kernel must compute. The work-items of a group take turns, from barrier to barrier.

use crate::jumps::{Code, Instruction};
use crate::syntax::*;
use crate::types::{INT, Scalar, ULONG, Value};
use crate::{Feature, Features, Memory, Range, arithmetic};

/// A kernel without races gives the same result in both.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Forwards,
    #[cfg(test)]
    Backwards,
}

struct Item {
    local_id: [usize; 3],
    private: Vec<u8>,
    next: usize,
}

struct Machine<'a> {
    kernel: &'a Kernel,
    range: Range,
    argument: u32,
    memory: &'a mut Memory,
    local: Vec<u8>,
    group_id: [usize; 3],
    seen: Features,
}

/// Changes the memory as the kernel does, and returns the features that ran.
pub fn evaluate(
    kernel: &Kernel,
    range: Range,
    argument: u32,
    memory: &mut Memory,
    order: Order,
) -> Features {
    let grid = |[width, height, depth]: [usize; 3]| {
        let count = width * height * depth;
        (0..count)
            .map(move |at| if order == Order::Forwards { at } else { count - 1 - at })
            .map(move |at| [at % width, at / width % height, at / width / height])
    };
    let (code, seen) = (Code::new(kernel), Features::default());
    let mut machine =
        Machine { kernel, range, argument, memory, local: vec![], group_id: [0; 3], seen };
    for group_id in grid(range.groups()) {
        let item = |local_id| Item { local_id, private: vec![0; kernel.private_bytes], next: 0 };
        let mut items = Vec::from_iter(grid(range.local).map(item));
        // The junk depends on the order, so that reading it shows as a race does.
        machine.local = vec![0x31 + order as u8; BOARD_OFFSET + LARGEST_ELEMENT * items.len()];
        machine.group_id = group_id;
        loop {
            let stops = Vec::from_iter(items.iter_mut().map(|item| machine.resume(&code, item)));
            assert!(stops.iter().all(|&stop| stop == stops[0]), "work-items miss a barrier");
            if stops[0].is_none() {
                break;
            }
            machine.seen.add(Feature::Barrier);
        }
    }
    machine.seen
}

impl Machine<'_> {
    /// Returns the barrier at which the work-item waits.
    fn resume(&mut self, code: &Code<'_>, item: &mut Item) -> Option<usize> {
        loop {
            item.next += 1;
            match &code.instructions[item.next - 1] {
                Instruction::Do(statement) => self.execute(statement, item),
                Instruction::Jump(label) => item.next = code.labels[*label],
                Instruction::JumpUnless(condition, label) => {
                    if self.value(condition, item, &[]).components[0] == 0 {
                        item.next = code.labels[*label];
                    }
                }
                Instruction::Switch(selector, table, default) => {
                    let bits = self.value(selector, item, &[]).components[0];
                    let case = table.iter().find(|(value, _)| *value == bits);
                    item.next = code.labels[case.map_or(*default, |&(_, label)| label)];
                    self.seen.add(Feature::Switch);
                }
                Instruction::Barrier => return Some(item.next),
                Instruction::Return => return None,
            }
        }
    }

    fn execute(&mut self, statement: &Statement, item: &mut Item) {
        match statement {
            Statement::Assign(place, value) => {
                let value = self.value(value, item, &[]);
                if place.space == Space::Records {
                    arithmetic::assert_no_nan(&value);
                }
                value.store(self.bytes(place, item));
            }
            Statement::Copy(to, from) => {
                let record = self.kernel.record.bytes;
                let copy = self.bytes(from, item)[..record].to_vec();
                self.bytes(to, item)[..record].copy_from_slice(&copy);
                self.seen.add(Feature::StructCopy);
            }
            Statement::Point(pointer, place) => {
                let Base::Pointer(slot) = pointer.base else { unreachable!("it is a pointer") };
                let address = Value::number(ULONG, self.address(place, item) as i128);
                address.store(&mut item.private[slot..]);
            }
            Statement::Atomic { operation, place, operands, old } => {
                let operands = Vec::from_iter(operands.iter().map(|it| self.value(it, item, &[])));
                let bytes = self.bytes(place, item);
                let before = Value::load(place.ty, bytes);
                arithmetic::atomic(*operation, &before, &operands).store(bytes);
                old.iter().for_each(|old| before.store(self.bytes(old, item)));
                let is_local = place.space == Space::Local;
                self.seen.add(if is_local { Feature::LocalAtomic } else { Feature::GlobalAtomic });
            }
            Statement::Note(feature) => self.seen.add(*feature),
            _ => unreachable!("control flow has become jumps"),
        }
    }

    fn address(&mut self, place: &Place, item: &mut Item) -> usize {
        let mut address = match place.base {
            Base::Offset(offset) => offset as i128,
            Base::Pointer(slot) => Value::load(ULONG, &item.private[slot..]).integer(0),
        };
        for step in &place.path {
            address += match step {
                Step::Member(_, offset) => *offset as i128,
                Step::Index(index, size) => self.value(index, item, &[]).integer(0) * *size as i128,
            };
        }
        address.try_into().expect("the address is in its buffer")
    }

    /// From the place to the end of its memory.
    fn bytes<'a>(&'a mut self, place: &Place, item: &'a mut Item) -> &'a mut [u8] {
        let address = self.address(place, item);
        match place.space {
            Space::Private => &mut item.private[address..],
            Space::Local => &mut self.local[address..],
            buffer => &mut self.memory.buffer(buffer)[address..],
        }
    }

    fn query(&self, query: Query, dim: usize, item: &Item) -> usize {
        let Range { global, local, offset } = self.range;
        match query {
            Query::GlobalId => offset[dim] + self.group_id[dim] * local[dim] + item.local_id[dim],
            Query::LocalId => item.local_id[dim],
            Query::GroupId => self.group_id[dim],
            Query::GlobalSize => global[dim],
            Query::LocalSize => local[dim],
            Query::NumGroups => self.range.groups()[dim],
            Query::GlobalOffset => offset[dim],
        }
    }

    fn value(&mut self, expr: &Expr, item: &mut Item, arguments: &[Value]) -> Value {
        let ty = expr.ty;
        let mut of = |part: &Expr| self.value(part, item, arguments);
        let value = match &*expr.form {
            Form::Constant(bits) => Value::new(ty, |_| *bits),
            Form::Load(place) => Value::load(ty, self.bytes(place, item)),
            Form::Query(query, dim) => Value::number(ty, self.query(*query, *dim, item) as i128),
            Form::Argument => Value::number(ty, self.argument.into()),
            Form::Unary(operation, operand) => arithmetic::unary(*operation, &of(operand), ty),
            Form::Binary(operator @ (Operator::AndThen | Operator::OrElse), left, right) => {
                let first = of(left).components[0] != 0;
                let decides = first == (*operator == Operator::OrElse);
                Value::number(
                    INT,
                    if decides { first } else { of(right).components[0] != 0 }.into(),
                )
            }
            Form::Binary(operator, left, right) => {
                arithmetic::binary(*operator, &of(left), &of(right))
            }
            Form::Choose(condition, yes, no) if !condition.ty.is_vector() => {
                let side = if of(condition).components[0] != 0 { yes } else { no };
                of(side)
            }
            Form::Choose(condition, yes, no) | Form::Select(condition, yes, no) => {
                let (condition, yes, no) = (of(condition), of(yes), of(no));
                Value::new(ty, |at| if condition.integer(at) < 0 { yes } else { no }.components[at])
            }
            Form::Swizzle(vector, components) => {
                let vector = of(vector);
                Value::new(ty, |component| vector.components[components[component]])
            }
            Form::Compose(parts) => {
                let components = |part: Value| part.components.into_iter().take(part.ty.components);
                let components = Vec::from_iter(parts.iter().map(of).flat_map(components));
                // A single scalar fills all components.
                Value::new(ty, |component| components[component % components.len()])
            }
            Form::Distance(to, from) => {
                let bytes = self.address(to, item) as i128 - self.address(from, item) as i128;
                Value::number(ty, bytes / to.ty.bytes() as i128)
            }
            Form::Before(first, second) => {
                Value::number(ty, (self.address(first, item) < self.address(second, item)).into())
            }
            Form::Call(function, given) => {
                let given = Vec::from_iter(given.iter().map(of));
                self.value(&function.result, item, &given)
            }
            Form::Parameter(number) => arguments[*number],
        };
        self.seen.add_those_of(expr);
        let is_denormal = |&bits: &u64| f32::from_bits(bits as u32).is_subnormal();
        if ty.scalar == Scalar::Float && value.components.iter().any(is_denormal) {
            self.seen.add(Feature::Denormal);
        }
        value
    }
}
