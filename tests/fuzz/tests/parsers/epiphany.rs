//! The files of the Epiphany tools, and the device's own program binary.

use crate::{binaries, objects};
use coprthr_abi::target::{Arch, System};
use coprthr_epiphany_device::binary::{Image, Kernel, Program, Teams};
use coprthr_epiphany_formats::elf::{self, Executable, Reference};
use coprthr_epiphany_formats::hdf::Board;
use coprthr_epiphany_formats::{MAX_PROGRAM_BYTES, Segment, srec};
use coprthr_fuzz::{Campaign, repair};

fn segments() -> Vec<Segment> {
    vec![
        Segment { address: 0, bytes: (0..40).collect() },
        Segment { address: 0xffff_ffe0, bytes: (100..121).collect() },
    ]
}

#[test]
fn hardware_descriptions() {
    let seed = include_str!("../../../../sdk/devices/epiphany/formats/tests/parallella.hdf");
    let words = &["\n", " ", "//", "0x", "f", "ffff", "0", "6", "-", "+", "\nCHIP E64G401\n", "é"];
    let campaign = Campaign { words, ..Campaign::of([seed]) };
    campaign.run(bolero::check!(), |input| {
        let Ok(board) = Board::parse(input) else { return false };
        let shared = board.shared_start..board.shared_start + board.shared_bytes;
        for core in 0..board.cores() {
            assert!((1..1 << 12).contains(&board.core_id(core)));
            assert!(!shared.contains(&board.global(core, 0)));
        }
        true
    });
}

#[test]
fn s_records() {
    let words = &["\n", "\r\n", "S3", "S7", "FF", "00", "FFFFFFFF"];
    let campaign =
        Campaign { words, repair: repair::srec, ..Campaign::of([srec::write(&segments())]) };
    campaign.run(bolero::check!(), |input| {
        let Ok(mut segments) = srec::read(input) else { return false };
        assert!(segments.iter().all(|segment| segment.end() <= 1 << 32));
        let bytes = |segments: &mut Vec<Segment>| -> Vec<(u64, u8)> {
            let placed = |segment: Segment| (u64::from(segment.address)..).zip(segment.bytes);
            segments.drain(..).flat_map(placed).collect()
        };
        let mut again = srec::read(srec::write(&segments).as_bytes()).unwrap();
        assert_eq!(bytes(&mut again), bytes(&mut segments));
        true
    });
}

#[test]
fn executables() {
    // Another 32-bit object, made to look linked for Epiphany, has symbols and relocations.
    let (plain, mut with_symbols) =
        (elf::write(&segments()), objects::object(Arch::I686, System::Linux));
    const TYPE_AND_MACHINE: std::ops::Range<usize> = 16..20;
    with_symbols[TYPE_AND_MACHINE].copy_from_slice(&plain[TYPE_AND_MACHINE]);
    let campaign = Campaign::of([plain, with_symbols]);
    let campaign = Campaign { max_allocation: MAX_PROGRAM_BYTES, ..campaign };
    campaign.run(bolero::check!(), |input| {
        let Ok(executable) = Executable::parse(input) else { return false };
        let Ok(mut segments) = executable.segments() else { return false };
        executable.address_of("main");
        for reference in executable.outward_references() {
            reference.add(0xffff_0000, &mut segments);
        }
        assert!(segments.iter().all(|segment| segment.end() <= 1 << 32));
        assert!(segments.iter().map(|part| part.bytes.len()).sum::<usize>() <= MAX_PROGRAM_BYTES);
        true
    });
}

#[test]
fn program_binaries() {
    let image = Image {
        segments: vec![Segment { address: 0, bytes: vec![1; 8] }],
        references: vec![Reference::Word(0), Reference::UpperHalf(4)],
    };
    let kernel = Kernel { info: binaries::kernel(4), image: 0, entry: 0x100, stack_bytes: 256 };
    let teams = Some(Teams { item_kernels: vec![Some(kernel.clone())], variables: 0x400..0x408 });
    let seed =
        Program { images: vec![image], kernels: vec![kernel], global_bytes: 8, teams }.to_bytes();
    let campaign = Campaign { repair: repair::envelope, ..Campaign::of([seed]) };
    campaign.run(bolero::check!(), |input| {
        let Ok(mut program) = Program::from_bytes(input) else { return false };
        assert!(program.variables().end <= 32 << 10);
        for kernel in Vec::from_iter(program.all_kernels().cloned()) {
            binaries::assert_arguments_fit(&kernel.info);
            let image = &mut program.images[kernel.image as usize];
            assert!(image.local_end() <= 32 << 10);
            for reference in &image.references {
                reference.add(0xffff_0000, &mut image.segments);
            }
        }
        true
    });
}
