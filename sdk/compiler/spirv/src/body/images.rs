//! Images and samplers.

use super::Body;
use super::calls::{signed, with_sign};
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::operands::Operands;
use crate::types::{I32, Image, Type};
use spirv::{ImageOperands, Op};

/// SPIR-V numbers channel orders and types from 0, and OpenCL C from `CLK_R` and `CLK_SNORM_INT8`.
const FIRST_ORDER: i64 = 0x10b0;
const FIRST_CHANNEL_TYPE: i64 = 0x10d0;
/// `CLK_SIGNED_INT32`. The narrower signed types come just before it, and the unsigned ones after.
const LAST_SIGNED_TYPE: i64 = 0x10d9;

impl Body<'_> {
    pub(super) fn constant_sampler(&mut self, bits: u32) -> Value {
        self.call("@__translate_sampler_initializer", &Type::Sampler, &[Value::new(&I32, bits)])
    }

    pub(super) fn image(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        let first = self.next(&mut operands)?;
        if op == Op::SampledImage {
            let sampler = self.next(&mut operands)?;
            return Ok(self.aggregate(ty, &[first, sampler]));
        }
        let (image, sampler) = match first.ty {
            Type::SampledImage(kind) => (
                self.emit(&Type::Image(kind), format_args!("extractvalue {first}, 0")),
                Some(self.emit(&Type::Sampler, format_args!("extractvalue {first}, 1"))),
            ),
            _ => (first, None),
        };
        let (name, first_number) = match op {
            Op::Image => return Ok(image),
            Op::ImageSampleExplicitLod | Op::ImageRead | Op::ImageFetch => {
                return self.read_image(&image, sampler.as_ref(), ty, operands);
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => return self.image_size(&image, ty),
            Op::ImageQueryFormat => ("get_image_channel_data_type", FIRST_CHANNEL_TYPE),
            Op::ImageQueryOrder => ("get_image_channel_order", FIRST_ORDER),
            _ => return Err(unsupported("an instruction")),
        };
        let number = self.built_in(name, &I32, [signed(&image)?]);
        Ok(self.with_number("sub", &number, first_number))
    }

    pub(super) fn write_image(&mut self, mut operands: Operands) -> Result<()> {
        let image = self.next(&mut operands)?;
        let place = self.coordinates(&image, &mut operands)?;
        let texel = self.next(&mut operands)?;
        let texel = self.with_width(&texel, channels(&image)?);
        let write = |this: &mut Self, suffix: &str| {
            let arguments = [signed(&image)?, signed(&place)?, with_sign(&texel, suffix != "ui")?];
            Ok(this.built_in(&format!("write_image{suffix}"), &Type::Void, arguments))
        };
        self.by_channel_type(&image, &texel.ty, operands, write).map(drop)
    }

    fn read_image(
        &mut self,
        image: &Value,
        sampler: Option<&Value>,
        ty: &Type,
        mut operands: Operands,
    ) -> Result<Value> {
        let place = self.coordinates(image, &mut operands)?;
        let whole = ty.scalar().clone().times(channels(image)?);
        let texel = self.by_channel_type(image, ty, operands, |this, suffix| {
            let arguments = [Some(image), sampler, Some(&place)].into_iter().flatten().map(signed);
            Ok(this.built_in(
                &format!("read_image{suffix}"),
                &whole,
                arguments.collect::<Result<Vec<_>>>()?,
            ))
        })?;
        Ok(self.with_width(&texel, ty.width()))
    }

    /// Has `access` call the built-in with the right suffix. Before SPIR-V 1.4, only the image knows
    /// whether its integers have a sign.
    fn by_channel_type(
        &mut self,
        image: &Value,
        texel: &Type,
        mut operands: Operands,
        access: impl Fn(&mut Self, &str) -> Result<Value>,
    ) -> Result<Value> {
        let options = ImageOperands::from_bits_retain(operands.optional().unwrap_or(0));
        match texel.scalar() {
            Type::Float(16) => access(self, "h"),
            Type::Float(32) => access(self, "f"),
            Type::Int(32) if options.contains(ImageOperands::SIGN_EXTEND) => access(self, "i"),
            Type::Int(32) if options.contains(ImageOperands::ZERO_EXTEND) => access(self, "ui"),
            Type::Int(32) => {
                let channel_type =
                    self.built_in("get_image_channel_data_type", &I32, [signed(image)?]);
                let is_signed =
                    self.compare("icmp ule", &channel_type, &Value::splat(&I32, LAST_SIGNED_TYPE));
                self.either(&is_signed, |this, is_signed| {
                    access(this, if is_signed { "i" } else { "ui" })
                })
            }
            other => Err(unsupported(format!("texels of the type {other}"))),
        }
    }

    fn image_size(&mut self, image: &Value, ty: &Type) -> Result<Value> {
        let kind = kind_of(image)?;
        let extents = ["width", "height", "depth"]
            .into_iter()
            .take(kind.dimensions() as usize)
            .map(|name| (name, I32));
        let mut sizes = Vec::new();
        for (name, own) in
            extents.chain(kind.is_array.then(|| ("array_size", self.module.size_type())))
        {
            let size = self.built_in(&format!("get_image_{name}"), &own, [signed(image)?]);
            sizes.push(self.resize(&size, ty, false)?);
        }
        Ok(self.vector(ty, &sizes))
    }

    /// With as many components as OpenCL C wants, which is never three.
    fn coordinates(&mut self, image: &Value, operands: &mut Operands) -> Result<Value> {
        let (kind, place) = (kind_of(image)?, self.next(operands)?);
        Ok(self
            .with_width(&place, (kind.dimensions() + u32::from(kind.is_array)).next_power_of_two()))
    }

    fn with_width(&mut self, value: &Value, width: u32) -> Value {
        if value.ty.width() == width {
            return value.clone();
        }
        let components = self.components(value);
        self.vector(&value.ty.scalar().clone().times(width), &components)
    }
}

fn kind_of(image: &Value) -> Result<Image> {
    if let Type::Image(kind) = image.ty { Ok(kind) } else { Err(invalid("an image was expected")) }
}

fn channels(image: &Value) -> Result<u32> {
    Ok(if kind_of(image)?.is_depth { 1 } else { 4 })
}
