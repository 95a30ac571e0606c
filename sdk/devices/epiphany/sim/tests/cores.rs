//! Encodings are the GNU assembler's, and floating-point results the vendor's simulator's.

use coprthr_epiphany_sim::{Access, Activity, Cause, Chip, State, map};

const TRAP: u32 = 0x0fe2;
const NOP: u32 = 0x01a2;
const IDLE: u32 = 0x01b2;
const RTI: u32 = 0x01d2;
const STR_R0_AT_R1: u32 = 0x0454;
const LDR_R0_AT_R1: u32 = 0x0444;
const TESTSET_R0_AT_R1: u32 = 0x0020_0549;
const CONFIG: u32 = 0x100;
const STATUS: u32 = 0x101;
const IRET: u32 = 0x108;
const TRUNCATE: u32 = 1;
const INTEGER: u32 = 1 << 19;

fn put(chip: &mut Chip, core: usize, address: u32, instructions: &[u32]) {
    let bytes =
        |&word: &u32| word.to_le_bytes().into_iter().take(if word > 0xffff { 4 } else { 2 });
    let bytes: Vec<u8> = instructions.iter().flat_map(bytes).collect();
    chip.write(map::global(core, address), &bytes).unwrap();
}

fn start(chip: &mut Chip, core: usize, instructions: &[u32], registers: &[(u32, u32)]) {
    put(chip, core, 0, &[instructions, &[TRAP]].concat());
    for (number, value) in registers {
        let address = map::global(core, map::REGISTERS_START + 4 * number);
        chip.write(address, &value.to_le_bytes()).unwrap();
    }
    chip.start(core);
}

fn finish(mut chip: Chip) -> Chip {
    assert!((0..1000).any(|_| chip.run() == Activity::Stopped));
    chip
}

fn run(instructions: &[u32], registers: &[(u32, u32)]) -> Chip {
    let mut chip = Chip::default();
    start(&mut chip, 0, instructions, registers);
    finish(chip)
}

fn word(chip: &Chip, address: u32) -> u32 {
    let mut bytes = [0; 4];
    chip.read(address, &mut bytes).unwrap();
    u32::from_le_bytes(bytes)
}

fn register(chip: &Chip, number: u32) -> u32 {
    word(chip, map::global(0, map::REGISTERS_START + 4 * number))
}

#[test]
fn a_loop_sums_the_numbers_to_a_hundred() {
    let chip = run(&[0x0003, 0x2c83, 0x009a, 0x24b3, 0xfe10], &[]);
    assert_eq!(
        (register(&chip, 0), chip.state(0), chip.instructions()),
        (5050, State::Trapped(3), 303)
    );
}

#[test]
fn integer_operations_set_their_flags() {
    let (zero, negative, carry, overflow) = (1, 2, 4, 8);
    for (name, instruction, left, right, result, flags) in [
        ("add", 0x051a, u32::MAX, 1, 0, zero | carry),
        ("add", 0x051a, 0x7fff_ffff, 1, 0x8000_0000, negative | overflow),
        ("sub", 0x053a, 5, 3, 2, carry),
        ("sub", 0x053a, 3, 5, !1, negative),
        ("and", 0x055a, 0b1100, 0b1010, 0b1000, 0),
        ("orr", 0x057a, 0b1100, 0b1010, 0b1110, 0),
        ("eor", 0x050a, 7, 7, 0, zero),
        ("lsl", 0x052a, 3, 63, 0x8000_0000, negative),
        ("lsr", 0x054a, 0x8000_0000, 31, 1, 0),
        ("asr", 0x056a, 0x8000_0000, 31, u32::MAX, negative),
        ("bitr", 0x041e, 6, 0, 0x6000_0000, 0),
        ("asr #4", 0x048e, 0x8000_0000, 0, 0xf800_0000, negative),
        ("lsl #4", 0x0496, 1, 0, 16, 0),
        ("add #-1000", 0x0083_041b, 1001, 0, 1, carry),
        ("movt", 0x1122_068b, 0, 0, 0x1234_bbbb, 0),
    ] {
        let chip = run(&[instruction], &[(0, 0xaaaa_bbbb), (1, left), (2, right)]);
        assert_eq!(
            [register(&chip, 0), register(&chip, STATUS) >> 4 & 15],
            [result, flags],
            "{name}"
        );
    }
    assert_eq!(register(&run(&[0xbb8a_0b9f], &[(50, 40), (63, 2)]), 40), 42);
}

#[test]
fn the_second_unit_follows_its_mode() {
    let bits = f32::to_bits;
    let (above_one, tiny) = (bits(1.0) + 1, bits(f32::MIN_POSITIVE));
    for (name, instruction, mode, operands, result) in [
        ("fadd", 0x0507, 0, [0, bits(1.0), bits(1e-7)], above_one),
        ("fadd", 0x0507, TRUNCATE, [0, bits(1.0), bits(1e-7)], bits(1.0)),
        ("fsub", 0x0517, TRUNCATE, [0, bits(1.0), bits(1e-30)], bits(1.0) - 1),
        ("fsub", 0x0517, 0, [0, bits(f32::INFINITY), bits(f32::INFINITY)], 0x7fc0_0000),
        ("fadd", 0x0507, 0, [0, tiny, tiny - 1], tiny),
        ("fmul", 0x0527, 0, [0, tiny, bits(-0.5)], bits(-0.0)),
        ("fmul", 0x0527, TRUNCATE, [0, bits(1e30), bits(1e30)], bits(f32::MAX)),
        ("fmadd", 0x0537, 0, [bits(-1.0) + 2, above_one, above_one], bits(f32::EPSILON.powi(2))),
        ("fmsub", 0x0547, 0, [bits(10.0), bits(2.0), bits(3.0)], bits(4.0)),
        ("float", 0x0457, 0, [0, -7_i32 as u32, 0], bits(-7.0)),
        ("fix", 0x0467, 0, [0, bits(-2.5), 0], -3_i32 as u32),
        ("fix", 0x0467, TRUNCATE, [0, bits(2.9), 0], 2),
        ("fabs", 0x0007_047f, 0, [0, bits(-2.0), 0], bits(2.0)),
        ("imul", 0x0527, INTEGER, [0, 0x1_0001, 0x1_0001], 0x2_0001),
        ("imsub", 0x0547, INTEGER, [10, 2, 3], 4),
    ] {
        let [old, left, right] = operands;
        let chip = run(&[instruction], &[(CONFIG, mode), (0, old), (1, left), (2, right)]);
        assert_eq!(register(&chip, 0), result, "{name} of {operands:x?}");
    }
}

#[test]
fn loads_and_stores_have_every_size_and_mode() {
    // strd r2, [r1], #1; ldrh r0, [r1, #-3]; ldrb r4, [r1, -r5]
    let registers = [(1, map::DRAM_START), (2, 0x8433_2211), (3, 0x8877_6655), (5, 1)];
    let chip = run(&[0x0200_44fc, 0x0100_05ac, 0x0010_8689], &registers);
    assert_eq!([0, 1, 4].map(|n| register(&chip, n)), [0x8433, map::DRAM_START + 8, 0x88]);
}

#[test]
fn cores_reach_each_other_and_one_wins_a_lock() {
    let (mut chip, lock) = (Chip::default(), map::global(9, 0x4000));
    for core in 0..map::CORES {
        // movfs r0, coreid
        start(&mut chip, core, &[0x0032_051f, TESTSET_R0_AT_R1], &[(1, lock)]);
    }
    let chip = finish(chip);
    assert_eq!((lock, word(&chip, lock)), (0x8890_4000, 0x808));
    let seen = |core| word(&chip, map::global(core, map::REGISTERS_START));
    assert_eq!([seen(0), seen(1), seen(15)], [0, 0x808, 0x808]);
}

#[test]
fn a_core_starts_another_through_its_registers() {
    let mut chip = Chip::default();
    put(&mut chip, 5, 0, &[TRAP]);
    start(&mut chip, 0, &[STR_R0_AT_R1], &[(0, 1), (1, map::global(5, 0xf_042c))]);
    let chip = finish(chip);
    assert_eq!([chip.state(5), chip.state(6)], [State::Trapped(3), State::Idle]);
}

#[test]
fn a_hardware_loop_runs_its_count() {
    // movts le, r3; movts ls, r2; movts lc, r1; add r0, r0, #1
    let chip = run(&[0x7d02, 0x5902, 0x3502, 0x0093], &[(1, 7), (2, 6), (3, 6)]);
    assert_eq!(register(&chip, 0), 7);
}

#[test]
fn a_waiting_core_is_told_from_a_working_one() {
    let mut chip = Chip::default();
    start(&mut chip, 0, &[NOP, 0xffe0], &[]);
    assert_eq!(chip.run(), Activity::Waiting);
    // gid; gie; b 0: compiled code does this around each change of mode.
    start(&mut chip, 1, &[0x0392, 0x0192, 0xfee0], &[]);
    assert_eq!(chip.run(), Activity::Working);
}

#[test]
fn a_bad_access_is_reported_with_core_and_address() {
    let unmapped = |access, address| Cause::Unmapped { access, address };
    for (instruction, address, cause) in [
        (LDR_R0_AT_R1, 0x8000, unmapped(Access::Read(4), 0x8000)),
        (STR_R0_AT_R1, 0x9000_0000, unmapped(Access::Write(4), 0x9000_0000)),
        (STR_R0_AT_R1, 0x80c0_0000, unmapped(Access::Write(4), 0x80c0_0000)),
        (LDR_R0_AT_R1, 0x102, Cause::Unaligned { access: Access::Read(4), address: 0x102 }),
        (0x0542, 0x7000_0000, unmapped(Access::Fetch, 0x7000_0000)),
        (TESTSET_R0_AT_R1, map::DRAM_START, Cause::TestSet(map::DRAM_START)),
        (0x000f_000f, 0, Cause::Illegal(0x000f_000f)),
        (0x0012_210f, 1, Cause::NotModelled("a DMA engine")),
    ] {
        let chip = run(&[instruction], &[(1, address)]);
        assert_eq!((chip.fault().unwrap().cause, chip.state(0)), (cause, State::Faulted));
    }
    let mut chip = Chip::default();
    start(&mut chip, 6, &[NOP, STR_R0_AT_R1], &[(1, 0x1234_5678)]);
    assert_eq!(
        finish(chip).fault().unwrap().to_string(),
        "core 0x84a tried to write 4 bytes at 0x12345678, where there is no memory, \
         in the instruction at 0x2"
    );
}

#[test]
fn an_unaligned_access_reaches_the_program_s_handler() {
    let mut chip = Chip::default();
    put(&mut chip, 0, 0x100, &[LDR_R0_AT_R1, IDLE]);
    // b 8; nop; trap (the handler); nop; movts iret, r2; rti
    start(&mut chip, 0, &[0x04e0, NOP, TRAP, NOP, 0x0402_410f, RTI], &[(1, 1), (2, 0x100)]);
    let chip = finish(chip);
    assert_eq!((chip.state(0), register(&chip, IRET)), (State::Trapped(3), 0x102));
}

#[test]
fn the_host_cannot_cross_the_end_of_a_memory() {
    let mut chip = Chip::default();
    let last = map::DRAM_START + map::DRAM_BYTES - 4;
    for address in [last + 1, map::global(0, 0x7ffd), map::global(0, 0xf_0001), 0x100, !0] {
        assert!(chip.write(address, &[0; 4]).is_err(), "{address:#x}");
    }
    assert_eq!(chip.write(last, &[0; 4]), Ok(()));
}

#[test]
fn noise_faults_the_cores_and_never_the_simulator() {
    let (mut chip, mut random) = (Chip::default(), fastrand::Rng::with_seed(1));
    for _ in 0..300 {
        chip.reset();
        for core in 0..map::CORES {
            let noise: Vec<u32> = (0..64).map(|_| random.u32(..)).collect();
            let places = [0, 0x7ff8, 0xf_0400, map::global(3, 0xf_0700), map::DRAM_START];
            let registers: Vec<_> = (0..64).map(|n| (n, random.choice(places).unwrap())).collect();
            start(&mut chip, core, &noise, &registers);
        }
        chip.run();
        assert!(chip.fault().is_some());
    }
}
