//! Kernels round to nearest, keep denormals and trap on nothing, whatever mode the thread that
//! runs them was in: a program built with `-ffast-math` flushes denormals, for one.

use std::arch::asm;

/// Sets the default mode, and restores the thread's own, with its flags, when dropped. Rust code
/// does no floating-point arithmetic between the two, so the change is invisible to the compiler.
pub struct DefaultFloatMode(Mode);

impl DefaultFloatMode {
    pub fn enter() -> Self {
        let own = read();
        if own & CONTROL != DEFAULT {
            write(DEFAULT);
        }
        Self(own)
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if read() != self.0 {
            write(self.0);
        }
    }
}

kernel_callable! {
    pub unsafe fn flush_denormals() {
        let own = read();
        if own & FLUSH != FLUSH {
            write(own | FLUSH);
        }
    }
}

const IS_X86: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));
const DEFAULT: Mode = if IS_X86 { 0x1f80 } else { 0 };
/// Both operands and results.
const FLUSH: Mode = if IS_X86 { 0x8040 } else { 1 << 24 };
/// The bits that are settings rather than flags.
const CONTROL: Mode = if IS_X86 { 0xffc0 } else { 0x07ff_ff00 };

#[cfg(target_arch = "aarch64")]
type Mode = u64;
#[cfg(not(target_arch = "aarch64"))]
type Mode = u32;

fn read() -> Mode {
    let mode: Mode;
    // SAFETY: each reads the control register into a local.
    unsafe {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            let mut stored: Mode = 0;
            asm!("stmxcsr [{}]", in(reg) &raw mut stored, options(nostack));
            mode = stored;
        }
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, fpcr", out(reg) mode, options(nostack));
        #[cfg(target_arch = "arm")]
        asm!("vmrs {}, fpscr", out(reg) mode, options(nostack));
    }
    mode
}

fn write(mode: Mode) {
    // SAFETY: the mode is the default, perhaps with flushing, or one that the thread had before.
    unsafe {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) mode, options(nostack));
        #[cfg(target_arch = "arm")]
        asm!("vmsr fpscr, {}", in(reg) mode, options(nostack));
    }
}
