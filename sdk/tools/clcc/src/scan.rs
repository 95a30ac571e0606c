//! Finds kernels without a compiler.

use coprthr_abi::spirv::Module;
use coprthr_compiler_client::statement::statements;
use regex_lite::Regex;

/// The functions that are declared `kernel` in so many words, or the entry points of SPIR-V.
pub fn kernel_names(text: &[u8]) -> Vec<String> {
    if let Ok(module) = Module::read(text) {
        return module.kernel_names();
    }
    let lines: Vec<_> =
        statements(text).filter(|line| line.directive().is_none()).map(|line| line.code).collect();
    let attributes = r"(?:\s*__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\))*\s*";
    let pattern = format!(
        r"\b(?:(?:__)?kernel\b{attributes}void|void\s+(?:__)?kernel)\b{attributes}(\w+)\s*\("
    );
    let pattern = Regex::new(&pattern).expect("the pattern is fixed");
    pattern.captures_iter(&lines.join("\n")).map(|found| found[1].into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_found_past_attributes_and_not_in_comments() {
        let text = b"/* kernel void no1(); \n */ __kernel void\na(int x) {} // kernel void no2();\n\
            #define K kernel void no3() \\\n kernel void no4()\n\
            kernel __attribute__((reqd_work_group_size(1, 2, 3))) void b() {} void __kernel c() {} void my_kernel(int);";
        assert_eq!(kernel_names(text), ["a", "b", "c"]);
    }
}
