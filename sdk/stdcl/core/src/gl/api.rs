//! The OpenGL calls that measure and copy an object. They are looked up in the GL that the
//! program has loaded, so libstdcl depends on none, and they leave its bindings as they were.

use super::{Object, Texture};
use crate::error::{Error, Result};
use crate::memory::{Direction, Image, Shape};
use libloading::Library;
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

const ARRAY_BUFFER: u32 = 0x8892;
const ARRAY_BUFFER_BINDING: u32 = 0x8894;
const BUFFER_SIZE: u32 = 0x8764;
const RENDERBUFFER: u32 = 0x8D41;
const RENDERBUFFER_BINDING: u32 = 0x8CA7;
/// Width, height and internal format.
const RENDERBUFFER_FACTS: [u32; 3] = [0x8D42, 0x8D43, 0x8D44];
/// Width, height, depth and internal format.
const TEXTURE_FACTS: [u32; 4] = [0x1000, 0x1001, 0x8071, 0x1003];
const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_3D: u32 = 0x806F;
const TEXTURE_MAX_LEVEL: u32 = 0x813D;
/// The pixel buffer targets for packing and unpacking, each with the query for its binding.
const PIXEL_BUFFERS: [(u32, u32); 2] = [(0x88EB, 0x88ED), (0x88EC, 0x88EF)];
/// What makes pixels tightly packed. For unpacking and then packing: swap bytes, row length,
/// skip rows, skip pixels, alignment, skip images and image height.
#[rustfmt::skip]
const TIGHT_PIXELS: [(u32, i32); 14] = [
    (0x0CF0, 0), (0x0CF2, 0), (0x0CF3, 0), (0x0CF4, 0), (0x0CF5, 1), (0x806D, 0), (0x806E, 0),
    (0x0D00, 0), (0x0D02, 0), (0x0D03, 0), (0x0D04, 0), (0x0D05, 1), (0x806B, 0), (0x806C, 0),
];

/// For each channel type: OpenCL's name, GL's, whether it is an integer, and the internal
/// formats with one, two and four channels.
const FORMATS: [(cl_channel_type, u32, bool, [u32; 3]); 10] = [
    (CL_UNORM_INT8, 0x1401, false, [0x8229, 0x822B, 0x8058]),
    (CL_UNORM_INT16, 0x1403, false, [0x822A, 0x822C, 0x805B]),
    (CL_HALF_FLOAT, 0x140B, false, [0x822D, 0x822F, 0x881A]),
    (CL_FLOAT, 0x1406, false, [0x822E, 0x8230, 0x8814]),
    (CL_SIGNED_INT8, 0x1400, true, [0x8231, 0x8237, 0x8D8E]),
    (CL_UNSIGNED_INT8, 0x1401, true, [0x8232, 0x8238, 0x8D7C]),
    (CL_SIGNED_INT16, 0x1402, true, [0x8233, 0x8239, 0x8D88]),
    (CL_UNSIGNED_INT16, 0x1403, true, [0x8234, 0x823A, 0x8D76]),
    (CL_SIGNED_INT32, 0x1404, true, [0x8235, 0x823B, 0x8D82]),
    (CL_UNSIGNED_INT32, 0x1405, true, [0x8236, 0x823C, 0x8D70]),
];
/// For one, two and four channels: OpenCL's order, and GL's plain and integer pixel formats.
const ORDERS: [(cl_channel_order, [u32; 2]); 3] =
    [(CL_R, [0x1903, 0x8D94]), (CL_RG, [0x8227, 0x8228]), (CL_RGBA, [0x1908, 0x8D99])];

/// For each window system: its library, and its functions for the current context and for look-up.
#[cfg(unix)]
const SYSTEMS: &[(&str, &CStr, &CStr)] = &[
    ("libEGL.so.1", c"eglGetCurrentContext", c"eglGetProcAddress"),
    ("libGL.so.1", c"glXGetCurrentContext", c"glXGetProcAddressARB"),
    ("libOSMesa.so.8", c"OSMesaGetCurrentContext", c"OSMesaGetProcAddress"),
];
#[cfg(windows)]
const SYSTEMS: &[(&str, &CStr, &CStr)] =
    &[("opengl32.dll", c"wglGetCurrentContext", c"wglGetProcAddress")];

/// Calls a GL function: `gl!(self, glFinish())`, with each argument as `value => its C type`.
macro_rules! gl {
    ($gl:expr, $name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
        std::mem::transmute::<*const c_void, unsafe extern "system" fn($($type),*) $(-> $result)?>(
            $gl.function(concat!(stringify!($name), "\0"))?,
        )($($value),*)
    };
}

/// The GL that has a context current on this thread.
pub struct Gl {
    library: &'static Library,
    look_up: unsafe extern "system" fn(*const c_char) -> *const c_void,
}

struct Pixels {
    image: Image,
    internal: i32,
    format: u32,
    kind: u32,
}

// Every method is unsafe for one reason: the context must still be current.
#[allow(unsafe_op_in_unsafe_fn)]
impl Gl {
    pub unsafe fn current() -> Result<Self> {
        static LIBRARIES: LazyLock<Vec<Option<Library>>> = LazyLock::new(|| {
            // SAFETY: these are the system's GL libraries.
            SYSTEMS.iter().map(|(name, ..)| unsafe { Library::new(name) }.ok()).collect()
        });
        let found = LIBRARIES.iter().zip(SYSTEMS).find_map(|(library, (_, current, look_up))| {
            let library = library.as_ref()?;
            let current = library
                .get::<unsafe extern "system" fn() -> *const c_void>(current.to_bytes_with_nul())
                .ok()?;
            Some(Self { library, look_up: *library.get(look_up.to_bytes_with_nul()).ok()? })
                .filter(|_| !current().is_null())
        });
        found.ok_or_else(|| Error::invalid("no OpenGL context is current on this thread"))
    }

    pub unsafe fn finish(&self) -> Result<()> {
        gl!(self, glFinish());
        Ok(())
    }

    /// The object's shape and size in bytes.
    pub unsafe fn describe(&self, object: Object) -> Result<(Shape, usize)> {
        let pixels = match object {
            Object::Buffer(name) => {
                let mut size = 0;
                self.with_buffer(name, || {
                    gl!(self, glGetBufferParameteriv(ARRAY_BUFFER => u32, BUFFER_SIZE => u32, &mut size => *mut i32));
                    Ok(())
                })?;
                return if size > 0 {
                    Ok((Shape::Buffer, size as usize))
                } else {
                    Err(Error::invalid("the GL buffer has no storage; call glBufferData first"))
                };
            }
            Object::Texture2d(texture) | Object::Texture3d(texture) => {
                self.with_texture(texture, || self.texture_pixels(texture))?
            }
            Object::Renderbuffer(name) => self.renderbuffer_pixels(name)?,
        };
        Ok((Shape::Image(pixels.image), pixels.image.bytes()?))
    }

    /// Copies all of the object to or from `data`, which has the size that `describe` gives.
    pub unsafe fn copy(&self, object: Object, direction: Direction, data: &mut [u8]) -> Result<()> {
        let (size, data) = (data.len() as isize, data.as_mut_ptr());
        match object {
            Object::Buffer(name) => self.with_buffer(name, || {
                match direction {
                    Direction::ToHost => gl!(self, glGetBufferSubData(ARRAY_BUFFER => u32, 0 => isize, size => isize, data => *mut u8)),
                    Direction::ToDevice => gl!(self, glBufferSubData(ARRAY_BUFFER => u32, 0 => isize, size => isize, data => *mut u8)),
                }
                Ok(())
            }),
            Object::Texture2d(texture) | Object::Texture3d(texture) => {
                self.with_tight_pixels(|| self.with_texture(texture, || self.copy_texture(texture, direction, data)))
            }
            Object::Renderbuffer(name) => self.with_tight_pixels(|| self.copy_renderbuffer(name, direction, data)),
        }
    }

    /// The texture is bound.
    unsafe fn copy_texture(
        &self,
        texture: Texture,
        direction: Direction,
        data: *mut u8,
    ) -> Result<()> {
        let (Texture { target, level, .. }, Pixels { image, format, kind, .. }) =
            (texture, self.texture_pixels(texture)?);
        let [width, height, depth] = image.size.map(|size| size as i32);
        match (direction, binding_of(target)?.0) {
            (Direction::ToHost, _) => {
                gl!(self, glGetTexImage(target => u32, level => i32, format => u32, kind => u32, data => *mut u8))
            }
            (_, TEXTURE_3D) => {
                gl!(self, glTexSubImage3D(target => u32, level => i32, 0 => i32, 0 => i32, 0 => i32,
                width => i32, height => i32, depth => i32, format => u32, kind => u32, data => *mut u8))
            }
            _ => gl!(self, glTexSubImage2D(target => u32, level => i32, 0 => i32, 0 => i32,
                width => i32, height => i32, format => u32, kind => u32, data => *mut u8)),
        }
        Ok(())
    }

    /// Pixels cannot be written to a renderbuffer directly, so they pass through a texture.
    unsafe fn copy_renderbuffer(
        &self,
        name: u32,
        direction: Direction,
        data: *mut u8,
    ) -> Result<()> {
        let Pixels { image, internal, format, kind } = self.renderbuffer_pixels(name)?;
        let [width, height, _] = image.size.map(|size| size as i32);
        let mut texture = Texture { name: 0, target: TEXTURE_2D, level: 0 };
        gl!(self, glGenTextures(1 => i32, &mut texture.name => *mut u32));
        let outcome = self.with_texture(texture, || {
            gl!(self, glTexParameteri(TEXTURE_2D => u32, TEXTURE_MAX_LEVEL => u32, 0 => i32));
            for filter in [0x2800, 0x2801] {
                // Integer textures are complete only with GL_NEAREST.
                gl!(self, glTexParameteri(TEXTURE_2D => u32, filter => u32, 0x2600 => i32));
            }
            gl!(self, glTexImage2D(TEXTURE_2D => u32, 0 => i32, internal => i32, width => i32, height => i32, 0 => i32,
                format => u32, kind => u32, data => *mut u8));
            let ends = [(name, RENDERBUFFER), (texture.name, TEXTURE_2D)];
            let [from, to] = if direction == Direction::ToHost { ends } else { [ends[1], ends[0]] };
            gl!(self, glCopyImageSubData(from.0 => u32, from.1 => u32, 0 => i32, 0 => i32, 0 => i32, 0 => i32,
                to.0 => u32, to.1 => u32, 0 => i32, 0 => i32, 0 => i32, 0 => i32, width => i32, height => i32, 1 => i32));
            if direction == Direction::ToHost { self.copy_texture(texture, direction, data) } else { Ok(()) }
        });
        gl!(self, glDeleteTextures(1 => i32, &texture.name => *const u32));
        outcome
    }

    /// The texture is bound.
    unsafe fn texture_pixels(&self, texture: Texture) -> Result<Pixels> {
        let mut facts = [0; 4];
        for (fact, what) in facts.iter_mut().zip(TEXTURE_FACTS) {
            gl!(self, glGetTexLevelParameteriv(texture.target => u32, texture.level => i32, what => u32, fact => *mut i32));
        }
        Pixels::of([facts[0], facts[1], facts[2]], facts[3])
    }

    unsafe fn renderbuffer_pixels(&self, name: u32) -> Result<Pixels> {
        exists(gl!(self, glIsRenderbuffer(name => u32) -> u8), name, "renderbuffer")?;
        let (old, mut facts) = (self.integer(RENDERBUFFER_BINDING)?, [0; 3]);
        gl!(self, glBindRenderbuffer(RENDERBUFFER => u32, name => u32));
        for (fact, what) in facts.iter_mut().zip(RENDERBUFFER_FACTS) {
            gl!(self, glGetRenderbufferParameteriv(RENDERBUFFER => u32, what => u32, fact => *mut i32));
        }
        gl!(self, glBindRenderbuffer(RENDERBUFFER => u32, old => i32));
        Pixels::of([facts[0], facts[1], 1], facts[2])
    }

    unsafe fn with_buffer(&self, name: u32, work: impl FnOnce() -> Result<()>) -> Result<()> {
        exists(gl!(self, glIsBuffer(name => u32) -> u8), name, "buffer")?;
        let old = self.integer(ARRAY_BUFFER_BINDING)?;
        gl!(self, glBindBuffer(ARRAY_BUFFER => u32, name => u32));
        let outcome = work();
        gl!(self, glBindBuffer(ARRAY_BUFFER => u32, old => i32));
        outcome
    }

    unsafe fn with_texture<T>(
        &self,
        texture: Texture,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (target, query) = binding_of(texture.target)?;
        let old = self.integer(query)?;
        gl!(self, glBindTexture(target => u32, texture.name => u32));
        let outcome = exists(
            u8::from(self.integer(query)? as u32 == texture.name),
            texture.name,
            "texture of that target",
        )
        .and_then(|()| work());
        gl!(self, glBindTexture(target => u32, old => i32));
        outcome
    }

    unsafe fn with_tight_pixels(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut settings = TIGHT_PIXELS;
        let mut buffers = PIXEL_BUFFERS.map(|(target, query)| (target, query, 0));
        let mut exchange = || -> Result<()> {
            for (what, value) in &mut settings {
                let new = std::mem::replace(value, self.integer(*what)?);
                gl!(self, glPixelStorei(*what => u32, new => i32));
            }
            for (target, query, name) in &mut buffers {
                let new = std::mem::replace(name, self.integer(*query)?);
                gl!(self, glBindBuffer(*target => u32, new => i32));
            }
            Ok(())
        };
        exchange()?;
        let outcome = work();
        exchange().and(outcome)
    }

    unsafe fn integer(&self, what: u32) -> Result<i32> {
        let mut value = 0;
        gl!(self, glGetIntegerv(what => u32, &mut value => *mut i32));
        Ok(value)
    }

    /// Windows' look-up leaves out the functions of OpenGL 1.1, which its library exports.
    unsafe fn function(&self, name: &str) -> Result<*const c_void> {
        let exported =
            || self.library.get::<*const c_void>(name.as_bytes()).ok().map(|symbol| *symbol);
        let found = Some((self.look_up)(name.as_ptr().cast()))
            .filter(|address| !address.is_null())
            .or_else(exported);
        found.ok_or_else(|| {
            Error::invalid(format!("this OpenGL lacks {}", name.trim_end_matches('\0')))
        })
    }
}

/// The target that a texture is bound to, and the query for that binding.
fn binding_of(target: u32) -> Result<(u32, u32)> {
    Ok(match target {
        TEXTURE_2D => (target, 0x8069),
        TEXTURE_3D => (target, 0x806A),
        // A rectangle, and the six faces of a cube map.
        0x84F5 => (target, 0x84F6),
        0x8515..=0x851A => (0x8513, 0x8514),
        _ => {
            return Err(Error::invalid(format!(
                "{target:#x} is not a 2D, 3D, rectangle or cube-face texture target"
            )));
        }
    })
}

fn exists(answer: u8, name: u32, kind: &str) -> Result<()> {
    if answer != 0 { Ok(()) } else { Err(Error::invalid(format!("{name} is not a GL {kind}"))) }
}

impl Pixels {
    fn of(size: [i32; 3], internal: i32) -> Result<Self> {
        if size.iter().any(|&extent| extent <= 0) {
            return Err(Error::invalid("the GL object has no storage at that level"));
        }
        // GL_RGBA and 4, from before formats had sizes, mean GL_RGBA8.
        let sized = if matches!(internal, 0x1908 | 4) { 0x8058 } else { internal as u32 };
        let found = FORMATS.into_iter().find_map(|(channel, kind, is_integer, internals)| {
            let (order, formats) = ORDERS[internals.iter().position(|&known| known == sized)?];
            let image = Image { order, channel, size: size.map(|extent| extent as usize) };
            Some(Self { image, internal, format: formats[usize::from(is_integer)], kind })
        });
        found.ok_or_else(|| {
            Error::invalid(format!(
                "OpenCL has no image format for GL's {internal:#x}; use an R, RG or RGBA one"
            ))
        })
    }
}
