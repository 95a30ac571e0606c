//! Intel's functions for sub-groups, which clang does not declare by itself.

use coprthr_builtins::PROTOTYPES;

pub fn declarations() -> String {
    let declare = |prototype: &str| {
        let needs =
            if prototype.contains("read_write") { "__opencl_c_read_write_images" } else { "1" };
        format!("#if {needs}\n__attribute__((overloadable)) {prototype};\n#endif\n")
    };
    let prototypes = PROTOTYPES.lines().filter(|prototype| prototype.contains(" intel_sub_group_"));
    let pragma = |state: &str| format!("#pragma OPENCL EXTENSION cl_khr_fp16 : {state}\n");
    [pragma("enable"), prototypes.map(declare).collect(), pragma("disable")].concat()
}
