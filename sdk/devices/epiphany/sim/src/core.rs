//! One core's registers and interrupts.

use crate::fault::{Cause, Fault};
use crate::map;

// Registers are numbered by their place in the memory map, in words.
pub const FIRST_SPECIAL: usize = 0x100;
const CONFIG: usize = 0x100;
const STATUS: usize = 0x101;
const PC: usize = 0x102;
const DEBUG_STATUS: usize = 0x103;
const LOOP_COUNT: usize = 0x105;
const LOOP_START: usize = 0x106;
const LOOP_END: usize = 0x107;
const INTERRUPT_RETURN: usize = 0x108;
const INTERRUPT_MASK: usize = 0x109;
const INTERRUPT_LATCH: usize = 0x10a;
const INTERRUPT_SET: usize = 0x10b;
const INTERRUPT_CLEAR: usize = 0x10c;
const INTERRUPTS_PENDING: usize = 0x10d;
const DEBUG_COMMAND: usize = 0x112;
const DMA_CONFIGS: [usize; 2] = [0x140, 0x148];
const CORE_ID: usize = 0x1c1;
const RESET: usize = 0x1c3;

// Interrupts, by priority. Each has a vector at four times its number.
pub const START: u32 = 0;
pub const EXCEPTION: u32 = 1;
const ALL_INTERRUPTS: u32 = 0x3ff;

const CONFIG_TIMERS: u32 = 0xff0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// Until an interrupt.
    Idle,
    /// By a breakpoint or the debug command.
    Halted,
    /// By a `trap` with this number.
    Trapped(u8),
    Faulted,
}

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub zero: bool,
    pub negative: bool,
    pub carry: bool,
    pub overflow: bool,
    pub float_zero: bool,
    pub float_negative: bool,
    pub float_overflow: bool,
    /// The sticky bits and the cause of an exception, in their places in STATUS.
    pub sticky: u32,
}

pub mod sticky {
    pub const OVERFLOW: u32 = 1 << 12;
    pub const FLOAT_INVALID: u32 = 1 << 13;
    pub const FLOAT_OVERFLOW: u32 = 1 << 14;
    pub const FLOAT_UNDERFLOW: u32 = 1 << 15;
    pub const CAUSE: u32 = 0xf << 16;
}

pub struct Core {
    pub index: usize,
    pub state: State,
    pub r: [u32; 64],
    pub pc: u32,
    pub flags: Flags,
    pub interrupts_disabled: bool,
    special: [u32; 0x100],
}

impl Core {
    pub fn new(index: usize) -> Self {
        Self {
            index,
            state: State::Idle,
            r: [0; 64],
            pc: 0,
            flags: Flags::default(),
            interrupts_disabled: false,
            special: [0; 0x100],
        }
    }

    #[inline(always)]
    pub fn config(&self) -> u32 {
        self.special(CONFIG)
    }

    pub fn get(&self, number: usize) -> u32 {
        match number {
            ..64 => self.r[number],
            64..FIRST_SPECIAL => 0,
            CONFIG => self.config(),
            STATUS => self.status(),
            PC => self.pc,
            DEBUG_STATUS => u32::from(matches!(self.state, State::Halted | State::Trapped(_))),
            CORE_ID => map::core_id(self.index),
            _ => self.special(number),
        }
    }

    pub fn set(&mut self, number: usize, value: u32) -> Result<(), Cause> {
        match number {
            ..64 => self.r[number] = value,
            64..FIRST_SPECIAL => {}
            CONFIG if value & CONFIG_TIMERS != 0 => return Err(Cause::NotModelled("a timer")),
            _ if DMA_CONFIGS.contains(&number) && value & 0b1001 != 0 => {
                return Err(Cause::NotModelled("a DMA engine"));
            }
            STATUS => self.set_status(value),
            PC => self.pc = value,
            INTERRUPT_SET => *self.special_mut(INTERRUPT_LATCH) |= value & ALL_INTERRUPTS,
            INTERRUPT_CLEAR => *self.special_mut(INTERRUPT_LATCH) &= !value,
            DEBUG_COMMAND => match (value & 1, self.state) {
                (1, State::Running) => self.state = State::Halted,
                (0, State::Halted | State::Trapped(_)) => self.state = State::Running,
                _ => {}
            },
            RESET if value & 1 != 0 => *self = Self::new(self.index),
            _ => *self.special_mut(number) = value,
        }
        Ok(())
    }

    pub fn fault(&self, cause: Cause) -> Fault {
        Fault { core_id: map::core_id(self.index), pc: self.pc, cause }
    }

    pub fn raise(&mut self, interrupt: u32) {
        *self.special_mut(INTERRUPT_LATCH) |= 1 << interrupt;
    }

    pub fn raise_exception(&mut self, cause: u32) {
        self.flags.sticky = self.flags.sticky & !sticky::CAUSE | cause << 16;
        self.raise(EXCEPTION);
    }

    /// Whether an interrupt or the end of a hardware loop could follow any instruction.
    #[inline(always)]
    pub fn needs_watching(&self) -> bool {
        self.special(INTERRUPT_LATCH) | self.special(LOOP_COUNT) != 0
    }

    /// Enters the most urgent interrupt that may be taken now, if there is one.
    pub fn take_interrupt(&mut self) -> bool {
        let wanted = self.special(INTERRUPT_LATCH) & !self.special(INTERRUPT_MASK) & ALL_INTERRUPTS;
        let interrupt = wanted.trailing_zeros();
        let is_taken = matches!(self.state, State::Running | State::Idle)
            && !self.interrupts_disabled
            && interrupt < self.special(INTERRUPTS_PENDING).trailing_zeros();
        if is_taken {
            *self.special_mut(INTERRUPT_LATCH) &= !(1 << interrupt);
            *self.special_mut(INTERRUPTS_PENDING) |= 1 << interrupt;
            *self.special_mut(INTERRUPT_RETURN) = self.pc;
            (self.pc, self.state, self.interrupts_disabled) = (4 * interrupt, State::Running, true);
        }
        is_taken
    }

    /// Leaves the interrupt in hand, and says where to go on.
    pub fn return_from_interrupt(&mut self) -> u32 {
        let pending = self.special_mut(INTERRUPTS_PENDING);
        *pending &= pending.wrapping_sub(1);
        self.interrupts_disabled = false;
        self.special(INTERRUPT_RETURN)
    }

    /// The start of the hardware loop, if the present instruction ends a pass that is not the last.
    #[inline(always)]
    pub fn loop_back(&mut self) -> Option<u32> {
        if self.pc != self.special(LOOP_END) || self.special(LOOP_COUNT) == 0 {
            return None;
        }
        *self.special_mut(LOOP_COUNT) -= 1;
        (self.special(LOOP_COUNT) != 0).then(|| self.special(LOOP_START))
    }

    #[inline(always)]
    fn special(&self, number: usize) -> u32 {
        self.special[number - FIRST_SPECIAL]
    }

    fn special_mut(&mut self, number: usize) -> &mut u32 {
        &mut self.special[number - FIRST_SPECIAL]
    }

    fn status(&self) -> u32 {
        let flags = &self.flags;
        let bits = [
            (0, self.state != State::Idle),
            (1, self.interrupts_disabled),
            (4, flags.zero),
            (5, flags.negative),
            (6, flags.carry),
            (7, flags.overflow),
            (8, flags.float_zero),
            (9, flags.float_negative),
            (10, flags.float_overflow),
        ];
        bits.into_iter().fold(flags.sticky, |word, (place, bit)| word | u32::from(bit) << place)
    }

    fn set_status(&mut self, value: u32) {
        let bit = |place: u32| value >> place & 1 != 0;
        self.flags = Flags {
            zero: bit(4),
            negative: bit(5),
            carry: bit(6),
            overflow: bit(7),
            float_zero: bit(8),
            float_negative: bit(9),
            float_overflow: bit(10),
            sticky: value & 0xf800,
        };
    }
}

impl Flags {
    /// Whether the condition with this four-bit code holds.
    #[inline(always)]
    pub fn hold(&self, condition: u32) -> bool {
        let is_less = self.negative != self.overflow;
        match condition {
            0 => self.zero,
            1 => !self.zero,
            2 => self.carry && !self.zero,
            3 => self.carry,
            4 => !self.carry || self.zero,
            5 => !self.carry,
            6 => !is_less && !self.zero,
            7 => !is_less,
            8 => is_less,
            9 => is_less || self.zero,
            10 => self.float_zero,
            11 => !self.float_zero,
            12 => self.float_negative && !self.float_zero,
            13 => self.float_negative || self.float_zero,
            _ => true,
        }
    }
}
