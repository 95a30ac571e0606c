//! Helpers and their calls. Vectors travel as their components, and the queries that a helper
//! asks become its last parameters.

use super::symbols::Symbols;
use super::{Parts, Reader, Result};
use crate::llvm::{Ty, Val};
use coprthr_ir::passes::{clean, promote_variables};
use coprthr_ir::program::Helper;
use coprthr_ir::{Block, Exit, Map, Op, Type, Value, Variable};

/// Where all returns of a helper meet, with its results.
pub struct Returns {
    block: Block,
    results: Vec<Variable>,
}

/// A helper that has been read: its number, and the leaves that its callers pass last.
pub type Known = (u32, Vec<(Op, Type)>);

impl Reader<'_> {
    pub(super) fn invoke(&mut self, call: Val) -> Result<Parts> {
        let (number, hidden) = helper(call.callee(), self.symbols)?;
        let mut args = vec![];
        for argument in call.arguments() {
            args.extend(self.parts(argument)?);
        }
        args.extend(hidden.into_iter().map(|(op, ty)| self.out.func.leaf(op, ty)));
        self.out.emit(Op::Invoke(number), Type::VOID, &args);
        let (invoked, results) =
            (self.out.func[self.out.block()].insts.last().copied(), self.results(call.ty())?);
        let field = |(number, ty)| self.out.emit(Op::Field(number), ty, invoked.as_slice());
        Ok((0..).zip(results).map(field).collect())
    }

    /// The exit of a block of a helper that returns `value`, or that never ends.
    pub(super) fn leave_helper(&mut self, value: Option<Val>) -> Result<Exit> {
        let parts = value.map(|value| self.parts(value)).transpose()?.unwrap_or_default();
        let returns = self.returns.as_ref().expect("it is a helper");
        returns
            .results
            .iter()
            .zip(parts)
            .for_each(|(&variable, part)| self.out.set(variable, part));
        Ok(Exit::Jump(returns.block))
    }

    fn results(&self, ty: Ty) -> Result<Vec<Type>> {
        Ok(self.scalars(ty)?.into_iter().map(|(_, ty)| ty).filter(|&ty| ty != Type::VOID).collect())
    }
}

fn helper(function: Val, symbols: &mut Symbols) -> Result<Known> {
    if let Some(known) = symbols.known_helpers.get(&function) {
        return Ok(known.clone());
    }
    let (mut reader, mut parameters) = (Reader::new(symbols), vec![]);
    let mut add_parameter = |reader: &mut Reader, ty: Type| {
        parameters.push(ty);
        reader.out.func.leaf(Op::Param(parameters.len() as u32 - 1), ty)
    };
    for parameter in function.parameters() {
        let parts = reader
            .results(parameter.ty())?
            .into_iter()
            .map(|ty| add_parameter(&mut reader, ty))
            .collect();
        reader.values.insert(parameter, parts);
    }
    let types = reader.results(function.global_type().result())?;
    let results = Vec::from_iter(types.into_iter().map(|ty| reader.out.func.add_variable(ty)));
    let block = reader.out.func.add_block();
    reader.returns = Some(Returns { block, results: results.clone() });
    reader.body(function)?;
    reader.out.switch_to(block);
    let results = Vec::from_iter(results.into_iter().map(|variable| reader.out.get(variable)));
    reader.out.emit(Op::Yield, Type::VOID, &results);
    clean(&mut reader.out.func);
    promote_variables(&mut reader.out.func);

    let (mut hidden, mut replacements) = (vec![], Map::<Value, Value>::default());
    for leaf in Vec::from_iter(reader.out.func.operands()) {
        let (op, ty) = (reader.out.func[leaf].op, reader.out.func[leaf].ty);
        if matches!(op, Op::Query(..)) && !replacements.contains_key(&leaf) {
            hidden.push((op, ty));
            replacements.insert(leaf, add_parameter(&mut reader, ty));
        }
    }
    let mut body = reader.out.func;
    body.replace(&replacements);
    symbols.helpers.push(Helper { body, parameters });
    let known = (symbols.helpers.len() as u32 - 1, hidden);
    symbols.known_helpers.insert(function, known.clone());
    Ok(known)
}
