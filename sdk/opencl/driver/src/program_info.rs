//! Queries about programs.

use crate::context;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::program::ClProgram;
use coprthr_runtime::{BinaryKind, BuildStatus};
use std::sync::Arc;

impl ClProgram {
    pub fn kernel_names(&self) -> ClResult<Vec<String>> {
        let (_, executable) = &self.core.executables()?[0];
        Ok(executable.info().kernels.iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// One for each device; empty where there is none.
    fn binaries(&self) -> ClResult<Vec<Arc<[u8]>>> {
        (0..self.devices.len())
            .map(|device| Ok(self.core.binary(device)?.unwrap_or_default()))
            .collect()
    }
}

pub unsafe fn clGetProgramInfo(
    program: Handle<ClProgram>,
    name: cl_program_info,
    room: usize,
    place: OutArray<u8>,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the call's contract.
    answer(unsafe { place.with_room(room) }, size, || {
        let program = program.get()?;
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => value::<cl_uint>(program.reference_count()),
            CL_PROGRAM_CONTEXT => value(program.context.handle()),
            CL_PROGRAM_NUM_DEVICES => value::<cl_uint>(program.devices.len() as cl_uint),
            CL_PROGRAM_DEVICES => context::handles(&program.devices),
            CL_PROGRAM_SOURCE => text(program.core.source().unwrap_or_default()),
            CL_PROGRAM_IL => list::<u8>(program.core.spirv().unwrap_or_default()),
            CL_PROGRAM_BINARY_SIZES => list::<usize>(
                &program.binaries()?.iter().map(|binary| binary.len()).collect::<Vec<_>>(),
            ),
            // SAFETY: the call's contract.
            CL_PROGRAM_BINARIES => unsafe {
                write_binaries(&program.binaries()?, room, place.as_input())
            },
            CL_PROGRAM_NUM_KERNELS => value::<usize>(program.kernel_names()?.len()),
            CL_PROGRAM_KERNEL_NAMES => text(program.kernel_names()?.join(";")),
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                value::<cl_bool>(CL_FALSE)
            }
            _ => return Err(unknown_query(name)),
        })
    })
}

/// The caller's array says where each binary goes, and the answer is that array, unchanged.
///
/// # Safety
/// It has `room` bytes, and each of its places has room for its binary.
unsafe fn write_binaries(
    binaries: &[Arc<[u8]>],
    room: usize,
    places: InArray<OutArray<u8>>,
) -> Info {
    let count = binaries.len();
    // SAFETY: the caller's promise.
    let places = unsafe { places.slice(count.min(room / size_of::<Address>())) };
    let Some(places) = places.filter(|places| places.len() == count) else {
        return list(&vec![Address::default(); count]);
    };
    for (place, binary) in places.iter().zip(binaries) {
        // SAFETY: the caller's promise.
        unsafe { place.with_room(binary.len()) }.fill(binary.iter().copied());
    }
    list(places)
}

queries!(
    fn clGetProgramBuildInfo(
        program: Handle<ClProgram>,
        device: Handle<ClDevice>,
        name: cl_program_build_info,
    ) -> ClResult<Info> {
        let program = program.get()?;
        let record = program.core.record(context::position(&program.devices, device)?);
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => value::<cl_build_status>(match record.status {
                BuildStatus::NotStarted => CL_BUILD_NONE,
                BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
                BuildStatus::Failed => CL_BUILD_ERROR,
                BuildStatus::Succeeded => CL_BUILD_SUCCESS,
            }),
            CL_PROGRAM_BUILD_OPTIONS => text(record.options),
            CL_PROGRAM_BUILD_LOG => text(record.log),
            CL_PROGRAM_BINARY_TYPE => {
                value::<cl_program_binary_type>(match record.binary.map(|binary| binary.kind) {
                    None => CL_PROGRAM_BINARY_TYPE_NONE,
                    Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                    Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                    Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                })
            }
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => value::<usize>(
                record.executable.map_or(0, |executable| executable.info().global_bytes),
            ),
            _ => return Err(unknown_query(name)),
        })
    }
);
