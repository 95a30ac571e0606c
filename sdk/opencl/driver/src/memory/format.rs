//! Image formats: the size of a pixel, and the bytes of a fill colour.

// OpenCL spells some channel orders in mixed case.
#![allow(non_upper_case_globals)]

use crate::ffi::*;
use coprthr_runtime::{ImageFormat, ImageKind};
use half::f16;

/// `None` if OpenCL has no such format.
pub fn pixel_bytes(ImageFormat { order, channel_type }: ImageFormat) -> Option<usize> {
    let is_rgb = matches!(order, CL_RGB | CL_RGBx);
    let channel_bytes = match channel_type {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => return is_rgb.then_some(2),
        CL_UNORM_INT_101010 => return is_rgb.then_some(4),
        CL_UNORM_INT_101010_2 => return (order == CL_RGBA).then_some(4),
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
        _ => return None,
    };
    let is_allowed = match order {
        CL_INTENSITY | CL_LUMINANCE => {
            !(CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&channel_type)
        }
        CL_DEPTH => matches!(channel_type, CL_UNORM_INT16 | CL_FLOAT),
        CL_ARGB | CL_BGRA | CL_ABGR => channel_bytes == 1,
        _ if is_srgb(order) => channel_type == CL_UNORM_INT8,
        _ => true,
    };
    channels(order).filter(|_| is_allowed).map(|channels| channels.len() * channel_bytes)
}

/// Only 2D images and their arrays hold depths.
pub fn suits(format: ImageFormat, kind: ImageKind) -> bool {
    format.order != CL_DEPTH || matches!(kind, ImageKind::Plane | ImageKind::PlaneArray)
}

/// Whether an image of one format may be made from an image of the other.
pub fn are_compatible(one: ImageFormat, other: ImageFormat) -> bool {
    let plain = |order| match order {
        CL_sRGBA => CL_RGBA,
        CL_sBGRA => CL_BGRA,
        CL_DEPTH => CL_R,
        other => other,
    };
    one.channel_type == other.channel_type && plain(one.order) == plain(other.order)
}

/// One pixel of `colour`, which holds four floats or four integers, as the format implies.
pub fn pixel(format: ImageFormat, colour: &[u32]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for &channel in channels(format.order)? {
        let bits = colour[channel];
        let linear = f32::from_bits(bits);
        let float = if is_srgb(format.order) && channel < 3 { to_srgb(linear) } else { linear };
        let scaled = |most: f32| (float * most).round_ties_even();
        // Casts from floating point saturate, and turn NaN into 0, as OpenCL's conversions do.
        match format.channel_type {
            CL_SNORM_INT8 => bytes.push(scaled(127.0) as i8 as u8),
            CL_UNORM_INT8 => bytes.push(scaled(255.0) as u8),
            CL_SNORM_INT16 => bytes.extend((scaled(32767.0) as i16).to_ne_bytes()),
            CL_UNORM_INT16 => bytes.extend((scaled(65535.0) as u16).to_ne_bytes()),
            CL_SIGNED_INT8 => bytes.push((bits as i32).clamp(-128, 127) as u8),
            CL_UNSIGNED_INT8 => bytes.push(bits.min(255) as u8),
            CL_SIGNED_INT16 => {
                bytes.extend(((bits as i32).clamp(-32768, 32767) as i16).to_ne_bytes())
            }
            CL_UNSIGNED_INT16 => bytes.extend((bits.min(65535) as u16).to_ne_bytes()),
            CL_HALF_FLOAT => bytes.extend(f16::from_f32(float).to_ne_bytes()),
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => bytes.extend(bits.to_ne_bytes()),
            _ => return None,
        }
    }
    Some(bytes)
}

/// Which of red, green, blue and alpha each stored channel is.
fn channels(order: cl_channel_order) -> Option<&'static [usize]> {
    Some(match order {
        CL_R | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => &[0],
        CL_A => &[3],
        CL_RG => &[0, 1],
        CL_RA | CL_Rx => &[0, 3],
        CL_RGx => &[0, 1, 3],
        CL_sRGB => &[0, 1, 2],
        CL_RGBA | CL_sRGBA | CL_sRGBx => &[0, 1, 2, 3],
        CL_BGRA | CL_sBGRA => &[2, 1, 0, 3],
        CL_ARGB => &[3, 0, 1, 2],
        CL_ABGR => &[3, 2, 1, 0],
        _ => return None,
    })
}

fn is_srgb(order: cl_channel_order) -> bool {
    [CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA].contains(&order)
}

fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_reordered_rounded_and_saturated() {
        let floats = [0.5, -2.0, 2.0, f32::NAN].map(f32::to_bits);
        let cases: [(u32, u32, [u32; 4], &[u8]); 4] = [
            (CL_BGRA, CL_UNORM_INT8, floats, &[255, 0, 128, 0]),
            (CL_RG, CL_HALF_FLOAT, floats, &[0x00, 0x38, 0x00, 0xc0]),
            (CL_RG, CL_SIGNED_INT8, [300, -300i32 as u32, 0, 0], &[127, 128]),
            (CL_A, CL_UNSIGNED_INT16, [1, 2, 3, 70000], &[255, 255]),
        ];
        for (order, channel_type, colour, expected) in cases {
            let format = ImageFormat { order, channel_type };
            assert_eq!(pixel(format, &colour).as_deref(), Some(expected));
            assert_eq!(pixel_bytes(format), Some(expected.len()));
        }
    }
}
