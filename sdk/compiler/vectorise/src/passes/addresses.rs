//! Rewrites each address as a pointer, plus terms, plus constant bytes.
//!
//! `a[4 * i + n + 1]` arrives as a sum of `int`s that is then extended. Where the source promises
//! that the sum does not overflow, extending each term gives the same address. In that form its
//! neighbours share its base, so they load as one record; its stride needs no test against
//! wrapping; and a gather gets one uniform base and one index.

use crate::analysis::ids::{is_id32, is_id64};
use crate::analysis::shape::{Lanes, Shape, Shapes};
use coprthr_ir::analysis::structure::Structure;
use coprthr_ir::passes::clean;
use coprthr_ir::{Arith, Block, Builder, Function, Map, Op, Type, Value};

/// Operations that are taken apart for one address. Shared operands would make the time exponential.
const MAX_OPERATIONS: u32 = 24;
/// Terms of an address. Each becomes an addition, so a longer sum is left as it is.
const MAX_TERMS: usize = 6;

/// Equal values in other blocks that are looked at, for one that is at hand. This bounds time.
const MAX_EQUALS: usize = 4;

/// An integer as wide as a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    Whole(Value),
    Extended(Arith, Value),
    /// The low 32 bits of the global id, extended.
    Id32(Arith, Value),
}

struct Sum {
    base: Value,
    /// Each with the bytes that it counts.
    terms: Vec<(Term, i64)>,
    bytes: i64,
}

pub fn split_addresses(func: Function) -> Function {
    let Ok(structure) = Structure::new(&func) else { return func };
    let shapes = Shapes::new(&func, &structure, Lanes::NEIGHBOURS);
    let mut sums: Map<Value, Sum> = Map::default();
    // A step can test these early, where a side exit is still possible.
    let mut early: Map<Value, Vec<Arith>> = Map::default();
    for access in func.accesses() {
        let address = func[access].args[0];
        let Some(sum) = Splitter::split(&shapes, address) else { continue };
        for &(term, _) in &sum.terms {
            if let Term::Extended(extend, value) = term
                && matches!(shapes.of(value), Shape::Strided(_))
                && structure
                    .def_block(address)
                    .is_some_and(|user| !shapes.leaves_divergent_loop(value, user))
                && func[value].op != Op::Phi
            {
                early.entry(value).or_default().push(extend);
            }
        }
        sums.insert(address, sum);
    }
    share_across_blocks(rebuild(func, &structure.cfg.order, &sums, &early))
}

/// Accesses form a record only if their base is one value, wherever each address was computed.
fn share_across_blocks(mut func: Function) -> Function {
    let structure = Structure::new(&func).expect("no pass here changes control flow");
    type Expression = (Op, Type, Vec<Value>);
    let mut known: Map<Expression, Vec<(Value, Block)>> = Map::default();
    let mut replacements: Map<Value, Value> = Map::default();
    for &block in &structure.cfg.order {
        for &value in &func[block].insts {
            let inst = &func[value];
            if !matches!(
                inst.op,
                Op::Index(_) | Op::Pure(Arith::SExt | Arith::ZExt | Arith::Trunc, _)
            ) {
                continue;
            }
            let args = inst.args.iter().map(|arg| *replacements.get(arg).unwrap_or(arg)).collect();
            let equals = known.entry((inst.op, inst.ty, args)).or_default();
            let is_at_hand = |&&(_, home): &&(Value, Block)| {
                structure.cfg.dominates(home, block)
                    && structure.loops.left_between(home, block).next().is_none()
            };
            match equals.iter().rev().take(MAX_EQUALS).find(is_at_hand) {
                Some(&(earlier, _)) => _ = replacements.insert(value, earlier),
                None => equals.push((value, block)),
            }
        }
    }
    func.replace(&replacements);
    func
}

fn rebuild(
    func: Function,
    order: &[Block],
    sums: &Map<Value, Sum>,
    early: &Map<Value, Vec<Arith>>,
) -> Function {
    let size = func.size_type();
    let mut out = Builder::new(func);
    let (mut replacements, mut extended) = (Map::default(), Map::default());
    for &block in order {
        out.rewrite(block, |out, value| {
            let Some(sum) = sums.get(&value) else {
                out.keep(value);
                for &extend in early.get(&value).into_iter().flatten() {
                    extended.insert(Term::Extended(extend, value), out.cast(extend, value, size));
                }
                return;
            };
            let indexed = sum.terms.iter().fold(sum.base, |address, &(term, scale)| {
                let index = extended.get(&term).copied().unwrap_or_else(|| match term {
                    Term::Whole(value) => value,
                    Term::Extended(extend, value) => out.cast(extend, value, size),
                    Term::Id32(extend, id) => {
                        let short = out.cast(Arith::Trunc, id, Type::I32);
                        out.cast(extend, short, size)
                    }
                });
                out.index(address, index, scale)
            });
            replacements.insert(value, out.offset(indexed, sum.bytes));
        });
    }
    out.func.replace(&replacements);
    clean(&mut out.func);
    out.func
}

impl Term {
    fn value(self) -> Value {
        let (Self::Whole(value) | Self::Extended(_, value) | Self::Id32(_, value)) = self;
        value
    }
}

struct Splitter<'a> {
    shapes: &'a Shapes<'a>,
    /// Where the address is computed.
    block: Block,
    operations_left: u32,
    sum: Sum,
}

impl<'a> Splitter<'a> {
    fn split(shapes: &'a Shapes<'a>, address: Value) -> Option<Sum> {
        let (func, structure) = (shapes.func, shapes.structure);
        let sum = Sum { base: address, terms: vec![], bytes: 0 };
        let mut this = Self {
            shapes,
            block: structure.def_block(address)?,
            operations_left: MAX_OPERATIONS,
            sum,
        };
        while let Op::Index(scale) = func[this.sum.base].op
            && this.may_expand(this.sum.base)
        {
            let parts = &func[this.sum.base].args;
            this.add(parts[1], None, scale);
            this.sum.base = parts[0];
        }
        // What changes least often comes first, so that it can leave loops.
        let rank = |&(term, _): &(Term, i64)| {
            let loops = structure
                .def_block(term.value())
                .map_or(0, |home| structure.loops.around(home).count());
            (shapes.seen_from(term.value(), this.block) != Shape::Uniform, loops, term.value())
        };
        this.sum.terms.sort_by_key(rank);
        (this.sum.base != address && this.sum.terms.len() <= MAX_TERMS).then_some(this.sum)
    }

    fn may_expand(&mut self, value: Value) -> bool {
        self.operations_left = self.operations_left.saturating_sub(1);
        self.operations_left > 0
            && self.shapes.structure.loops_left(value, self.block).next().is_none()
    }

    fn add(&mut self, value: Value, extend: Option<Arith>, scale: i64) {
        if let Some(constant) = self.constant(value, extend) {
            self.sum.bytes = self.sum.bytes.wrapping_add(constant.wrapping_mul(scale));
        } else if !(self.may_expand(value) && self.expand(value, extend, scale)) {
            let term = extend.map_or(Term::Whole(value), |extend| Term::Extended(extend, value));
            self.push(term, scale);
        }
    }

    fn constant(&self, value: Value, extend: Option<Arith>) -> Option<i64> {
        match (self.shapes.func[value].op, extend) {
            (Op::Const(bits), Some(Arith::ZExt)) => Some(bits as i64),
            _ => self.shapes.func.as_int(value),
        }
    }

    fn push(&mut self, term: Term, scale: i64) {
        match self.sum.terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, total)) => *total = total.wrapping_add(scale),
            None => self.sum.terms.push((term, scale)),
        }
    }

    /// Adds the operands of `value` in its place, if that is exact and of use.
    fn expand(&mut self, value: Value, extend: Option<Arith>, scale: i64) -> bool {
        use Arith::*;
        let (shapes, block) = (self.shapes, self.block);
        let func = shapes.func;
        let Op::Pure(arith, flags) = func[value].op else { return false };
        let args = &func[value].args[..];
        let is_exact =
            extend.is_none_or(|extend| if extend == SExt { flags.nsw } else { flags.nuw });
        let is_uniform = |&arg: &Value| shapes.is_uniform(arg, block);
        let constant = args.get(1).and_then(|&arg| self.constant(arg, extend));
        // A gather scales its index by at most 8, so a product stays whole for it.
        let is_regular = shapes.seen_from(value, block) != Shape::Varying;
        match (arith, constant) {
            (SExt | ZExt, _)
                if extend.is_none_or(|outer| outer == arith) && !func[args[0]].ty.is_bool() =>
            {
                self.add(args[0], Some(arith), scale)
            }
            (Add | Sub, _)
                if is_exact
                    && (args.iter().any(is_uniform) || extend.is_none())
                    && (arith == Add || is_regular) =>
            {
                self.add(args[0], extend, scale);
                self.add(args[1], extend, if arith == Sub { scale.wrapping_neg() } else { scale });
            }
            (Mul, Some(factor)) if is_exact && is_regular => {
                self.add(args[0], extend, scale.wrapping_mul(factor))
            }
            (Shl, Some(shift @ 0..31)) if is_exact && is_regular => {
                self.add(args[0], extend, scale << shift)
            }
            (Trunc, _) if extend.is_some() && is_exact && func[args[0]].ty == func.size_type() => {
                self.add(args[0], None, scale)
            }
            (Trunc, _)
                if let Some(extend) = extend
                    && is_id32(func, value) =>
            {
                self.push(Term::Id32(extend, args[0]), scale)
            }
            // These two are how LLVM writes a truncation and an extension in one.
            (And, Some(0xffff_ffff)) if extend.is_none() && is_id64(func, args[0]) => {
                self.push(Term::Id32(ZExt, args[0]), scale)
            }
            (AShr, Some(32))
                if let (Op::Pure(Shl, _), &[id, shift]) =
                    (func[args[0]].op, &func[args[0]].args[..])
                    && extend.is_none()
                    && is_id64(func, id)
                    && func.as_int(shift) == Some(32) =>
            {
                self.push(Term::Id32(SExt, id), scale)
            }
            _ => return false,
        }
        true
    }
}
