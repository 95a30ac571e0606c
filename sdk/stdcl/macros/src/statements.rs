//! Blocks, `let`, assignments and control flow.

use crate::captures::{Meaning, Spot, Translator, bare, slice_name, unsupported};
use crate::expressions::operator;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Block, Error, Expr, ExprForLoop, ExprIf, Local, Pat, RangeLimits, Result, Stmt, UnOp};

impl Translator {
    /// A block whose value is not used.
    pub fn unit_block(&mut self, block: &Block) -> Result<TokenStream> {
        self.scoped(|this| this.statements(&block.stmts))
    }

    /// A block that ends in a value.
    pub fn value_block(&mut self, block: &Block) -> Result<TokenStream> {
        let Some((Stmt::Expr(last, None), before)) = block.stmts.split_last() else {
            return Err(Error::new_spanned(block, "this block must end in a value"));
        };
        self.scoped(|this| Ok([this.statements(before)?, this.value(last)?].into_iter().collect()))
    }

    fn scoped(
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
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            plain => (plain, None),
        };
        self.scoped(|this| this.bind(pattern, Meaning::Variable, quote!()))?;
        let kind = kind.map(|kind| quote!(::<#kind>));
        let value = match &local.init {
            Some(init) if init.diverge.is_some() => return unsupported(local),
            Some(init) => {
                let value = self.value(&init.expr)?;
                quote_spanned!(init.expr.spot()=> __t.variable #kind(#value))
            }
            None => quote!(__t.declare #kind()),
        };
        self.bind(pattern, Meaning::Variable, value)
    }

    /// An expression that is run for its effect.
    fn effect(&mut self, expression: &Expr) -> Result<TokenStream> {
        match bare(expression) {
            Expr::Assign(assign) => self.assign(&assign.left, None, &assign.right),
            Expr::Binary(binary) if operator(binary.op).is_some_and(|found| found.is_compound) => {
                self.assign(&binary.left, Some(binary.op), &binary.right)
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Block(block) if block.label.is_none() => self.unit_block(&block.block),
            Expr::ForLoop(inner) => self.scoped(|this| this.counted_loop(inner)),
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
            Expr::Continue(jump) if jump.label.is_none() => {
                let word = if self.depth == 0 { "return" } else { "continue" };
                Ok(quote!(__t.jump(#word);))
            }
            other => self.value(other).map(|value| quote!(let _ = #value;)),
        }
    }

    fn branch(&mut self, branch: &ExprIf) -> Result<TokenStream> {
        let (condition, then) = (self.value(&branch.cond)?, self.unit_block(&branch.then_branch)?);
        let otherwise =
            branch.else_branch.as_ref().map(|(_, rest)| self.effect(rest)).transpose()?;
        let otherwise = otherwise.map(|rest| quote!(__t.begin_else(); #rest));
        Ok(quote!(__t.begin_if(#condition); #then #otherwise __t.end();))
    }

    fn counted_loop(&mut self, inner: &ExprForLoop) -> Result<TokenStream> {
        let Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) =
            bare(&inner.expr)
        else {
            return Err(Error::new_spanned(
                &inner.expr,
                "an inner `for` must be over a range, such as `0..n`",
            ));
        };
        let (start, end, is_inclusive) =
            (self.value(start)?, self.value(end)?, matches!(limits, RangeLimits::Closed(_)));
        let counter = self.bind(
            &inner.pat,
            Meaning::Variable,
            quote!(__t.begin_for(#start, #end, #is_inclusive)),
        )?;
        let body = self.loop_body(&inner.body)?;
        Ok(quote!(#counter #body __t.end();))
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
        compound: Option<syn::BinOp>,
        value: &Expr,
    ) -> Result<TokenStream> {
        let (span, value) = (target.spot(), self.value(value)?);
        let combine = |old: TokenStream| match compound.and_then(operator) {
            Some(found) => found.call(span, old, quote!(__new)),
            None => quote!(__new),
        };
        let (slice, index) = match bare(target) {
            Expr::Index(element) => self.element(element)?,
            Expr::Unary(unary)
                if matches!(unary.op, UnOp::Deref(_))
                    && let Some(Meaning::Element(slice)) = self.meaning(&unary.expr) =>
            {
                (slice, quote!(__t.position()))
            }
            name if self.meaning(name) == Some(Meaning::Variable) => {
                let result = combine(quote!(#name));
                return Ok(
                    quote_spanned!(span=> { let __new = #value; __t.assign(#name, #result); }),
                );
            }
            other if self.is_outside(other) => {
                let message = "iterations run at the same time, so they cannot share a variable; write each result to a slice";
                return Err(Error::new_spanned(other, message));
            }
            other => return unsupported(other),
        };
        self.mark_written(slice);
        let slice = slice_name(slice);
        let result = combine(quote!(__t.load(#slice, __at)));
        Ok(
            quote_spanned!(span=> { let (__new, __at) = (#value, #index); __t.store(#slice, __at, #result); }),
        )
    }
}
