use crate::support::{Bench, assert_says};
use coprthr_epiphany_device::binary::{Image, Program};
use coprthr_epiphany_formats::Segment;
use coprthr_runtime::{BoxLayout, Buffer, Contents, ErrorKind, Operation};

#[test]
fn boxes_are_copied_and_filled() {
    let bench = Bench::new();
    let (from, to) = (bench.buffer(&[1u8, 2, 3, 4, 5, 6, 7]), bench.buffer(&[0u8; 10]));
    let rows = |offset, row_pitch| BoxLayout { offset, row_pitch, slice_pitch: 0 };
    bench.copy(from.place(rows(1, 3)), to.part(1, 9).unwrap().place(rows(0, 4)), [2, 2, 1]);
    Operation::fill(to.at(8), [2, 1, 1], &[9]).unwrap().run_now(&*bench.device).unwrap();
    assert_eq!(bench.read::<u8>(&to), [0, 2, 3, 0, 0, 5, 6, 0, 9, 9]);
}

#[test]
fn blocks_never_overlap_and_all_memory_comes_back() {
    let (bench, mut random) = (Bench::new(), fastrand::Rng::with_seed(3));
    let allocate = |bytes| Buffer::new(&bench.context, bytes, Contents::Undefined);
    let span = |buffer: &Buffer| {
        let start = buffer.memory().device_address().unwrap();
        start..start + buffer.bytes() as u64
    };
    let mut live: Vec<std::sync::Arc<Buffer>> = Vec::new();
    for _ in 0..2000 {
        let Ok(buffer) = allocate(random.usize(1..2 << 20)) else {
            live.swap_remove(random.usize(..live.len()));
            continue;
        };
        let (new, vendors) = (span(&buffer), 0x8f00_0000..0x8f40_0000);
        let mut others = live.iter().map(|other| span(other)).chain([vendors]);
        assert!(others.all(|other| other.end <= new.start || new.end <= other.start));
        assert!(new.start % 128 == 0 && new.start >= 0x8e00_0000 && new.end <= 0x9000_0000);
        live.push(buffer);
    }
    drop(live);
    let _both = [12 << 20, 16 << 20].map(|bytes| allocate(bytes).unwrap());
    let error = allocate(1).err().unwrap();
    assert_eq!(error.kind, ErrorKind::OutOfMemory);
    assert_says(error, &["no room for 1 bytes"]);
}

#[test]
fn a_binary_that_would_write_outside_its_places_is_refused() {
    let load = |address| {
        let image =
            Image { segments: vec![Segment { address, bytes: vec![0; 8] }], references: vec![] };
        let program =
            Program { images: vec![image], kernels: vec![], global_bytes: 0, teams: None };
        Bench::new().device.load(&program.to_bytes()).map(drop).map_err(|error| error.kind)
    };
    assert_eq!([0, 0x7ff8, 0x8000_0000].map(load), [Ok(()); 3]);
    assert_eq!([0x80, 0x7ffc, 0xf_0000, !3].map(load), [Err(ErrorKind::InvalidBinary); 4]);
    assert_says(Bench::new().device.inspect(b"\x7fELF").unwrap_err(), &["binary for Epiphany"]);
}
