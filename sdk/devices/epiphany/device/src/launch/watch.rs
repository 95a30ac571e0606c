//! Waits for a launch's cores, and prints for them meanwhile.

use crate::cores::Reservation;
use crate::layout::{Mailbox, Outcome};
use crate::link::Link;
use coprthr_runtime::{ErrorKind, Result};
use coprthr_support::printf::PrintfSink;
use std::time::Duration;

/// A launch that ends within this many polls is not slept on.
const POLLS_BEFORE_SLEEP: u32 = 256;
const LONGEST_SLEEP: Duration = Duration::from_micros(500);
const MAX_CELLS: u32 = 1 << 12;
const MAX_STRING_BYTES: usize = 1 << 20;

pub fn until_finished(link: &dyn Link, reserved: &Reservation, mailboxes: u32) -> Result<()> {
    let mut bytes = vec![0; reserved.members.len() * Mailbox::BYTES];
    let mut quiet_polls: u32 = 0;
    loop {
        link.read(mailboxes, &mut bytes)?;
        // After the read, so that a link that knows more of a fault gets to tell it.
        let mut is_active = link.advance()?;
        reserved.check()?;
        let mut is_finished = true;
        for (thread, (bytes, &core)) in
            bytes.as_chunks().0.iter().zip(&reserved.members).enumerate()
        {
            let mailbox = Mailbox::from_bytes(bytes);
            check(mailbox.outcome, link.board().core_id(core))?;
            is_finished &= mailbox.outcome == Outcome::Finished;
            if mailbox.asked != mailbox.answered {
                answer(link, core, mailboxes + (thread * Mailbox::BYTES) as u32)?;
                is_active = true;
            }
        }
        if is_finished {
            return Ok(());
        }
        quiet_polls = if is_active { 0 } else { quiet_polls.saturating_add(1) };
        if let Some(polls) = quiet_polls.checked_sub(POLLS_BEFORE_SLEEP) {
            std::thread::sleep(Duration::from_micros(polls.into()).min(LONGEST_SLEEP));
        }
    }
}

fn check(outcome: Outcome, core_id: u32) -> Result<()> {
    let what = match outcome {
        Outcome::Running | Outcome::Finished => return Ok(()),
        Outcome::Exception(pc) => {
            format!("met an unaligned access or an illegal instruction, just before {pc:#x}")
        }
        Outcome::NotTogether => "made an inter-core call, which needs a core for each work-item; \
            launch groups of at most 16, with no work-group collectives"
            .into(),
        Outcome::NoSuchThread(thread) => format!("named thread {thread}, which its group lacks"),
        Outcome::Trapped(0) => "called __builtin_trap()".into(),
        Outcome::Trapped(pc) => format!("called __builtin_trap(), just before {pc:#x}"),
        Outcome::SharedObject(address) => format!(
            "asked for another thread's copy of the __local object at {address:#010x}, which the \
             group shares; without `__local`, each thread has one"
        ),
        Outcome::Garbled => "had its mailbox overwritten; look for a write past a buffer".into(),
    };
    Err(ErrorKind::OutOfResources.because(format!("core {core_id:#05x} {what}")))
}

fn answer(link: &dyn Link, core: usize, address: u32) -> Result<()> {
    // The first read may have seen the new count beside an old request.
    let mut bytes = [0; Mailbox::BYTES];
    link.read(address, &mut bytes)?;
    let mailbox = Mailbox::from_bytes(&bytes);
    let result: i32 = if print(link, core, &mailbox).is_some() { 0 } else { -1 };
    link.write(address + Mailbox::RESULT_OFFSET, &result.to_le_bytes())?;
    link.write(address + Mailbox::ANSWERED_OFFSET, &mailbox.asked.to_le_bytes())
}

fn print(link: &dyn Link, core: usize, mailbox: &Mailbox) -> Option<()> {
    let read = |address, bytes: &mut [u8]| link.read(link.board().global(core, address), bytes);
    let string = |address: u64| {
        let mut text = Vec::new();
        for address in (u32::try_from(address).ok()?..u32::MAX).take(MAX_STRING_BYTES) {
            let mut byte = [0];
            read(address, &mut byte).ok()?;
            if byte == [0] {
                return Some(text);
            }
            text.extend(byte);
        }
        None
    };
    let mut bytes = vec![0; 8 * mailbox.cell_count.min(MAX_CELLS) as usize];
    if !bytes.is_empty() {
        read(mailbox.cells, &mut bytes).ok()?;
    }
    let cells: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let sink = PrintfSink::stdout();
    sink.print(&string(mailbox.format.into())?, &cells, &string)?;
    sink.flush();
    Some(())
}
