//! Every call that can be traced, with its number in a session's totals.

use coprthr_opencl_calls::EXPORTS;
use coprthr_opencl_calls::signature::Signature;
use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    OpenCl = 1,
    Stdcl = 2,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub api: Api,
    pub number: usize,
    pub signature: &'static Signature,
}

pub const COUNT: usize = EXPORTS.len() + crate::stdcl::CALLS.len();

pub fn all() -> impl Iterator<Item = Function> {
    (EXPORTS.iter().map(|(_, signature)| (Api::OpenCl, signature)))
        .chain(crate::stdcl::CALLS.iter().map(|signature| (Api::Stdcl, signature)))
        .enumerate()
        .map(|(number, (api, signature))| Function { api, number, signature })
}

pub fn named(name: &CStr) -> Option<Function> {
    static BY_NAME: LazyLock<HashMap<&CStr, Function>> =
        LazyLock::new(|| all().map(|function| (function.signature.name, function)).collect());
    BY_NAME.get(name).copied()
}

impl Function {
    /// As programs write it.
    pub fn name(&self) -> &'static str {
        match self.signature.name.to_str().unwrap_or_default() {
            "__stdcl_fork_with" => "clforka",
            "__stdcl_bound_kernel" => "clexec",
            "__stdcl_evaluate" | "__stdcl_container_copy" | "__stdcl_container_fetch" => "CLETE",
            "__stdcl_f_arg_global" => "clarg_set_global",
            "__stdcl_f_attach" => "clmattach",
            "__stdcl_f_detach" => "clmdetach",
            "clmctl_va" => "clmctl",
            name if name.starts_with("__stdcl_") && name.contains("_arg_") => "clarg_set",
            name => name,
        }
    }
}
