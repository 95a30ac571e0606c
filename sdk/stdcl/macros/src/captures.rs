//! The names inside the loop, and what it takes from outside: scalars, slices and reductions.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{BinOp, Error, Expr, Result, UnOp};

#[derive(Default)]
pub struct Translator {
    /// Innermost last.
    pub names: Vec<(Ident, Meaning)>,
    /// How many inner loops are open.
    pub depth: usize,
    /// Whether this is the body of a device function, and whether that has a result.
    pub function: Option<bool>,
    /// Statements that run on the host before any slice is borrowed.
    pub on_host: TokenStream,
    temporaries: usize,
    scalars: Vec<Expr>,
    slices: Vec<Slice>,
    /// Each variable, with the variant of `Fold` that it is folded by.
    reductions: Vec<(Expr, &'static str)>,
}

#[derive(Clone)]
pub enum Meaning {
    /// It is never assigned to. It may be an index into an iteration's own part of a slice.
    Constant(Option<Row>),
    Variable,
    Reference {
        root: Root,
        is_mutable: bool,
    },
    /// An iteration's own part of the slice with this number.
    Chunk(usize),
}

/// What a place is part of.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Slice(usize),
    Variable,
    Constant,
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
    /// For the outer loop's variable itself.
    One,
    /// An expression of the host.
    Of(TokenStream),
}

impl Translator {
    pub fn meaning(&self, expression: &Expr) -> Option<&Meaning> {
        let Expr::Path(path) = bare(expression) else { return None };
        let name = path.path.get_ident()?;
        self.names.iter().rev().find(|(known, _)| known == name).map(|(_, meaning)| meaning)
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

    pub fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        format_ident!("__held{}", self.temporaries)
    }

    /// A name for the value of an expression, which the host computes first.
    pub fn host_value(&mut self, expression: impl ToTokens) -> Ident {
        let name = self.temporary();
        self.on_host.extend(quote!(let #name = #expression;));
        name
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

    pub fn slice(&mut self, place: &Expr) -> usize {
        self.slices.iter().position(|known| same(&known.place, place)).unwrap_or_else(|| {
            self.slices.push(Slice {
                place: place.clone(),
                is_written: false,
                indices: Vec::new(),
            });
            self.slices.len() - 1
        })
    }

    /// The place of a work-item's own total.
    pub fn total(&mut self, variable: &Expr, fold: &'static str) -> Result<TokenStream> {
        let known = self.reductions.iter().position(|(known, _)| same(known, variable));
        let number = known.unwrap_or_else(|| {
            self.reductions.push((variable.clone(), fold));
            self.reductions.len() - 1
        });
        if self.reductions[number].1 != fold {
            let message = "iterations run in any order, so a variable from outside can be folded in only one way";
            return Err(Error::new_spanned(variable, message));
        }
        Ok(format_ident!("__total{number}").into_token_stream())
    }

    pub fn mark_written(&mut self, root: Root) {
        if let Root::Slice(slice) = root {
            self.slices[slice].is_written = true;
        }
    }

    pub fn note_index(&mut self, slice: usize, index: &Expr, row: Option<Row>) {
        self.slices[slice].indices.push((index.clone(), row));
    }

    /// Recognises `i`, and a sum in which one term is `i * width`.
    pub fn row(&self, index: &Expr) -> Option<Row> {
        let in_sum = |term| self.row(term).filter(|row| matches!(row, Row::Of(_)));
        let scaled = |counter, width: &Expr| {
            (self.is_fixed(width) && matches!(self.row(counter), Some(Row::One)))
                .then(|| Row::Of(bare(width).to_token_stream()))
        };
        match (bare(index), self.meaning(index)) {
            (_, Some(Meaning::Constant(row))) => row.clone(),
            (Expr::Cast(cast), _) => self.row(&cast.expr),
            (Expr::Binary(syn::ExprBinary { left, op, right, .. }), _) => match op {
                BinOp::Add(_) => in_sum(left).or_else(|| in_sum(right)),
                BinOp::Sub(_) => in_sum(left),
                BinOp::Mul(_) => scaled(left, right).or_else(|| scaled(right, left)),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_fixed(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::Lit(_) => true,
            Expr::Cast(cast) => self.is_fixed(&cast.expr),
            other => self.is_outside(other),
        }
    }

    /// The statements that read host values, and those that hand them and the slices to the tracer.
    pub fn into_captures(self) -> Result<(TokenStream, TokenStream)> {
        let (mut on_host, mut captures) = (self.on_host, TokenStream::new());
        for (number, expression) in self.scalars.iter().enumerate() {
            if self.reductions.iter().any(|(variable, _)| overlap(variable, expression)) {
                let message = "iterations run at the same time, so none can read a variable that they all fold into";
                return Err(Error::new_spanned(expression, message));
            }
            let name = format_ident!("__scalar{number}");
            on_host.extend(quote!(let #name = #expression;));
            captures.extend(quote_spanned!(expression.spot()=> let #name = __t.scalar(#name);));
        }
        for (number, slice) in self.slices.iter().enumerate() {
            let (name, place) = (slice_name(number), &slice.place);
            let lent = if slice.is_written {
                let (width, row) = (slice.row_width()?, format_ident!("__row{number}"));
                on_host.extend(
                    quote!(#[allow(clippy::unnecessary_cast)] let #row = (#width) as usize;),
                );
                quote_spanned!(place.spot()=> (#place).offload_output(__t, #row))
            } else {
                quote_spanned!(place.spot()=> (#place).offload_input(__t))
            };
            captures.extend(quote!(let #name = { use ::stdcl::offload::Capture as _; #lent };));
        }
        for (number, (variable, fold)) in self.reductions.iter().enumerate() {
            let (name, fold) = (format_ident!("__total{number}"), format_ident!("{fold}"));
            captures.extend(quote_spanned! {variable.spot()=>
                let #name = __t.reduction(&mut #variable, ::stdcl::offload::Fold::#fold);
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
                Some(Row::Of(width)) => width.clone(),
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

/// As messages show it.
pub fn text(expression: &Expr) -> String {
    bare(expression).to_token_stream().to_string().replace(' ', "")
}

pub fn same(a: &Expr, b: &Expr) -> bool {
    text(a) == text(b)
}

/// Whether `read` is the variable, or a struct that it is in.
fn overlap(variable: &Expr, read: &Expr) -> bool {
    same(variable, read)
        || match bare(variable) {
            Expr::Field(field) => {
                overlap(&field.base, read)
                    || text(read).strip_prefix('*') == Some(&text(&field.base))
            }
            _ => false,
        }
}

pub fn unsupported<T>(what: impl ToTokens) -> Result<T> {
    let message = "offload! cannot run this on a device; it takes numbers, slices, arrays, tuples, structs, \
                   arithmetic, `let`, `if`, `match`, loops, and functions that are marked `#[stdcl::device]`";
    Err(Error::new_spanned(what, message))
}

/// Where errors about a piece of the loop should point.
pub trait Spot: syn::spanned::Spanned {
    /// Names made with it are the macro's own, even if the loop came through another macro.
    fn spot(&self) -> Span {
        Span::call_site().located_at(self.span())
    }

    /// Calls a method of the tracer, which sees this line of the program as its caller.
    fn trace(&self, method: &str, arguments: TokenStream) -> TokenStream {
        let (method, tracer) = (Ident::new(method, self.span()), quote!(__t));
        quote_spanned!(self.span()=> ::stdcl::offload::Tracer::#method(#tracer, #arguments))
    }
}

impl<T: syn::spanned::Spanned> Spot for T {}
