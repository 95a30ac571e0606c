//! Expressions that have a value.

use crate::captures::{Meaning, Spot, Translator, bare, unsupported};
use crate::places::field;
use crate::statements::is_jump;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Error, Expr, ExprCall, Lit, Member, Result, UnOp};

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
#[rustfmt::skip]
const OTHER_METHODS: &[(&str, usize)] = &[
    ("abs", 0), ("recip", 0), ("is_nan", 0), ("is_finite", 0), ("min", 1), ("max", 1), ("powi", 1), ("clamp", 2),
    ("count_ones", 0), ("count_zeros", 0), ("leading_zeros", 0), ("leading_ones", 0), ("trailing_zeros", 0),
    ("trailing_ones", 0), ("rotate_left", 1), ("rotate_right", 1), ("swap_bytes", 0), ("reverse_bits", 0),
    ("is_power_of_two", 0), ("ilog2", 0), ("pow", 1), ("abs_diff", 1), ("saturating_add", 1), ("saturating_sub", 1),
    ("rem_euclid", 1),
];

/// Likewise under another name.
const RENAMED_METHODS: &[(&str, &str)] = &[
    ("to_bits", "bits_of"),
    ("wrapping_neg", "negate"),
    ("wrapping_pow", "pow"),
    ("wrapping_abs", "abs"),
];

pub struct Operator {
    method: &'static str,
    pub symbol: &'static str,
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
    pub fn call(&self, at: &impl Spot, left: TokenStream, right: TokenStream) -> TokenStream {
        let symbol = self.symbol;
        at.trace(self.method, quote!(#symbol, #left, #right))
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
                Some(Meaning::Constant(_)) => quote!(#name),
                Some(Meaning::Chunk(_) | Meaning::Reference { is_mutable: true, .. }) => {
                    let message = "on a device this cannot be kept in a value; use its element, as `*x` or `x[i]`";
                    return Err(Error::new_spanned(name, message));
                }
                _ => quote_spanned!(span=> __t.variable(#name)),
            },
            Expr::Index(_)
            | Expr::Field(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {
                self.contents(expression)?
            }
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.contents(&reference.expr)?
            }
            Expr::Tuple(tuple) if !tuple.elems.is_empty() => {
                let parts = tuple.elems.iter().map(|_| quote!(_));
                self.construct(
                    quote!((#(#parts,)*)),
                    (0..).map(|at: usize| at.into()).zip(&tuple.elems),
                )?
            }
            Expr::Struct(literal) if literal.dot2_token.is_none() => {
                let fields = literal.fields.iter().map(|it| (it.member.clone(), &it.expr));
                self.construct(literal.path.to_token_stream(), fields)?
            }
            Expr::Array(array) => {
                let elements =
                    array.elems.iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
                quote_spanned!(span=> __t.array([#(#elements),*]))
            }
            Expr::Repeat(array) => {
                let (element, len) = (self.value(&array.expr)?, &array.len);
                quote_spanned!(span=> __t.repeat::<_, { #len }>(#element))
            }
            Expr::Match(choice) => {
                let chosen = self.temporary();
                let arms = self.choose_arm(choice, |this, arm| {
                    this.value(arm).map(|value| quote!(__t.assign(#chosen, #value);))
                })?;
                quote!({ let #chosen = __t.declare(); #arms #chosen })
            }
            jump if is_jump(jump) => {
                self.effect(jump).map(|jump| quote!({ #jump __t.declare() }))?
            }
            Expr::Unary(unary) => match (unary.op, self.value(&unary.expr)?) {
                (UnOp::Neg(_), _) if matches!(*unary.expr, Expr::Lit(_)) => {
                    quote_spanned!(span=> __t.constant(#unary))
                }
                (UnOp::Neg(_), operand) => quote_spanned!(span=> __t.negate(#operand)),
                (_, operand) => quote_spanned!(span=> __t.not(#operand)),
            },
            Expr::Binary(binary) => {
                match (binary.op, self.value(&binary.left)?, self.value(&binary.right)?) {
                    (op @ (BinOp::And(_) | BinOp::Or(_)), left, right) => {
                        let needs_both = matches!(op, BinOp::And(_));
                        quote_spanned!(span=> __t.logical(#needs_both, #left, || #right))
                    }
                    (op, left, right) => match operator(op).filter(|found| !found.is_compound) {
                        Some(found) => found.call(&op, left, right),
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
            Expr::MethodCall(call) if call.method == "len" && call.args.is_empty() => {
                let sequence = self.sequence(&call.receiver)?.whole.tokens;
                quote_spanned!(span=> __t.length(#sequence))
            }
            Expr::MethodCall(call) => {
                let mut operands = vec![self.contents(&call.receiver)?];
                operands
                    .extend(call.args.iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?);
                method(&call.method, &operands)?
            }
            Expr::Call(call) => self.qualified_call(call)?,
            other => return unsupported(other),
        })
    }

    /// The value in a place, as it is now.
    fn contents(&mut self, expression: &Expr) -> Result<TokenStream> {
        let place = self.place(expression)?.tokens;
        Ok(quote_spanned!(expression.spot()=> __t.hold(#place)))
    }

    fn construct<'a>(
        &mut self,
        kind: TokenStream,
        fields: impl Iterator<Item = (Member, &'a Expr)>,
    ) -> Result<TokenStream> {
        let whole = self.temporary();
        let mut statements = quote!(let #whole = __t.declare::<#kind>(););
        for (member, value) in fields {
            let (place, value) = (field(&whole, &member), self.value(value)?);
            statements.extend(quote!(__t.assign(#place, #value);));
        }
        Ok(quote!({ #statements #whole }))
    }

    /// A function that is marked for the device. It gets the place of what it takes by reference.
    fn device_call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let Expr::Path(function) = bare(&call.func) else { return unsupported(&call.func) };
        let argument = |argument: &Expr| match self.referent(argument)? {
            Some((place, _)) => Ok(place.tokens),
            None => self.value(argument),
        };
        let arguments = call.args.iter().map(argument).collect::<Result<Vec<_>>>()?;
        Ok(quote_spanned!(function.spot()=> <#function>::trace_for_device(__t, #(#arguments),*)))
    }

    /// `f32::sqrt(x)`, `f64::from(x)`, or a device function.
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
            _ => return self.device_call(call),
        };
        let mut operands =
            call.args.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        let first = &operands[0];
        if name == "from" {
            return Ok(quote_spanned!(call.spot()=> __t.cast::<_, #kind>(#first)));
        }
        if name == "from_bits" {
            return Ok(quote_spanned!(call.spot()=> __t.float_of::<#kind>(#first)));
        }
        operands[0] = quote!(__t.hold::<#kind>(#first));
        method(name, &operands)
    }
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
        Ok(name.trace(&text, quote!(#(#operands),*)))
    } else if let Some((_, renamed)) = RENAMED_METHODS.iter().find(|(known, _)| *known == text) {
        Ok(name.trace(renamed, quote!(#(#operands),*)))
    } else if let Some((_, symbol)) = wrapping {
        Ok(quote_spanned!(span=> __t.arithmetic(#symbol, #(#operands),*)))
    } else {
        Err(Error::new(
            span,
            "a device has no such method; it has the maths methods of `f32` and `f64`, the bit methods of integers, `abs`, `min`, `max`, `clamp` and `wrapping_*`",
        ))
    }
}
