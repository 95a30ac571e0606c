//! Everyday loops under `offload!`, each of which must give on a device what it gives in Rust.

#[macro_use]
mod loops;

use loops::on_each_platform;
use stdcl::{Resident, device, offload};

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Body {
    is_fixed: bool,
    position: [f32; 3],
    mass: f64,
    hits: u16,
}

const WEIGHTS: [i32; 3] = [1, -2, 5];
const LIMIT: u32 = 40;

#[device]
fn square(x: f32) -> f32 {
    x * x
}

#[device]
fn distance_squared(a: &Body, b: &Body) -> f32 {
    let mut sum = 0.0;
    for (p, q) in a.position.iter().zip(&b.position) {
        sum += square(p - q);
    }
    sum
}

#[device]
fn steps_to_one(mut n: u64) -> (u32, bool) {
    for steps in 0..LIMIT {
        if n == 1 {
            return (steps, true);
        }
        n = if n & 1 == 0 { n / 2 } else { 3 * n + 1 };
    }
    (LIMIT, false)
}

#[device]
fn hit(body: &mut Body, times: u16) {
    body.hits += times;
}

#[device]
fn endless(n: u32) -> u32 {
    if n == 0 { 0 } else { endless(n - 1) + endless(n / 2) }
}

fn numbers(count: i32) -> Vec<i32> {
    (0..count).map(|at| at.wrapping_mul(7919) % 1001 - 500).collect()
}

fn bodies() -> Vec<Body> {
    let body = |at: u16| {
        let position = [at % 7, at % 5, at % 3].map(f32::from);
        Body { is_fixed: at.is_multiple_of(4), position, mass: f64::from(at) + 0.5, hits: at }
    };
    (0..300).map(body).collect()
}

#[test]
#[ignore = "needs installed-sdk"]
fn sums_extremes_and_other_reductions() {
    on_each_platform(|context| {
        let (x, floats) =
            (numbers(300_001), Vec::from_iter(numbers(5000).into_iter().map(|v| v as f32)));
        agree!(
            context,
            sum = 7i64,
            for &v in &x {
                sum += i64::from(v);
            }
        );
        agree!(
            context,
            dot = 0.5f64,
            for (a, b) in floats.iter().zip(&x) {
                dot -= f64::from(*a) * f64::from(*b);
            }
        );
        agree!(
            context,
            range = (f32::MAX, f32::MIN),
            for v in floats.iter().copied() {
                range.0 = range.0.min(v);
                range.1 = f32::max(v, range.1);
            }
        );
        agree!(
            context,
            best = -9999,
            for i in 1..x.len() {
                if x[i] - x[i - 1] > best {
                    best = x[i] - x[i - 1];
                }
            }
        );
        agree!(
            context,
            found = (0usize, false, true, 0u8, 1u32),
            for &v in &x {
                if v <= 400 {
                    continue;
                }
                found.0 += 1;
                if v == 500 {
                    found.1 = true;
                }
                found.2 &= v < 600;
                found.3 ^= v as u8;
                found.4 = found.4.wrapping_mul(v as u32 | 1);
            }
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn structs_and_device_functions() {
    on_each_platform(|context| {
        let (all, centre) = (bodies(), bodies()[17]);
        agree!(
            context,
            moved = bodies(),
            for body in moved.iter_mut() {
                if !body.is_fixed {
                    body.position[1] += body.mass as f32;
                    hit(body, 2);
                }
            }
        );
        agree!(
            context,
            near = vec![0u32; 300],
            for (count, body) in near.iter_mut().zip(&all) {
                for other in &all {
                    *count +=
                        u32::from(distance_squared(body, other) < distance_squared(&centre, other));
                }
            }
        );
        agree!(
            context,
            made = bodies(),
            for i in 0..made.len() {
                let Body { position: [x, _, z], hits, .. } = all[i];
                let (steps, is_done) = steps_to_one(u64::from(hits) + 1);
                made[i] = Body {
                    is_fixed: is_done,
                    position: [z, 0.0, x],
                    mass: 1.0,
                    hits: steps as u16,
                };
            }
        );
        let mut out = [0];
        let refusal = offload!(
            context,
            for v in &mut out {
                *v = endless(3);
            }
        )
        .unwrap_err();
        assert!(refusal.to_string().contains("`endless` calls itself"), "{refusal}");
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn arrays_tuples_and_match() {
    on_each_platform(|context| {
        let x = numbers(1000);
        agree!(
            context,
            median = vec![0; 996],
            for i in 0..median.len() {
                let mut window = [0; 5];
                for (k, slot) in window.iter_mut().enumerate() {
                    *slot = x[i + k];
                }
                for k in 1..window.len() {
                    let mut at = k;
                    while at > 0 && window[at - 1] > window[at] {
                        (window[at - 1], window[at]) = (window[at], window[at - 1]);
                        at -= 1;
                    }
                }
                median[i] = window[2];
            }
        );
        agree!(
            context,
            pairs = vec![(0u8, 0u64); 80],
            for (i, (parity, value)) in pairs.iter_mut().enumerate() {
                let (mut a, mut b) = (0u64, 1u64);
                for _ in 0..i {
                    (a, b) = (b, a + b);
                }
                (*parity, *value) = (a as u8 & 1, a);
            }
        );
        agree!(
            context,
            class = vec![9; 1000],
            for (out, &v) in class.iter_mut().zip(&x) {
                *out = match (v.rem_euclid(7), v > 0) {
                    (0, true) => continue,
                    (1 | 2, _) => -1,
                    (rest @ 3..=5, false) if v < -100 => WEIGHTS[rest as usize - 3],
                    (rest, _) => match v.abs_diff(0) {
                        LIMIT => 40,
                        300.. => rest,
                        _ => 0,
                    },
                };
            }
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn chunks_kept_indices_and_bits() {
    on_each_platform(|context| {
        let (x, width) = (numbers(1003), 10);
        agree!(
            context,
            sums = vec![0; 1003],
            for (row, source) in sums.chunks_mut(width).zip(x.chunks(width)) {
                let mut total = 0;
                for k in 0..row.len() {
                    total += source[k];
                    row[k] = total;
                }
            }
        );
        agree!(
            context,
            image = vec![1; 1000],
            for y in 1..99 {
                let start = y * width;
                for column in 0..width {
                    let at = start + column;
                    image[at] = x[at - width] + x[at + width] - image[at];
                }
            }
        );
        agree!(
            context,
            bits = vec![[0u64; 4]; 1003],
            for (out, &v) in bits.iter_mut().zip(&x) {
                let (small, wide) = (v as i8, (v as u64).wrapping_mul(0x1234_5678_9abc));
                let counts = small.count_ones()
                    + 10 * small.leading_zeros()
                    + 100 * small.trailing_zeros()
                    + 1000 * wide.trailing_ones()
                    + 100_000 * (wide | 1).ilog2()
                    + (v as u16).count_zeros();
                *out = [
                    u64::from(counts) + u64::from((v as u32).is_power_of_two()),
                    wide.rotate_left(v as u32) ^ small.rotate_right(3) as u64,
                    wide.swap_bytes()
                        ^ (v as i16).reverse_bits() as u64
                        ^ u64::from((v as f32).to_bits()),
                    (v % 9).pow(5) as u64
                        ^ u64::from(small.abs_diff(-100))
                        ^ small.saturating_add(90) as u64,
                ];
            }
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_resident_vector_stays_on_the_device_and_survives_a_failed_loop() {
    on_each_platform(|context| {
        let (mut now, mut next) = (Resident::from(numbers(500)), Resident::from(vec![0; 500]));
        let mut expected = numbers(500);
        for turn in 0..4 {
            offload!(
                context,
                for i in 0..next.len() {
                    next[i] = now[(i + 1) % now.len()] + turn;
                }
            )?;
            std::mem::swap(&mut now, &mut next);
            expected.rotate_left(1);
            expected.iter_mut().for_each(|value| *value += turn);
            if turn == 1 {
                (now[7], expected[7]) = (1234, 1234);
            }
        }
        assert!(
            offload!(
                context,
                for i in 0..501 {
                    now[i] = 0;
                }
            )
            .is_err()
        );
        assert_eq!(now.fetch()?, expected);
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_error_names_the_slice_the_index_and_the_line() {
    on_each_platform(|context| {
        let (table, picks, mut out, mut sum) = ([1, 2, 3], [0usize, 7, 1], [9; 3], 5);
        let line = line!() + 6;
        let outcome = offload!(
            context,
            for i in 0..3 {
                out[i] = 0;
                sum += 1;
                out[i] = table[picks[i]];
            }
        );
        let expected = format!(
            "at {}:{line} the offloaded loop used index 7, past the end of `table`, which has 3 elements",
            file!()
        );
        assert_eq!(outcome.unwrap_err().to_string(), expected + "; no slice was changed");
        assert_eq!((out, sum), ([9; 3], 5));
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn checks_that_the_sizes_settle_are_left_out_of_the_kernel() {
    on_each_platform(|context| {
        let (x, mut y, width) = (numbers(100), vec![0; 100], 10);
        let log = format!("coprthr.autokern.log.{}", std::process::id());
        let checks = || std::fs::read_to_string(&log).unwrap().matches("goto fail").count();
        offload!(
            context,
            for i in 0..100 {
                if i > 0 && i + 1 < x.len() {
                    y[i] = x[i - 1] + x[i + 1] / 3;
                }
            }
        )?;
        offload!(
            context,
            for row in 0..10 {
                for column in 0..width {
                    if column == 0 {
                        continue;
                    }
                    y[row * width + column] =
                        x[row * width + (column - 1)] + x[(x[row] & 63) as usize];
                }
            }
        )?;
        assert_eq!(checks(), 0);
        assert!(
            offload!(
                context,
                for i in 0..100 {
                    y[i] = x[i + 1];
                }
            )
            .is_err()
        );
        assert_eq!(checks(), 1);
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn without_a_driver_the_error_says_how_to_get_one() {
    if std::env::var_os("TEST_PROGRAM").is_some() {
        let message = stdcl::Context::best().unwrap_err().to_string();
        return assert!(message.contains("no OpenCL driver was found; install"), "{message}");
    }
    let work = coprthr_tests::Work::with(&[]).env("TEST_PROGRAM", std::env::current_exe().unwrap());
    let run = "mkdir none; OCL_ICD_VENDORS=$PWD/none COPRTHR_PATH=$PWD/none \"$TEST_PROGRAM\" --ignored without_a_driver";
    work.run(run).succeeds().says("1 passed");
}
