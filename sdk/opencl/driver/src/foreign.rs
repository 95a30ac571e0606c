//! Devices that stand for another OpenCL driver's, whose own answers are passed on. The runtime
//! knows no OpenCL query, so these come beside it, with the [`Platform`](crate::Platform).

use coprthr_runtime::{Device, Executable, Result};
use opencl_sys::{cl_device_info, cl_kernel_sub_group_info, cl_version};

pub trait ForeignDevice: Device {
    fn answer(&self, query: cl_device_info) -> Answer<'_>;

    /// `None` if that driver gives no version.
    fn extension_version(&self, name: &str) -> Option<cl_version>;

    /// At most `room` sizes. `kernel` is an executable of this device, and an index in it.
    fn sub_group_info(
        &self,
        kernel: (&dyn Executable, usize),
        query: cl_kernel_sub_group_info,
        input: &[usize],
        room: usize,
    ) -> Result<Vec<usize>>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer<'a> {
    Verbatim(&'a [u8]),
    /// It follows from [`Device::info`], as for any device.
    Derived,
    /// That driver does not know the query, which then has no answer here either.
    Unknown,
}
