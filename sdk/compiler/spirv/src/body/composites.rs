//! Making vectors, arrays and structs, and taking them apart.

use super::Body;
use crate::constants::Value;
use crate::error::{Result, invalid};
use crate::operands::Operands;
use crate::output::join;
use crate::types::Type;
use spirv::Op;

impl Body<'_> {
    pub(super) fn composite(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Result<Value> {
        if op == Op::CompositeConstruct {
            let members = self.all(operands)?;
            if ty.width() == 1 {
                return Ok(self.aggregate(ty, &members));
            }
            let components =
                Vec::from_iter(members.iter().flat_map(|member| self.components(member)));
            return Ok(self.vector(ty, &components));
        }
        let first = self.next(&mut operands)?;
        if op == Op::CompositeExtract {
            return operands
                .rest()
                .iter()
                .try_fold(first, |whole, &index| self.extract(&whole, index));
        }
        let second = self.next(&mut operands)?;
        match op {
            Op::CompositeInsert => self.insert_at(&second, operands.rest(), &first),
            Op::VectorExtractDynamic => {
                Ok(self.emit(ty, format_args!("extractelement {first}, {second}")))
            }
            Op::VectorInsertDynamic => {
                let index = self.next(&mut operands)?;
                Ok(self.emit(ty, format_args!("insertelement {first}, {second}, {index}")))
            }
            _ if first.ty == second.ty => {
                let lane = |&index: &u32| {
                    if index == u32::MAX { "i32 poison".into() } else { format!("i32 {index}") }
                };
                let mask = join(operands.rest().iter().map(lane));
                Ok(self.emit(
                    ty,
                    format_args!(
                        "shufflevector {first}, {second}, <{} x i32> <{mask}>",
                        ty.width()
                    ),
                ))
            }
            // LLVM shuffles only vectors of one length.
            _ => {
                let all = [self.components(&first), self.components(&second)].concat();
                let undefined = Value::new(ty.scalar(), "undef");
                let pick = |&index: &u32| all.get(index as usize).unwrap_or(&undefined).clone();
                Ok(self.vector(ty, &Vec::from_iter(operands.rest().iter().map(pick))))
            }
        }
    }

    /// A scalar is its only component.
    pub(super) fn components(&mut self, value: &Value) -> Vec<Value> {
        let Type::Vector(element, width) = &value.ty else { return vec![value.clone()] };
        (0..*width)
            .map(|index| self.emit(element, format_args!("extractelement {value}, i32 {index}")))
            .collect()
    }

    /// The reverse of [`Self::components`]. Those that are not given are zero.
    pub(super) fn vector(&mut self, ty: &Type, components: &[Value]) -> Value {
        if ty.width() == 1 {
            return components.first().cloned().unwrap_or_else(|| Value::zero(ty));
        }
        (0..ty.width()).zip(components).fold(Value::zero(ty), |vector, (index, component)| {
            self.emit(ty, format_args!("insertelement {vector}, {component}, i32 {index}"))
        })
    }

    pub(super) fn aggregate(&mut self, ty: &Type, members: &[Value]) -> Value {
        members.iter().enumerate().fold(Value::new(ty, "undef"), |whole, (index, member)| {
            self.emit(ty, format_args!("insertvalue {whole}, {member}, {index}"))
        })
    }

    fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        Ok(match whole.ty {
            Type::Vector(..) => self.emit(ty, format_args!("extractelement {whole}, i32 {index}")),
            _ => self.emit(ty, format_args!("extractvalue {whole}, {index}")),
        })
    }

    fn insert_at(&mut self, whole: &Value, path: &[u32], member: &Value) -> Result<Value> {
        let (&last, outer) = path.split_last().ok_or_else(|| invalid("an index is missing"))?;
        let holder = outer.iter().try_fold(&whole.ty, |ty, &index| ty.member(index.into()))?;
        if holder.width() == 1 {
            return Ok(
                self.emit(&whole.ty, format_args!("insertvalue {whole}, {member}, {}", join(path)))
            );
        }
        let vector =
            outer.iter().try_fold(whole.clone(), |whole, &index| self.extract(&whole, index))?;
        let vector =
            self.emit(holder, format_args!("insertelement {vector}, {member}, i32 {last}"));
        if outer.is_empty() { Ok(vector) } else { self.insert_at(whole, outer, &vector) }
    }
}
