//! What is particular to the C back end. The other tests run their kernels through it too.

use crate::support::{Program, buffer, line, request, send};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::call::{PRINTF_IMPORT, TRAP_IMPORT};
use coprthr_abi::portable::{C_FLAGS, Coprocessor, PortableC};
use coprthr_abi::request::{Action, Dialect, Request, Source};
use libloading::Library;
use std::path::Path;
use std::process::Command;

/// The device's library, for one thread. It prints and traps through the loader.
const LIBRARY: &str = "
u32 __coprthr_cas32(void *p, u32 old, u32 new) { return __sync_val_compare_and_swap((u32 *)p, old, new); }
u64 __coprthr_cas64(void *p, u64 old, u64 new) { return __sync_val_compare_and_swap((u64 *)p, old, new); }
void __coprthr_fence(void) {}
void __coprthr_pause(void) {}
void __coprthr_trap(void) { ((void (*)(void))TRAP)(); }
u64 __coprthr_cycles(void) { return 0; }
long double cbrtl(long double);
double cbrt(double x) { return cbrtl(x); } /* glibc's misses OpenCL's bound. */
int __coprthr_printf(void *sink, void *format, void *cells, uintptr_t count) {
  return ((int (*)(void *, void *, void *, uintptr_t))PRINTF)(sink, format, cells, count);
}";

/// Undefined behaviour, a misaligned access included, ends the test.
const STRICT: &str = "-Wall -Wno-unused -Werror -funsigned-char -fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error";

pub fn translate(request: &Request, core: Coprocessor) -> PortableC {
    let action = Box::new(request.action.clone());
    let action = Action::Translate { core, headers: vec![], action };
    let response = send(&Request { action, ..request.clone() });
    let Some(ProgramBinary::PortableC(program)) = response.binary else {
        panic!("the translation failed:\n{}", response.log)
    };
    program
}

/// Builds the C for this machine.
pub fn load(program: &PortableC) -> Library {
    let folder = tempfile::tempdir().unwrap();
    let [printf, trap] = [PRINTF_IMPORT, TRAP_IMPORT]
        .map(|name| coprthr_runtime_image::runtime_import(name).unwrap());
    let flags = format!(
        "{STRICT} -O1 -shared -fPIC -Wl,-Bsymbolic -DPRINTF={printf}u -DTRAP={trap}u -o kernels.so -lm"
    );
    compile("cc", &(program.source.clone() + LIBRARY), &flags, folder.path());
    // SAFETY: the library has no initialiser.
    unsafe { Library::new(folder.path().join("kernels.so")) }.unwrap()
}

fn compile(compiler: &str, source: &str, flags: &str, folder: &Path) {
    std::fs::write(folder.join("kernels.c"), source).unwrap();
    let mut command = Command::new(compiler);
    command.args(C_FLAGS).arg("kernels.c").args(flags.split(' ')).current_dir(folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Runs `out[i] = expression` of `x`, `y` and `z` on edge values, natively and through C.
fn agree(ty: &str, expressions: &[&str]) {
    let edges = [0, 1, 2, 7, 31, 64, 0x7f, 0x80, 0x7fff, 0x8000, 0x7fff_ffff, 0x8000_0000];
    let edges = edges.into_iter().chain([i64::MAX, 0x1234_5678_9abc_def1]);
    let mut input: Vec<i64> = edges.flat_map(|edge| [edge, !edge]).collect();
    let (n, count) = (input.len(), expressions.len());
    let stores: String = expressions.iter().map(|value| format!("*out++ = {value};\n")).collect();
    let request = request(&format!(
        "kernel void k(global long *out, global long *in) {{ int i = get_global_id(0); out += {count} * i;
         {ty} x = in[i % {n}], y = in[i / {n}], z = in[i % 11]; {stores} }}"
    ));
    let programs = [Program::build_all(&request).remove(0), Program::build_through_c(&request)];
    let [native, through_c] = programs.map(|program| {
        let mut out = vec![0i64; n * n * count];
        program.run("k", line(n * n, n), &mut [buffer(&mut out), buffer(&mut input)]);
        out
    });
    for (at, (native, through_c)) in native.iter().zip(&through_c).enumerate() {
        let (x, y) = (input[at / count % n], input[at / count / n]);
        assert_eq!(native, through_c, "{ty} {} of {x} and {y}", expressions[at % count]);
    }
}

#[test]
fn integer_operations_agree_with_native_code_at_every_width() {
    let operations = "x << y; x >> y; y && y != -1 ? x / y : 0; y && y != -1 ? x % y : 0; x < y; abs(x); abs_diff(x, y); \
        add_sat(x, y); sub_sat(x, y); hadd(x, y); mul_hi(x, y); mad_sat(x, y, z); rotate(x, y); clz(x); popcount(x); \
        min(x, y); max(x, z); convert_char_sat(x); as_int((float)x); as_long((double)x); convert_int_sat((float)x)";
    for ty in ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"] {
        agree(ty, &Vec::from_iter(operations.split("; ")));
    }
}

#[test]
fn integers_of_odd_and_great_widths_agree_too() {
    let wide = |ty: &str, operation: &str| {
        format!(
            "({{ {ty} a = ({ty})x * z, b = ({ty})(y | 2) & ~({ty})1; (long)(({operation}) >> 9); }})"
        )
    };
    let operations =
        ["a + b", "a - b", "a * b >> 11", "a / b", "a % b", "a < b ? a : b", "a >> (y & 15)"];
    for ty in ["_BitInt(24)", "unsigned _BitInt(40)", "_BitInt(100)", "unsigned _BitInt(128)"] {
        let expressions = operations.map(|operation| wide(ty, operation));
        agree("long", &expressions.each_ref().map(String::as_str));
    }
}

#[test]
fn packed_data_and_small_atomics_need_no_alignment() {
    let source = "typedef struct __attribute__((packed)) { char tag; float f; long l; short s; } P;
        void k(P *p, unsigned char *bytes) { p[1] = p[0]; p[1].f *= 2; p[1].l += p->s; __sync_fetch_and_add(bytes + 1, 200); }";
    let mut request = request(source);
    request.options.dialect = Dialect::PlainC;
    let record =
        |f: f32, l: i64| [&[7][..], &f.to_le_bytes(), &l.to_le_bytes(), &[0xff; 2]].concat();
    let (mut records, mut word) = ([record(1.5, 1 << 40), vec![0; 15]].concat(), [0x0403_6401u32]);
    let args = &mut [buffer(&mut records), buffer(&mut word)];
    Program::build_through_c(&request).run("k", line(1, 1), args);
    assert_eq!((&records[15..], word), (&record(3.0, (1 << 40) - 1)[..], [0x0403_2c01]));
}

#[test]
fn a_device_adds_headers_and_functions_and_gets_strict_c99_for_its_pointer_size() {
    let header = Source { name: "extras.h".into(), text: "int core_number(void);".into() };
    let source = r#"#include <extras.h>
        constant float table[] = {1, 2}; constant float *constant second = table + 1;
        kernel void k(global float *p, long n) { p[core_number() + __COPRTHR__] = sin(*second * mul_hi(n, n)); printf("%d", 1); }"#;
    let request = request(source);
    let action = Action::Translate {
        core: Coprocessor::Epiphany,
        headers: vec![header],
        action: Box::new(request.action.clone()),
    };
    let response = send(&Request { action, ..request });
    let Some(ProgramBinary::PortableC(program)) = response.binary else {
        panic!("{}", response.log)
    };
    assert_eq!(program.imports, ["core_number"]);
    assert_eq!(program.kernels[0].args.iter().map(|arg| arg.bytes).collect::<Vec<_>>(), [4, 8]);
    assert!(program.kernels[0].may_block);
    let flags = "--target=armv7-none-eabi -ffreestanding -pedantic-errors -c";
    let clang = option_env!("COPRTHR_CFG_CLANG").unwrap_or("clang-19");
    compile(clang, &program.source, flags, tempfile::tempdir().unwrap().path());
}
