//! Turns a work-group into threads that run at the same time.
//!
//! One core runs a group's work-items in turn, which hangs if they wait for each other. So each
//! becomes a group of its own, and they share their local memory and barrier through a buffer.

use crate::analysis::ids::{asks_about_groups, works_in_groups};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_ir::{
    Arith, Atomic, Block, Builder, Call, Exit, Function, Map, Op, Ordering, Query, Type, Value,
};

/// The barrier is one word: how many threads wait, how many have returned, and a count of rounds.
const COUNT_BITS: i64 = 13;
const WAITING: i64 = 1;
const RETURNED: i64 = 1 << COUNT_BITS;
const ROUND: i64 = 1 << (2 * COUNT_BITS);

/// Whether the kernel can tell a group of many work-items from many groups of one.
pub fn works_as_group(body: &Function) -> bool {
    asks_about_groups(body, 0) || works_in_groups(body)
}

/// `shared_arg` is the offset of [`coprthr_abi::call::GROUP_ARGUMENT`], and `pause` the symbol of
/// [`coprthr_abi::call::PAUSE_IMPORT`].
pub fn spread_over_threads(mut body: Function, shared_arg: u32, pause: u32) -> Function {
    let shared = body.leaf(Op::Arg(shared_arg), Type::PTR);
    let pause = body.leaf(Op::Symbol(pause), Type::PTR);
    answer_as_one_group(&mut body, shared);
    for inst in &mut body.insts {
        if let Op::Atomic(_, ordering @ Ordering::Group) = &mut inst.op {
            *ordering = Ordering::Sequential;
        }
    }
    let has_barriers = body.placed().any(|value| body[value].op == Op::Barrier);
    if !has_barriers {
        return body;
    }
    let mut pending = Vec::from_iter(body.block_ids());

    let mut out = Builder::new(body);
    while let Some(block) = pending.pop() {
        let func = &mut out.func;
        let barrier = func[block].insts.iter().position(|&value| func[value].op == Op::Barrier);
        let (exit, after) = (func[block].exit, func.add_block());
        if let Some(at) = barrier {
            func.split_block(block, at + 1, after);
            out.location = func[block].insts.pop().and_then(|barrier| func[barrier].location);
            pending.push(after);
            out.switch_to(block);
            let arrived = arrive(&mut out, shared, WAITING, after);
            wait(&mut out, shared, arrived, pause, after);
        } else if matches!(exit, Exit::Return(_)) {
            out.location = None;
            // As on a GPU, the others need not wait for a thread that has returned.
            out.switch_to(block);
            arrive(&mut out, shared, RETURNED, after);
            out.finish_block(Exit::Jump(after));
        }
    }
    out.func
}

fn answer_as_one_group(body: &mut Function, shared: Value) {
    let size_type = body.size_type();
    let [id, size] =
        [Query::GlobalId, Query::GlobalSize].map(|query| body.leaf(Op::Query(query, 0), size_type));
    let [zero, one, start] =
        [0, 1, BLOCK_ALIGN as i64].map(|value| body.constant(size_type, value));
    let local_memory = body.add_inst(Op::Index(1), Type::PTR, &[shared, start]);
    body[Function::ENTRY].insts.insert(0, local_memory);
    let answer = |value: Value| match body[value].op {
        Op::Query(Query::LocalId, 0) => Some((value, id)),
        Op::Query(Query::LocalSize | Query::EnqueuedSize, 0) => Some((value, size)),
        Op::Query(Query::GroupId, 0) => Some((value, zero)),
        Op::Query(Query::GroupCount, 0) => Some((value, one)),
        Op::Query(Query::LocalMemory, 0) => Some((value, local_memory)),
        _ => None,
    };
    let answers: Map<Value, Value> = body.operands().filter_map(answer).collect();
    body.replace(&answers);
}

/// Counts this thread. The last one starts the next round and goes to `released`; the others go
/// on, with the word as they left it.
fn arrive(out: &mut Builder, barrier: Value, count: i64, released: Block) -> Value {
    let add = Op::Atomic(Atomic::Add, Ordering::Sequential);
    let count = out.constant(Type::I32, count);
    let before = out.emit(add, Type::I32, &[barrier, count]);
    let word = out.pure(Arith::Add, &[before, count]);
    let upper = out.with_constant(Arith::LShr, word, COUNT_BITS);
    let [waiting, returned] =
        [word, upper].map(|bits| out.with_constant(Arith::And, bits, RETURNED - 1));
    let threads = out.func.leaf(Op::Query(Query::GlobalSize, 0), out.func.size_type());
    let threads = out.cast(Arith::Trunc, threads, Type::I32);
    let present = out.pure(Arith::Add, &[waiting, returned]);
    let is_last = out.pure(Arith::Eq, &[present, threads]);
    let not_last = out.func.add_block();
    out.continue_if(is_last, not_last);
    let round = out.constant(Type::I32, ROUND);
    let change = out.pure(Arith::Sub, &[round, waiting]);
    out.emit(add, Type::I32, &[barrier, change]);
    out.finish_block(Exit::Jump(released));
    out.switch_to(not_last);
    word
}

fn wait(out: &mut Builder, barrier: Value, arrived: Value, pause: Value, released: Block) {
    let again = out.enter_new_block();
    out.emit(Op::Call(Call { variadic_after: None, pure: false }), Type::VOID, &[pause]);
    let word = out.emit(Op::Atomic(Atomic::Load, Ordering::Sequential), Type::I32, &[barrier]);
    let changed = out.pure(Arith::Xor, &[word, arrived]);
    let same_round = out.with_constant(Arith::ULt, changed, ROUND);
    out.finish_block(Exit::Branch(same_round, [again, released]));
}
