//! Patterns: the names that they bind, and the tests that they make in a `match`.

use crate::captures::{Meaning, Root, Row, Translator, unsupported};
use crate::places::field;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, ExprMatch, Member, Pat, RangeLimits, Result};

/// What a pattern is matched against.
#[derive(Clone)]
pub enum Subject {
    /// It is never assigned to.
    Value(Option<Row>),
    /// A place, whose contents the names get.
    Contents,
    /// A place, to which the names become references.
    Reference {
        root: Root,
        is_mutable: bool,
    },
    Chunk(usize),
}

impl Translator {
    /// `let pattern = value;`, and from here on its names have their meanings.
    pub fn bind(
        &mut self,
        pattern: &Pat,
        subject: Subject,
        value: TokenStream,
    ) -> Result<TokenStream> {
        let name = match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && !is_constant(pattern) => name,
            Pat::Paren(inner) => return self.bind(&inner.pat, subject, value),
            Pat::Reference(inner) => return self.bind(&inner.pat, Subject::Contents, value),
            Pat::Or(any) => {
                let known = self.names.len();
                any.cases
                    .iter()
                    .try_for_each(|case| self.bind(case, subject.clone(), quote!()).map(drop))?;
                return if self.names.len() == known { Ok(quote!()) } else { unsupported(any) };
            }
            _ => {
                let whole = self.temporary();
                let of_parts =
                    if let Subject::Value(_) = subject { Subject::Contents } else { subject };
                let mut statements = quote!(let #whole = #value;);
                for (part, place) in parts(pattern, &whole)? {
                    statements.extend(self.bind(part, of_parts.clone(), place)?);
                }
                return Ok(statements);
            }
        };
        let (meaning, value) = match (subject, name.mutability) {
            (Subject::Chunk(slice), None) => (Meaning::Chunk(slice), value),
            (Subject::Reference { root, is_mutable }, None) => {
                (Meaning::Reference { root, is_mutable }, value)
            }
            (Subject::Chunk(_) | Subject::Reference { is_mutable: true, .. }, Some(_)) => {
                return Err(Error::new_spanned(
                    name,
                    "on a device a reference cannot change; remove this `mut`",
                ));
            }
            (_, Some(_)) => (Meaning::Variable, quote!(__t.variable(#value))),
            (Subject::Contents, None) => (Meaning::Constant(None), quote!(__t.hold(#value))),
            (Subject::Value(row), None) => (Meaning::Constant(row), value),
        };
        self.names.push((name.ident.clone(), meaning));
        let (inner, name) = (name.subpat.as_ref(), &name.ident);
        let inner = inner
            .map(|(_, inner)| self.bind(inner, Subject::Contents, quote!(#name)))
            .transpose()?;
        Ok(quote!(#[allow(unused_variables)] let #name = #value; #inner))
    }

    /// `arm` translates the body of each.
    pub fn choose_arm(
        &mut self,
        choice: &ExprMatch,
        mut arm: impl FnMut(&mut Self, &Expr) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let (subject, is_open, value) =
            (self.temporary(), self.temporary(), self.value(&choice.expr)?);
        let mut statements =
            quote!(let (#subject, #is_open) = (#value, __t.variable(__t.constant(true))););
        for case in &choice.arms {
            let (pattern, guard) = match &case.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                plain => (plain, None),
            };
            let test = self.test(pattern, quote!(#subject))?;
            statements.extend(self.scoped(|this| {
                let names = this.bind(pattern, Subject::Value(None), quote!(#subject))?;
                let guard =
                    guard.map_or(Ok(quote!(__t.constant(true))), |guard| this.value(guard))?;
                let body = arm(this, &case.body)?;
                Ok(quote! {
                    __t.begin_if(__t.logical(true, __t.variable(#is_open), || #test));
                    #names
                    __t.begin_if(#guard);
                    __t.assign(#is_open, __t.constant(false));
                    #body
                    __t.end();
                    __t.end();
                })
            })?);
        }
        Ok(statements)
    }

    fn test(&mut self, pattern: &Pat, value: TokenStream) -> Result<TokenStream> {
        let compare = |symbol: &str, bound: &dyn ToTokens| quote!(__t.compare(#symbol, #value, __t.constant(#bound)));
        let (needs_all, tests) = match pattern {
            Pat::Lit(_) | Pat::Path(_) => return Ok(compare("==", pattern)),
            Pat::Ident(_) if is_constant(pattern) => return Ok(compare("==", pattern)),
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. })
            | Pat::Paren(syn::PatParen { pat: inner, .. })
            | Pat::Reference(syn::PatReference { pat: inner, .. }) => {
                return self.test(inner, value);
            }
            Pat::Ident(_) => (true, vec![]),
            Pat::Range(range) => {
                let below = if matches!(range.limits, RangeLimits::Closed(_)) { "<=" } else { "<" };
                let ends = [(">=", &range.start), (below, &range.end)].into_iter();
                (
                    true,
                    ends.filter_map(|(symbol, end)| Some(compare(symbol, end.as_ref()?))).collect(),
                )
            }
            Pat::Or(any) => (
                false,
                any.cases
                    .iter()
                    .map(|case| self.test(case, value.clone()))
                    .collect::<Result<_>>()?,
            ),
            _ => {
                let tests =
                    parts(pattern, &value)?.into_iter().map(|(part, place)| self.test(part, place));
                (true, tests.collect::<Result<_>>()?)
            }
        };
        let joined = |all, test| quote!(__t.logical(#needs_all, #all, || #test));
        Ok(tests.into_iter().fold(quote!(__t.constant(#needs_all)), joined))
    }
}

/// A macro cannot look names up, so it goes by Rust's convention.
fn is_constant(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(name) if name.ident.to_string().starts_with(char::is_uppercase))
}

/// The patterns inside this one, each with its place in the `whole`.
fn parts<'a>(pattern: &'a Pat, whole: &impl ToTokens) -> Result<Vec<(&'a Pat, TokenStream)>> {
    let numbered = |(number, part): (usize, &'a Pat)| (part, field(whole, &Member::from(number)));
    Ok(match pattern {
        Pat::Wild(_) | Pat::Lit(_) | Pat::Path(_) | Pat::Range(_) => vec![],
        Pat::Ident(_) if is_constant(pattern) => vec![],
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
            elems.iter().enumerate().map(numbered).collect()
        }
        Pat::Struct(fields) => {
            fields.fields.iter().map(|it| (&*it.pat, field(whole, &it.member))).collect()
        }
        Pat::Slice(array) => {
            let element =
                |(at, part): (usize, _)| (part, quote!(__t.item(#whole, __t.constant(#at))));
            array.elems.iter().enumerate().map(element).collect()
        }
        other => return unsupported(other),
    })
}
