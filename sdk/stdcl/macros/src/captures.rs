//! The names inside the loop, and what it takes from outside: scalars and slices.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{BinOp, Error, Expr, Result, UnOp};

#[derive(Default)]
pub struct Translator {
    /// Innermost last.
    pub names: Vec<(Ident, Meaning)>,
    /// How many inner loops are open.
    pub depth: usize,
    /// Statements that run on the host before any slice is borrowed.
    pub on_host: TokenStream,
    scalars: Vec<Expr>,
    slices: Vec<Slice>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Variable,
    /// The outer loop's variable, which differs in every iteration.
    Counter,
    /// An element of the slice with this number, from `iter` or `iter_mut`.
    Element(usize),
}

struct Slice {
    place: Expr,
    is_written: bool,
    /// Each index, with the elements that it gives one iteration if it has such a form.
    indices: Vec<(Expr, Option<Row>)>,
}

/// How many elements of a slice belong to one iteration.
#[derive(Clone)]
pub enum Row {
    One,
    Of(Box<Expr>),
}

impl Translator {
    pub fn meaning(&self, expression: &Expr) -> Option<Meaning> {
        let Expr::Path(path) = bare(expression) else { return None };
        let name = path.path.get_ident()?;
        self.names.iter().rev().find(|(known, _)| known == name).map(|(_, meaning)| *meaning)
    }

    /// Whether it names something outside the loop, and reading it has no effect.
    pub fn is_outside(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::Path(_) => self.meaning(expression).is_none(),
            Expr::Field(field) => self.is_outside(&field.base),
            Expr::Unary(unary) => {
                matches!(unary.op, UnOp::Deref(_)) && self.is_outside(&unary.expr)
            }
            Expr::MethodCall(call) => {
                call.method == "len" && call.args.is_empty() && self.is_outside(&call.receiver)
            }
            _ => false,
        }
    }

    /// The traced value of a host expression, which becomes a kernel argument.
    pub fn scalar(&mut self, expression: &Expr) -> TokenStream {
        let number =
            self.scalars.iter().position(|known| same(known, expression)).unwrap_or_else(|| {
                self.scalars.push(expression.clone());
                self.scalars.len() - 1
            });
        format_ident!("__scalar{number}", span = expression.spot()).into_token_stream()
    }

    pub fn slice(&mut self, place: &Expr) -> Result<usize> {
        if !self.is_outside(place) {
            return Err(Error::new_spanned(
                place,
                "offload! indexes only flat slices from outside the loop",
            ));
        }
        Ok(self.slices.iter().position(|known| same(&known.place, place)).unwrap_or_else(|| {
            self.slices.push(Slice {
                place: place.clone(),
                is_written: false,
                indices: Vec::new(),
            });
            self.slices.len() - 1
        }))
    }

    pub fn mark_written(&mut self, slice: usize) {
        self.slices[slice].is_written = true;
    }

    pub fn note_index(&mut self, slice: usize, index: &Expr) {
        let row = self.row(index);
        self.slices[slice].indices.push((index.clone(), row));
    }

    /// Recognises `i`, and a sum in which one term is `i * width`.
    fn row(&self, index: &Expr) -> Option<Row> {
        if self.meaning(index) == Some(Meaning::Counter) {
            Some(Row::One)
        } else {
            self.row_in_sum(index)
        }
    }

    fn row_in_sum(&self, sum: &Expr) -> Option<Row> {
        let Expr::Binary(binary) = bare(sum) else { return None };
        let (left, right) = (&*binary.left, &*binary.right);
        let scaled = |counter, width: &Expr| {
            let is_fixed = self.is_outside(width) || matches!(width, Expr::Lit(_));
            (is_fixed && self.meaning(counter) == Some(Meaning::Counter))
                .then(|| Row::Of(Box::new(width.clone())))
        };
        match binary.op {
            BinOp::Add(_) => self.row_in_sum(left).or_else(|| self.row_in_sum(right)),
            BinOp::Sub(_) => self.row_in_sum(left),
            BinOp::Mul(_) => scaled(left, right).or_else(|| scaled(right, left)),
            _ => None,
        }
    }

    /// The statements that read host values, and those that hand them and the slices to the tracer.
    pub fn into_captures(self) -> Result<(TokenStream, TokenStream)> {
        let (mut on_host, mut captures) = (self.on_host, TokenStream::new());
        for (number, expression) in self.scalars.iter().enumerate() {
            let name = format_ident!("__scalar{number}");
            on_host.extend(quote!(let #name = #expression;));
            captures.extend(quote_spanned!(expression.spot()=> let #name = __t.scalar(#name);));
        }
        for (number, slice) in self.slices.iter().enumerate() {
            let (name, place) = (slice_name(number), &slice.place);
            captures.extend(if slice.is_written {
                let (width, row) = (slice.row_width()?, format_ident!("__row{number}"));
                on_host.extend(quote!(let #row: usize = #width;));
                quote_spanned!(place.spot()=> let #name = __t.output(&mut (#place)[..], #row);)
            } else {
                quote_spanned!(place.spot()=> let #name = __t.input(&(#place)[..]);)
            });
        }
        Ok((on_host, captures))
    }
}

impl Slice {
    fn row_width(&self) -> Result<TokenStream> {
        let mut agreed: Option<TokenStream> = None;
        for (index, row) in &self.indices {
            let width = match row {
                Some(Row::One) => quote!(1),
                Some(Row::Of(width)) => width.to_token_stream(),
                None => {
                    let message = "iterations run at the same time, so each may use only its own part of a slice that \
                                   the loop writes: index it by the loop variable `i`, or by `i * width + column`";
                    return Err(Error::new_spanned(index, message));
                }
            };
            if agreed.get_or_insert(width.clone()).to_string() != width.to_string() {
                return Err(Error::new_spanned(
                    index,
                    "every index of a slice that the loop writes must use the same width",
                ));
            }
        }
        Ok(agreed.unwrap_or(quote!(1)))
    }
}

pub fn slice_name(number: usize) -> Ident {
    format_ident!("__slice{number}")
}

/// Without parentheses.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        other => other,
    }
}

fn same(a: &Expr, b: &Expr) -> bool {
    bare(a).to_token_stream().to_string() == bare(b).to_token_stream().to_string()
}

pub fn unsupported<T>(what: impl ToTokens) -> Result<T> {
    let message = "offload! cannot run this on a device; it takes numbers, slices, arithmetic, maths methods, `let`, `if` and loops";
    Err(Error::new_spanned(what, message))
}

/// Where errors about a piece of the loop should point. Names made with it are the macro's own,
/// even if the loop came through another macro.
pub trait Spot: syn::spanned::Spanned {
    fn spot(&self) -> Span {
        Span::call_site().located_at(self.span())
    }
}

impl<T: syn::spanned::Spanned> Spot for T {}
