//! Expressions that have a value.

use crate::captures::{Meaning, Spot, Translator, bare, slice_name, unsupported};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Error, Expr, ExprCall, ExprIndex, Lit, Result, UnOp};

/// Methods of `f32` and `f64` whose arguments and result are of one type: the Rust name, the
/// OpenCL name, and the number of arguments after `self`.
#[rustfmt::skip]
const MATHS: &[(&str, &str, usize)] = &[
    ("sqrt", "sqrt", 0), ("cbrt", "cbrt", 0), ("exp", "exp", 0), ("exp2", "exp2", 0), ("exp_m1", "expm1", 0),
    ("ln", "log", 0), ("ln_1p", "log1p", 0), ("log2", "log2", 0), ("log10", "log10", 0),
    ("sin", "sin", 0), ("cos", "cos", 0), ("tan", "tan", 0), ("asin", "asin", 0), ("acos", "acos", 0), ("atan", "atan", 0),
    ("sinh", "sinh", 0), ("cosh", "cosh", 0), ("tanh", "tanh", 0), ("asinh", "asinh", 0), ("acosh", "acosh", 0), ("atanh", "atanh", 0),
    ("floor", "floor", 0), ("ceil", "ceil", 0), ("round", "round", 0), ("trunc", "trunc", 0), ("round_ties_even", "rint", 0),
    ("powf", "pow", 1), ("atan2", "atan2", 1), ("hypot", "hypot", 1), ("copysign", "copysign", 1), ("mul_add", "fma", 2),
];

/// Methods that the tracer has under the same name, with their number of arguments.
const OTHER_METHODS: &[(&str, usize)] =
    &[("abs", 0), ("recip", 0), ("is_nan", 0), ("min", 1), ("max", 1), ("powi", 1), ("clamp", 2)];

pub struct Operator {
    method: &'static str,
    symbol: &'static str,
    pub is_compound: bool,
}

/// Every binary operator but `&&` and `||`.
pub fn operator(op: BinOp) -> Option<Operator> {
    const BY_METHOD: [(&str, &[&str]); 5] = [
        ("compare", &["<", "<=", ">", ">=", "==", "!="]),
        ("arithmetic", &["+", "-", "*"]),
        ("divide", &["/", "%"]),
        ("bitwise", &["&", "|", "^"]),
        ("shift", &["<<", ">>"]),
    ];
    let text = op.to_token_stream().to_string();
    let find = |text: &str, is_compound| {
        BY_METHOD.iter().find_map(|(method, symbols)| {
            Some(Operator {
                method,
                symbol: symbols.iter().find(|&&symbol| symbol == text)?,
                is_compound,
            })
        })
    };
    find(&text, false).or_else(|| find(text.strip_suffix('=')?, true))
}

impl Operator {
    pub fn call(&self, span: Span, left: TokenStream, right: TokenStream) -> TokenStream {
        let (method, symbol) = (Ident::new(self.method, span), self.symbol);
        quote_spanned!(span=> __t.#method(#symbol, #left, #right))
    }
}

impl Translator {
    pub fn value(&mut self, expression: &Expr) -> Result<TokenStream> {
        let (expression, span) = (bare(expression), expression.spot());
        if self.is_outside(expression) {
            return Ok(self.scalar(expression));
        }
        Ok(match expression {
            Expr::Lit(literal)
                if matches!(
                    literal.lit,
                    Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_)
                ) =>
            {
                quote_spanned!(span=> __t.constant(#literal))
            }
            Expr::Path(name) => match self.meaning(expression) {
                Some(Meaning::Element(slice)) => load(span, slice, quote!(__t.position())),
                _ => quote_spanned!(span=> __t.variable(#name)),
            },
            Expr::Index(element) => {
                let (slice, index) = self.element(element)?;
                load(span, slice, index)
            }
            Expr::Unary(unary) => match (unary.op, self.value(&unary.expr)?) {
                (UnOp::Deref(_), element) => element,
                (UnOp::Neg(_), _) if matches!(*unary.expr, Expr::Lit(_)) => {
                    quote_spanned!(span=> __t.constant(#unary))
                }
                (UnOp::Neg(_), operand) => quote_spanned!(span=> __t.negate(#operand)),
                (_, operand) => quote_spanned!(span=> __t.not(#operand)),
            },
            Expr::Binary(binary) => {
                match (binary.op, self.value(&binary.left)?, self.value(&binary.right)?) {
                    (BinOp::And(_), left, right) => {
                        choice(left, right, quote!(__t.constant(false)))
                    }
                    (BinOp::Or(_), left, right) => choice(left, quote!(__t.constant(true)), right),
                    (op, left, right) => match operator(op).filter(|found| !found.is_compound) {
                        Some(found) => found.call(op.spot(), left, right),
                        None => return unsupported(binary),
                    },
                }
            }
            // Rust gives a literal the type that it is cast to.
            Expr::Cast(cast) if matches!(bare(&cast.expr), Expr::Lit(_)) => {
                quote_spanned!(span=> __t.constant(#cast))
            }
            Expr::Cast(cast) => {
                let (operand, kind) = (self.value(&cast.expr)?, &cast.ty);
                quote_spanned!(span=> __t.cast::<_, #kind>(#operand))
            }
            Expr::If(branch) => {
                let Some((_, otherwise)) = &branch.else_branch else { return unsupported(branch) };
                choice(
                    self.value(&branch.cond)?,
                    self.value_block(&branch.then_branch)?,
                    self.value(otherwise)?,
                )
            }
            Expr::Block(block) if block.label.is_none() => self.value_block(&block.block)?,
            Expr::MethodCall(call) => {
                let operands = [&*call.receiver]
                    .into_iter()
                    .chain(&call.args)
                    .map(|operand| self.value(operand));
                method(&call.method, &operands.collect::<Result<Vec<_>>>()?)?
            }
            Expr::Call(call) => self.qualified_call(call)?,
            other => return unsupported(other),
        })
    }

    /// The slice's number, and the traced index.
    pub fn element(&mut self, element: &ExprIndex) -> Result<(usize, TokenStream)> {
        let slice = self.slice(&element.expr)?;
        self.note_index(slice, &element.index);
        Ok((slice, self.value(&element.index)?))
    }

    /// `f32::sqrt(x)` and `f64::from(x)`.
    fn qualified_call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let segments = match bare(&call.func) {
            Expr::Path(path) => path.path.segments.iter().map(|segment| &segment.ident).collect(),
            _ => Vec::new(),
        };
        let is_number = |name: &Ident| {
            name.to_string()
                .strip_prefix(['f', 'i', 'u'])
                .is_some_and(|rest| ["8", "16", "32", "64", "size"].contains(&rest))
        };
        let (kind, name) = match segments[..] {
            [kind, name] if is_number(kind) && !call.args.is_empty() => (kind, name),
            _ => {
                return Err(Error::new_spanned(
                    &call.func,
                    "a device cannot call Rust functions; write the calculation in the loop",
                ));
            }
        };
        let mut operands =
            call.args.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        let first = &operands[0];
        if name == "from" {
            return Ok(quote_spanned!(call.spot()=> __t.cast::<_, #kind>(#first)));
        }
        operands[0] = quote!(__t.variable::<#kind>(#first));
        method(name, &operands)
    }
}

fn load(span: Span, slice: usize, index: TokenStream) -> TokenStream {
    let slice = slice_name(slice);
    quote_spanned!(span=> __t.load(#slice, #index))
}

/// Only the chosen side runs, so the other's indices and divisions cannot fail.
fn choice(condition: TokenStream, then: TokenStream, otherwise: TokenStream) -> TokenStream {
    quote!({
        let __chosen = __t.declare();
        __t.begin_if(#condition);
        __t.assign(__chosen, #then);
        __t.begin_else();
        __t.assign(__chosen, #otherwise);
        __t.end();
        __chosen
    })
}

fn method(name: &Ident, operands: &[TokenStream]) -> Result<TokenStream> {
    let (text, span, arguments) = (name.to_string(), name.spot(), operands.len() - 1);
    let wrapping = [("wrapping_add", "+"), ("wrapping_sub", "-"), ("wrapping_mul", "*")]
        .into_iter()
        .find(|(known, _)| *known == text);
    if let Some((_, function, _)) =
        MATHS.iter().find(|(known, _, count)| (*known, *count) == (&text, arguments))
    {
        Ok(quote_spanned!(span=> __t.maths(#function, [#(#operands),*])))
    } else if OTHER_METHODS.contains(&(&text, arguments)) {
        Ok(quote_spanned!(span=> __t.#name(#(#operands),*)))
    } else if let Some((_, symbol)) = wrapping {
        Ok(quote_spanned!(span=> __t.arithmetic(#symbol, #(#operands),*)))
    } else {
        Err(Error::new(
            span,
            "a device has no such method; it has the maths methods of `f32` and `f64`, `abs`, `min`, `max`, `clamp` and `wrapping_*`",
        ))
    }
}
