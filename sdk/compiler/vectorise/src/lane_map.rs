//! Which work-items share a vector.
//!
//! Applying a map renumbers a kernel's dimensions, so that all later passes see the lanes along
//! dimension 0 of a *row*. Only the entry point reads the launch in its real order.

use coprthr_ir::{Arith, Builder, Function, Map, Op, Query, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneMap {
    /// The real dimensions, from the one that runs fastest.
    pub order: [u8; 3],
    /// Whether a whole group is one row, so that a vector may span several dimensions.
    pub is_folded: bool,
}

impl LaneMap {
    pub fn along(dimension: u8) -> Self {
        let order = [[0, 1, 2], [1, 0, 2], [2, 0, 1]][usize::from(dimension)];
        Self { order, is_folded: false }
    }

    /// The number that a real dimension has after [`Self::apply`].
    pub fn position(self, dimension: u8) -> u8 {
        self.order.iter().position(|&real| real == dimension).expect("there are three") as u8
    }

    /// The extents of the loops over a group of this size.
    pub fn loops(self, local_size: [u32; 3]) -> [u32; 3] {
        let sizes = self.order.map(|real| local_size[usize::from(real)]);
        if self.is_folded { [sizes.iter().product(), 1, 1] } else { sizes }
    }

    pub fn apply(self, func: Function, local_size: Option<[u32; 3]>) -> Function {
        use Query::*;
        if self == Self::along(0) {
            return func;
        }
        answer_queries(func, |out, query, real| {
            let has_dimensions = matches!(
                query,
                GlobalSize
                    | GlobalOffset
                    | GlobalId
                    | EnqueuedSize
                    | LocalSize
                    | LocalId
                    | GroupCount
                    | GroupId
            );
            let dim = has_dimensions.then(|| self.position(real))?;
            Some(match query {
                LocalId if self.is_folded => self.unfolded_id(out, dim, local_size),
                GlobalId if self.is_folded => {
                    let [group, offset, size] =
                        [GroupId, GlobalOffset, EnqueuedSize].map(|query| ask(out, query, dim));
                    let size = local_size.map_or(size, |it| out.size(it[usize::from(real)].into()));
                    let start = out.pure(Arith::Mul, &[group, size]);
                    let origin = out.pure(Arith::Add, &[start, offset]);
                    let id = self.unfolded_id(out, dim, local_size);
                    out.pure(Arith::Add, &[origin, id])
                }
                _ => ask(out, query, dim),
            })
        })
    }

    fn unfolded_id(self, out: &mut Builder, dim: u8, local_size: Option<[u32; 3]>) -> Value {
        let size_of = |out: &mut Builder, dim: u8| match local_size {
            Some(sizes) => {
                out.constant(Type::I32, sizes[usize::from(self.order[usize::from(dim)])].into())
            }
            None => {
                let size = ask(out, Query::LocalSize, dim);
                out.cast(Arith::Trunc, size, Type::I32)
            }
        };
        let place = ask(out, Query::LocalId, 0);
        let mut id = out.cast(Arith::Trunc, place, Type::I32);
        for at in 0..=dim {
            let size = size_of(out, at);
            id = match (out.func.as_int(size).filter(|size| size.count_ones() == 1), at < dim) {
                (Some(size), true) => out.with_constant(Arith::LShr, id, size.ilog2().into()),
                (Some(size), false) => out.with_constant(Arith::And, id, size - 1),
                (None, true) => out.pure(Arith::UDiv, &[id, size]),
                (None, false) => out.pure(Arith::URem, &[id, size]),
            };
        }
        out.cast(Arith::ZExt, id, out.func.size_type())
    }
}

/// Answers what a known size of all groups settles. If they `may_merge` and are one work-item wide,
/// the group's id follows from the global one, so that neighbouring groups can share a vector.
pub fn fix_local_size(func: Function, sizes: [u32; 3], may_merge: bool) -> Function {
    answer_queries(func, |out, query, dim| match (query, sizes[usize::from(dim)]) {
        (Query::LocalSize | Query::EnqueuedSize, size) => Some(out.size(size.into())),
        (Query::LocalId, 1) => Some(out.size(0)),
        (Query::GroupId, 1) if may_merge && dim == 0 => {
            let terms = [Query::GlobalId, Query::GlobalOffset].map(|query| ask(out, query, 0));
            Some(out.pure(Arith::Sub, &terms))
        }
        (Query::GroupCount, 1) => Some(ask(out, Query::GlobalSize, dim)),
        _ => None,
    })
}

fn ask(out: &mut Builder, query: Query, dim: u8) -> Value {
    out.func.leaf(Op::Query(query, dim), out.func.size_type())
}

/// Replaces all queries at once, so an answer may use a query that is itself replaced elsewhere.
fn answer_queries(
    mut func: Function,
    mut answer: impl FnMut(&mut Builder, Query, u8) -> Option<Value>,
) -> Function {
    let (users, operands) = (Vec::from_iter(func.placed()), Vec::from_iter(func.operands()));
    let first_insts = std::mem::take(&mut func[Function::ENTRY].insts);
    let mut out = Builder::new(func);
    let mut answers: Map<Value, Value> = Map::default();
    for leaf in operands {
        if let Op::Query(query, dim) = out.func[leaf].op {
            answers.entry(leaf).or_insert_with(|| answer(&mut out, query, dim).unwrap_or(leaf));
        }
    }
    let mut func = out.func;
    func[Function::ENTRY].insts.extend(first_insts);
    for user in users {
        func[user].args.iter_mut().for_each(|arg| *arg = *answers.get(arg).unwrap_or(arg));
    }
    func
}
