//! What COPRTHR's own compiler predefines, in OpenCL C and in plain C.

const SCALARS: &str = "char uchar short ushort int uint long ulong float double";

/// The scalar types' names, each followed by each of `widths`.
pub fn type_names(widths: &[&str]) -> Vec<String> {
    let of = |scalar| widths.iter().map(move |width| format!("{scalar}{width}"));
    SCALARS.split(' ').flat_map(of).collect()
}

/// For sources that were written for this SDK.
pub fn prelude() -> String {
    let maker = |name: String| {
        format!(
            "#define __builtin_vector_{name}(...) (({name})(__VA_ARGS__))\n\
             #define vector_{name} __builtin_vector_{name}\n"
        )
    };
    let makers = String::from_iter(type_names(&["2", "4", "8"]).into_iter().map(maker));
    "#define __coprthr_device__ 1\n#define __STDCL_KERNEL_VERSION__ 020000\n".to_owned() + &makers
}
