//! Puts the runtime's operations in the protocol's terms.

use crate::device::RemoteMemory;
use crate::program::RemoteProgram;
use crate::session::{Command, Direction, Session, Transfer};
use coprthr_abi::call::sampler;
use coprthr_clrpc_protocol::v1::argument::Value;
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{self, Argument, View};
use coprthr_runtime::{
    Arg, Base, Buffer, ErrorKind, ImageKind, ImageLayout, KernelLaunch, Operation, Place, Result,
    require,
};
use opencl_sys::*;
use std::any::Any;
use std::sync::Arc;

pub fn translate(operation: &Operation) -> Result<(Arc<Session>, Command)> {
    let whole = |session: &Arc<Session>, action| Ok((session.clone(), Command::Whole(action)));
    match operation {
        Operation::Launch(launch) => {
            let program: &RemoteProgram =
                (&*launch.executable as &dyn Any).downcast_ref().ok_or_else(foreign)?;
            whole(&program.session, Action::Launch(translate_launch(program, launch)?))
        }
        Operation::Fill { to, size, pattern, .. } => {
            let (memory, to) = on_server(to)?;
            let fill =
                v1::Fill { to: Some(to), size: Some((*size).into()), pattern: pattern.clone() };
            whole(&memory.session, Action::Fill(fill))
        }
        Operation::Copy { from, to, size, .. } => match (&from.base, &to.base) {
            (Base::Host(_), _) => transfer(Direction::ToServer, from, to, *size),
            (_, Base::Host(_)) => transfer(Direction::ToHost, to, from, *size),
            _ => {
                let ((source, from), (target, to)) = (on_server(from)?, on_server(to)?);
                check_session(&source.session, target)?;
                let copy = v1::Copy { from: Some(from), to: Some(to), size: Some((*size).into()) };
                whole(&source.session, Action::Copy(copy))
            }
        },
    }
}

pub fn image(layout: &ImageLayout) -> v1::Image {
    v1::Image {
        object_type: match layout.kind {
            ImageKind::Line => CL_MEM_OBJECT_IMAGE1D,
            ImageKind::BufferLine => CL_MEM_OBJECT_IMAGE1D_BUFFER,
            ImageKind::LineArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
            ImageKind::Plane => CL_MEM_OBJECT_IMAGE2D,
            ImageKind::PlaneArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
            ImageKind::Volume => CL_MEM_OBJECT_IMAGE3D,
        },
        format: Some(v1::ImageFormat {
            order: layout.format.order,
            channel_type: layout.format.channel_type,
        }),
        extent: Some(layout.extent.into()),
        pixel_bytes: layout.pixel_bytes as u64,
        row_pitch: layout.row_pitch as u64,
        slice_pitch: layout.slice_pitch as u64,
    }
}

fn transfer(
    direction: Direction,
    host: &Place,
    server: &Place,
    size: [usize; 3],
) -> Result<(Arc<Session>, Command)> {
    let (memory, place) = on_server(server)?;
    let mut transfer = Transfer {
        direction,
        host: host.host_address().ok_or_else(foreign)?,
        host_pitches: [host.row_pitch, host.slice_pitch],
        place,
        size,
    };
    // An image's first contents come as one row, which the server's image does not have.
    if let Some(layout) =
        memory.image.filter(|layout| size[0] > layout.extent[0] * layout.pixel_bytes)
    {
        transfer.size = [layout.extent[0] * layout.pixel_bytes, layout.extent[1], layout.extent[2]];
        transfer.host_pitches = [layout.row_pitch, layout.slice_pitch];
        [transfer.place.row_pitch, transfer.place.slice_pitch] =
            transfer.host_pitches.map(|pitch| pitch as u64);
    }
    Ok((memory.session.clone(), Command::Transfer(transfer)))
}

fn translate_launch(program: &RemoteProgram, launch: &KernelLaunch) -> Result<v1::Launch> {
    let view = |buffer: &Buffer, layout: Option<&ImageLayout>| -> Result<_> {
        let memory = memory_of(buffer)?;
        check_session(&program.session, memory)?;
        let image = layout.filter(|_| memory.image.is_none()).map(|layout| Box::new(image(layout)));
        let (offset, bytes) = (buffer.offset() as u64, buffer.bytes() as u64);
        Ok(Some(Value::View(View { memory: memory.id, offset, bytes, image })))
    };
    let argument = |arg: &Arg| {
        let value = match arg {
            Arg::Value(bytes) => Some(Value::Bytes(bytes.to_vec())),
            Arg::Null => None,
            Arg::Buffer(buffer) => view(buffer, None)?,
            Arg::Image(buffer, layout) => view(buffer, Some(layout))?,
            Arg::Local(bytes) => Some(Value::LocalBytes(*bytes as u64)),
            Arg::Sampler(bits) => Some(Value::Sampler(translate_sampler(*bits))),
            Arg::Address(..) => return Err(foreign()),
        };
        Ok(Argument { value })
    };
    let range = launch.range;
    Ok(v1::Launch {
        program: program.id,
        kernel: launch.kernel as u32,
        arguments: launch.args.iter().map(argument).collect::<Result<_>>()?,
        dimensions: range.dimensions as u32,
        offset: (range.offset != [0; 3]).then(|| range.offset.into()),
        global: Some(range.global.into()),
        local: range.local.map(Into::into),
    })
}

fn translate_sampler(bits: usize) -> v1::Sampler {
    let filters = sampler::FILTER_NEAREST | sampler::FILTER_LINEAR;
    v1::Sampler {
        is_normalized: bits & sampler::NORMALIZED_COORDS != 0,
        addressing: match bits & !(sampler::NORMALIZED_COORDS | filters) {
            sampler::ADDRESS_CLAMP_TO_EDGE => CL_ADDRESS_CLAMP_TO_EDGE,
            sampler::ADDRESS_CLAMP => CL_ADDRESS_CLAMP,
            sampler::ADDRESS_REPEAT => CL_ADDRESS_REPEAT,
            sampler::ADDRESS_MIRRORED_REPEAT => CL_ADDRESS_MIRRORED_REPEAT,
            _ => CL_ADDRESS_NONE,
        },
        filter: if bits & sampler::FILTER_LINEAR != 0 {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        },
    }
}

fn on_server(place: &Place) -> Result<(&RemoteMemory, v1::Place)> {
    let Base::Buffer(buffer) = &place.base else { return Err(foreign()) };
    let memory = memory_of(buffer)?;
    let [offset, row_pitch, slice_pitch] =
        [buffer.offset() + place.offset, place.row_pitch, place.slice_pitch]
            .map(|size| size as u64);
    Ok((memory, v1::Place { memory: memory.id, offset, row_pitch, slice_pitch }))
}

fn memory_of(buffer: &Buffer) -> Result<&RemoteMemory> {
    (&**buffer.memory() as &dyn Any).downcast_ref().ok_or_else(foreign)
}

fn check_session(session: &Arc<Session>, memory: &RemoteMemory) -> Result<()> {
    require!(
        Arc::ptr_eq(session, &memory.session),
        OutOfResources,
        "an object of the command was made before a fork, a loss or clrpc_final, and another after it"
    );
    Ok(())
}

fn foreign() -> coprthr_runtime::Error {
    ErrorKind::InvalidOperation.because("a remote device cannot use this machine's memory")
}
