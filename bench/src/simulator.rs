//! How fast the Epiphany simulator runs. The program is written out as machine code, so that the
//! row needs no toolchain.

use anyhow::{Result, ensure};
use coprthr_epiphany_sim::{Activity, Chip, map};
use std::time::Instant;

pub const ROW: &str = "epiphany_simulator";
pub const GROUP: &str = "devices";

const PASSES: u32 = 100_000;
/// The mix of compiled kernels: both instruction sizes, both units, and both memories.
#[rustfmt::skip]
const PROGRAM: [u16; 15] = [
    0x4444,         // ldr    r2, [r1]
    0x64c4,         // ldr    r3, [r1, #1]
    0x053f, 0x4907, // fmadd  r16, r17, r18
    0x6c0f, 0x4907, // fadd   r19, r19, r16
    0x499a,         // add    r2, r2, r3
    0x6c0a,         // eor    r3, r3, r0
    0x8866,         // lsr    r4, r2, #3
    0x7022,         // movgtu r3, r4
    0x54d4,         // str    r2, [r5, #1]
    0x64d4,         // str    r3, [r1, #1]
    0x00b3,         // sub    r0, r0, #1
    0xf310,         // bne    the start
    0x01b2,         // idle
];
const FACTORS: [f32; 2] = [0.3, 0.7];

pub fn report(rounds: u32) -> Result<()> {
    let best = (0..rounds).try_fold(0.0, |best: f64, _| measure().map(|rate| best.max(rate)))?;
    println!("\n{ROW}: {:.0} million instructions a second, on one thread", best / 1e6);
    Ok(())
}

/// The median over the rounds in which every core has a turn.
fn measure() -> Result<f64> {
    let mut chip = Chip::default();
    let register = |core, number: u32| map::global(core, map::REGISTERS_START + 4 * number);
    let [x, y] = FACTORS;
    for core in 0..map::CORES {
        chip.write(map::global(core, 0), PROGRAM.map(u16::to_le_bytes).as_flattened())?;
        let data = map::DRAM_START + 8 * core as u32;
        for (number, value) in
            [(0, PASSES), (1, data), (5, 0x4000), (17, x.to_bits()), (18, y.to_bits())]
        {
            chip.write(register(core, number), &value.to_le_bytes())?;
        }
        chip.start(core);
    }
    let mut rates = Vec::new();
    loop {
        let (before, start) = (chip.instructions(), Instant::now());
        if chip.run() == Activity::Stopped {
            break;
        }
        rates.push((chip.instructions() - before) as f64 / start.elapsed().as_secs_f64());
    }
    rates.sort_unstable_by(f64::total_cmp);

    let (_, expected) = (0..PASSES).fold((0.0, 0.0), |(term, sum): (f32, f32), _| {
        let term = x.mul_add(y, term);
        (term, sum + term)
    });
    for core in 0..map::CORES {
        let mut sum = [0; 4];
        chip.read(register(core, 19), &mut sum)?;
        ensure!(f32::from_le_bytes(sum) == expected, "{ROW}: core {core} has the wrong sum");
    }
    Ok(rates[rates.len() / 2])
}
