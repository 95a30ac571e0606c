//! `stdcl::offload!` and `#[stdcl::device]`, which are documented there.
//!
//! A macro sees no types, so it does not write OpenCL C. It rewrites the loop as calls to
//! `stdcl::offload::Tracer`, whose typed values let rustc infer every type, and which writes the
//! kernel when the program runs.

mod captures;
mod expressions;
mod header;
mod items;
mod patterns;
mod places;
mod reductions;
mod statements;

use captures::Translator;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprForLoop, Result, Token};

#[proc_macro]
pub fn offload(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn device(
    _: proc_macro::TokenStream,
    mut item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let added = syn::parse(item.clone()).and_then(|item| items::for_device(&item));
    item.extend(proc_macro::TokenStream::from(
        added.unwrap_or_else(syn::Error::into_compile_error),
    ));
    item
}

fn expand(input: TokenStream) -> Result<TokenStream> {
    let parse = |input: ParseStream<'_>| {
        let (context, _, the_loop): (Expr, Token![,], ExprForLoop) =
            (input.parse()?, input.parse()?, input.parse()?);
        input.parse::<Option<Token![,]>>()?;
        Ok((context, the_loop))
    };
    let (context, the_loop) = parse.parse2(input)?;
    let mut translator = Translator::default();
    let bindings = translator.outer_head(&the_loop)?;
    let body = translator.unit_block(&the_loop.body)?;
    let (on_host, captures) = translator.into_captures()?;
    Ok(quote! {{
        let __outcome = {
            // In two steps, so that the expected type does not reach into a `?`.
            let __context = &#context;
            let __context: &::stdcl::Context = __context;
            #on_host
            let __tracer = ::stdcl::offload::Tracer::new();
            let __t = &__tracer;
            #captures
            #bindings
            #body
            __tracer.run(__context)
        };
        // The loop as written is held to Rust's own rules of types, mutability and borrowing.
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_slice_fill)]
        if false {
            #the_loop
        }
        __outcome
    }})
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_cannot_be_translated_is_an_error_at_that_spot() {
        for (the_loop, spot, message) in [
            ("for i in 0..n { y[i] = x[i].gamma(); }", "gamma", "no such method"),
            ("for i in 0..n { last = x[i]; }", "last", "can only fold"),
            ("for i in 0..n { sum += x[i]; y[i] = sum; }", "sum", "none can read"),
            ("for i in 0..n { sum += x[i]; sum *= 2; }", "sum", "only one way"),
            ("for i in 0..n { sum = x[i] - sum; }", "sum", "can only fold"),
            ("for i in 0..n { let r = if c { &mut a } else { &mut b }; }", "&mut a", "cannot run"),
            ("for (a, b) in x.iter_mut().zip(&mut y) { let r = (a, b); }", "a", "cannot be kept"),
            ("for i in 0..n { let mut at = i; y[at] = 1; }", "at", "index it by"),
            ("for i in 0..n { return; }", "return", "cannot run"),
            ("for i in 0..n { y[i + 1] = 0.0; }", "i + 1", "index it by"),
            ("for i in 1..n { y[i] = y[i - 1]; }", "i - 1", "index it by"),
            ("for i in 0..n { let i = 0; y[i] = 1; }", "i", "index it by"),
            ("for i in 0..n { y[i * w] = y[i * v]; }", "i * w", "same width"),
            ("for i in 0..n { if i > 3 { break; } }", "break", "at the same time"),
            ("for i in 0..n { println!(\"{i}\"); }", "println!(\"{i}\");", "cannot run"),
            ("for v in x.windows(2) {}", "windows", "loop over"),
        ] {
            let error = super::expand(format!("context, {the_loop}").parse().unwrap()).unwrap_err();
            assert_eq!(error.span().source_text().unwrap(), spot, "{the_loop}");
            assert!(error.to_string().contains(message), "{the_loop}: {error}");
        }
    }
}
