//! Calls of the module's own functions, and of OpenCL C's built-in ones.

use super::{ATTRIBUTES, Body};
use crate::Id;
use crate::constants::Value;
use crate::error::{Result, invalid};
use crate::mangling::{CType, mangle};
use crate::operands::Operands;
use crate::output::{join, quoted};
use crate::types::{I32, Space, Type};
use spirv::FunctionParameterAttribute;

/// An argument of a built-in function, whose type in OpenCL C chooses the overload.
#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    pub ty: CType,
}

pub fn with_sign(value: &Value, is_signed: bool) -> Result<Argument> {
    Ok(Argument { ty: CType::of(&value.ty, is_signed)?, value: value.clone() })
}

/// Also for what has no sign to choose.
pub fn signed(value: &Value) -> Result<Argument> {
    with_sign(value, true)
}

pub fn unsigned(value: &Value) -> Result<Argument> {
    with_sign(value, false)
}

pub fn uint(number: u32) -> Argument {
    Argument { value: Value::new(&I32, number), ty: CType::Basic("j") }
}

impl Body<'_> {
    pub(super) fn built_in(
        &mut self,
        name: &str,
        result: &Type,
        arguments: impl IntoIterator<Item = Argument>,
    ) -> Value {
        let (values, types): (Vec<_>, Vec<_>) =
            arguments.into_iter().map(|it| (it.value, it.ty)).unzip();
        self.call(&format!("@{}", quoted(&mangle(name, &types))), result, &values)
    }

    /// Declares the function too.
    pub(super) fn call(&mut self, symbol: &str, result: &Type, arguments: &[Value]) -> Value {
        let (convention, attributes) =
            if symbol.starts_with("@llvm.") { ("", "") } else { ("spir_func ", ATTRIBUTES) };
        self.output.declare(symbol, || {
            format!(
                "declare {convention}{result} {symbol}({}) {attributes}",
                join(arguments.iter().map(|it| &it.ty))
            )
        });
        self.emit(result, format_args!("call {convention}{result} {symbol}({})", join(arguments)))
    }

    /// Every built-in that takes a pointer has a form for generic ones, and here all can become that.
    pub(super) fn generic(
        &mut self,
        pointer: &Value,
        pointee: CType,
        qualifier: &str,
    ) -> Result<Argument> {
        let value = self.reinterpret(pointer, &Space::Generic.pointer())?;
        Ok(Argument { value, ty: pointee.pointer(Space::Generic, qualifier) })
    }

    pub(super) fn call_function(&mut self, mut operands: Operands) -> Result<Value> {
        let id = operands.word()?;
        let (callee, arguments) = (self.module.function(id)?, self.all(operands)?);
        // LLVM does not compare a call with its callee.
        let types = callee.parameters.iter().map(|(_, ty)| ty.to_string());
        if !types.eq(arguments.iter().map(|argument| argument.ty.to_string())) {
            return Err(invalid("the arguments do not suit the function"));
        }
        let passed = callee.parameters.iter().zip(arguments).map(|((id, ty), argument)| {
            self.with_attributes(*id, &Value { ty: ty.clone(), text: argument.text })
        });
        let passed = join(passed.collect::<Result<Vec<_>>>()?);
        self.output.request(id);
        Ok(self.emit(
            &callee.result,
            format_args!("call spir_func {} {}({passed})", callee.result, callee.symbol),
        ))
    }

    /// A parameter, or an argument for it.
    pub(super) fn with_attributes(
        &self,
        parameter: Id,
        Value { ty, text }: &Value,
    ) -> Result<String> {
        let decorations = &self.module.decorations;
        Ok(if decorations.has_attribute(parameter, FunctionParameterAttribute::ByVal) {
            let copied = self.module.pointee(ty)?;
            format!(
                "{ty} byval({copied}) align {} {text}",
                self.module.alignment(parameter, copied)?
            )
        } else if ty.space().is_some() && decorations.is_restrict(parameter) {
            format!("{ty} noalias {text}")
        } else {
            format!("{ty} {text}")
        })
    }
}
