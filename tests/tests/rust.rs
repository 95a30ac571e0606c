//! The `stdcl` crate: typed buffers, and loops that must give on a device what they give in Rust.

#[macro_use]
mod loops;

use loops::on_each_platform;
use stdcl::{Buffer, Build, Local, Range, offload};

#[test]
#[ignore = "needs installed-sdk"]
fn typed_buffers_and_kernels() {
    on_each_platform(|context| {
        let source = "__kernel void k(float2 s, __global const int* in, __global float* out, __local int* tile) {
            tile[get_local_id(0)] = in[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = s.x * tile[1 - get_local_id(0)] + s.y; }";
        let kernel = context.kernel(Some(context.load_source(source, Build::Now)?), "k")?;
        let (mut input, mut output) =
            (Buffer::from_slice(context, &[1, 2, 3, 0])?, Buffer::<f32>::zeroed(context, 4)?);
        input[3] = 4;
        input.to_device(0)?;
        // SAFETY: the types are the kernel's, and both buffers have an element for each work-item.
        unsafe {
            kernel.launch(0, Range::new([[0, 4, 2]]), &[&[2.0f32, 0.5], &input, &output, &Local(8)])
        }?;
        output.to_host(0)?;
        assert_eq!(*output, [4.5, 2.5, 8.5, 6.5]);
        assert!(
            context
                .load_source("nonsense", Build::Now)
                .unwrap_err()
                .to_string()
                .contains("nonsense")
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn numbers_are_converted_and_mismatches_refused() {
    on_each_platform(|context| {
        let source = "typedef float real;
            __kernel void k(real a, long b, __global float* out) { *out = a + b; }";
        let kernel = context.kernel(Some(context.load_source(source, Build::Now)?), "k")?;
        let mut out = Buffer::<f32>::zeroed(context, 1)?;
        // SAFETY: the kernel writes one float.
        let launch = |values: &[&dyn stdcl::Argument]| unsafe { kernel.launch(0, 1, values) };
        let unset = launch(&[&7]).unwrap_err().to_string();
        assert!(unset.starts_with("argument 1 (`b`) of kernel 'k' is not set"), "{unset}");
        launch(&[&7, &2.0, &out])?;
        for (outcome, reason) in [
            (launch(&[&7, &2.5, &out]), "2.5 does not fit `long`"),
            (launch(&[&7, &out, &out]), "not a pointer"),
            (launch(&[&7, &[1.0f32; 2], &out]), "not a vector"),
            (launch(&[&7, &2, &64usize]), "not a number"),
        ] {
            assert!(outcome.unwrap_err().to_string().contains(reason), "{reason}");
        }
        out.to_host(0)?;
        assert_eq!(*out, [9.0]);
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn loops_over_ranges_and_iterators() {
    on_each_platform(|context| {
        let (x, a): (Vec<f32>, _) = ((0..1000).map(|i| i as f32 * 0.37 - 100.0).collect(), 1.5);
        agree!(
            context,
            y = vec![1.0f32; 1000],
            for i in 1..y.len() - 1 {
                y[i] += a * x[i - 1] - x[i + 1] * -0.25;
            }
        );
        agree!(
            context,
            y = [0i16; 700],
            for (i, (out, &v)) in y.iter_mut().zip(&x).enumerate() {
                if i % 3 == 0 {
                    continue;
                }
                *out = if v > 0.0 && x[i + 300] < 200.0 {
                    (v * 300.0) as i16
                } else if v < -50.0 {
                    -1
                } else {
                    v.floor() as i16
                };
            }
        );
        agree!(
            context,
            y = Vec::<u8>::new(),
            for v in &mut y {
                *v = 1;
            }
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn inner_loops_and_rows() {
    on_each_platform(|context| {
        let (n, a): (usize, Vec<f64>) = (13, (0..169).map(f64::from).collect());
        agree!(
            context,
            c = vec![0.0; 169],
            for i in 0..n {
                for j in 0..=n - 1 {
                    let mut sum = 0.0;
                    for k in 0..n {
                        if k == j {
                            continue;
                        }
                        sum += a[i * n + k] * a[k * n + j];
                    }
                    c[i * n + j] = sum / std::f64::consts::PI;
                }
            }
        );
        agree!(
            context,
            steps = vec![0u32; 500],
            for start in 1..500 {
                let mut value = start as u64;
                while value != 1 {
                    value = if value & 1 == 0 { value >> 1 } else { 3 * value + 1 };
                    steps[start] += 1;
                    if steps[start] == 100 {
                        break;
                    }
                }
            }
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn integers_and_maths_follow_rust() {
    on_each_platform(|context| {
        let edges = [i32::MIN, -7, -1, 0, 5, 65535, i32::MAX];
        agree!(
            context,
            y = [0i64; 7],
            for (out, &v) in y.iter_mut().zip(edges.iter()) {
                let small = (v as u16).wrapping_mul(v as u16) ^ !(v as u8) as u16;
                *out = i64::from(v.wrapping_add(1) / 2 % 100)
                    + i64::from(small)
                    + (v >> 3).abs().clamp(2, 99).max(v) as i64
                    + (v < 0) as i64;
            }
        );
        let odd = [f32::NAN, f32::INFINITY, -1e30, -2.5, 2.5];
        agree!(
            context,
            y = [0i32; 5],
            for i in 0..5 {
                y[i] = odd[i] as i8 as i32
                    + odd[i].round().min(7.0) as u8 as i32
                    + odd[i].is_nan() as i32;
            }
        );
        let mut y = [0.5f32, 1.0, 2.0];
        offload!(
            context,
            for v in y.iter_mut() {
                *v =
                    v.sqrt().ln().exp().powi(2) + f32::sin(*v).hypot(v.cos()) + v.powf(0.0).recip();
            }
        )?;
        assert!(
            y.iter().zip([2.5, 3.0, 4.0]).all(|(got, expected)| (got - expected).abs() < 1e-5),
            "{y:?}"
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs installed-sdk"]
fn what_would_panic_is_an_error_and_changes_nothing() {
    on_each_platform(|context| {
        let (x, mut y, width) = (vec![1, 0, 1], vec![7; 6], 2);
        for (outcome, message) in [
            (
                offload!(
                    context,
                    for i in 0..4 {
                        y[i] = x[i];
                    }
                ),
                "past the end",
            ),
            (
                offload!(
                    context,
                    for i in 0..3 {
                        y[i] /= x[i];
                    }
                ),
                "divided by zero",
            ),
            (
                offload!(
                    context,
                    for i in 0..2 {
                        y[i * width + 2] = 1;
                    }
                ),
                "another iteration's part",
            ),
        ] {
            assert!(outcome.unwrap_err().to_string().contains(message), "{message}");
        }
        assert_eq!(y, [7; 6]);
        Ok(())
    });
}
