//! The head of a `for` loop: a range or sequences, perhaps zipped and enumerated.

use crate::captures::{Root, Row, Spot, Translator, bare, slice_name};
use crate::patterns::Subject;
use crate::places::{Place, Sequence};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, ExprForLoop, ExprRange, Pat, RangeLimits, Result};

const FORMS: &str = "offload! can loop over a range or a slice, with `iter`, `iter_mut`, `zip` and \
                     `enumerate`, and the outer loop also with `chunks` and `chunks_mut`";

/// What the parts of one head add up to.
#[derive(Default)]
struct Head<'a> {
    is_outer: bool,
    before: TokenStream,
    /// Of an inner loop's sequences.
    lengths: Vec<TokenStream>,
    /// They are bound last, since no part of the head can see them. `__position` counts from 0.
    names: Vec<(&'a Pat, Subject, TokenStream)>,
}

impl Translator {
    /// Statements that give the tracer the number of iterations, and bind the loop's variables.
    pub fn outer_head(&mut self, the_loop: &ExprForLoop) -> Result<TokenStream> {
        let mut head = Head { is_outer: true, ..Head::default() };
        self.iterate(&the_loop.pat, &the_loop.expr, true, &mut head)?;
        self.open(head, quote!(__t.position()))
    }

    /// Statements that begin the loop.
    pub fn inner_head(&mut self, the_loop: &ExprForLoop) -> Result<TokenStream> {
        if let Expr::Range(range) = bare(&the_loop.expr) {
            let (start, end, is_inclusive) = ends(range)?;
            let (start, end) = (self.value(start)?, self.value(end)?);
            let counter = quote!(__t.begin_for(#start, #end, #is_inclusive));
            return self.bind(&the_loop.pat, Subject::Value(None), counter);
        }
        let mut head = Head::default();
        self.iterate(&the_loop.pat, &the_loop.expr, true, &mut head)?;
        let count = head.lengths.drain(..).reduce(|least, length| quote!(__t.min(#least, #length)));
        self.open(head, quote!(__t.begin_for(__t.constant(0), #count, false)))
    }

    fn open(
        &mut self,
        Head { before, names, .. }: Head,
        position: TokenStream,
    ) -> Result<TokenStream> {
        let mut statements = quote!(#before let __position = #position;);
        for (pattern, subject, value) in names {
            statements.extend(self.bind(pattern, subject, value)?);
        }
        Ok(statements)
    }

    /// Only a range that is the whole head has a counter; zipped, its variable is a plain one.
    fn iterate<'a>(
        &mut self,
        pattern: &'a Pat,
        source: &Expr,
        is_whole: bool,
        head: &mut Head<'a>,
    ) -> Result<()> {
        let call = match bare(source) {
            Expr::Range(range) if head.is_outer => {
                let (start, end, is_inclusive) = ends(range)?;
                let bounds = self.host_value(quote!([#start, #end]));
                head.before.extend(quote!(__t.over_range(#bounds, #is_inclusive, #is_whole);));
                let subject = Subject::Value(is_whole.then_some(Row::One));
                head.names.push((pattern, subject, quote!(__t.counter(#bounds[0]))));
                return Ok(());
            }
            Expr::Range(range) => return Err(Error::new_spanned(range, FORMS)),
            Expr::Reference(reference) => {
                return self.elements(
                    pattern,
                    &reference.expr,
                    reference.mutability.is_some(),
                    head,
                );
            }
            Expr::MethodCall(call) => call,
            other => {
                // An array that is taken by value may change while the loop goes over its copy.
                let is_copied =
                    matches!(self.meaning(other), Some(crate::captures::Meaning::Variable));
                let copy = syn::parse_quote!({ #other });
                return self.elements(pattern, if is_copied { &copy } else { other }, false, head);
            }
        };
        let (name, receiver) = (call.method.to_string(), &*call.receiver);
        match (name.as_str(), &Vec::from_iter(&call.args)[..]) {
            ("iter" | "iter_mut", []) => self.elements(pattern, receiver, name == "iter_mut", head),
            ("copied" | "cloned", []) => {
                self.iterate(pattern, receiver, false, head)?;
                head.names
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, subject, _)| *subject = Subject::Contents);
                Ok(())
            }
            ("zip", [other]) => {
                let (first, second) = pair(pattern)?;
                self.iterate(first, receiver, false, head)?;
                self.iterate(second, other, false, head)
            }
            ("enumerate", []) => {
                let (first, second) = pair(pattern)?;
                head.names.push((
                    first,
                    Subject::Value(head.is_outer.then_some(Row::One)),
                    quote!(__position),
                ));
                self.iterate(second, receiver, false, head)
            }
            ("chunks" | "chunks_mut" | "chunks_exact" | "chunks_exact_mut", [width])
                if head.is_outer && self.is_outside(receiver) =>
            {
                let (number, width, is_exact) =
                    (self.slice(receiver), self.host_value(width), name.contains("exact"));
                if name.ends_with("mut") {
                    self.mark_written(Root::Slice(number));
                }
                let slice = slice_name(number);
                head.before.extend(quote!(__t.over_chunks(#slice, #width, #is_exact);));
                head.names.push((
                    pattern,
                    Subject::Chunk(number),
                    quote!(__t.chunk(#slice, #width)),
                ));
                Ok(())
            }
            _ => Err(Error::new_spanned(&call.method, FORMS)),
        }
    }

    fn elements<'a>(
        &mut self,
        pattern: &'a Pat,
        source: &Expr,
        is_mutable: bool,
        head: &mut Head<'a>,
    ) -> Result<()> {
        let Sequence { whole: Place { tokens, root }, slice } = self.sequence(source)?;
        let items = self.temporary();
        head.before.extend(quote::quote_spanned!(source.spot()=> let #items = #tokens;));
        match (head.is_outer, slice) {
            (true, Some(_)) => head.before.extend(quote!(__t.over_slice(#items);)),
            (true, None) => return Err(Error::new_spanned(source, FORMS)),
            (false, _) => {
                slice.into_iter().for_each(|slice| self.note_index(slice, source, None));
                head.lengths.push(quote!(__t.length(#items)));
            }
        }
        if is_mutable {
            self.mark_written(root);
        }
        head.names.push((
            pattern,
            Subject::Reference { root, is_mutable },
            quote!(__t.item(#items, __position)),
        ));
        Ok(())
    }
}

/// With whether the end is included.
fn ends(range: &ExprRange) -> Result<(&Expr, &Expr, bool)> {
    match (&range.start, &range.end) {
        (Some(start), Some(end)) => {
            Ok((start, end, matches!(range.limits, RangeLimits::Closed(_))))
        }
        _ => Err(Error::new_spanned(range, "the range needs a start and an end")),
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
