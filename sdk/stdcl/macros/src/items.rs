//! What `#[stdcl::device]` adds beside a struct or a function.

use crate::captures::{Root, Translator};
use crate::patterns::Subject;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, FnArg, Item, ItemFn, ItemStruct, Result, ReturnType, Type};

pub fn for_device(item: &Item) -> Result<TokenStream> {
    match item {
        Item::Struct(item) if item.generics.params.is_empty() => Ok(structure(item)),
        Item::Fn(item) if item.sig.generics.params.is_empty() => function(item),
        other => Err(Error::new_spanned(
            other,
            "only structs and functions without generics can go to a device",
        )),
    }
}

fn structure(item: &ItemStruct) -> TokenStream {
    let members = item.fields.members().map(|member| {
        let name = member.to_token_stream().to_string();
        quote!(types.member(#name, ::core::mem::offset_of!(Self, #member), |it: &Self| &it.#member))
    });
    let name = &item.ident;
    quote! {
        unsafe impl ::stdcl::offload::DeviceType for #name {
            fn declare(types: &mut ::stdcl::offload::Types) -> ::std::string::String {
                let members = ::std::vec![#(#members),*];
                types.structure::<Self>(members)
            }
        }
    }
}

/// Types have names apart from functions, so a `use` of the function brings this type too.
fn function(ItemFn { vis, sig, block, .. }: &ItemFn) -> Result<TokenStream> {
    let result = if let ReturnType::Type(_, kind) = &sig.output { Some(kind) } else { None };
    let mut translator = Translator::default();
    translator.function = Some(result.is_some());
    let (mut parameters, mut names) = (TokenStream::new(), TokenStream::new());
    for input in &sig.inputs {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(
                input,
                "a method cannot go to a device; make it a function",
            ));
        };
        let (kind, subject) = match &*typed.ty {
            Type::Reference(to) if to.mutability.is_some() => {
                (&*to.elem, Subject::Reference { root: Root::Variable, is_mutable: true })
            }
            Type::Reference(to) => (&*to.elem, Subject::Contents),
            plain => (plain, Subject::Contents),
        };
        if let Type::Slice(_) = kind {
            return Err(Error::new_spanned(
                kind,
                "a device function takes no slice; pass its elements, or an array",
            ));
        }
        let given = translator.temporary();
        parameters.extend(quote!(, #given: ::stdcl::offload::Value<#kind>));
        names.extend(translator.bind(&typed.pat, subject, quote!(#given))?);
    }
    let (output, declared, body) = match result {
        Some(kind) => {
            let value = translator.value_block(block)?;
            (
                quote!(::stdcl::offload::Value<#kind>),
                quote!(__t.declare()),
                quote!(__t.assign(__result, #value);),
            )
        }
        None => (quote!(()), quote!(()), translator.unit_block(block)?),
    };
    let ((on_host, captures), name) = (translator.into_captures()?, &sig.ident);
    let text = name.to_string();
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name {}

        #[allow(dead_code, clippy::all)]
        impl #name {
            #vis fn trace_for_device(__t: &::stdcl::offload::Tracer<'_> #parameters) -> #output {
                let __result: #output = #declared;
                if let ::core::option::Option::Some(__call) = __t.begin_call(#text) {
                    #on_host
                    #captures
                    #names
                    #body
                    __t.end_call(__call);
                }
                __result
            }
        }
    })
}
