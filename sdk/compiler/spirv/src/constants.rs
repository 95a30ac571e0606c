//! Constants, and values as they stand among an instruction's operands.

use crate::error::{Result, invalid};
use crate::module::Budget;
use crate::types::{Aggregate, Members, Type};
use std::fmt::{self, Write};
use std::rc::Rc;

/// About what one member of a constant takes as text.
const MEMBER_BYTES: u64 = 8;

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub ty: Type,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Of an integer or a float.
    Bits(u128),
    Members(Rc<[Constant]>),
    Zero,
    Undefined,
    /// An address, or what is computed from one.
    Expression(Rc<str>),
}

impl Value {
    pub fn new(ty: &Type, text: impl ToString) -> Self {
        Self { ty: ty.clone(), text: text.to_string() }
    }

    /// The integer in each component.
    pub fn splat(ty: &Type, number: i64) -> Self {
        match ty {
            Type::Vector(element, _) => Self::new(ty, format!("splat ({element} {number})")),
            _ => Self::new(ty, number),
        }
    }

    pub fn zero(ty: &Type) -> Self {
        Self::new(ty, "zeroinitializer")
    }
}

/// With its type.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

impl Constant {
    pub fn composite(ty: &Type, members: Vec<Self>) -> Result<Self> {
        // So a constant nests no deeper than its type.
        let fits = |(index, member): (u64, &Self)| {
            ty.member(index).is_ok_and(|own| {
                *own == member.ty || own.space().is_some() && own.space() == member.ty.space()
            })
        };
        if ty.member_count()? != members.len() as u64 || !(0..).zip(&members).all(fits) {
            return Err(invalid("the members of a constant do not suit its type"));
        }
        Ok(Self { ty: ty.clone(), content: Content::Members(members.into()) })
    }

    pub fn bits(&self) -> Result<u128> {
        match (&self.content, &self.ty) {
            (Content::Bits(bits), _) => Ok(*bits),
            (Content::Zero | Content::Undefined, Type::Int(_) | Type::Float(_)) => Ok(0),
            _ => Err(invalid("a constant number was expected")),
        }
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        let ty = self.ty.member(index)?.clone();
        match &self.content {
            Content::Members(members) => Ok(members[index as usize].clone()),
            Content::Zero | Content::Undefined => Ok(Self { ty, content: self.content.clone() }),
            _ => Err(invalid("a constant has no members")),
        }
    }

    pub fn members(&self, budget: &Budget) -> Result<Vec<Self>> {
        let count = self.ty.member_count()?;
        budget.spend(count.saturating_mul(size_of::<Self>() as u64))?;
        (0..count).map(|index| self.member(index)).collect()
    }

    pub fn to_value(&self, budget: &Budget) -> Result<Value> {
        let mut text = String::new();
        self.write(&mut text, budget)?;
        Ok(Value { ty: self.ty.clone(), text })
    }

    fn write(&self, text: &mut String, budget: &Budget) -> Result<()> {
        match (&self.content, &self.ty) {
            // No decimal form keeps every NaN.
            (Content::Bits(bits), Type::Float(width)) => {
                _ = write!(text, "bitcast (i{width} {bits} to {})", self.ty)
            }
            (Content::Bits(bits), _) => _ = write!(text, "{bits}"),
            (Content::Zero, _) => *text += "zeroinitializer",
            (Content::Undefined, _) => *text += "undef",
            (Content::Expression(expression), _) => {
                budget.spend(expression.len() as u64)?;
                *text += expression;
            }
            (Content::Members(members), ty) => {
                let (open, close) = match ty {
                    Type::Aggregate(it) => it.brackets(),
                    _ => ("<", ">"),
                };
                *text += open;
                for (index, member) in members.iter().enumerate() {
                    let start = text.len();
                    _ = write!(text, "{}{} ", if index == 0 { "" } else { ", " }, member.ty);
                    budget.spend((text.len() - start) as u64 + MEMBER_BYTES)?;
                    member.write(text, budget)?;
                }
                *text += close;
            }
        }
        Ok(())
    }
}

impl Aggregate {
    fn brackets(&self) -> (&'static str, &'static str) {
        match self.members {
            Members::Array(..) => ("[", "]"),
            Members::Struct { is_packed: true, .. } => ("<{", "}>"),
            Members::Struct { is_packed: false, .. } => ("{", "}"),
        }
    }
}
