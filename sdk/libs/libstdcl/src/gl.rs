//! `clglmalloc` and `clglmsync`.

use crate::context::Cp;
use crate::errors::or_null;
use crate::flags;
use crate::memory::Allocation;
use opencl_sys::cl_event;
use std::ffi::{c_int, c_uint, c_void};
use stdcl::Error;
use stdcl::gl::{Object, Side, Texture};

const CLBUF: c_int = 0x10_0000;
const GLBUF: c_int = 0x20_0000;
const GLTEX2D: c_int = 0x200_0000;
const GLTEX3D: c_int = 0x400_0000;
const GLRBUF: c_int = 0x800_0000;

#[unsafe(no_mangle)]
unsafe extern "C" fn clglmalloc(
    cp: Cp<'_>,
    name: u32,
    target: u32,
    level: i32,
    flags: c_int,
) -> *mut c_void {
    or_null("clglmalloc", || {
        let texture = Texture { name, target, level };
        let object = match flags & (GLBUF | GLTEX2D | GLTEX3D | GLRBUF | flags::MEM_DETACHED) {
            GLBUF => Object::Buffer(name),
            GLTEX2D => Object::Texture2d(texture),
            GLTEX3D => Object::Texture3d(texture),
            GLRBUF => Object::Renderbuffer(name),
            _ => {
                return Err(Error::invalid(
                    "give one of CL_MEM_GLBUF, GLTEX2D, GLTEX3D and GLRBUF, and not CL_MEM_DETACHED",
                ));
            }
        };
        // SAFETY: the program's GL context is current.
        let block = unsafe { object.wrap(cp.get()?) }?;
        Ok(Allocation { block, gl: Some(object) }.register())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clglmsync(
    cp: Cp<'_>,
    device: c_uint,
    pointer: *mut c_void,
    flags: c_int,
) -> cl_event {
    or_null("clglmsync", || {
        let found = Allocation::around(pointer)?;
        let object = found.gl.ok_or_else(|| Error::invalid("the memory is not from clglmalloc"))?;
        let side = match flags & (CLBUF | GLBUF) {
            0 => return Err(Error::invalid("give CL_MEM_CLBUF or CL_MEM_GLBUF")),
            GLBUF => Side::OpenGl,
            _ => Side::OpenCl,
        };
        // SAFETY: the program's GL context is current.
        unsafe {
            object.hand_to(
                side,
                &found.block,
                cp.get()?,
                device as usize,
                flags::transfer_completion(flags),
            )
        }
    })
}
