//! What the processor can do at best, to compare clpeak's figures with.

/// Single-precision operations a second on all cores, by fused multiply-adds on the widest vectors.
#[cfg(target_arch = "x86_64")]
pub fn operations_per_second() -> Option<f64> {
    use std::arch::x86_64::*;
    use std::hint::black_box;
    use std::time::Instant;

    /// Independent sums, enough to keep two units with a latency of six busy.
    const CHAINS: usize = 12;
    const ROUNDS: usize = 20_000_000;
    const TRIES: usize = 8;

    macro_rules! spin {
        ($name:ident, $feature:literal, $splat:ident, $fma:ident) => {
            #[target_feature(enable = $feature)]
            fn $name() {
                let (half, mut sums) = black_box(($splat(0.5), [$splat(1.0); CHAINS]));
                for _ in 0..ROUNDS {
                    // Not `map`, which lacks the feature and so cannot inline a closure that has it.
                    for sum in &mut sums {
                        *sum = $fma(*sum, half, half);
                    }
                }
                black_box(sums);
            }
        };
    }
    spin!(spin_16, "avx512f", _mm512_set1_ps, _mm512_fmadd_ps);
    spin!(spin_8, "avx,fma", _mm256_set1_ps, _mm256_fmadd_ps);

    let (lanes, spin): (usize, unsafe fn()) = if is_x86_feature_detected!("avx512f") {
        (16, spin_16)
    } else {
        is_x86_feature_detected!("fma").then_some((8, spin_8 as unsafe fn()))?
    };
    let threads = std::thread::available_parallelism().ok()?.get();
    // SAFETY: the processor was found to have the function's features.
    let spin = || unsafe { spin() };
    let once = |_| {
        let start = Instant::now();
        std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(spin)));
        start.elapsed()
    };
    let best = (0..TRIES).map(once).min()?;
    Some((threads * ROUNDS * CHAINS * lanes * 2) as f64 / best.as_secs_f64())
}

#[cfg(not(target_arch = "x86_64"))]
pub fn operations_per_second() -> Option<f64> {
    None
}
