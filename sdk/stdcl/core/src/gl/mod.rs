//! OpenGL objects as STDCL memory: shared where the platform can, and copied where it cannot.

mod api;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::memory::{Block, Contents, Direction};
use crate::queue::{Completion, Kinds};
use api::Gl;
use coprthr_opencl_client::{create, enqueue};
use opencl_sys::{CL_MEM_READ_WRITE, cl_event};

#[derive(Clone, Copy, Debug)]
pub enum Object {
    Buffer(u32),
    Texture2d(Texture),
    Texture3d(Texture),
    Renderbuffer(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub name: u32,
    pub target: u32,
    pub level: i32,
}

/// Who gets to use the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    OpenCl,
    OpenGl,
}

impl Object {
    /// A block of the object's size, attached to the context.
    ///
    /// # Safety
    /// The object's GL context is current on this thread.
    pub unsafe fn wrap(self, context: &Context) -> Result<Block> {
        let [group] = context.groups() else {
            return Err(Error::invalid("a GL object needs a context on one platform"));
        };
        // SAFETY: the caller's promise.
        let (shape, bytes) = unsafe { Gl::current()?.describe(self) }?;
        let block = Block::new(bytes, shape)?;
        if !group.shares_gl {
            block.attach(context, Contents::Undefined)?;
            return Ok(block);
        }
        let (raw, flags) = (group.raw(), CL_MEM_READ_WRITE);
        // SAFETY: the OpenCL context was made from the GL context.
        let memory = unsafe {
            match self {
                Self::Buffer(name) => create!(clCreateFromGLBuffer(raw, flags, name)),
                Self::Renderbuffer(name) => create!(clCreateFromGLRenderbuffer(raw, flags, name)),
                Self::Texture2d(it) => {
                    create!(clCreateFromGLTexture2D(raw, flags, it.target, it.level, it.name))
                }
                Self::Texture3d(it) => {
                    create!(clCreateFromGLTexture3D(raw, flags, it.target, it.level, it.name))
                }
            }
        }?;
        block.state().adopt(context, vec![memory]);
        Ok(block)
    }

    /// Hands the object's contents to one side. The host copy of `block` is left alone.
    ///
    /// # Safety
    /// As for [`Self::wrap`], which made `block`.
    pub unsafe fn hand_to(
        self,
        side: Side,
        block: &Block,
        context: &Context,
        device: usize,
        completion: Completion,
    ) -> Result<cl_event> {
        let queue = context.queue(device)?;
        let (group, state) = (&context.groups()[queue.group], block.state());
        let extent = block.extent(&state, group)?;
        // SAFETY: the GL context is current, the lock keeps the memory object alive, and each
        // transfer through `staging` is waited for.
        unsafe {
            let gl = Gl::current()?;
            let event = if group.shares_gl && side == Side::OpenCl {
                gl.finish()?;
                enqueue!(queue, clEnqueueAcquireGLObjects(1, &extent.memory))?.into_raw()
            } else if group.shares_gl {
                enqueue!(queue, clEnqueueReleaseGLObjects(1, &extent.memory))?.into_raw()
            } else {
                if gl.describe(self)? != (extent.shape, extent.bytes) {
                    return Err(Error::invalid(
                        "the GL object has changed its size or format; wrap it again",
                    ));
                }
                let mut staging = vec![0; extent.bytes];
                let direction =
                    if side == Side::OpenCl { Direction::ToDevice } else { Direction::ToHost };
                if side == Side::OpenCl {
                    gl.copy(self, Direction::ToHost, &mut staging)?;
                }
                let event = extent.transfer(queue, direction, staging.as_mut_ptr())?;
                queue.finish()?;
                if side == Side::OpenGl {
                    gl.copy(self, Direction::ToDevice, &mut staging)?;
                }
                event
            };
            queue.complete(event, Kinds::Transfers, completion)
        }
    }
}
