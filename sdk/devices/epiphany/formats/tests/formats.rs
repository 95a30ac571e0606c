use coprthr_epiphany_formats::elf::{self, Executable, Reference};
use coprthr_epiphany_formats::hdf::{self, Board};
use coprthr_epiphany_formats::{Segment, srec};

const HDF: &str = include_str!("parallella.hdf");

fn program() -> Vec<Segment> {
    vec![
        Segment { address: 0, bytes: (0..40).collect() },
        Segment { address: 0x8e00_0003, bytes: (100..121).collect() },
    ]
}

fn read_elf(file: &[u8]) -> Result<Vec<Segment>, String> {
    let read = |executable: Executable| {
        executable.outward_references();
        executable.address_of("main");
        executable.segments()
    };
    Executable::parse(file).and_then(read).map_err(|error| error.to_string())
}

#[test]
fn an_hdf_reads_alike_however_it_was_saved() {
    let forms = [
        HDF.to_owned(),
        format!("\u{feff}{}", HDF.split_once("NUM_CHIPS 1\n").unwrap().1),
        HDF.replace('\n', "\r\n"),
        HDF.replace(' ', "\t").replace('\n', " // café\n"),
        HDF.replace("0x", ""),
        format!("{HDF}CHIP E16G301\nCHIP_ROW 36\n"),
    ];
    for form in forms {
        assert_eq!(Board::parse(form.as_bytes()), Ok(Board::PARALLELLA_16), "{form}");
    }
    let large = Board::parse(HDF.replace("E16G301", "E64G401").as_bytes()).unwrap();
    assert_eq!((large.cores(), large.global(63, 0x100)), (64, 0x9cf0_0100));
}

#[test]
fn a_bad_hdf_is_explained() {
    for (right, wrong, reason) in [
        ("E16G301", "E1K", "line 5: the chip \"E1K\" is not"),
        (
            "ROW 32",
            "ROW 61",
            "line 6: CHIP_ROW is \"61\", and must be a decimal number from 0 to 60",
        ),
        ("COL 8", "COL", "line 7: CHIP_COL takes one value"),
        ("COL 8", "COL 8 9", "line 7: CHIP_COL takes one value"),
        ("EMEM_SIZE", "SIZE", "no line starts with EMEM_SIZE"),
        ("0x02000000", "0x72000000", "from 0x1 to 0x71ffffff"),
        ("0x8e000000", "0x80000000", "overlaps core 0x808"),
        ("NUM_CHIPS", &" ".repeat(hdf::MAX_BYTES), "at most 65536 bytes"),
    ] {
        let error = Board::parse(HDF.replace(right, wrong).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn srec_is_written_as_the_format_says() {
    let text = srec::write(&[Segment { address: 0x100, bytes: vec![0xa2, 0x01] }]);
    assert_eq!(text, "S0030000FC\nS30700000100A20154\nS70500000000FA\n");
    let saved_elsewhere = srec::write(&program()).replace('\n', "\r\n\r\n");
    assert_eq!(srec::read(saved_elsewhere.as_bytes()), Ok(program()));
}

#[test]
fn a_bad_srec_is_explained() {
    for (text, reason) in [
        ("S0030000FC\nS30700000100A20155\n", "line 2: the checksum is wrong"),
        ("S30800000100A20154", "line 1: the record is not as long as it says"),
        ("S3070000010", "line 1: the record is not pairs"),
        ("S1050100A20156", "line 1: this is not an S0, S3 or S7 record"),
        ("S307FFFFFFFF0000FC", "line 1: the data passes the last address"),
        ("S0030000FC\n", "the file is cut short"),
    ] {
        let error = srec::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(reason), "{error}");
    }
}

#[test]
fn any_changed_digit_of_an_srec_is_noticed() {
    let file = srec::write(&program()).into_bytes();
    // A record's type is outside its checksum.
    for at in (1..file.len()).filter(|&at| file[at].is_ascii_hexdigit() && file[at - 1] != b'S') {
        for &digit in b"0123456789ABCDEF".iter().filter(|&&digit| digit != file[at]) {
            let changed = [&file[..at], &[digit], &file[at + 1..]].concat();
            assert!(srec::read(&changed).is_err(), "{digit} at {at}");
        }
    }
}

#[test]
fn elf_is_read_back_and_a_bad_one_is_explained() {
    let file = elf::write(&program());
    assert_eq!(read_elf(&file), Ok(program()));
    for (at, byte, reason) in [
        (0, 0, "not a whole 32-bit little-endian ELF file"),
        (16, 1, "has not been linked"),
        (19, 0, "for machine 0x23"),
        (52 + 16, 41, "the segment at 0x0 has impossible bounds"),
        (52 + 23, 0x7f, "more than 33554432 bytes"),
    ] {
        let mut bad = file.clone();
        bad[at] = byte;
        let error = read_elf(&bad).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn references_move() {
    // `movt r0, 0x80ff`, and an address.
    let words = |words: [u32; 2]| words.map(u32::to_le_bytes).concat();
    let mut segments = [Segment { address: 8, bytes: words([0x1802_1feb, 0x8000_0010]) }];
    for reference in [Reference::UpperHalf(8), Reference::Word(12)] {
        reference.add(0x0e02_0000, &mut segments).unwrap();
    }
    assert_eq!(segments[0].bytes, words([0x18f2_002b, 0x8e02_0010]));
    assert_eq!(Reference::Word(13).add(0, &mut segments), None);
}
