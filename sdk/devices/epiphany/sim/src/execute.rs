//! Decodes and runs instructions.
//!
//! A 16-bit instruction has its fields where its 32-bit form has their low parts. With its upper
//! half taken as zero, one routine serves both.

use crate::core::{Core, FIRST_SPECIAL, State, sticky};
use crate::fault::{Access, Cause, Fault};
use crate::float;
use crate::map::{self, CORES, Place};

const LINK_REGISTER: usize = 14;
const BRANCH_AND_LINK: u32 = 15;
/// Bit `n` is set if instructions whose low four bits are `n` have 32 bits.
const LONG_OPCODES: u32 = 0b1011_1011_0000_0000;

// The causes of an exception, as STATUS shows them.
const SOFTWARE: u32 = 1;
const UNALIGNED: u32 = 2;
const FLOATING_POINT: u32 = 3;
const ILLEGAL: u32 = 4;

pub type Memory = [u8; map::BACKING_BYTES];

/// One core at work, with all that it can reach. Every method is inlined, so that the fields can
/// stay in the host's registers.
struct Turn<'a> {
    core: &'a mut Core,
    index: usize,
    others: &'a mut Others<'a>,
    memory: &'a mut Memory,
    /// Where the next instruction is.
    next: u32,
}

/// What the hot loop seldom needs.
struct Others<'a> {
    before: &'a mut [Core],
    after: &'a mut [Core],
    /// The reason for a [`Stop::Fault`].
    cause: Cause,
}

/// Why the next instruction does not simply follow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// The core's turn is over.
    Yield,
    /// There may be an interrupt to take, or a hardware loop to watch.
    Look,
    Fault,
}

type Step<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy)]
struct Instruction(u32);

impl Instruction {
    #[inline(always)]
    fn bits(self, lowest: u32, count: u32) -> u32 {
        self.0 >> lowest & ((1 << count) - 1)
    }

    #[inline(always)]
    fn bit(self, place: u32) -> bool {
        self.bits(place, 1) != 0
    }

    #[inline(always)]
    fn register(self, lowest: u32) -> usize {
        (self.bits(lowest, 3) | self.bits(lowest + 16, 3) << 3) as usize
    }

    fn d(self) -> usize {
        self.register(13)
    }

    fn n(self) -> usize {
        self.register(10)
    }

    fn m(self) -> usize {
        self.register(7)
    }

    fn operation(self) -> u32 {
        self.bits(4, 3)
    }

    fn displacement(self) -> u32 {
        self.bits(7, 3) | self.bits(16, 8) << 3
    }

    fn size(self) -> u32 {
        1 << self.bits(5, 2)
    }
}

/// Runs up to `limit` instructions of one core, and says how many.
pub fn turn(
    cores: &mut [Core; CORES],
    index: usize,
    memory: &mut Memory,
    limit: u32,
) -> (u32, Option<Fault>) {
    let (before, rest) = cores.split_at_mut(index);
    let (core, after) = rest.split_first_mut().expect("the index is a core's");
    let others = &mut Others { before, after, cause: Cause::Illegal(0) };
    Turn { core, index: index % CORES, others, memory, next: 0 }.run(limit)
}

impl Turn<'_> {
    #[inline(always)]
    fn run(mut self, limit: u32) -> (u32, Option<Fault>) {
        let mut count = 0;
        while count < limit {
            let (done, stop) =
                self.run_straight(if self.core.needs_watching() { 1 } else { limit - count });
            count += done;
            if stop == Err(Stop::Fault) {
                return (count, Some(self.fail(self.others.cause)));
            }
            self.core.pc = self.core.loop_back().unwrap_or(self.next);
            if stop == Err(Stop::Yield) {
                break;
            }
            self.core.take_interrupt();
        }
        (count, None)
    }

    /// The hot loop, which looks for no interrupt or hardware loop. It leaves the core at the last
    /// instruction that it ran.
    #[inline(always)]
    fn run_straight(&mut self, limit: u32) -> (u32, Step) {
        self.next = self.core.pc;
        for count in 0..limit {
            self.core.pc = self.next;
            if let Err(stop) = self.step(self.next) {
                return (count + 1, Err(stop));
            }
        }
        (limit, Ok(()))
    }

    /// The program's own handler gets the faults that the chip can detect. Others stop the core.
    #[inline(always)]
    fn fail(&mut self, cause: Cause) -> Fault {
        let fault = self.core.fault(cause);
        let exception = match cause {
            Cause::Unaligned { access: Access::Read(_) | Access::Write(_), .. } => Some(UNALIGNED),
            Cause::Illegal(_) => Some(ILLEGAL),
            _ => None,
        };
        let is_handled = exception.is_some_and(|exception| {
            self.core.pc = self.next;
            self.core.raise_exception(exception);
            self.core.take_interrupt()
        });
        if !is_handled {
            (self.core.pc, self.core.state) = (fault.pc, State::Faulted);
        }
        fault
    }

    #[inline(always)]
    fn step(&mut self, pc: u32) -> Step {
        let word = self.fetch(pc)?;
        if LONG_OPCODES >> (word & 15) & 1 == 0 {
            self.next = pc + 2;
            self.execute(Instruction(word & 0xffff), pc, 16)
        } else {
            self.next = pc + 4;
            self.execute(Instruction(word), pc, 32)
        }
    }

    /// It is compiled once for each size, and in the short one the upper fields fold away.
    #[inline(always)]
    fn execute(&mut self, instruction: Instruction, pc: u32, size: u32) -> Step {
        let signed = |value: u32, bits: u32| (value << (32 - bits)) as i32 >> (32 - bits);
        match instruction.bits(0, 4) {
            0x0 | 0x8 => self.branch(instruction, pc, signed(instruction.0 >> 8, size - 8)),
            0x1 | 0x9 => self.access_indexed(instruction)?,
            0x5 | 0xd => self.access(instruction, self.signed_index(instruction), true)?,
            0x4 | 0xc => {
                let distance = instruction.displacement() * instruction.size();
                let offset = if instruction.bit(24) { distance.wrapping_neg() } else { distance };
                self.access(instruction, offset, instruction.bit(25))?;
            }
            0x3 => self.immediate(instruction, signed(instruction.displacement(), 3))?,
            0xb => self.immediate(instruction, signed(instruction.displacement(), 11))?,
            // The other long instructions have their short form's opcode in the upper half.
            low => match if size == 16 { low } else { instruction.bits(16, 7) } {
                0x02 | 0x12 | 0x22 | 0x32 => self.control(instruction)?,
                0x06 => self.shift_logically(instruction),
                0x0e => self.shift_arithmetically(instruction),
                0x07 => self.second_unit(instruction)?,
                0x0a => self.arithmetic(instruction),
                _ => return Err(self.fault(Cause::Illegal(instruction.0))),
            },
        }
        Ok(())
    }

    #[inline(always)]
    fn fault(&mut self, cause: Cause) -> Stop {
        std::hint::cold_path();
        self.others.cause = cause;
        Stop::Fault
    }

    #[inline(always)]
    fn fetch(&mut self, address: u32) -> Step<u32> {
        let access = Access::Fetch;
        match map::locate(address, self.index) {
            _ if address & 1 != 0 => Err(self.fault(Cause::Unaligned { access, address })),
            Some(Place::Memory(at)) => Ok(u32::from_le_bytes(self.bytes(at))),
            _ => Err(self.fault(Cause::Unmapped { access, address })),
        }
    }

    #[inline(always)]
    fn branch(&mut self, instruction: Instruction, pc: u32, halfwords: i32) {
        let condition = instruction.bits(4, 4);
        if condition == BRANCH_AND_LINK {
            self.core.r[LINK_REGISTER] = self.next;
        }
        if self.core.flags.hold(condition) {
            self.next = pc.wrapping_add_signed(2 * halfwords);
        }
    }

    #[inline(always)]
    fn immediate(&mut self, instruction: Instruction, addend: i32) -> Step {
        let (d, left) = (instruction.d(), self.core.r[instruction.n()]);
        let half = instruction.bits(5, 8) | instruction.bits(20, 8) << 8;
        self.core.r[d] = match instruction.operation() {
            1 => self.add(left, addend as u32, false),
            3 => self.add(left, !addend as u32, true),
            5 | 7 => return Err(self.fault(Cause::Illegal(instruction.0))),
            _ if instruction.bit(28) => self.core.r[d] & 0xffff | half << 16,
            _ => half,
        };
        Ok(())
    }

    #[inline(always)]
    fn arithmetic(&mut self, instruction: Instruction) {
        let (left, right) = (self.core.r[instruction.n()], self.core.r[instruction.m()]);
        self.core.r[instruction.d()] = match instruction.operation() {
            0 => self.logical(left ^ right),
            1 => self.add(left, right, false),
            2 => self.logical(left.wrapping_shl(right)),
            3 => self.add(left, !right, true),
            4 => self.logical(left.wrapping_shr(right)),
            5 => self.logical(left & right),
            6 => self.logical((left as i32).wrapping_shr(right) as u32),
            _ => self.logical(left | right),
        };
    }

    #[inline(always)]
    fn shift_logically(&mut self, instruction: Instruction) {
        let (value, count) = (self.core.r[instruction.n()], instruction.bits(5, 5));
        let result = if instruction.bit(4) { value << count } else { value >> count };
        self.core.r[instruction.d()] = self.logical(result);
    }

    /// Bit reversal has the place of an arithmetic shift to the left.
    #[inline(always)]
    fn shift_arithmetically(&mut self, instruction: Instruction) {
        let (value, count) = (self.core.r[instruction.n()] as i32, instruction.bits(5, 5));
        let result = if instruction.bit(4) { value.reverse_bits() } else { value >> count };
        self.core.r[instruction.d()] = self.logical(result as u32);
    }

    #[inline(always)]
    fn add(&mut self, left: u32, right: u32, carry: bool) -> u32 {
        let wide = u64::from(left) + u64::from(right) + u64::from(carry);
        let sum = self.logical(wide as u32);
        let flags = &mut self.core.flags;
        flags.carry = wide >> 32 != 0;
        flags.overflow = ((left ^ sum) & (right ^ sum)) >> 31 != 0;
        flags.sticky |= u32::from(flags.overflow) * sticky::OVERFLOW;
        sum
    }

    #[inline(always)]
    fn logical(&mut self, result: u32) -> u32 {
        let flags = &mut self.core.flags;
        (flags.zero, flags.negative) = (result == 0, result >> 31 != 0);
        (flags.carry, flags.overflow) = (false, false);
        result
    }

    #[inline(always)]
    fn second_unit(&mut self, instruction: Instruction) -> Step {
        let config = float::Config(self.core.config());
        if !config.allows(instruction.operation()) {
            return Err(self.fault(Cause::Illegal(instruction.0)));
        }
        let core = &mut *self.core;
        let operands = [core.r[instruction.d()], core.r[instruction.n()], core.r[instruction.m()]];
        core.r[instruction.d()] =
            float::operate(instruction.operation(), operands, config, &mut core.flags);
        if config.traps(&core.flags) {
            core.raise_exception(FLOATING_POINT);
            return Err(Stop::Look);
        }
        Ok(())
    }

    #[inline(always)]
    fn control(&mut self, instruction: Instruction) -> Step {
        let (d, n) = (instruction.d(), instruction.n());
        let special = FIRST_SPECIAL + 64 * instruction.bits(20, 2) as usize + n;
        match instruction.bits(4, 6) {
            condition @ ..=0x0e => {
                if self.core.flags.hold(condition) {
                    self.core.r[d] = self.core.r[n];
                }
            }
            0x10 => self.set_register(self.index, special, self.core.r[d])?,
            0x11 => self.core.r[d] = self.core.get(special),
            0x14 => self.next = self.core.r[n],
            0x15 => {
                let target = self.core.r[n];
                self.core.r[LINK_REGISTER] = std::mem::replace(&mut self.next, target);
            }
            _ => self.system(instruction)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn system(&mut self, instruction: Instruction) -> Step {
        if instruction.bits(0, 4) != 2 {
            return Err(self.fault(Cause::Illegal(instruction.0)));
        }
        match instruction.bits(4, 6) {
            0x18 => return Err(self.fault(Cause::NotModelled("a WAND barrier"))),
            0x19 => self.core.interrupts_disabled = false,
            0x39 => self.core.interrupts_disabled = true,
            // Waiting loops have a `nop`, and the other cores can use the time better.
            0x1a | 0x3a => return Err(Stop::Yield),
            0x1b => self.core.state = State::Idle,
            0x1c | 0x3c => self.core.state = State::Halted,
            0x1d => self.next = self.core.return_from_interrupt(),
            0x1e => self.core.raise_exception(SOFTWARE),
            0x3e => self.core.state = State::Trapped(instruction.bits(10, 6) as u8),
            0x1f => {
                let others = self.others.before.iter_mut().chain(self.others.after.iter_mut());
                others.chain([&mut *self.core]).for_each(|core| core.raise(crate::core::START));
            }
            _ => return Err(self.fault(Cause::Illegal(instruction.0))),
        }
        self.after_change()
    }

    #[inline(always)]
    fn after_change(&self) -> Step {
        match self.core.state {
            State::Running if self.core.needs_watching() => Err(Stop::Look),
            State::Running => Ok(()),
            _ => Err(Stop::Yield),
        }
    }

    #[inline(always)]
    fn signed_index(&self, instruction: Instruction) -> u32 {
        let index = self.core.r[instruction.m()];
        if instruction.bit(20) { index.wrapping_neg() } else { index }
    }

    #[inline(always)]
    fn access_indexed(&mut self, instruction: Instruction) -> Step {
        let offset = self.signed_index(instruction);
        match instruction.bits(21, 2) | instruction.bits(16, 4) << 2 {
            0 => self.access(instruction, offset, false),
            1 => self.test_and_set(instruction, self.core.r[instruction.n()].wrapping_add(offset)),
            _ => Err(self.fault(Cause::Illegal(instruction.0))),
        }
    }

    /// A load or store. The offset is added to the address, or afterwards to the base register.
    #[inline(always)]
    fn access(&mut self, instruction: Instruction, offset: u32, moves_base: bool) -> Step {
        let (d, n, size) = (instruction.d(), instruction.n(), instruction.size());
        let address = self.core.r[n].wrapping_add(if moves_base { 0 } else { offset });
        let pair = (d + 1) % 64;
        if instruction.bit(4) {
            let value = u64::from(self.core.r[d]) | u64::from(self.core.r[pair]) << 32;
            self.store(address, size, value)?;
        } else {
            let value = self.load(address, size)?;
            self.core.r[d] = value as u32;
            if size == 8 {
                self.core.r[pair] = (value >> 32) as u32;
            }
        }
        if moves_base {
            self.core.r[n] = self.core.r[n].wrapping_add(offset);
        }
        Ok(())
    }

    #[inline(always)]
    fn test_and_set(&mut self, instruction: Instruction, address: u32) -> Step {
        if address < map::LOCAL_BYTES || address.wrapping_sub(map::DRAM_START) < map::DRAM_BYTES {
            return Err(self.fault(Cause::TestSet(address)));
        }
        let (d, size) = (instruction.d(), instruction.size().min(4));
        let old = self.load(address, size)?;
        if old == 0 {
            self.store(address, size, self.core.r[d].into())?;
        }
        self.core.r[d] = old as u32;
        Ok(())
    }

    #[inline(always)]
    fn load(&mut self, address: u32, size: u32) -> Step<u64> {
        Ok(match (self.place(address, size, Access::Read(size as u8))?, size) {
            (Place::Memory(at), 4) => u32::from_le_bytes(self.bytes(at)).into(),
            (Place::Memory(at), 8) => u64::from_le_bytes(self.bytes(at)),
            (Place::Memory(at), 2) => u16::from_le_bytes(self.bytes(at)).into(),
            (Place::Memory(at), _) => self.memory[at].into(),
            (Place::Register { core, number }, _) => self.core_at(core).get(number).into(),
        })
    }

    #[inline(always)]
    fn store(&mut self, address: u32, size: u32, value: u64) -> Step {
        let bytes = value.to_le_bytes();
        match (self.place(address, size, Access::Write(size as u8))?, size) {
            (Place::Memory(at), 4) => self.memory[at..at + 4].copy_from_slice(&bytes[..4]),
            (Place::Memory(at), 8) => self.memory[at..at + 8].copy_from_slice(&bytes),
            (Place::Memory(at), 2) => self.memory[at..at + 2].copy_from_slice(&bytes[..2]),
            (Place::Memory(at), _) => self.memory[at] = bytes[0],
            (Place::Register { core, number }, _) => {
                self.set_register(core, number, value as u32)?
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn place(&mut self, address: u32, size: u32, access: Access) -> Step<Place> {
        match map::locate(address, self.index) {
            _ if address & (size - 1) != 0 => Err(Cause::Unaligned { access, address }),
            Some(Place::Register { .. }) if size != 4 => Err(Cause::Unmapped { access, address }),
            place => place.ok_or(Cause::Unmapped { access, address }),
        }
        .map_err(|cause| self.fault(cause))
    }

    #[inline(always)]
    fn bytes<const N: usize>(&self, at: usize) -> [u8; N] {
        self.memory[at..at + N].try_into().expect("the range has this length")
    }

    /// Writing one's own registers can be a jump, a halt or a reset.
    #[inline(always)]
    fn set_register(&mut self, core: usize, number: usize, value: u32) -> Step {
        let pc = std::mem::replace(&mut self.core.pc, self.next);
        let result = self.core_at(core).set(number, value);
        self.next = std::mem::replace(&mut self.core.pc, pc);
        result.map_err(|cause| self.fault(cause))?;
        self.after_change()
    }

    #[inline(always)]
    fn core_at(&mut self, index: usize) -> &mut Core {
        match index.checked_sub(self.others.before.len()) {
            None => &mut self.others.before[index],
            Some(0) => self.core,
            Some(distance) => &mut self.others.after[distance - 1],
        }
    }
}
