//! Expressions that name a place: variables, fields, elements, and what references lead to.

use crate::captures::{Meaning, Root, Spot, Translator, bare, slice_name, text};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, Expr, Member, Result, UnOp};

pub struct Place {
    pub tokens: TokenStream,
    pub root: Root,
}

/// A slice, a chunk or an array.
pub struct Sequence {
    pub whole: Place,
    /// Its number, if it is a whole slice from outside.
    pub slice: Option<usize>,
}

pub fn field(whole: impl ToTokens, member: &Member) -> TokenStream {
    let name = member.to_token_stream().to_string();
    quote_spanned!(member.spot()=> __t.field(#whole, #name, |whole| &whole.#member))
}

impl Translator {
    /// Any other expression gives a constant with its value.
    pub fn place(&mut self, expression: &Expr) -> Result<Place> {
        let named = |root| Place { tokens: bare(expression).to_token_stream(), root };
        Ok(match (bare(expression), self.meaning(expression)) {
            (_, Some(Meaning::Variable)) => named(Root::Variable),
            (_, Some(&Meaning::Reference { root, .. })) => named(root),
            (Expr::Field(part), _) if !self.is_outside(expression) => {
                let Place { tokens, root } = self.place(&part.base)?;
                Place { tokens: field(tokens, &part.member), root }
            }
            (Expr::Index(element), _) => {
                let Sequence { whole: Place { tokens, root }, slice } =
                    self.sequence(&element.expr)?;
                if let Some(slice) = slice {
                    self.note_index(slice, &element.index, self.row(&element.index));
                }
                let (index, name) = (self.value(&element.index)?, text(&element.expr));

                Place { tokens: element.expr.trace("at", quote!(#tokens, #index, #name)), root }
            }
            (Expr::Unary(unary), _)
                if matches!(unary.op, UnOp::Deref(_)) && !self.is_outside(expression) =>
            {
                let place = self.place(&unary.expr)?;
                // A variable holds a copy of what a reference leads to.
                let is_copy = matches!(self.meaning(&unary.expr), Some(Meaning::Variable));
                Place { root: if is_copy { Root::Constant } else { place.root }, ..place }
            }
            _ => Place { tokens: self.value(expression)?, root: Root::Constant },
        })
    }

    pub fn writable_place(&mut self, expression: &Expr) -> Result<Place> {
        let place = self.place(expression)?;
        if place.root == Root::Constant {
            let message = "offload! cannot follow this to what it changes; name the variable or the element itself";
            return Err(Error::new_spanned(expression, message));
        }
        self.mark_written(place.root);
        Ok(place)
    }

    pub fn sequence(&mut self, expression: &Expr) -> Result<Sequence> {
        if self.is_outside(expression) {
            let slice = self.slice(expression);
            let whole =
                Place { tokens: slice_name(slice).into_token_stream(), root: Root::Slice(slice) };
            return Ok(Sequence { whole, slice: Some(slice) });
        }
        let whole = match self.meaning(expression) {
            Some(&Meaning::Chunk(slice)) => {
                Place { tokens: quote!(#expression), root: Root::Slice(slice) }
            }
            _ => self.place(expression)?,
        };
        Ok(Sequence { whole, slice: None })
    }

    /// What a reference leads to, and whether it may change it. `None` for any other expression.
    pub fn referent(&mut self, expression: &Expr) -> Result<Option<(Place, bool)>> {
        Ok(match (bare(expression), self.meaning(expression)) {
            (Expr::Reference(reference), _) if reference.mutability.is_some() => {
                Some((self.writable_place(&reference.expr)?, true))
            }
            (Expr::Reference(reference), _) => Some((self.place(&reference.expr)?, false)),
            (_, Some(&Meaning::Reference { is_mutable, .. })) => {
                Some((self.place(expression)?, is_mutable))
            }
            _ => None,
        })
    }
}
