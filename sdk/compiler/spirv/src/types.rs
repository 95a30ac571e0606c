//! Types, with their layout in OpenCL C and their spelling in LLVM's assembly.

use crate::Id;
use crate::error::{Result, invalid, unsupported};
use crate::operands::Operands;
use spirv::{AccessQualifier, Dim, StorageClass};
use std::fmt;
use std::rc::Rc;

/// SPIR-V's own limit for structs. Here it counts arrays too.
const MAX_DEPTH: u32 = 255;
const MAX_BYTES: u64 = 1 << 48;

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);

/// Two types are equal if LLVM takes them for one, and they point to the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// A boolean has one bit.
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Aggregate(Rc<Aggregate>),
    /// With its own id, by which the module knows what it points to. That may be declared later.
    Pointer(Space, Id),
    Image(Image),
    Sampler,
    SampledImage(Image),
    Event,
    /// It can only be pointed to.
    Opaque,
}

/// With the numbers that clang gives them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

#[derive(Debug)]
pub struct Aggregate {
    pub members: Members,
    /// Structs with the same members have one name.
    pub spelling: String,
    /// What the source called it, if that is known.
    pub name: Option<String>,
    layout: Layout,
    depth: u32,
}

#[derive(Debug)]
pub enum Members {
    Array(Type, u64),
    Struct { types: Vec<Type>, is_packed: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub bytes: u64,
    pub align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub dim: Dim,
    pub is_depth: bool,
    pub is_array: bool,
    pub access: AccessQualifier,
}

impl Type {
    /// Of a vector, or else the type itself.
    pub fn scalar(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// 1 unless it is a vector.
    pub fn width(&self) -> u32 {
        if let Self::Vector(_, width) = self { *width } else { 1 }
    }

    pub fn times(self, width: u32) -> Self {
        if width == 1 { self } else { Self::Vector(self.into(), width) }
    }

    /// With as many components, of another type.
    pub fn of(&self, scalar: Self) -> Self {
        scalar.times(self.width())
    }

    /// Of a number, or of a vector's components.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar() {
            Self::Int(bits) | Self::Float(bits) => Ok(*bits),
            _ => Err(invalid("a number was expected")),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Float(_))
    }

    pub fn space(&self) -> Option<Space> {
        if let Self::Pointer(space, _) = self { Some(*space) } else { None }
    }

    pub fn is_struct(&self) -> bool {
        matches!(self, Self::Aggregate(it) if matches!(it.members, Members::Struct { .. }))
    }

    pub fn member_count(&self) -> Result<u64> {
        match self {
            Self::Vector(_, width) => Ok((*width).into()),
            Self::Aggregate(it) => Ok(match &it.members {
                Members::Array(_, length) => *length,
                Members::Struct { types, .. } => types.len() as u64,
            }),
            _ => Err(invalid("a vector, an array or a struct was expected")),
        }
    }

    pub fn member(&self, index: u64) -> Result<&Self> {
        let member = match self {
            _ if index >= self.member_count()? => None,
            Self::Aggregate(it) => match &it.members {
                Members::Array(element, _) => Some(element),
                Members::Struct { types, .. } => types.get(index as usize),
            },
            vector => Some(vector.scalar()),
        };
        member.ok_or_else(|| invalid(format!("there is no member {index}")))
    }

    pub fn layout(&self, pointer_bytes: u32) -> Result<Layout> {
        let bytes = match self {
            Self::Void | Self::Opaque => return Err(invalid("a type has no size")),
            Self::Aggregate(it) => return Ok(it.layout),
            // LLVM aligns no integer to more than a long.
            Self::Int(65..) => return Ok(Layout { bytes: 16, align: 8 }),
            Self::Int(_) | Self::Float(_) | Self::Vector(..) => {
                (self.bits()? * self.width()).div_ceil(8).next_power_of_two()
            }
            _ => pointer_bytes,
        };
        Ok(Layout { bytes: bytes.into(), align: bytes.into() })
    }

    /// As OpenCL C calls a number or a vector of them.
    pub fn c_name(&self, is_signed: bool) -> Option<String> {
        let scalar = match self.scalar() {
            Self::Int(8) => "char",
            Self::Int(16) => "short",
            Self::Int(32) => "int",
            Self::Int(64) => "long",
            Self::Float(16) => "half",
            Self::Float(32) => "float",
            Self::Float(64) => "double",
            _ => return None,
        };
        let sign = if is_signed || self.is_float() { "" } else { "u" };
        Some(format!("{sign}{scalar}{}", self.width_suffix()))
    }

    /// What ends the name of a built-in for this many components.
    pub fn width_suffix(&self) -> String {
        if self.width() == 1 { String::new() } else { self.width().to_string() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(16) => out.write_str("half"),
            Self::Float(32) => out.write_str("float"),
            Self::Float(_) => out.write_str("double"),
            Self::Vector(element, width) => write!(out, "<{width} x {element}>"),
            Self::Aggregate(it) => out.write_str(&it.spelling),
            Self::Pointer(space, _) => write!(out, "ptr{space}"),
            Self::Image(Image { dim, is_depth, is_array, access }) => {
                let [dim, depth, array, access] =
                    [*dim as u32, *is_depth as u32, *is_array as u32, *access as u32];
                write!(
                    out,
                    "target(\"spirv.Image\", void, {dim}, {depth}, {array}, 0, 0, 0, {access})"
                )
            }
            Self::Sampler => out.write_str("target(\"spirv.Sampler\")"),
            Self::SampledImage(image) => {
                write!(out, "{{ {}, {} }}", Self::Image(*image), Self::Sampler)
            }
            Self::Event => out.write_str("target(\"spirv.Event\")"),
            Self::Opaque => out.write_str("{}"),
        }
    }
}

impl Space {
    pub fn read(operands: &mut Operands) -> Result<Self> {
        use StorageClass::*;
        Ok(match operands.choice("the storage class", StorageClass::from_u32)? {
            // Each function has its own copy of the built-in variables.
            Function | Input => Self::Private,
            CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => Self::Global,
            UniformConstant => Self::Constant,
            Workgroup => Self::Local,
            Generic => Self::Generic,
            other => return Err(unsupported(format!("the storage class {other:?}"))),
        })
    }

    /// For where it does not matter to what.
    pub fn pointer(self) -> Type {
        Type::Pointer(self, 0)
    }
}

/// With a space in front, unless it is the default.
impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::Private { Ok(()) } else { write!(out, " addrspace({})", *self as u32) }
    }
}

impl Aggregate {
    pub fn new(
        members: Members,
        spelling: String,
        name: Option<String>,
        pointer_bytes: u32,
    ) -> Result<Self> {
        let (types, repeats, is_packed) = match &members {
            Members::Array(element, length) => (std::slice::from_ref(element), *length, false),
            Members::Struct { types, is_packed } => (&types[..], 1, *is_packed),
        };
        let (mut end, mut align, mut depth) = (0u64, 1, 1);
        for ty in types {
            let member = ty.layout(pointer_bytes)?;
            let own_align = if is_packed { 1 } else { member.align };
            end = end
                .next_multiple_of(own_align)
                .saturating_add(member.bytes.saturating_mul(repeats));
            if end > MAX_BYTES {
                return Err(unsupported("a type of more than 256 TiB"));
            }
            align = align.max(own_align);
            if let Type::Aggregate(inner) = ty {
                depth = depth.max(inner.depth + 1);
            }
        }
        if depth > MAX_DEPTH {
            return Err(unsupported(format!("types that nest more than {MAX_DEPTH} deep")));
        }
        let layout = Layout { bytes: end.next_multiple_of(align), align };
        Ok(Self { members, spelling, name, layout, depth })
    }
}

impl PartialEq for Aggregate {
    fn eq(&self, other: &Self) -> bool {
        self.spelling == other.spelling
    }
}

impl Image {
    pub fn read(operands: &mut Operands) -> Result<Self> {
        let _sampled_type = operands.word()?;
        let dim = operands.choice("the image dimension", Dim::from_u32)?;
        let [depth, arrayed, multisampled, _sampled, _format] = operands.words()?;
        let access = operands
            .optional()
            .and_then(AccessQualifier::from_u32)
            .unwrap_or(AccessQualifier::ReadOnly);
        let (is_depth, is_array) = (depth == 1, arrayed != 0);
        match (dim, is_depth, is_array, multisampled) {
            (Dim::Dim2D, _, _, 0)
            | (Dim::Dim1D, false, _, 0)
            | (Dim::Dim3D | Dim::DimBuffer, false, false, 0) => {
                Ok(Self { dim, is_depth, is_array, access })
            }
            _ => Err(unsupported("a kind of image")),
        }
    }

    /// OpenCL C's, without the `_t`.
    pub fn name(self) -> String {
        let shape = match self.dim {
            Dim::Dim1D => "1d",
            Dim::Dim2D => "2d",
            Dim::Dim3D => "3d",
            _ => "1d_buffer",
        };
        let (array, depth) =
            (if self.is_array { "_array" } else { "" }, if self.is_depth { "_depth" } else { "" });
        format!("image{shape}{array}{depth}")
    }

    pub fn dimensions(self) -> u32 {
        match self.dim {
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => 1,
        }
    }
}
