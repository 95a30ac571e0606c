//! What the module's annotations say about each id.

use crate::error::Result;
use crate::operands::Operands;
use crate::{Id, Map};
use spirv::{Decoration, FunctionParameterAttribute, LinkageType};

/// Each with its kind first.
#[derive(Default)]
pub struct Decorations<'a>(Map<Id, Vec<&'a [u32]>>);

impl<'a> Decorations<'a> {
    pub fn add(&mut self, target: Id, decorations: impl IntoIterator<Item = &'a [u32]>) {
        self.0.entry(target).or_default().extend(decorations);
    }

    pub fn all(&self, target: Id) -> &[&'a [u32]] {
        self.0.get(&target).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, target: Id, kind: Decoration) -> Option<Operands<'a>> {
        self.all(target).iter().find_map(|words| words.strip_prefix(&[kind as u32])).map(Operands)
    }

    pub fn has(&self, target: Id, kind: Decoration) -> bool {
        self.find(target, kind).is_some()
    }

    /// Its first operand.
    pub fn word(&self, target: Id, kind: Decoration) -> Option<u32> {
        self.find(target, kind)?.optional()
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(parameter).contains(&&[Decoration::FuncParamAttr as u32, attribute as u32][..])
    }

    pub fn is_restrict(&self, parameter: Id) -> bool {
        self.has(parameter, Decoration::Restrict)
            || self.has_attribute(parameter, FunctionParameterAttribute::NoAlias)
    }

    /// With the name by which other modules know it.
    pub fn linkage(&self, target: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(mut operands) = self.find(target, Decoration::LinkageAttributes) else {
            return Ok(None);
        };
        Ok(Some((operands.text()?, operands.choice("the linkage type", LinkageType::from_u32)?)))
    }
}
