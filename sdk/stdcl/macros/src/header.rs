//! The head of the outer loop: a range or slices, perhaps zipped and enumerated.

use crate::captures::{Meaning, Translator, bare};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Expr, ExprForLoop, Pat, RangeLimits, Result};

const FORMS: &str =
    "offload! can loop over a range or a slice, with `iter`, `iter_mut`, `zip` and `enumerate`";

impl Translator {
    /// Statements that give the tracer the number of iterations, and bind the loop's variables.
    pub fn header(&mut self, the_loop: &ExprForLoop) -> Result<TokenStream> {
        self.iterate(&the_loop.pat, &the_loop.expr, true)
    }

    /// Only a range that is the whole header has a counter; zipped, its variable is a plain one.
    fn iterate(&mut self, pattern: &Pat, source: &Expr, is_whole: bool) -> Result<TokenStream> {
        match bare(source) {
            Expr::Range(range) => {
                let (Some(start), Some(end)) = (&range.start, &range.end) else {
                    return Err(Error::new_spanned(range, "the range needs a start and an end"));
                };
                let bounds = format_ident!("__bounds{}", self.on_host.clone().into_iter().count());
                self.on_host.extend(quote!(let #bounds = [#start, #end];));
                let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
                let meaning = if is_whole { Meaning::Counter } else { Meaning::Variable };
                self.bind(
                    pattern,
                    meaning,
                    quote!(__t.over_range(#bounds, #is_inclusive, #is_whole)),
                )
            }
            Expr::MethodCall(call) => {
                match (call.method.to_string().as_str(), &Vec::from_iter(&call.args)[..]) {
                    ("iter" | "iter_mut", []) => self.elements(pattern, &call.receiver),
                    ("copied" | "cloned", []) => self.iterate(pattern, &call.receiver, false),
                    ("zip", [other]) => {
                        let (first, second) = pair(pattern)?;
                        Ok([
                            self.iterate(first, &call.receiver, false)?,
                            self.iterate(second, other, false)?,
                        ]
                        .into_iter()
                        .collect())
                    }
                    ("enumerate", []) => {
                        let (first, second) = pair(pattern)?;
                        Ok([
                            self.iterate(second, &call.receiver, false)?,
                            self.bind(first, Meaning::Counter, quote!(__t.position()))?,
                        ]
                        .into_iter()
                        .collect())
                    }
                    _ => Err(Error::new_spanned(&call.method, FORMS)),
                }
            }
            Expr::Reference(reference) => self.elements(pattern, &reference.expr),
            other if self.is_outside(other) => self.elements(pattern, other),
            other => Err(Error::new_spanned(other, FORMS)),
        }
    }

    fn elements(&mut self, pattern: &Pat, place: &Expr) -> Result<TokenStream> {
        let number = self.slice(place)?;
        let slice = crate::captures::slice_name(number);
        let binding = match pattern {
            Pat::Reference(copy) => {
                self.bind(&copy.pat, Meaning::Variable, quote!(__t.load(#slice, __t.position())))?
            }
            _ => self.bind(pattern, Meaning::Element(number), quote!(()))?,
        };
        Ok(quote!(__t.over_slice(#slice); #binding))
    }

    /// `let pattern = value;`, and from here on the name has that meaning.
    pub fn bind(
        &mut self,
        pattern: &Pat,
        meaning: Meaning,
        value: TokenStream,
    ) -> Result<TokenStream> {
        let name = match pattern {
            Pat::Wild(_) => return Ok(quote!(let _ = #value;)),
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => name,
            other => return Err(Error::new_spanned(other, "offload! binds one name at a time")),
        };
        // A counter that the body changes no longer tells iterations apart.
        let meaning = if name.mutability.is_some() && meaning == Meaning::Counter {
            Meaning::Variable
        } else {
            meaning
        };
        self.names.push((name.ident.clone(), meaning));
        let name = name.ident.to_token_stream();
        Ok(if let Meaning::Element(_) = meaning {
            quote!()
        } else {
            quote!(#[allow(unused_variables)] let #name = #value;)
        })
    }
}

fn pair(pattern: &Pat) -> Result<(&Pat, &Pat)> {
    match pattern {
        Pat::Tuple(tuple) if tuple.elems.len() == 2 => Ok((&tuple.elems[0], &tuple.elems[1])),
        other => {
            Err(Error::new_spanned(other, "write a pattern with two parts here, such as `(a, b)`"))
        }
    }
}
