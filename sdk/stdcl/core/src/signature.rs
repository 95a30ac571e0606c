//! Finds out a kernel's parameters: from its driver, and where that is not enough from its source.

use crate::error::Result;
use crate::group::Group;
use crate::parameter::{Element, Parameter, Takes};
use crate::program::Program;
use coprthr_opencl_client::Kernel;
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

/// Reports the class, the size and the element of the type `stdcl_probed`, and builds whatever that
/// is. Every current OpenCL compiler is a clang, and has these built-ins.
const PROBE: &str = "
#define STDCL_IS(type) __builtin_types_compatible_p(stdcl_probed, type)
#define STDCL_OF(type) \\
    (STDCL_IS(type##2) | STDCL_IS(type##3) | STDCL_IS(type##4) | STDCL_IS(type##8) | STDCL_IS(type##16))
#define STDCL_SIZE(type) (STDCL_OF(type) | STDCL_OF(u##type)) * sizeof(type)
__kernel void stdcl_probe(__global int* stdcl_facts)
{
    stdcl_facts[0] = __builtin_classify_type(*(stdcl_probed*)0);
    stdcl_facts[1] = sizeof(stdcl_probed);
    stdcl_facts[2] = STDCL_SIZE(char) + STDCL_SIZE(short) + STDCL_SIZE(int) + STDCL_SIZE(long);
    stdcl_facts[3] = STDCL_OF(float) * 4;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
    stdcl_facts[3] += STDCL_OF(double) * 8;
#endif
}
";

/// How a program can be built again on one platform, to ask its compiler.
#[derive(Debug)]
pub struct Source {
    text: Vec<u8>,
    options: String,
    /// Its kernels as built from the source, which a driver describes though it will not a binary's.
    described: OnceLock<Vec<(String, Kernel)>>,
    aliases: Mutex<BTreeMap<String, Takes>>,
}

/// The parameters of a kernel on one platform. Each is found when it is first needed.
#[derive(Debug)]
pub struct Signature {
    source: Option<Arc<Source>>,
    parameters: Vec<OnceLock<Parameter>>,
}

impl Signature {
    pub fn new(kernel: &Kernel, source: Option<Arc<Source>>) -> Self {
        let count: cl_uint = kernel.info(CL_KERNEL_NUM_ARGS).value();
        Self { source, parameters: vec![OnceLock::new(); count as usize] }
    }

    /// `kernel` is the one that it was made for, in `group`.
    #[inline]
    pub fn parameter(&self, group: &Group, kernel: &Kernel, index: u32) -> Option<&Parameter> {
        Some(self.parameters.get(index as usize)?.get_or_init(|| self.find(group, kernel, index)))
    }

    fn find(&self, group: &Group, kernel: &Kernel, index: u32) -> Parameter {
        let unknown = Parameter {
            name: String::new(),
            takes: Takes::Unknown,
            type_name: String::new(),
            is_read_only: false,
        };
        if !group.has_opencl_1_2 {
            return unknown;
        }
        let found = describe(kernel, index).or_else(|| {
            let (source, name) = (self.source.as_ref()?, kernel.name());
            let build = || source.build(group, "").and_then(|program| program.kernels());
            let kernels = source.described.get_or_init(|| build().unwrap_or_default());
            describe(&kernels.iter().find(|(other, _)| *other == name)?.1, index)
        });
        match (found, &self.source) {
            (Some(found @ Parameter { takes: Takes::Alias, .. }), Some(source)) => {
                Parameter { takes: source.resolve(group, &found.type_name), ..found }
            }
            (found, _) => found.unwrap_or(unknown),
        }
    }
}

/// The kernel's driver must have OpenCL 1.2.
fn describe(kernel: &Kernel, index: u32) -> Option<Parameter> {
    let ask = |what| kernel.parameter_info(index, what);
    let space: cl_uint = *ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER).values().ok()?.first()?;
    let type_name = ask(CL_KERNEL_ARG_TYPE_NAME).text();
    let takes = match space {
        _ if type_name.is_empty() => return None,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Takes::Local,
        CL_KERNEL_ARG_ADDRESS_PRIVATE => Takes::named(&type_name),
        _ => Takes::Object,
    };
    let qualifiers: cl_bitfield = ask(CL_KERNEL_ARG_TYPE_QUALIFIER).value();
    let is_read_only = qualifiers & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Some(Parameter { name: ask(CL_KERNEL_ARG_NAME).text(), takes, type_name, is_read_only })
}

impl Source {
    pub fn new(text: &[u8], options: String) -> Arc<Self> {
        let (described, aliases) = Default::default();
        Arc::new(Self { text: text.into(), options, described, aliases })
    }

    pub fn build_as(&self, group: &Group, name: &str) -> Result<Program> {
        Program::from_source(group, name, &self.text, &self.options)
    }

    fn build(&self, group: &Group, addition: &str) -> Result<Program> {
        let text = [&self.text, addition.as_bytes()].concat();
        Program::from_source(group, "<types>", &text, &format!("{} -w", self.options))
    }

    /// Drivers report a `typedef` by its own name, and only the compiler knows what it stands for.
    fn resolve(&self, group: &Group, alias: &str) -> Takes {
        *lock(&self.aliases).entry(alias.into()).or_insert_with(|| {
            self.probe(group, alias).unwrap_or_else(|error| {
                clmesg!(Info, "what `{alias}` stands for is not known: {error}");
                Takes::Alias
            })
        })
    }

    fn probe(&self, group: &Group, alias: &str) -> Result<Takes> {
        let program = self.build(group, &format!("\n\ntypedef {alias} stdcl_probed;{PROBE}"))?;
        let (kernel, mut facts) = (program.kernel(c"stdcl_probe")?, [0i32; 4]);
        // The program's own queue may be held up by something that it has yet to do.
        let queue = group.handle.queue(*group.devices[0], false)?;
        let buffer = group.handle.buffer_from(&facts)?;
        // SAFETY: the kernel is ours alone, takes one buffer, and stays within it.
        unsafe {
            kernel.set_object(0, buffer.raw())?;
            queue.launch(&kernel, [&[], &[1], &[]], None)?;
        }
        queue.read(&buffer, &mut facts)?;
        // The classes are GCC's.
        Ok(match facts.map(|fact| fact as usize) {
            [1..=4, size @ 1..=8, ..] => Takes::Number(Element::Integer(size)),
            [8, size, ..] => Takes::Number(Element::Real(size)),
            [12 | 13, ..] => Takes::Struct,
            [.., size @ 1..=8, _] => Takes::Vector(Element::Integer(size)),
            [.., size @ 1..=8] => Takes::Vector(Element::Real(size)),
            _ => Takes::Unknown,
        })
    }
}
