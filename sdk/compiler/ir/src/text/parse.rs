use crate::{Map, *};
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: cannot read `{code}`")]
pub struct ParseError {
    line: usize,
    code: String,
}

/// Reads a function with 64-bit pointers.
pub fn parse(text: &str) -> Result<Function, ParseError> {
    let mut parser =
        Parser { func: Function::new(64), block: Function::ENTRY, named: Map::default() };
    for (number, line) in text.lines().enumerate() {
        let code = line.split(';').next().unwrap_or_default();
        let words: Vec<&str> =
            code.split([' ', ',', '[', ']']).filter(|word| !word.is_empty()).collect();
        parser
            .line(&words)
            .ok_or_else(|| ParseError { line: number + 1, code: code.trim().into() })?;
    }
    Ok(parser.func)
}

struct Parser<'a> {
    func: Function,
    block: Block,
    named: Map<&'a str, Value>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, words: &[&'a str]) -> Option<()> {
        match *words {
            [] => {}
            ["array", bytes, align] => {
                self.func.arrays.push(Array { bytes: number(bytes)?, align: number(align)? })
            }
            ["variable", ty] => self.func.variables.push(parse_type(ty)?),
            [label] if label.ends_with(':') => {
                self.block = self.block_named(label.trim_end_matches(':'))?
            }
            ["jump", target] => self.func[self.block].exit = Exit::Jump(self.block_named(target)?),
            ["branch", condition, taken, other] => {
                self.func[self.block].exit = Exit::Branch(
                    self.operand(condition)?,
                    [self.block_named(taken)?, self.block_named(other)?],
                );
            }
            ["return"] => self.func[self.block].exit = Exit::Return(None),
            ["return", value] => {
                self.func[self.block].exit = Exit::Return(Some(self.operand(value)?))
            }
            [name, "=", ref rest @ ..] => {
                let value = self.operand(name)?;
                self.instruction(value, rest)?;
            }
            _ => {
                let value = self.func.add_inst(Op::Barrier, Type::VOID, &[]);
                self.instruction(value, words)?;
            }
        }
        Some(())
    }

    fn instruction(&mut self, value: Value, words: &[&'a str]) -> Option<()> {
        let (location, words) = match words.split_last() {
            Some((last, rest)) if let Some(place) = last.strip_prefix('@') => {
                let (file, line) = place.split_once(':')?;
                (Some(Location { file: number(file)?, line: number(line)? }), rest)
            }
            _ => (None, words),
        };
        let [op, ty, operands @ ..] = words else { return None };
        let (op, ty) = (parse_op(op)?, parse_type(ty)?);
        let mut inst = Inst { op, ty, args: vec![], from: vec![], location };
        for group in operands.chunks(if inst.op == Op::Phi { 2 } else { 1 }) {
            inst.args.push(self.operand(group[0])?);
            if let Some(from) = group.get(1) {
                inst.from.push(self.block_named(from)?);
            }
        }
        self.func[value] = inst;
        self.func[self.block].insts.push(value);
        Some(())
    }

    fn block_named(&mut self, name: &str) -> Option<Block> {
        let block = Block(number::<u16>(name.strip_prefix('b')?)?.into());
        while self.func.blocks.len() <= block.index() {
            self.func.add_block();
        }
        Some(block)
    }

    fn operand(&mut self, word: &'a str) -> Option<Value> {
        let Some((ty, leaf)) = word.split_once(':') else {
            // A name may be used before its line, which then fills in this placeholder.
            let placeholder = || self.func.add_inst(Op::Barrier, Type::VOID, &[]);
            return Some(*self.named.entry(word).or_insert_with(placeholder));
        };
        let ty = parse_type(ty)?;
        let op = parse_op(leaf).filter(|op| op.is_leaf()).or_else(|| match ty.scalar {
            Scalar::F32 => Some(Op::Const(number::<f32>(leaf)?.to_bits().into())),
            Scalar::F64 => Some(Op::Const(number::<f64>(leaf)?.to_bits())),
            _ => None,
        });
        Some(match op {
            Some(op) => self.func.leaf(op, ty),
            None => self.func.constant(ty, number(leaf)?),
        })
    }
}

fn number<T: FromStr>(word: &str) -> Option<T> {
    word.parse().ok()
}

fn parse_type(word: &str) -> Option<Type> {
    let (element, lanes) = word.split_once('x').unwrap_or((word, "1"));
    let element = match element {
        "void" => Type::VOID,
        "f32" => Type::F32,
        "f64" => Type::F64,
        "ptr" => Type::PTR,
        _ => Type::int(number(element.strip_prefix('i')?)?),
    };
    Some(element.with_lanes(number(lanes)?))
}

fn parse_op(word: &str) -> Option<Op> {
    let parts: Vec<&str> = word.split('.').collect();
    let has = |flag: &str| parts[1..].contains(&flag);
    let access = |align: &str| Some(Access { align: number(align)?, volatile: has("volatile") });
    let record = |fields, used, align| {
        Some(Record { fields: number(fields)?, used: number(used)?, align: number(align)? })
    };
    Some(match parts[..] {
        ["param", at] => Op::Param(number(at)?),
        ["symbol", at] => Op::Symbol(number(at)?),
        ["arg", offset] => Op::Arg(number(offset)?),
        ["array", at] => Op::Array(number(at)?),
        ["shared", at] => Op::Shared(number(at)?),
        ["index", scale] => Op::Index(number(scale)?),
        ["phi"] => Op::Phi,
        ["hint", stride] => Op::Hint(number(stride)?),
        ["load", align, ..] => Op::Load(access(align)?),
        ["store", align, ..] => Op::Store(access(align)?),
        ["atomic", atomic, ordering] => {
            Op::Atomic(Atomic::from_name(atomic)?, Ordering::from_name(ordering)?)
        }
        ["fence", ordering] => Op::Fence(Ordering::from_name(ordering)?),
        ["call", ..] => {
            Op::Call(Call { variadic_after: number(parts[parts.len() - 1]), pure: has("pure") })
        }
        ["invoke", helper] => Op::Invoke(number(helper)?),
        ["yield"] => Op::Yield,
        ["sub_group", operation] => Op::SubGroup(SubGroup::from_name(operation)?),
        ["barrier"] => Op::Barrier,
        ["publish", at] => Op::Publish(number(at)?),
        ["get", at] => Op::Get(Variable(number(at)?)),
        ["set", at] => Op::Set(Variable(number(at)?)),
        ["load_records", fields, used, align] => Op::LoadRecords(record(fields, used, align)?),
        ["store_records", fields, used, align] => Op::StoreRecords(record(fields, used, align)?),
        ["field", field] => Op::Field(number(field)?),
        [name, dim] if let Some(query) = Query::from_name(name) => Op::Query(query, number(dim)?),
        [name] if let Some(cross_lane) = CrossLane::from_name(name) => Op::CrossLane(cross_lane),
        [name, ..] => Op::Pure(
            Arith::from_name(name)?,
            Flags { nsw: has("nsw"), nuw: has("nuw"), fast: has("fast") },
        ),
        [] => return None,
    })
}
