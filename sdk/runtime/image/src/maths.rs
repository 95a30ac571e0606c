//! C's maths functions under their C names. They come from the `libm` crate, so a kernel gets the
//! same results on every system.

/// Each line gives a signature, then the pairs of names, for `double` and `float`, that have it.
/// `F` stands for the floating-point type.
macro_rules! maths {
    ($($signature:tt: $($double:ident $float:ident),*;)*) => {
        pub fn find(name: &str) -> Option<usize> {
            Some(match name {
                $($(
                    stringify!($double) => import!(f64, $double, $signature),
                    stringify!($float) => import!(f32, $float, $signature),
                )*)*
                _ => return None,
            })
        }
    };
}

macro_rules! import {
    ($float:ty, $name:ident, [($($arg:ident: $type:ty),*) -> $result:ty]) => {{
        type F = $float;
        kernel_callable! {
            unsafe fn import($($arg: $type),*) -> $result { all::$name($($arg),*) }
        }
        import as *const () as usize
    }};
    // C returns a second result through a pointer, where the crate returns a pair.
    ($float:ty, $name:ident, [($($arg:ident: $type:ty),*) -> $result:ty, out $second:ty]) => {{
        type F = $float;
        kernel_callable! {
            unsafe fn import($($arg: $type,)* out: *mut $second) -> $result {
                let (result, second) = all::$name($($arg),*);
                // SAFETY: C's contract for this parameter.
                unsafe { out.write(second) };
                result
            }
        }
        import as *const () as usize
    }};
    ($float:ty, $name:ident, [sine and cosine]) => {{
        kernel_callable! {
            unsafe fn import(x: $float, sine: *mut $float, cosine: *mut $float) {
                // SAFETY: C's contract for these parameters.
                unsafe { (*sine, *cosine) = all::$name(x) };
            }
        }
        import as *const () as usize
    }};
}

maths! {
    [(x: F) -> F]: acos acosf, acosh acoshf, asin asinf, asinh asinhf, atan atanf, atanh atanhf,
        cbrt cbrtf, ceil ceilf, cos cosf, cosh coshf, erf erff, erfc erfcf, exp expf, exp10 exp10f,
        exp2 exp2f, expm1 expm1f, fabs fabsf, floor floorf, j0 j0f, j1 j1f, lgamma lgammaf,
        log logf, log10 log10f, log1p log1pf, log2 log2f, logb logbf, nearbyint nearbyintf,
        rint rintf, round roundf, roundeven roundevenf, sin sinf, sinh sinhf, sqrt sqrtf, tan tanf,
        tanh tanhf, tgamma tgammaf, trunc truncf, y0 y0f, y1 y1f;
    [(x: F, y: F) -> F]: atan2 atan2f, copysign copysignf, fdim fdimf, fmax fmaxf, fmin fminf,
        fmaximum fmaximumf, fminimum fminimumf, fmod fmodf, hypot hypotf, nextafter nextafterf,
        pow powf, remainder remainderf;
    [(x: F, y: F, z: F) -> F]: fma fmaf;
    [(x: F, n: i32) -> F]: ldexp ldexpf, scalbn scalbnf, __powidf2 __powisf2;
    [(n: i32, x: F) -> F]: jn jnf, yn ynf;
    [(x: F) -> i32]: ilogb ilogbf;
    [(x: F) -> F, out i32]: frexp frexpf, lgamma_r lgammaf_r;
    [(x: F) -> F, out F]: modf modff;
    [(x: F, y: F) -> F, out i32]: remquo remquof;
    [sine and cosine]: sincos sincosf;
}

/// The crate's functions, and the few that it lacks.
mod all {
    pub use libm::*;
    pub use libm::{rint as nearbyint, rintf as nearbyintf};

    pub fn logb(x: f64) -> f64 {
        match x.abs() {
            0.0 => f64::NEG_INFINITY,
            finite if finite.is_finite() => ilogb(finite).into(),
            other => other,
        }
    }

    pub fn logbf(x: f32) -> f32 {
        logb(x.into()) as f32
    }

    pub fn __powidf2(x: f64, n: i32) -> f64 {
        pow(x, n.into())
    }

    pub fn __powisf2(x: f32, n: i32) -> f32 {
        pow(x.into(), n.into()) as f32
    }
}
