//! Finds out a kernel's parameters: from its driver, and where that is not enough from its source.

use crate::error::{Result, check};
use crate::group::Group;
use crate::handle::{Handle, query, query_text};
use crate::memory::{Direction, Extent, Shape};
use crate::parameter::{Element, Parameter, Takes};
use crate::program::{Program, kernel_name};
use crate::queue::{Completion, Kinds, Queue};
use crate::{ffi, lock};
use coprthr_support::clmesg;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ptr;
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
    described: OnceLock<Vec<(String, Handle)>>,
    aliases: Mutex<BTreeMap<String, Takes>>,
}

/// The parameters of a kernel on one platform. Each is found when it is first needed.
#[derive(Debug)]
pub struct Signature {
    source: Option<Arc<Source>>,
    parameters: Vec<OnceLock<Parameter>>,
}

impl Signature {
    /// # Safety
    /// `kernel` is alive.
    pub unsafe fn new(kernel: cl_kernel, source: Option<Arc<Source>>) -> Self {
        // SAFETY: `query` gives the room that it states.
        let count = query::<cl_uint>("clGetKernelInfo", |room, value, size| unsafe {
            ffi::clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, room, value, size)
        });
        let count = count.unwrap_or_default().first().copied().unwrap_or(0);
        Self { source, parameters: vec![OnceLock::new(); count as usize] }
    }

    /// # Safety
    /// `kernel` is the one that it was made for, in `group`.
    #[inline]
    pub unsafe fn parameter(
        &self,
        group: &Group,
        kernel: cl_kernel,
        index: u32,
    ) -> Option<&Parameter> {
        // SAFETY: the caller's promise.
        let find = || unsafe { self.find(group, kernel, index) };
        Some(self.parameters.get(index as usize)?.get_or_init(find))
    }

    unsafe fn find(&self, group: &Group, kernel: cl_kernel, index: u32) -> Parameter {
        let unknown =
            Parameter { takes: Takes::Unknown, type_name: String::new(), is_read_only: false };
        if !group.has_opencl_1_2 {
            return unknown;
        }
        // SAFETY: the caller's kernel is alive, and so are the source's.
        let found = unsafe {
            describe(kernel, index).or_else(|| {
                let (source, name) = (self.source.as_ref()?, kernel_name(kernel));
                let build = || source.build(group, "").and_then(|program| program.kernels());
                let kernels = source.described.get_or_init(|| build().unwrap_or_default());
                describe(kernels.iter().find(|(other, _)| *other == name)?.1.raw(), index)
            })
        };
        match (found, &self.source) {
            (Some(found @ Parameter { takes: Takes::Alias, .. }), Some(source)) => {
                Parameter { takes: source.resolve(group, &found.type_name), ..found }
            }
            (found, _) => found.unwrap_or(unknown),
        }
    }
}

/// # Safety
/// `kernel` is alive, and its driver has OpenCL 1.2.
unsafe fn describe(kernel: cl_kernel, index: u32) -> Option<Parameter> {
    let ask = |what| {
        // SAFETY: the queries give the room that they state.
        move |room, value, size| unsafe {
            ffi::clGetKernelArgInfo(kernel, index, what, room, value, size)
        }
    };
    let space = query::<cl_uint>("clGetKernelArgInfo", ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    let (space, type_name) = (*space.ok()?.first()?, query_text(ask(CL_KERNEL_ARG_TYPE_NAME)));
    let takes = match space {
        _ if type_name.is_empty() => return None,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Takes::Local,
        CL_KERNEL_ARG_ADDRESS_PRIVATE => Takes::named(&type_name),
        _ => Takes::Object,
    };
    let qualifiers = query::<cl_bitfield>("clGetKernelArgInfo", ask(CL_KERNEL_ARG_TYPE_QUALIFIER));
    let is_const = |bits: &cl_bitfield| bits & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    let is_read_only = qualifiers.unwrap_or_default().iter().any(is_const);
    Some(Parameter { takes, type_name, is_read_only })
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
        let queue = Queue::new(group, 0, group.devices[0])?;
        let (bytes, host) = (size_of_val(&facts), facts.as_mut_ptr().cast());
        // SAFETY: the kernel takes one buffer and stays within it, and the transfer is waited for.
        unsafe {
            let buffer = Shape::Buffer.create(group, CL_MEM_COPY_HOST_PTR, bytes, host)?;
            let (kernel, memory) = (kernel.raw(), buffer.raw());
            let status =
                ffi::clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const memory).cast());
            check("clSetKernelArg", status)?;
            let (none, no_event) = (ptr::null(), ptr::null_mut());
            let status = ffi::clEnqueueNDRangeKernel(
                queue.raw(),
                kernel,
                1,
                none,
                &1,
                none,
                0,
                ptr::null(),
                no_event,
            );
            check("clEnqueueNDRangeKernel", status)?;
            let extent = Extent { memory, shape: Shape::Buffer, bytes };
            let event = extent.transfer(&queue, Direction::ToHost, host)?;
            queue.complete(event, Kinds::Transfers, Completion::Wait)?;
        }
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
