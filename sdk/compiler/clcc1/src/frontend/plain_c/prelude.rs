//! What stands before a plain C source: those parts of OpenCL and of the C library that it wants.

use super::names::Names;
use crate::frontend::sdk;
use coprthr_abi::request::EXTENSIONS;
use coprthr_builtins::PROTOTYPES;

const KEYWORDS: &str = include_str!("../../../dialect/plain_c.h");
const C_LIBRARY: &str = include_str!("../../../dialect/c_library.h");

/// Functions of `<math.h>` that are built-ins too, with their number of parameters.
const C_MATHS: [(usize, &str); 3] = [
    (
        1,
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    (2, "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    (3, "fma"),
];

/// Other built-ins that the C library declares with the same parameters, and its declarations.
const LEFT_TO_LIBC: [(&str, &str); 9] = [
    ("int isinf(double ", "int isinf(double) __asm__(\"_Z5isinfd\");"),
    ("int isnan(double ", "int isnan(double) __asm__(\"_Z5isnand\");"),
    ("double lgamma_r(double ", "double lgamma_r(double, int *);"),
    ("uint abs(int ", "int abs(int) __asm__(\"_Z3absi\");"),
    ("int ilogb(double ", "int ilogb(double);"),
    ("double ldexp(double ", "double ldexp(double, int);"),
    ("double frexp(double ", "double frexp(double, int *);"),
    ("double modf(double ", "double modf(double, double *);"),
    ("double remquo(double ", "double remquo(double, double, int *);"),
];

/// C has one address space, so of the overloads that differ in nothing else the private one stays.
const FOREIGN: [&str; 8] =
    ["__global", "__local", "__constant", "__generic", "image", "sampler_t", "atomic_", "memory_"];

/// Parts of the names of the extensions that only OpenCL C has.
const FOREIGN_EXTENSIONS: [&str; 6] =
    ["image", "intel", "bit_ops", "dot_product", "clock", "cl_ext_"];

const INTEGERS: [&str; 11] = [
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
];
const REALS: [&str; 3] = ["_Float16", "float", "double"];
const OVERLOAD: &str = "static inline __attribute__((overloadable))";

/// `base` includes clang's header of OpenCL C's types.
pub fn text(base: &str, names: &Names, is_for_sdk: bool) -> String {
    // Under another name, ours neither clashes with the program's nor goes missing in these headers.
    let mut text =
        String::from_iter(names.own().map(|name| format!("#define {name} __hidden_{name}\n")));
    text += KEYWORDS;
    let extensions =
        EXTENSIONS.iter().filter(|name| !FOREIGN_EXTENSIONS.iter().any(|part| name.contains(part)));
    text.extend(extensions.map(|name| format!("#define {name} 1\n")));
    text += base;
    text += &built_ins(names);
    text += &conversions(names);
    let is_needed = |line: &&str| {
        let name = line.rsplit_once(" // ").map(|(_, name)| name);
        name.is_none_or(|name| names.wants(name) && !names.is_declared_beside(name))
    };
    text.extend(
        C_LIBRARY
            .split_terminator('\n')
            .map(str::trim_end)
            .filter(is_needed)
            .flat_map(|line| [line, "\n"]),
    );
    if is_for_sdk {
        text += &sdk::prelude();
    }
    text.extend(names.own().map(|name| format!("#undef {name}\n")));
    text
}

/// Whether a function of the program's own has a built-in's name.
pub fn hides_built_ins(names: &Names) -> bool {
    let beside = names.with_functions_as_overloads();
    PROTOTYPES.lines().map(name_in).any(|name| beside.wants(name) && !names.wants(name))
}

fn name_in(prototype: &str) -> &str {
    let head = prototype.split('(').next().unwrap_or_default();
    head.rsplit([' ', '*']).next().unwrap_or_default()
}

fn c_maths() -> impl Iterator<Item = (usize, &'static str)> {
    C_MATHS.iter().flat_map(|&(count, names)| names.split(' ').map(move |name| (count, name)))
}

fn built_ins(names: &Names) -> String {
    // C allows one overload without the attribute, so these agree with a later `<math.h>`.
    let mut text = String::new();
    let mut taken = Vec::from_iter(LEFT_TO_LIBC.map(|(start, _)| start.to_owned()));
    for (count, name) in c_maths() {
        for (ty, suffix) in [("double", ""), ("float", "f")] {
            let parameters = vec![ty; count].join(", ");
            let symbol = format!("_Z{}{name}{}", name.len(), ty[..1].repeat(count));
            if names.wants(&format!("{name}{suffix}")) {
                text += &format!("{ty} {name}{suffix}({parameters}) __asm__(\"{symbol}\");\n");
            }
        }
        taken.push(format!("double {name}(double "));
    }
    let wanted = LEFT_TO_LIBC.iter().filter(|(start, _)| names.wants(name_in(start)));
    text.extend(wanted.map(|(_, declaration)| format!("{declaration}\n")));
    for prototype in PROTOTYPES.lines().filter(|prototype| names.wants(name_in(prototype))) {
        let (_, parameters) = prototype.split_once('(').unwrap_or_default();
        if !FOREIGN.iter().any(|word| parameters.contains(word))
            && !taken.iter().any(|start| prototype.starts_with(start))
        {
            text += &format!("__attribute__((overloadable)) {prototype};\n");
        }
    }
    text
}

/// Overloads for the scalars that the built-ins lack, which convert their arguments as C does.
fn conversions(names: &Names) -> String {
    let all = [&INTEGERS[..], &REALS].concat();
    let mut text = String::new();
    for (count, name) in c_maths().filter(|(_, name)| names.wants(name)) {
        let types = if count < 3 { &all[..] } else { &["int", "float", "double"] };
        for types in combinations(types, count) {
            let widest = REALS.into_iter().rev().find(|real| types.contains(real));
            let common = widest.unwrap_or("double");
            if types.iter().any(|&ty| ty != common) {
                let converted = Vec::from_iter((0..count).map(|at| format!("({common})a{at}")));
                text +=
                    &overload(common, name, &types, &format!("{name}({})", converted.join(", ")));
            }
        }
    }
    if names.wants("ldexp") {
        text.extend(
            INTEGERS.map(|ty| overload("double", "ldexp", &[ty, "int"], "ldexp((double)a0, a1)")),
        );
    }
    for (name, test) in [("min", "<"), ("max", ">")] {
        // A program's overloads of these two are likely to be the same ones.
        if !names.wants(name) || names.is_declared_beside(name) {
            continue;
        }
        for types in combinations(&all, 2) {
            let [first, second] = [types[0], types[1]];
            if first != second || first.ends_with("long long") || first == "signed char" {
                let common = format!("__typeof__(({first})0 + ({second})0)");
                text += &overload(&common, name, &types, &format!("a0 {test} a1 ? a0 : a1"));
            }
        }
    }
    text
}

fn combinations<'a>(types: &[&'a str], count: usize) -> Vec<Vec<&'a str>> {
    (0..count).fold(vec![vec![]], |starts, _| {
        let longer = |start: &Vec<&'a str>| {
            Vec::from_iter(types.iter().map(|&ty| [start, &[ty][..]].concat()))
        };
        starts.iter().flat_map(longer).collect()
    })
}

fn overload(result: &str, name: &str, types: &[&str], value: &str) -> String {
    let parameters = Vec::from_iter(types.iter().enumerate().map(|(at, ty)| format!("{ty} a{at}")));
    format!("{OVERLOAD} {result} {name}({}) {{ return {value}; }}\n", parameters.join(", "))
}
