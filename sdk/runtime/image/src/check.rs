//! Reports what checked kernels find; [`coprthr_abi::check`] has the contract.

use coprthr_abi::call::Launch;
use coprthr_abi::check::{ACCESSES, Block, CheckedLaunch, Event, Extent, LOG_VARIABLE};
use coprthr_support::sync::lock;
use std::collections::HashSet;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// What has been said about one kernel, so that a fault is not told again for each work-item.
pub struct Findings {
    kernel: String,
    told: Mutex<HashSet<Told>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Told {
    Launch,
    /// The addresses of the site and of the object's description.
    Access(usize, usize),
    Blank(usize, usize),
    /// Only the first: once a group has come apart, every later barrier lacks someone.
    Barrier,
}

/// One launch of a checked kernel.
#[repr(C)]
pub struct Checker<'a> {
    shared: CheckedLaunch,
    findings: &'a Findings,
    blocks: Vec<Arc<Block>>,
    _extents: Vec<usize>,
}

impl Findings {
    pub fn new(kernel: &str) -> Self {
        Self { kernel: kernel.into(), told: Mutex::default() }
    }

    /// Notes that the kernel runs, with or without checks.
    pub fn note_launch(&self, event: Event) {
        if self.is_news(Told::Launch) {
            self.log(event);
        }
    }

    fn is_news(&self, what: Told) -> bool {
        lock(&self.told).insert(what)
    }

    /// `fault` follows the kernel's name, and ends its lines.
    fn tell(&self, fault: &str) {
        let report = format!("[{}] check: kernel '{}' {fault}", std::process::id(), self.kernel);
        let _ = std::io::stderr().write_all(report.as_bytes());
        self.log(Event::Fault);
    }

    fn log(&self, event: Event) {
        let Some(path) = coprthr_support::trust::variable(LOG_VARIABLE) else { return };
        let line = format!("{} {}\n", event.word(), self.kernel);
        let _ = coprthr_support::files::append_to_own(path.as_ref(), false, &line);
    }
}

impl<'a> Checker<'a> {
    /// `args` has the address in each, and its extent if that is known. `blocks` are in order.
    pub fn new(
        launch: Launch,
        args: impl Iterator<Item = (usize, Option<Extent>)>,
        blocks: Vec<Arc<Block>>,
        findings: &'a Findings,
    ) -> Self {
        let (mut extents, mut flags) = (vec![], vec![]);
        for (address, known) in args {
            let [offset, bytes, is_blank] = describe(
                &blocks,
                address - known.map_or(0, |extent| extent.offset),
                known.is_some(),
            );
            extents.extend(known.map_or([offset, bytes], |extent| [extent.offset, extent.bytes]));
            flags.push(is_blank);
        }
        extents.extend(flags);
        let shared = CheckedLaunch { launch, extents: extents.as_ptr() };
        Self { shared, findings, blocks, _extents: extents }
    }

    /// What the kernel must be given in place of a plain launch.
    pub fn as_ptr(&self) -> *const Launch {
        std::ptr::from_ref(self).cast()
    }

    fn group_size(&self, group: [usize; 3]) -> [usize; 3] {
        let Launch { global_size, local_size, .. } = self.shared.launch;
        [0, 1, 2].map(|dim| local_size[dim].min(global_size[dim] - group[dim] * local_size[dim]))
    }

    fn work_item(&self, global_id: [usize; 3]) -> String {
        let Launch { global_offset, local_size, .. } = self.shared.launch;
        let from_start = [0, 1, 2].map(|dim| global_id[dim] - global_offset[dim]);
        format!(
            "work-item {} (local id {} in group {})",
            self.id(global_id),
            self.id([0, 1, 2].map(|dim| from_start[dim] % local_size[dim])),
            self.id([0, 1, 2].map(|dim| from_start[dim] / local_size[dim]))
        )
    }

    /// The work-item that has this place among those of its group.
    fn member(&self, group: [usize; 3], place: usize) -> String {
        let Launch { global_offset, local_size, .. } = self.shared.launch;
        let [width, height, _] = self.group_size(group);
        let local_id = [place % width, place / width % height, place / (width * height)];
        self.work_item(
            [0, 1, 2].map(|dim| global_offset[dim] + group[dim] * local_size[dim] + local_id[dim]),
        )
    }

    fn id(&self, id: [usize; 3]) -> String {
        let used = id.iter().take(self.shared.launch.work_dim);
        used.map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

/// The offset in the block around an address, that block's size, and where its flag is. Unless an
/// address `is_inside` its object, one just past a block could belong to that or to what follows.
fn describe(blocks: &[Arc<Block>], address: usize, is_inside: bool) -> [usize; 3] {
    static NOT_BLANK: AtomicBool = AtomicBool::new(false);
    let flag = |is_blank: &AtomicBool| is_blank.as_ptr().expose_provenance();
    let before = &blocks[..blocks.partition_point(|block| block.addresses.start <= address)];
    let mut nearest = before.iter().rev().take(2);
    if !is_inside && nearest.clone().any(|block| block.addresses.end == address) {
        let touching = nearest.filter(|block| block.addresses.end >= address);
        touching.for_each(|block| block.is_blank.store(false, Relaxed));
    } else if let Some(block) = nearest.find(|block| block.addresses.contains(&address)) {
        return [address - block.addresses.start, block.addresses.len(), flag(&block.is_blank)];
    }
    [address, usize::MAX, flag(&NOT_BLANK)]
}

fn count_of_bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

/// # Safety
/// It is one of a checked kernel's texts.
unsafe fn text(start: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

kernel_callable! {
    pub unsafe fn fault(
        checker: &Checker, site: *const c_char, object: *const c_char, access: usize,
        offset: isize, bytes: usize, object_bytes: usize, x: usize, y: usize, z: usize
    ) {
        if !checker.findings.is_news(Told::Access(site.addr(), object.addr())) {
            return;
        }
        // SAFETY: the contract of `FAULT_IMPORT`. Only memory of unknown extent has no description.
        let (site, object) =
            unsafe { (text(site), if object.is_null() { "memory".into() } else { text(object) }) };
        checker.findings.tell(&format!(
            "{} {} at offset {offset} of {object}, which has {}\n{site}  in {}\n",
            ACCESSES[access],
            count_of_bytes(bytes),
            count_of_bytes(object_bytes),
            checker.work_item([x, y, z])
        ));
    }

    pub unsafe fn blank(
        checker: &Checker, site: *const c_char, object: *const c_char, access: usize,
        is_blank: &AtomicBool, x: usize, y: usize, z: usize
    ) {
        let is_fault = is_blank.swap(false, Relaxed) && ACCESSES[access] != "writes";
        if is_fault && checker.findings.is_news(Told::Blank(site.addr(), object.addr())) {
            // SAFETY: the contract of `BLANK_IMPORT`.
            let (site, object) = unsafe { (text(site), text(object)) };
            let (verb, item) = (ACCESSES[access], checker.work_item([x, y, z]));
            checker.findings.tell(&format!("{verb} {object}, which nothing has written\n{site}  in {item}\n"));
        }
    }

    pub unsafe fn find(checker: &Checker, address: usize, word: usize) -> usize {
        describe(&checker.blocks, address, false)[word]
    }

    pub unsafe fn stops(checker: &Checker, stops: *const *const c_char, x: usize, y: usize, z: usize) -> usize {
        let group = [x, y, z];
        // SAFETY: the contract of `STOPS_IMPORT`.
        let stops = unsafe { std::slice::from_raw_parts(stops, checker.group_size(group).iter().product()) };
        let Some(&barrier) = stops.iter().find(|stop| !stop.is_null()) else { return 0 };
        let Some(absent) = stops.iter().position(|&stop| stop != barrier) else { return 1 };
        let elsewhere = stops.iter().position(|&stop| stop != barrier && !stop.is_null());
        if checker.findings.is_news(Told::Barrier) {
            let instead = match elsewhere {
                Some(place) => {
                    // SAFETY: as above.
                    let site = unsafe { text(stops[place]) };
                    format!("{} waits at another\n{site}", checker.member(group, place))
                }
                None => format!("{} has returned\n", checker.member(group, absent)),
            };
            checker.findings.tell(&format!(
                "has a barrier that only {} of a group's {} work-items reach\n{}  while {instead}",
                stops.iter().filter(|&&stop| stop == barrier).count(),
                stops.len(),
                // SAFETY: as above.
                unsafe { text(barrier) }
            ));
        }
        elsewhere.is_none().into()
    }
}
