//! Turns profiling on in every queue, and keeps that from a program which did not ask for it.

use crate::record::Record;
use coprthr_opencl_calls::info::answer;
use coprthr_opencl_calls::query;
use coprthr_opencl_calls::signature::Word;
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The queues that profile only for the timeline, each with the list that the program gave for it.
static ALTERED: Mutex<BTreeMap<u64, Vec<u64>>> = Mutex::new(BTreeMap::new());

/// Changes the arguments. A new list of properties is kept in `list` for the length of the call.
///
/// # Safety
/// The words are valid arguments of the recorded call.
pub unsafe fn before(record: &Record, words: &mut [u64], list: &mut Vec<u64>) {
    let signature = record.function.signature;
    // SAFETY: the caller's promise.
    unsafe {
        if signature.is("clCreateCommandQueue") {
            words[2] |= CL_QUEUE_PROFILING_ENABLE;
        } else if signature.is("clCreateCommandQueueWithProperties") {
            *list = with_profiling(&properties(words[2]));
            words[2] = list.as_ptr().to_word();
        } else if true_answer(record).is_some() {
            // The driver still judges the object, but writes nothing.
            words[2..].fill(0);
        }
    }
}

/// Gives the status that the program must see, where that is not the driver's.
///
/// # Safety
/// The call has just succeeded with this result.
pub unsafe fn after(record: &Record, result: u64) -> Option<cl_int> {
    let signature = record.function.signature;
    // SAFETY: the caller's promise.
    unsafe {
        if signature.starts_with("clCreateCommandQueue") {
            let given = record.word("properties")?;
            let is_list = signature.is("clCreateCommandQueueWithProperties");
            let list = if is_list { properties(given) } else { Vec::new() };
            let flags =
                if is_list { flags_place(&list).map_or(0, |place| list[place]) } else { given };
            if flags & CL_QUEUE_PROFILING_ENABLE == 0 {
                lock(&ALTERED).insert(result, list);
            } else {
                lock(&ALTERED).remove(&result);
            }
            return None;
        }
        let (room, value, size) =
            (record.word("room")?, record.word("value")?, record.word("size_ret")?);
        Some(true_answer(record)?.map_or_else(
            |status| status,
            |bytes| answer(&bytes, room as usize, Word::from_word(value), Word::from_word(size)),
        ))
    }
}

/// What a query would give without the timeline, if that differs.
///
/// # Safety
/// The recorded arguments are valid.
unsafe fn true_answer(record: &Record) -> Option<Result<Vec<u8>, cl_int>> {
    let (signature, what) = (record.function.signature, record.word("what")? as cl_uint);
    if signature.is("clGetEventProfilingInfo") {
        let event = cl_event::from_word(record.word("event")?);
        // SAFETY: the caller's promise.
        let queue = unsafe { query!(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE) -> usize) }?;
        let is_altered = lock(&ALTERED).contains_key(&queue.to_word());
        return is_altered.then_some(Err(CL_PROFILING_INFO_NOT_AVAILABLE));
    }
    let queue = record.word("queue").filter(|_| signature.is("clGetCommandQueueInfo"))?;
    let list = lock(&ALTERED).get(&queue)?.clone();
    let words = match what {
        CL_QUEUE_PROPERTIES_ARRAY => list,
        CL_QUEUE_PROPERTIES => {
            let queue = cl_command_queue::from_word(queue);
            // SAFETY: the caller's promise.
            let flags = unsafe { query!(clGetCommandQueueInfo(queue, what) -> u64) }?;
            vec![flags & !CL_QUEUE_PROFILING_ENABLE]
        }
        _ => return None,
    };
    Some(Ok(words.iter().flat_map(|word| word.to_ne_bytes()).collect()))
}

/// A list with its last 0; empty for NULL.
///
/// # Safety
/// `address` is null, or of pairs up to a key of 0.
unsafe fn properties(address: u64) -> Vec<u64> {
    let list = <*const u64>::from_word(address);
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let pairs = (0..).take_while(|pair| *list.add(2 * pair) != 0).count();
        std::slice::from_raw_parts(list, 2 * pairs + 1).to_vec()
    }
}

fn flags_place(list: &[u64]) -> Option<usize> {
    let pair = list.chunks_exact(2).position(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES))?;
    Some(2 * pair + 1)
}

fn with_profiling(list: &[u64]) -> Vec<u64> {
    let mut list = if list.is_empty() { vec![0] } else { list.to_vec() };
    match flags_place(&list) {
        Some(place) => list[place] |= CL_QUEUE_PROFILING_ENABLE,
        None => list = [&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE], &*list].concat(),
    }
    list
}
