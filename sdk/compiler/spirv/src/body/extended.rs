//! The instruction set `OpenCL.std`, whose names are nearly those of OpenCL C's functions.

use super::Body;
use super::calls::{signed, unsigned, with_sign};
use super::conversions::rounding_suffix;
use crate::constants::Value;
use crate::error::{Result, invalid, unsupported};
use crate::mangling::CType;
use crate::operands::Operands;
use crate::output::join;
use crate::types::{I32, Space, Type};
use spirv::OpenclStd100Op as Function;

/// How the names of the sets start that only describe the source.
const DESCRIPTIVE_SETS: [&str; 4] =
    ["NonSemantic.", "OpenCL.DebugInfo.", "DebugInfo", "SPIRV.debug"];

impl Body<'_> {
    pub(super) fn extended(&mut self, ty: &Type, mut operands: Operands) -> Result<Value> {
        use Function::*;
        let set = self.module.strings.get(&operands.word()?);
        match set.ok_or_else(|| invalid("the instruction set was not imported"))?.as_str() {
            "OpenCL.std" => {}
            set if DESCRIPTIVE_SETS.iter().any(|start| set.starts_with(start)) => {
                return Ok(Value::zero(ty));
            }
            set => return Err(unsupported(format!("the instruction set '{set}'"))),
        }
        match operands.choice("OpenCL.std's instruction", Function::from_u32)? {
            prefetch => Ok(Value::zero(ty)),
            printf => self.printf(operands),
            function @ (vloadn | vload_half | vload_halfn | vloada_halfn) => {
                self.vector_load(function, ty, operands)
            }
            function @ (vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r
            | vstorea_halfn | vstorea_halfn_r) => self.vector_store(function, operands),
            function => {
                let values = self.all(operands)?;
                self.maths(function, ty, &values)
            }
        }
    }

    fn maths(&mut self, function: Function, ty: &Type, values: &[Value]) -> Result<Value> {
        use Function::*;
        let own = format!("{function:?}");
        let is_single = *ty.scalar() == Type::Float(32);
        let name = match (function, values) {
            (native_divide | half_divide, [x, y]) if !is_single => {
                return Ok(self.binary("fdiv", x, y));
            }
            (fclamp, _) => "clamp",
            (fmax_common, _) => "max",
            (fmin_common, _) => "min",
            _ => match own.split_once('_') {
                Some(("s" | "u", name)) => name,
                // OpenCL C has the rough forms only for floats.
                Some(("native" | "half" | "fast", name)) if !is_single => name,
                _ => &own,
            },
        };
        let mut arguments = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let is_last = index + 1 == values.len();
            arguments.push(match function {
                fract | modf | sincos if is_last => {
                    self.generic(value, CType::of(ty, true)?, "")?
                }
                frexp | lgamma_r | remquo if is_last => {
                    self.generic(value, CType::of(&ty.of(I32), true)?, "")?
                }
                nan | s_upsample | shuffle | shuffle2 if is_last => unsigned(value)?,
                _ => with_sign(value, !own.starts_with("u_"))?,
            });
        }
        Ok(self.built_in(name, ty, arguments))
    }

    fn printf(&mut self, mut operands: Operands) -> Result<Value> {
        let (format, text) = (self.next(&mut operands)?, Space::Constant.pointer());
        let arguments = [vec![self.reinterpret(&format, &text)?], self.all(operands)?].concat();
        self.output
            .declare("@\"printf\"", || format!("declare spir_func i32 @printf({text}, ...)"));
        Ok(self.emit(
            &I32,
            format_args!("call spir_func i32 ({text}, ...) @printf({})", join(arguments)),
        ))
    }

    fn vector_load(
        &mut self,
        function: Function,
        ty: &Type,
        mut operands: Operands,
    ) -> Result<Value> {
        let (stem, element) = stem_and_element(function, ty);
        let (offset, pointer) = (self.offset(&mut operands)?, self.next(&mut operands)?);
        let arguments =
            [unsigned(&offset)?, self.generic(&pointer, CType::of(&element, true)?, "K")?];
        Ok(self.built_in(&format!("vload{stem}{}", ty.width_suffix()), ty, arguments))
    }

    fn vector_store(&mut self, function: Function, mut operands: Operands) -> Result<Value> {
        let data = self.next(&mut operands)?;
        let (stem, element) = stem_and_element(function, &data.ty);
        let (offset, pointer) = (self.offset(&mut operands)?, self.next(&mut operands)?);
        let rounding = operands.optional().map_or(Ok(""), rounding_suffix)?;
        let arguments = [
            signed(&data)?,
            unsigned(&offset)?,
            self.generic(&pointer, CType::of(&element, true)?, "")?,
        ];
        Ok(self.built_in(
            &format!("vstore{stem}{}{rounding}", data.ty.width_suffix()),
            &Type::Void,
            arguments,
        ))
    }

    fn offset(&mut self, operands: &mut Operands) -> Result<Value> {
        let offset = self.next(operands)?;
        self.resize(&offset, &self.module.size_type(), false)
    }
}

/// What follows `vload` or `vstore` in the name, and the type in memory.
fn stem_and_element(function: Function, data: &Type) -> (&'static str, Type) {
    use Function::*;
    match function {
        vloadn | vstoren => ("", data.scalar().clone()),
        vloada_halfn | vstorea_halfn | vstorea_halfn_r if data.width() > 1 => {
            ("a_half", Type::Float(16))
        }
        _ => ("_half", Type::Float(16)),
    }
}
