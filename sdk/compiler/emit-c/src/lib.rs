//! Prints scalar code as C99, for the vendor's compiler of a co-processor.
//!
//! Integers and addresses live zero-extended in unsigned variables, where C's arithmetic wraps.
//! Every operation that C leaves undefined for some operands is guarded.

#![forbid(unsafe_code)]

mod arithmetic;
mod function;
mod integer;
mod memory;

use coprthr_abi::portable::entry_name;
use coprthr_ir::passes::{FloatSupport, specialise};
use coprthr_ir::program::{Data, Symbol};
use coprthr_ir::{Arith, Function, Scalar, Type};
use function::Printer;

/// Why a program cannot be written in C.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{}' on an integer of more than 64 bits cannot be compiled for this device", .0.name())]
    WideInteger(Arith),
    #[error("this device has no atomics of more than 64 bits")]
    WideAtomic,
}

type Result<T> = std::result::Result<T, Error>;

/// One file with a public function for each of `entries`.
pub fn print_program(
    symbols: &[Symbol],
    entries: &[Function],
    pointer_bytes: u32,
) -> Result<String> {
    let mut unit = Unit { symbols, prototypes: vec![], widest: 0 };
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for (number, symbol) in symbols.iter().enumerate() {
        match symbol {
            Symbol::Data(data) => {
                let (members, values) = data_members(data, pointer_bytes as usize);
                let head = format!("static {}", if data.writable { "" } else { "const " });
                declarations += &format!(
                    "{head}struct __attribute__((packed, aligned({}))) s{number} {{ {members}}} s{number};\n",
                    data.align
                );
                definitions += &format!("{head}struct s{number} s{number} = {{{values}}};\n");
            }
            Symbol::Function { body, parameters, result } => {
                let head =
                    format!("static {}", signature(&format!("s{number}"), parameters, *result));
                declarations += &format!("{head};\n");
                let body = specialise(body.clone(), FloatSupport::default());
                definitions += &Printer::new(&mut unit, &body).define(&head, *result)?;
            }
            Symbol::Import { name, .. } => {
                declarations += &format!("extern char s{number}[] SYMBOL({name:?});\n");
            }
        }
    }
    for (number, entry) in entries.iter().enumerate() {
        let head = signature(&entry_name(number), &[Type::PTR; 4], Type::VOID);
        definitions += &Printer::new(&mut unit, entry).define(&head, Type::VOID)?;
    }

    let mut text = String::from(include_str!("prelude.h"));
    text += &format!(
        "typedef char has_the_right_pointers[sizeof(void *) == {pointer_bytes} ? 1 : -1];\n"
    );
    if unit.widest > 64 {
        text += &format!("#define WORDS {}\n{}", unit.widest.div_ceil(32), include_str!("wide.h"));
    }
    // Prototypes come first: Clang takes the kind of a symbol from its first declaration.
    for (number, prototype) in unit.prototypes.iter().enumerate() {
        text += &prototype.replacen(NAME_HERE, &format!("call{number}"), 1);
    }
    Ok(text + &declarations + &definitions)
}

const NAME_HERE: &str = "@";

struct Unit<'a> {
    symbols: &'a [Symbol],
    /// One for each import and each way in which it is called.
    prototypes: Vec<String>,
    /// Bits of the widest integer so far.
    widest: u32,
}

impl Unit<'_> {
    /// The C name under which an import has this type, which has [`NAME_HERE`] for the name.
    fn prototype(&mut self, import: &str, declarator: &str) -> String {
        let prototype = format!("{declarator} SYMBOL({import:?});\n");
        let known = self.prototypes.iter().position(|known| *known == prototype);
        let number = known.unwrap_or_else(|| {
            self.prototypes.push(prototype);
            self.prototypes.len() - 1
        });
        format!("call{number}")
    }
}

/// The type of a parameter or result.
fn passed_as(ty: Type) -> &'static str {
    match ty.scalar {
        Scalar::Void => "void",
        Scalar::Int(bits) => integer::Int(bits.into()).c_type(),
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::Ptr => "void *",
    }
}

fn signature(name: &str, parameters: &[Type], result: Type) -> String {
    let named = parameters.iter().enumerate().map(|(at, &ty)| format!("{} a{at}", passed_as(ty)));
    let list = if parameters.is_empty() { "void".into() } else { Vec::from_iter(named).join(", ") };
    format!("{} {name}({list})", passed_as(result))
}

/// A struct's members and their values: runs of bytes with addresses between them.
fn data_members(data: &Data, pointer_bytes: usize) -> (String, String) {
    let (mut members, mut values) = (String::new(), String::new());
    let mut done = 0;
    for pointer in data.pointers.iter().map(Some).chain([None]) {
        let bytes = &data.bytes[done..pointer.map_or(data.bytes.len(), |pointer| pointer.offset)];
        if !bytes.is_empty() || data.bytes.is_empty() {
            members += &format!("u8 bytes{done}[{}]; ", bytes.len().max(1));
            let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            let line = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte},")).collect();
            let lines: Vec<String> = bytes[..used].chunks(32).map(line).collect();
            values += &format!("{{{}}},\n", if used == 0 { "0".into() } else { lines.join("\n") });
        }
        if let Some(pointer) = pointer {
            members += &format!("uintptr_t address{}; ", pointer.offset);
            values +=
                &format!("(uintptr_t)&s{} + (uintptr_t){},\n", pointer.symbol, pointer.addend);
            done = pointer.offset + pointer_bytes;
        }
    }
    (members, values)
}
