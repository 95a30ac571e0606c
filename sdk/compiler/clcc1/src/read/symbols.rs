//! The module's variables, remaining functions and imports.

use super::{Result, unsupported};
use crate::ProgramError;
use crate::llvm::{AddressTerm, Layout, Module, Opcode, Site, Val};
use coprthr_abi::binary::{Provider, SEGMENT_ALIGN};
use coprthr_builtins::source_name;
use coprthr_ir::program::{Data, Helper, Pointer, Symbol};
use coprthr_ir::{Location, Map, sign_extend};

const MAX_VARIABLE_BYTES: u64 = 1 << 30;

pub struct Symbols {
    pub table: Vec<Symbol>,
    /// Functions that have a number but are not in the table yet.
    pub unread: Vec<(Val, u32)>,
    pub helpers: Vec<Helper>,
    pub known_helpers: Map<Val, super::helpers::Known>,
    pub files: Vec<String>,
    pub layout: Layout,
    pub pointer_bytes: u32,
    /// Whether an undefined name may be one of the host process.
    pub allows_host: bool,
    numbers: Map<Val, u32>,
}

impl Symbols {
    pub fn new(module: &Module, pointer_bytes: u32, allows_host: bool) -> Self {
        let layout = Layout::of(module);
        let (table, unread, helpers, known_helpers, files, numbers) = Default::default();
        Self {
            table,
            unread,
            helpers,
            known_helpers,
            files,
            layout,
            pointer_bytes,
            allows_host,
            numbers,
        }
    }

    pub fn runtime_import(&mut self, wanted: &str) -> u32 {
        let known = self
            .table
            .iter()
            .position(|symbol| matches!(symbol, Symbol::Import { name, .. } if name == wanted));
        known.unwrap_or_else(|| {
            self.table.push(Symbol::Import { name: wanted.into(), provider: Provider::Runtime });
            self.table.len() - 1
        }) as u32
    }

    /// `None` without line tables. Code of the built-ins has the line that called them.
    pub fn location(&mut self, instruction: Val) -> Option<Location> {
        let Site { file, line, .. } = instruction.sites().find(|site| site.line > 0)?;
        let known = self.files.iter().position(|known| *known == file);
        let file = known.unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        Some(Location { file: file as u32, line })
    }

    pub fn number(&mut self, global: Val) -> Result<u32> {
        if let Some(&known) = self.numbers.get(&global) {
            return Ok(known);
        }
        // The number comes first, since data may point to itself.
        let number = self.table.len() as u32;
        self.numbers.insert(global, number);
        self.table.push(Symbol::Data(Data::default()));
        let name = global.name().trim_start_matches('\u{1}').to_owned();
        if !global.is_declaration() && global.is_function() {
            self.unread.push((global, number));
        } else if !global.is_declaration() {
            self.table[number as usize] = Symbol::Data(self.data(global)?);
        } else if self.allows_host && !name.starts_with("_Z") {
            self.table[number as usize] = Symbol::Import { name, provider: Provider::Host };
        } else {
            return Err(ProgramError::Undefined(source_name(&name).into()));
        }
        Ok(number)
    }

    /// The number of a symbol that has this variable's contents, at an address of its own.
    pub fn new_copy(&mut self, variable: Val) -> Result<u32> {
        if !variable.is_variable() {
            return Err(unsupported(variable));
        }
        let data = self.data(variable)?;
        self.table.push(Symbol::Data(data));
        Ok(self.table.len() as u32 - 1)
    }

    fn data(&mut self, global: Val) -> Result<Data> {
        let bytes = self.layout.size(global.global_type());
        if bytes > MAX_VARIABLE_BYTES {
            return Err(ProgramError::VariableTooLarge(global.name()));
        }
        if global.alignment() > SEGMENT_ALIGN {
            return Err(ProgramError::Overaligned(global.name()));
        }
        let mut data = Data {
            bytes: vec![0; bytes as usize],
            pointers: vec![],
            align: global.alignment().max(1),
            writable: !global.is_read_only(),
        };
        global.initializer().map_or(Ok(()), |value| self.write(value, 0, &mut data))?;
        Ok(data)
    }

    fn write(&mut self, value: Val, offset: usize, data: &mut Data) -> Result<()> {
        if value.is_null() || value.is_undefined() {
            return Ok(());
        }
        if let Some(words) = value.words() {
            let place = &mut data.bytes[offset..][..self.layout.size(value.ty()) as usize];
            let bytes = words.into_iter().flat_map(u64::to_le_bytes);
            place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        } else if let Some(count) = value.ty().member_count() {
            for index in 0..count {
                let member = value.member(index).ok_or_else(|| unsupported(value))?;
                let start = self.layout.member_offset(value.ty(), index) as usize;
                self.write(member, offset + start, data)?;
            }
        } else {
            match self.address(value)? {
                (Some(symbol), addend) => data.pointers.push(Pointer { offset, symbol, addend }),
                (None, number) => data.bytes[offset..][..self.pointer_bytes as usize]
                    .copy_from_slice(&number.to_le_bytes()[..self.pointer_bytes as usize]),
            }
        }
        Ok(())
    }

    /// A constant address, as a symbol and a number of bytes.
    fn address(&mut self, value: Val) -> Result<(Option<u32>, i64)> {
        use Opcode::*;
        let integer = |value: Val| -> Result<i64> {
            Ok(sign_extend(
                value.as_int().ok_or_else(|| unsupported(value))?,
                value.ty().int_bits(),
            ))
        };
        match value.opcode() {
            None if value.is_variable() || value.is_function() => {
                Ok((Some(self.number(value)?), 0))
            }
            None if value.is_null() => Ok((None, 0)),
            None => Ok((None, integer(value)?)),
            Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr) => {
                self.address(value.operand(0))
            }
            Some(LLVMGetElementPtr) => {
                let (symbol, mut addend) = self.address(value.operand(0))?;
                for term in self.layout.address_terms(value) {
                    addend = addend.wrapping_add(match term {
                        AddressTerm::Bytes(bytes) => bytes as i64,
                        AddressTerm::Elements { index, bytes } => {
                            integer(index)?.wrapping_mul(bytes as i64)
                        }
                    });
                }
                Ok((symbol, addend))
            }
            Some(_) => Err(unsupported(value)),
        }
    }
}
