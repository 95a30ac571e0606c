//! Every half, and every boundary between two, through `vload_half` and `vstore_half`.

use crate::support::{Program, buffer, line, request};

const INFINITY: u16 = 0x7c00;
const SIGN: u16 = 0x8000;

/// With infinity at 2^16, where the next half would be.
fn size_of_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10), f64::from(bits & 0x3ff));
    if exponent == 0 {
        libm::ldexp(fraction, -24)
    } else {
        libm::ldexp(fraction + 1024.0, exponent - 25)
    }
}

fn programs(source: &str) -> Vec<Program> {
    Program::build_every_way(&request(source))
}

#[test]
fn every_half_loads_exactly() {
    for program in programs(
        "kernel void k(global float *out, global half *in) { size_t i = get_global_id(0); out[i] = vload_half(i, in); }",
    ) {
        let (mut halves, mut floats): (Vec<u16>, _) =
            ((0..=u16::MAX).collect(), vec![0f32; 1 << 16]);
        program.run("k", line(1 << 16, 64), &mut [buffer(&mut floats), buffer(&mut halves)]);
        for (half, float) in halves.into_iter().zip(floats) {
            match half & !SIGN {
                size @ ..INFINITY => assert_eq!(f64::from(float.abs()), size_of_half(size)),
                size => {
                    assert!(if size == INFINITY { float.is_infinite() } else { float.is_nan() })
                }
            }
            assert_eq!(float.is_sign_negative(), half & SIGN != 0);
        }
    }
}

#[test]
fn stores_round_once_in_each_mode() {
    for (ty, nudge) in [("float", 2f64.powi(-22)), ("double", 2f64.powi(-50))] {
        let (mut values, mut expected) = (vec![], vec![]);
        for (low, sign) in (0..INFINITY).flat_map(|low| [(low, 0), (low, SIGN)]) {
            let (exact, high) = (size_of_half(low), low + 1);
            let middle = (exact + size_of_half(high)) / 2.0;
            for (size, nearest, away) in [
                (exact, low, low),
                (middle * (1.0 - nudge), low, high),
                (middle, low + low % 2, high),
                (middle * (1.0 + nudge), high, high),
            ] {
                values.push(if sign == 0 { size } else { -size });
                expected.push(
                    if sign == 0 { [nearest, low, away, low] } else { [nearest, low, low, away] }
                        .map(|bits| bits | sign),
                );
            }
        }
        let stores = ["rte", "rtz", "rtp", "rtn"]
            .iter()
            .enumerate()
            .map(|(at, mode)| format!("vstore_half_{mode}(({ty})in[i], 4 * i + {at}, out);"));
        let source = format!(
            "kernel void k(global half *out, global double *in) {{ size_t i = get_global_id(0); {} }}",
            stores.collect::<String>()
        );
        for program in programs(&source) {
            let mut halves = vec![[0u16; 4]; values.len()];
            program.run(
                "k",
                line(values.len(), 64),
                &mut [buffer(&mut halves), buffer(&mut values)],
            );
            let wrong = (0..values.len()).find(|&at| halves[at] != expected[at]);
            assert_eq!(
                wrong.map(|at| (values[at], halves[at])),
                None,
                "from {ty} with {:?}",
                program.level
            );
        }
    }
}

#[test]
fn width_three_leaves_the_fourth_element_and_aligned_forms_step_over_it() {
    let source = "kernel void k(global half *packed, global half *aligned, global float *in) {
        size_t i = get_global_id(0); vstore_half3(vload3(i, in), i, packed); vstorea_half3(vload3(i, in), i, aligned); }";
    let (mut packed, mut aligned) = ([7u16; 61], [[7u16; 4]; 20]);
    Program::build(source).run(
        "k",
        line(20, 20),
        &mut [buffer(&mut packed), buffer(&mut aligned), buffer(&mut [1f32; 60])],
    );
    assert_eq!((&packed[..60], packed[60]), (&[0x3c00; 60][..], 7));
    assert_eq!(aligned, [[0x3c00, 0x3c00, 0x3c00, 7]; 20]);
}
