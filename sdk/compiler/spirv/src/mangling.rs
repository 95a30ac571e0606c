//! The symbols that clang gives OpenCL C's overloaded built-in functions.

use crate::error::{Result, unsupported};
use crate::types::{Space, Type};
use spirv::AccessQualifier;

/// A parameter's type, with what OpenCL C knows of it and SPIR-V does not.
#[derive(Clone)]
pub enum CType {
    /// By its code. These are never abbreviated.
    Basic(&'static str),
    Named(String),
    /// A vector of, a pointer to, or a qualified form of another type, by the code that comes before it.
    Derived(String, Box<CType>),
}

impl CType {
    /// Of anything but a pointer.
    pub fn of(ty: &Type, is_signed: bool) -> Result<Self> {
        let integer = |signed, unsigned| Self::Basic(if is_signed { signed } else { unsigned });
        Ok(match ty {
            Type::Void => Self::Basic("v"),
            Type::Int(8) => integer("c", "h"),
            Type::Int(16) => integer("s", "t"),
            Type::Int(32) => integer("i", "j"),
            Type::Int(64) => integer("l", "m"),
            Type::Float(16) => Self::Basic("Dh"),
            Type::Float(32) => Self::Basic("f"),
            Type::Float(_) => Self::Basic("d"),
            Type::Vector(element, width) => {
                Self::of(element, is_signed)?.behind(format!("Dv{width}_"))
            }
            Type::Sampler => Self::Named("ocl_sampler".into()),
            Type::Event => Self::Named("ocl_event".into()),
            Type::Image(image) => {
                let access = match image.access {
                    AccessQualifier::ReadOnly => "ro",
                    AccessQualifier::WriteOnly => "wo",
                    AccessQualifier::ReadWrite => "rw",
                };
                Self::Named(format!("ocl_{}_{access}", image.name()))
            }
            _ => return Err(unsupported(format!("a built-in function on the type {ty}"))),
        })
    }

    pub fn atomic(self) -> Self {
        self.behind("U7_Atomic".into())
    }

    /// `qualifier` is `K` for const, `V` for volatile, or empty. The space is not the private one.
    pub fn pointer(self, space: Space, qualifier: &str) -> Self {
        self.behind(format!("U3AS{}{qualifier}", space as u32)).behind("P".into())
    }

    fn behind(self, code: String) -> Self {
        Self::Derived(code, self.into())
    }

    /// `seen` has the full code of each type that a later one may refer to.
    fn abbreviated(&self, seen: &mut Vec<String>) -> String {
        let full = self.in_full();
        match (seen.iter().position(|known| *known == full), self) {
            (_, Self::Basic(_)) => full,
            (Some(0), _) => "S_".into(),
            (Some(number), _) => format!("S{}_", number - 1),
            (None, Self::Named(_)) => {
                seen.push(full.clone());
                full
            }
            (None, Self::Derived(code, inner)) => {
                let text = format!("{code}{}", inner.abbreviated(seen));
                seen.push(full);
                text
            }
        }
    }

    fn in_full(&self) -> String {
        match self {
            Self::Basic(code) => (*code).into(),
            Self::Named(name) => format!("{}{name}", name.len()),
            Self::Derived(code, inner) => format!("{code}{}", inner.in_full()),
        }
    }
}

pub fn mangle(name: &str, parameters: &[CType]) -> String {
    let mut seen = Vec::new();
    let codes: String =
        parameters.iter().map(|parameter| parameter.abbreviated(&mut seen)).collect();
    format!("_Z{}{name}{}", name.len(), if codes.is_empty() { "v" } else { &codes })
}
