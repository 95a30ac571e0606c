//! Statements that fold a value into a variable from outside the loop.

use crate::captures::{Spot, Translator, bare, same};
use crate::expressions::operator;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Error, Expr, ExprIf, Lit, Result, Stmt};

impl Translator {
    /// `variable = value`, or with an operator `variable += value` and the like.
    pub fn reduce(
        &mut self,
        variable: &Expr,
        compound: Option<BinOp>,
        value: &Expr,
    ) -> Result<TokenStream> {
        let found = match compound {
            Some(op) => operator(op).map(|found| (found.symbol.to_string(), value)),
            None => folded_operand(variable, value),
        };
        let fold = found.as_ref().and_then(|(how, _)| {
            Some(match how.as_str() {
                "+" | "wrapping_add" => ("Add", quote!(arithmetic), Some("+")),
                "-" | "wrapping_sub" => ("Add", quote!(arithmetic), Some("-")),
                "*" | "wrapping_mul" => ("Multiply", quote!(arithmetic), Some("*")),
                "&" => ("And", quote!(bitwise), Some("&")),
                "|" => ("Or", quote!(bitwise), Some("|")),
                "^" => ("Xor", quote!(bitwise), Some("^")),
                "min" => ("Min", quote!(min), None),
                "max" => ("Max", quote!(max), None),
                _ => return None,
            })
        });
        let (Some((_, operand)), Some((fold, method, symbol))) = (found, fold) else {
            let message = "iterations run at the same time, so they can only fold values into a variable from \
                           outside: with `+=`, `-=`, `*=`, `&=`, `|=`, `^=`, `min` or `max`";
            return Err(Error::new_spanned(variable, message));
        };
        let (total, operand) = (self.total(variable, fold)?, self.value(operand)?);
        let symbol = symbol.into_iter();
        Ok(quote_spanned! {variable.spot()=>
            { let __new = #operand; __t.assign(#total, __t.#method(#(#symbol,)* __t.variable(#total), __new)); }
        })
    }

    /// `if value < least { least = value; }` and the like; `None` for any other `if`.
    pub fn keep_extreme(&mut self, branch: &ExprIf) -> Option<Result<TokenStream>> {
        let (Expr::Binary(test), [Stmt::Expr(Expr::Assign(assign), _)], None) =
            (bare(&branch.cond), &branch.then_branch.stmts[..], &branch.else_branch)
        else {
            return None;
        };
        let (variable, value) = (&*assign.left, &*assign.right);
        let is_value_first = same(&test.left, value) && same(&test.right, variable);
        let is_less = match test.op {
            _ if !self.is_outside(variable) => return None,
            _ if !(is_value_first || same(&test.left, variable) && same(&test.right, value)) => {
                return None;
            }
            BinOp::Lt(_) | BinOp::Le(_) => is_value_first,
            BinOp::Gt(_) | BinOp::Ge(_) => !is_value_first,
            _ => return None,
        };
        let (fold, symbol) = if is_less { ("Less", "<") } else { ("Greater", ">") };
        Some(self.total(variable, fold).and_then(|total| {
            let value = self.value(value)?;
            Ok(quote!({
                let __new = #value;
                __t.begin_if(__t.compare(#symbol, __new, __t.variable(#total)));
                __t.assign(#total, __new);
                __t.end();
            }))
        }))
    }
}

/// The operator or method of `variable = value`, and what that folds into the variable.
fn folded_operand<'a>(variable: &Expr, value: &'a Expr) -> Option<(String, &'a Expr)> {
    let (how, left, right) = match bare(value) {
        Expr::Lit(syn::ExprLit { lit: Lit::Bool(flag), .. }) => {
            return Some((if flag.value { "|" } else { "&" }.into(), value));
        }
        Expr::Binary(binary) => {
            (binary.op.to_token_stream().to_string(), &*binary.left, &*binary.right)
        }
        Expr::MethodCall(call) if call.args.len() == 1 => {
            (call.method.to_string(), &*call.receiver, &call.args[0])
        }
        Expr::Call(call) if call.args.len() == 2 => {
            let Expr::Path(function) = &*call.func else { return None };
            let name = &function.path.segments.iter().skip(1).next_back()?.ident;
            (name.to_string(), &call.args[0], &call.args[1])
        }
        _ => return None,
    };
    let commutes = !matches!(how.as_str(), "-" | "wrapping_sub");
    match (same(left, variable), same(right, variable)) {
        (true, _) => Some((how, right)),
        (_, true) if commutes => Some((how, left)),
        _ => None,
    }
}
