//! Entry points, and the metadata by which clang describes a kernel.

use crate::Id;
use crate::error::{Error, Result, invalid, unsupported};
use crate::module::Module;
use crate::operands::Operands;
use crate::output::{join, quoted};
use crate::types::{Space, Type};
use spirv::{
    AccessQualifier, Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute,
};
use std::fmt::Write;

pub struct Kernel<'a> {
    pub function: Id,
    pub name: String,
    /// Each with its kind first.
    pub modes: Vec<Operands<'a>>,
}

struct Argument {
    space: Space,
    access: &'static str,
    type_name: String,
    qualifiers: String,
    name: String,
}

impl Kernel<'_> {
    pub fn read(mut operands: Operands) -> Result<Self> {
        if operands.word()? != ExecutionModel::Kernel as u32 {
            return Err(Error::Shader);
        }
        Ok(Self { function: operands.word()?, name: operands.text()?, modes: Vec::new() })
    }

    pub fn allows_contraction(&self) -> bool {
        self.modes.iter().all(|mode| mode.0 != [ExecutionMode::ContractionOff as u32])
    }

    /// What follows the parameters in its definition.
    pub fn metadata(&self, module: &Module) -> Result<String> {
        let function = module.function(self.function)?;
        if function.result != Type::Void || function.body.is_empty() {
            return Err(invalid(format!("kernel '{}' must have a body and no result", self.name)));
        }
        let arguments = function.parameters.iter().map(|(id, ty)| self.describe(module, *id, ty));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let texts = |text: fn(&Argument) -> &str| {
            join(arguments.iter().map(|it| format!("!{}", quoted(text(it)))))
        };
        let lists = [
            ("addr_space", join(arguments.iter().map(|it| format!("i32 {}", it.space as u32)))),
            ("access_qual", texts(|it| it.access)),
            ("type", texts(|it| &it.type_name)),
            ("base_type", texts(|it| &it.type_name)),
            ("type_qual", texts(|it| &it.qualifiers)),
            ("name", texts(|it| &it.name)),
        ];
        let is_uniform = module.settings.has_option("-cl-uniform-work-group-size");
        let mut text = format!("\"uniform-work-group-size\"=\"{is_uniform}\"");
        lists.iter().for_each(|(kind, list)| _ = write!(text, " !kernel_arg_{kind} !{{{list}}}"));
        for &mode in &self.modes {
            text += &mode_metadata(module, mode)?;
        }
        Ok(text)
    }

    fn describe(&self, module: &Module, id: Id, ty: &Type) -> Result<Argument> {
        let decorations = &module.decorations;
        let name = module.names.get(&id).cloned().unwrap_or_default();
        let plain = |ty| Argument {
            space: Space::Private,
            access: "none",
            type_name: type_name(ty),
            qualifiers: String::new(),
            name: name.clone(),
        };
        Ok(match *ty {
            Type::Pointer(Space::Private, _)
                if decorations.has_attribute(id, FunctionParameterAttribute::ByVal) =>
            {
                plain(module.pointee(ty)?)
            }
            Type::Pointer(Space::Private, _)
            | Type::Int(1)
            | Type::Event
            | Type::SampledImage(_) => {
                return Err(invalid(format!(
                    "kernel '{}' has a parameter that no host can give",
                    self.name
                )));
            }
            Type::Pointer(space, _) => {
                let is_const = space == Space::Constant
                    || decorations.has_attribute(id, FunctionParameterAttribute::NoWrite);
                let qualifiers = [
                    ("const", is_const),
                    ("restrict", decorations.is_restrict(id)),
                    ("volatile", decorations.has(id, Decoration::Volatile)),
                ];
                let qualifiers =
                    qualifiers.into_iter().filter(|&(_, holds)| holds).map(|(word, _)| word);
                Argument {
                    space: if space == Space::Generic { Space::Global } else { space },
                    type_name: type_name(module.pointee(ty)?) + "*",
                    qualifiers: Vec::from_iter(qualifiers).join(" "),
                    ..plain(ty)
                }
            }
            Type::Image(image) => {
                let access = match image.access {
                    AccessQualifier::ReadOnly => "read_only",
                    AccessQualifier::WriteOnly => "write_only",
                    AccessQualifier::ReadWrite => "read_write",
                };
                Argument { space: Space::Global, access, ..plain(ty) }
            }
            _ => plain(ty),
        })
    }
}

/// A kernel's integers have no sign in SPIR-V, so all are called signed.
fn type_name(ty: &Type) -> String {
    match ty {
        Type::Image(image) => image.name() + "_t",
        Type::Sampler => "sampler_t".into(),
        Type::Aggregate(it) => {
            let name = it.name.as_deref().unwrap_or("unnamed");
            format!("struct {}", name.split_once('.').map_or(name, |(_, own)| own))
        }
        _ => ty.c_name(true).unwrap_or("void".into()),
    }
}

fn mode_metadata(module: &Module, mut operands: Operands) -> Result<String> {
    use ExecutionMode::*;
    // Unknown modes belong to capabilities that give only hints.
    let Some(mode) = ExecutionMode::from_u32(operands.word()?) else { return Ok(String::new()) };
    let (name, values) = match mode {
        LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId => {
            let is_by_id = matches!(mode, LocalSizeId | LocalSizeHintId);
            let size = |word: u32| match if is_by_id { module.number(word)? } else { word.into() } {
                size @ 1..=0xffff_ffff => Ok(format!("i32 {size}")),
                size => Err(invalid(format!("a work-group cannot have the size {size}"))),
            };
            let sizes =
                join(operands.words::<3>()?.into_iter().map(size).collect::<Result<Vec<_>>>()?);
            let is_required = matches!(mode, LocalSize | LocalSizeId);
            (if is_required { "reqd_work_group_size" } else { "work_group_size_hint" }, sizes)
        }
        SubgroupSize => ("intel_reqd_sub_group_size", format!("i32 {}", operands.word()?)),
        VecTypeHint => {
            let hint = operands.word()?;
            let scalar = match hint & 0xffff {
                kind @ 0..4 => Type::Int(8 << kind),
                kind @ 4..7 => Type::Float(16 << (kind - 4)),
                _ => return Err(invalid("a VecTypeHint names no type")),
            };
            ("vec_type_hint", format!("{} undef, i32 1", scalar.times((hint >> 16).clamp(1, 16))))
        }
        Initializer | Finalizer => {
            return Err(unsupported("constructors or destructors at program scope"));
        }
        _ => return Ok(String::new()),
    };
    Ok(format!(" !{name} !{{{values}}}"))
}
