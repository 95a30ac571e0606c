//! The calls that [`crate::check`] puts into a kernel.

use super::{Reader, Result};
use crate::check::{BARRIER_AT, EXTENT};
use crate::llvm::Val;
use coprthr_abi::check::{BLANK_IMPORT, CheckedLaunch, FAULT_IMPORT, FIND_IMPORT, STOPS_IMPORT};
use coprthr_ir::{Op, Query, Type, Value};

impl Reader<'_> {
    /// `None` for any other call.
    pub(super) fn check_hook(&mut self, name: &str, call: Val) -> Result<Option<Value>> {
        let size_type = self.out.func.size_type();
        Ok(Some(match name {
            EXTENT => {
                let word_bytes = i64::from(self.symbols.pointer_bytes);
                let field = std::mem::offset_of!(CheckedLaunch, extents) / size_of::<usize>();
                let launch = self.query(Query::Launch);
                let field = self.out.offset(launch, field as i64 * word_bytes);
                let (extents, word) =
                    (self.out.load(Type::PTR, field), self.single(call.operand(0))?);
                let address = self.out.index(extents, word, word_bytes);
                self.out.load(size_type, address)
            }
            FIND_IMPORT => {
                // With no pointer among its arguments, the call counts as pure.
                let launch = self.query(Query::Launch);
                let mut args = vec![self.out.to_bits(launch)];
                args.extend(self.singles(&call.arguments())?);
                self.call_runtime(name, size_type, &args)
            }
            FAULT_IMPORT | BLANK_IMPORT => {
                let mut args = vec![self.query(Query::Launch)];
                args.extend(self.singles(&call.arguments())?);
                let id = |dim| self.out.func.leaf(Op::Query(Query::GlobalId, dim), size_type);
                args.extend([0, 1, 2].map(id));
                self.call_runtime(name, Type::VOID, &args)
            }
            BARRIER_AT => {
                // Barriers are told apart by the address of their site, and unrolling copies them.
                let site = self.symbols.new_copy(call.operand(0))?;
                let symbols = [self.symbols.runtime_import(STOPS_IMPORT), site];
                let args = symbols.map(|symbol| self.out.func.leaf(Op::Symbol(symbol), Type::PTR));
                self.out.emit(Op::Barrier, Type::VOID, &args)
            }
            _ => return Ok(None),
        }))
    }
}
