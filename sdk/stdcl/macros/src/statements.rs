//! Blocks, `let`, assignments and control flow.

use crate::captures::{Meaning, Spot, Translator, bare, unsupported};
use crate::expressions::operator;
use crate::patterns::Subject;
use crate::places::field;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{BinOp, Block, Error, Expr, ExprIf, Local, Pat, Result, Stmt, Type};

impl Translator {
    /// A block whose value is not used.
    pub fn unit_block(&mut self, block: &Block) -> Result<TokenStream> {
        self.scoped(|this| this.statements(&block.stmts))
    }

    /// A block that ends in a value, or by a jump.
    pub fn value_block(&mut self, block: &Block) -> Result<TokenStream> {
        let (last, before) = match block.stmts.split_last() {
            Some((Stmt::Expr(last, end), before)) if end.is_none() || is_jump(last) => {
                (last, before)
            }
            _ => return Err(Error::new_spanned(block, "this block must end in a value")),
        };
        self.scoped(|this| Ok([this.statements(before)?, this.value(last)?].into_iter().collect()))
    }

    pub fn scoped(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let known = self.names.len();
        let tokens = inside(self)?;
        self.names.truncate(known);
        Ok(quote!({ #tokens }))
    }

    fn statements(&mut self, statements: &[Stmt]) -> Result<TokenStream> {
        let translate = |statement: &Stmt| match statement {
            Stmt::Local(local) => self.local(local),
            Stmt::Expr(expression, _) => self.effect(expression),
            other => unsupported(other),
        };
        statements.iter().map(translate).collect()
    }

    fn local(&mut self, local: &Local) -> Result<TokenStream> {
        let (pattern, kind) = match &local.pat {
            Pat::Type(typed) if let Type::Reference(to) = &*typed.ty => {
                (&*typed.pat, Some(&to.elem))
            }
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            plain => (plain, None),
        };
        let typed = |value: TokenStream| match kind {
            Some(kind) => {
                quote_spanned!(kind.spot()=> ::core::convert::identity::<::stdcl::offload::Value<#kind>>(#value))
            }
            None => value,
        };
        let Some(init) = &local.init else {
            let Pat::Ident(name) = pattern else { return unsupported(pattern) };
            let (name, value) = (&name.ident, typed(quote!(__t.declare())));
            self.names.push((name.clone(), Meaning::Variable));
            return Ok(quote!(let #name = #value;));
        };
        if init.diverge.is_some() {
            return unsupported(local);
        }
        let (subject, value) = match self.referent(&init.expr)? {
            Some((place, is_mutable)) => {
                (Subject::Reference { root: place.root, is_mutable }, place.tokens)
            }
            None => (Subject::Value(self.row(&init.expr)), self.value(&init.expr)?),
        };
        self.bind(pattern, subject, typed(value))
    }

    /// An expression that is run for its effect.
    pub fn effect(&mut self, expression: &Expr) -> Result<TokenStream> {
        match bare(expression) {
            Expr::Assign(assign) => self.assign(&assign.left, None, &assign.right),
            Expr::Binary(binary) if operator(binary.op).is_some_and(|found| found.is_compound) => {
                self.assign(&binary.left, Some(binary.op), &binary.right)
            }
            Expr::If(branch) => self.keep_extreme(branch).unwrap_or_else(|| self.branch(branch)),
            Expr::Match(choice) => self.choose_arm(choice, Self::effect),
            Expr::Tuple(nothing) if nothing.elems.is_empty() => Ok(quote!()),
            Expr::Block(block) if block.label.is_none() => self.unit_block(&block.block),
            Expr::ForLoop(inner) => self.scoped(|this| {
                let (head, body) = (this.inner_head(inner)?, this.loop_body(&inner.body)?);
                Ok(quote!(#head #body __t.end();))
            }),
            Expr::While(inner) => {
                let (condition, body) = (self.value(&inner.cond)?, self.loop_body(&inner.body)?);
                Ok(quote!(__t.begin_loop(); __t.break_unless(#condition); #body __t.end();))
            }
            Expr::Loop(inner) => {
                let body = self.loop_body(&inner.body)?;
                Ok(quote!(__t.begin_loop(); #body __t.end();))
            }
            Expr::Break(jump) if self.depth == 0 => Err(Error::new_spanned(
                jump,
                "iterations run at the same time, so one cannot end the loop; use `continue`",
            )),
            Expr::Break(jump) if jump.label.is_none() && jump.expr.is_none() => {
                Ok(quote!(__t.jump("break");))
            }
            Expr::Continue(jump) if jump.label.is_none() => Ok(quote!(__t.jump("continue");)),
            Expr::Return(jump) if self.function == Some(jump.expr.is_some()) => {
                let result =
                    jump.expr.as_ref().map(|result| self.value(result)).transpose()?.into_iter();
                Ok(quote!(#(__t.assign(__result, #result);)* __t.leave(__call);))
            }
            other if is_jump(other) => unsupported(other),
            other => self
                .value(other)
                .map(|value| quote!(#[allow(clippy::let_unit_value)] let _ = #value;)),
        }
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<TokenStream> {
        let (condition, then) = (self.value(&branch.cond)?, self.unit_block(&branch.then_branch)?);
        let otherwise =
            branch.else_branch.as_ref().map(|(_, rest)| self.effect(rest)).transpose()?;
        let otherwise = otherwise.map(|rest| quote!(__t.begin_else(); #rest));
        Ok(quote!(__t.begin_if(#condition); #then #otherwise __t.end();))
    }

    fn loop_body(&mut self, body: &Block) -> Result<TokenStream> {
        self.depth += 1;
        let body = self.unit_block(body);
        self.depth -= 1;
        body
    }

    fn assign(
        &mut self,
        target: &Expr,
        compound: Option<BinOp>,
        value: &Expr,
    ) -> Result<TokenStream> {
        if self.is_outside(target) && self.function.is_none() {
            return self.reduce(target, compound, value);
        }
        let value = self.value(value)?;
        self.store(target, compound, value)
    }

    fn store(
        &mut self,
        target: &Expr,
        compound: Option<BinOp>,
        value: TokenStream,
    ) -> Result<TokenStream> {
        if let Expr::Tuple(targets) = bare(target) {
            let each = targets.elems.iter().enumerate();
            let stores =
                each.map(|(at, part)| self.store(part, None, field(quote!(__all), &at.into())));
            let stores = stores.collect::<Result<TokenStream>>()?;
            return Ok(quote!({ let __all = #value; #stores }));
        }
        if let Some(Meaning::Reference { .. }) = self.meaning(target) {
            return Err(Error::new_spanned(target, "on a device a reference cannot change"));
        }
        let place = self.writable_place(target)?.tokens;
        let result = match compound.and_then(operator) {
            Some(found) => found.call(target, quote!(__t.variable(__place)), quote!(__new)),
            None => quote!(__new),
        };
        Ok(
            quote_spanned!(target.spot()=> { let (__new, __place) = (#value, #place); __t.assign(__place, #result); }),
        )
    }
}

pub fn is_jump(expression: &Expr) -> bool {
    matches!(expression, Expr::Break(_) | Expr::Continue(_) | Expr::Return(_))
}
