//! Puts the runtime's operations in the protocol's terms.

use crate::device::RemoteMemory;
use crate::program::RemoteProgram;
use crate::session::{Command, Direction, Session, Transfer};
use coprthr_clrpc_protocol::v1::argument::Value;
use coprthr_clrpc_protocol::v1::record::Step;
use coprthr_clrpc_protocol::v1::request::Action;
use coprthr_clrpc_protocol::v1::{self, Argument, View};
use coprthr_opencl_driver::{image_object_type, sampler_settings};
use coprthr_runtime::{
    Arg, Base, Buffer, ErrorKind, ImageLayout, KernelLaunch, Operation, Place, Recording, Result,
    require,
};

use std::sync::Arc;

/// A recording that the server has.
struct RemoteRecording {
    session: Arc<Session>,
    id: u64,
}

impl Drop for RemoteRecording {
    fn drop(&mut self) {
        self.session.drop_recording(self.id);
    }
}

/// # Safety
/// The command is used only while the operation lives.
pub unsafe fn translate(operation: &Operation) -> Result<(Arc<Session>, Command)> {
    let whole = |session: &Arc<Session>, action| Ok((session.clone(), Command::Whole(action)));
    match operation {
        Operation::Launch(launch) => {
            let (program, kernel) = launch.kernel::<RemoteProgram>()?;
            whole(&program.session, Action::Launch(translate_launch(program, kernel, launch)?))
        }
        Operation::Replay(recording) => {
            let RemoteRecording { session, id } = recording.device_form(|| record(recording))?;
            whole(session, Action::Replay(*id))
        }
        Operation::Fill(fill) => {
            let (to, size, pattern) = fill.parts();
            let (memory, to) = on_server(to)?;
            let (size, pattern) = (Some(size.into()), pattern.into());
            whole(&memory.session, Action::Fill(v1::Fill { to: Some(to), size, pattern }))
        }
        Operation::Copy(copy) => {
            let (from, to, size) = copy.parts();
            let (direction, host, server) = match (&from.base, &to.base) {
                (Base::Host(_), _) => (Direction::ToServer, from, to),
                (_, Base::Host(_)) => (Direction::ToHost, to, from),
                _ => {
                    let ((source, from), (target, to)) = (on_server(from)?, on_server(to)?);
                    check_session(&source.session, &target.session)?;
                    let copy = v1::Copy { from: Some(from), to: Some(to), size: Some(size.into()) };
                    return whole(&source.session, Action::Copy(copy));
                }
            };
            let (memory, place) = on_server(server)?;
            let start = host.host_memory().ok_or_else(foreign)?.address(host.layout.offset);
            let pitches = [host.layout.row_pitch, host.layout.slice_pitch];
            // SAFETY: the operation has checked the host's box, and holds it: the caller's promise.
            let mut transfer = unsafe { Transfer::new(direction, start, pitches, place, size) };
            if let Some(image) = &memory.image {
                transfer.split_into_rows_of(image);
            }
            Ok((memory.session.clone(), Command::Transfer(transfer)))
        }
    }
}

/// Sends the steps, of which there is at least one. None may touch the host's memory.
fn record(recording: &Recording) -> Result<RemoteRecording> {
    let (mut sessions, mut steps) = (Vec::new(), Vec::new());
    for operation in recording.steps() {
        // SAFETY: only a transfer points into the operation, and none is kept.
        let (session, command) = unsafe { translate(operation) }?;
        sessions.push(session);
        steps.push(match command {
            Command::Whole(Action::Copy(copy)) => Step::Copy(copy),
            Command::Whole(Action::Fill(fill)) => Step::Fill(fill),
            Command::Whole(Action::Launch(launch)) => Step::Launch(launch),
            _ => return Err(foreign()),
        });
    }
    let session = sessions.pop().ok_or_else(foreign)?;
    sessions.iter().try_for_each(|other| check_session(&session, other))?;
    Ok(RemoteRecording { id: session.record(steps)?, session })
}

pub fn image(layout: &ImageLayout) -> v1::Image {
    v1::Image {
        object_type: image_object_type(layout.kind),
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

fn translate_launch(
    program: &RemoteProgram,
    kernel: usize,
    launch: &KernelLaunch,
) -> Result<v1::Launch> {
    let view = |buffer: &Buffer, layout: Option<&ImageLayout>| -> Result<_> {
        let memory: &RemoteMemory = buffer.memory_as().ok_or_else(foreign)?;
        check_session(&program.session, &memory.session)?;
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
            Arg::Sampler(bits) => {
                let [normalized, addressing, filter] = sampler_settings(*bits);
                Some(Value::Sampler(v1::Sampler {
                    is_normalized: normalized != 0,
                    addressing,
                    filter,
                }))
            }
            Arg::Address(..) => return Err(foreign()),
        };
        Ok(Argument { value })
    };
    let range = launch.range();
    Ok(v1::Launch {
        program: program.id,
        kernel: kernel as u32,
        arguments: launch.args().iter().map(argument).collect::<Result<_>>()?,
        dimensions: range.dimensions as u32,
        offset: (range.offset != [0; 3]).then(|| range.offset.into()),
        global: Some(range.global.into()),
        local: range.local.map(Into::into),
    })
}

fn on_server(place: &Place) -> Result<(&RemoteMemory, v1::Place)> {
    let (memory, layout) = place.in_memory::<RemoteMemory>().ok_or_else(foreign)?;
    let [offset, row_pitch, slice_pitch] =
        [layout.offset, layout.row_pitch, layout.slice_pitch].map(|size| size as u64);
    Ok((memory, v1::Place { memory: memory.id, offset, row_pitch, slice_pitch }))
}

fn check_session(session: &Arc<Session>, other: &Arc<Session>) -> Result<()> {
    require!(
        Arc::ptr_eq(session, other),
        OutOfResources,
        "an object of the command was made before a fork, a loss or clrpc_final, and another after it"
    );
    Ok(())
}

fn foreign() -> coprthr_runtime::Error {
    ErrorKind::InvalidOperation.because("a remote device cannot use this machine's memory")
}
