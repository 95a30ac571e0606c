//! What the code generator calls for operations that the CPU lacks.

use half::f16;
use std::sync::LazyLock;
use std::time::Instant;

macro_rules! by_name {
    ($wanted:expr; $($name:ident)*) => {
        match $wanted {
            $(stringify!($name) => Some($name as *const () as usize),)*
            _ => None,
        }
    };
}

/// Helpers whose conventions are special. Rust code needs the same ones, so they are linked in.
#[cfg(target_pointer_width = "32")]
macro_rules! linked_in {
    ($wanted:expr; $($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        by_name!($wanted; $($name)*)
    }};
}

pub fn find(name: &str) -> Option<usize> {
    // LLVM may give `memcpy` equal addresses, so `memmove` serves for both.
    let name = if name == "memcpy" { "memmove" } else { name };
    by_name!(name; memmove memset __coprthr_pause __coprthr_cycles)
        .or_else(|| for_this_architecture(name))
}

kernel_callable! {
    unsafe fn memmove(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
        // SAFETY: C's contract.
        unsafe { to.copy_from(from, bytes) };
        to
    }

    unsafe fn __coprthr_pause() {
        thread_local!(static ROUNDS: std::cell::Cell<u8> = const { std::cell::Cell::new(0) });
        // Most waits are short, but the thread that is waited for may need this core.
        if ROUNDS.replace(ROUNDS.get().wrapping_add(1)) == u8::MAX {
            std::thread::yield_now();
        }
    }

    unsafe fn __coprthr_cycles() -> u64 {
        // Nanoseconds: not every system lets a program read the processor's own counter.
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    unsafe fn memset(to: *mut u8, value: i32, bytes: usize) -> *mut u8 {
        // SAFETY: C's contract.
        unsafe { to.write_bytes(value as u8, bytes) };
        to
    }
}

/// A half travels in the low bits of a floating-point register, which an `f32` stands for here.
#[cfg(target_pointer_width = "64")]
fn for_this_architecture(name: &str) -> Option<usize> {
    kernel_callable! {
        unsafe fn __extendhfsf2(half: f32) -> f32 {
            f16::from_bits(half.to_bits() as u16).to_f32()
        }
        unsafe fn __extendhfdf2(half: f32) -> f64 {
            f16::from_bits(half.to_bits() as u16).to_f64()
        }
        unsafe fn __truncsfhf2(x: f32) -> f32 {
            f32::from_bits(half_bits(x.into()).into())
        }
        unsafe fn __truncdfhf2(x: f64) -> f32 {
            f32::from_bits(half_bits(x).into())
        }
        unsafe fn __divti3(x: i128, y: i128) -> i128 {
            x.checked_div(y).unwrap_or(x)
        }
        unsafe fn __modti3(x: i128, y: i128) -> i128 {
            x.checked_rem(y).unwrap_or(0)
        }
        unsafe fn __udivti3(x: u128, y: u128) -> u128 {
            x.checked_div(y).unwrap_or(x)
        }
        unsafe fn __umodti3(x: u128, y: u128) -> u128 {
            x.checked_rem(y).unwrap_or(0)
        }
    }
    by_name!(name;
        __extendhfsf2 __extendhfdf2 __truncsfhf2 __truncdfhf2 __divti3 __modti3 __udivti3 __umodti3)
}

#[cfg(target_arch = "x86")]
fn for_this_architecture(name: &str) -> Option<usize> {
    linked_in!(name;
        __divdi3 __udivdi3 __moddi3 __umoddi3 __muldi3 __ashldi3 __ashrdi3 __lshrdi3
        __fixsfdi __fixdfdi __fixunssfdi __fixunsdfdi
        __floatdisf __floatdidf __floatundisf __floatundidf
        __extendhfsf2 __truncsfhf2 __truncdfhf2)
}

#[cfg(target_arch = "arm")]
fn for_this_architecture(name: &str) -> Option<usize> {
    // These pass floating-point values in integer registers, on hard-float systems too.
    extern "aapcs" fn widen(half: u16) -> f32 {
        f16::from_bits(half).to_f32()
    }
    extern "aapcs" fn narrow_float(x: f32) -> u16 {
        half_bits(x.into())
    }
    extern "aapcs" fn narrow_double(x: f64) -> u16 {
        half_bits(x)
    }
    match name {
        "__aeabi_h2f" | "__gnu_h2f_ieee" => Some(widen as *const () as usize),
        "__aeabi_f2h" | "__gnu_f2h_ieee" => Some(narrow_float as *const () as usize),
        "__aeabi_d2h" => Some(narrow_double as *const () as usize),
        _ => linked_in!(name;
            __aeabi_idiv __aeabi_uidiv __aeabi_idivmod __aeabi_uidivmod
            __aeabi_ldivmod __aeabi_uldivmod __aeabi_lmul __aeabi_llsl __aeabi_llsr __aeabi_lasr
            __aeabi_f2lz __aeabi_f2ulz __aeabi_d2lz __aeabi_d2ulz
            __aeabi_l2f __aeabi_ul2f __aeabi_l2d __aeabi_ul2d
            __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8
            __aeabi_memmove __aeabi_memmove4 __aeabi_memmove8
            __aeabi_memset __aeabi_memset4 __aeabi_memset8
            __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8
            __divsi3 __udivsi3 __modsi3 __umodsi3 __divdi3 __udivdi3 __moddi3 __umoddi3),
    }
}

/// Rounds once, to nearest. The crate ignores the low 32 bits, so they are folded into the next.
#[cfg_attr(target_arch = "x86", allow(dead_code))]
fn half_bits(x: f64) -> u16 {
    let sticky = u64::from(x.to_bits() as u32 != 0) << 32;
    f16::from_f64_const(f64::from_bits(x.to_bits() | sticky)).to_bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_just_above_a_tie_rounds_up() {
        let tie = 1.0 + 0.5f64.powi(11);
        assert_eq!([half_bits(tie), half_bits(tie.next_up())], [0x3c00, 0x3c01]);
    }
}
