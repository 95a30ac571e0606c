//! `struct cldev_info`: filling it, and printing it.

use crate::context::Cp;
use opencl_sys::*;
use std::ffi::c_int;
use std::fmt::Write;
use stdcl::platform::Device;

/// A member of the structure.
trait Member {
    fn read(device: Device, what: cl_device_info) -> Self;
    fn show(&self) -> String;
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Member for $type {
            fn read(device: Device, what: cl_device_info) -> Self {
                // One member is wider than the value that OpenCL gives for it.
                if what == CL_DEVICE_ADDRESS_BITS { device.value::<cl_uint>(what) as Self } else { device.value(what) }
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
numbers!(u32 u64 usize);

type Sizes = [usize; 4];

impl Member for Sizes {
    fn read(device: Device, what: cl_device_info) -> Self {
        let sizes = device.values(what);
        std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0))
    }

    fn show(&self) -> String {
        self.iter()
            .take_while(|&&size| size > 0)
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

type Text = [u8; 256];

impl Member for Text {
    fn read(device: Device, what: cl_device_info) -> Self {
        let (text, mut member) = (device.text(what), [0; 256]);
        let kept = text.floor_char_boundary(member.len() - 1);
        member[..kept].copy_from_slice(&text.as_bytes()[..kept]);
        member
    }

    fn show(&self) -> String {
        String::from_utf8_lossy(self.split(|&byte| byte == 0).next().unwrap_or_default()).into()
    }
}

macro_rules! device_info {
    ($($member:ident: $type:ty = $query:ident,)*) => {
        /// In the order of `stdcl.h`.
        #[repr(C)]
        struct DeviceInfo {
            $($member: $type,)*
            max_wi_sz_is_symmetric: cl_uint,
        }

        impl DeviceInfo {
            fn of(device: Device) -> Self {
                let sizes = device.values::<usize>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
                let max_wi_sz_is_symmetric = sizes.iter().all(|size| *size == sizes[0]).into();
                Self { $($member: Member::read(device, $query),)* max_wi_sz_is_symmetric }
            }

            fn lines(&self) -> Vec<(&'static str, String)> {
                vec![$((stringify!($query), self.$member.show()),)*]
            }
        }
    };
}

device_info! {
    kind: u64 = CL_DEVICE_TYPE,
    vendor_id: u32 = CL_DEVICE_VENDOR_ID,
    max_core: u32 = CL_DEVICE_MAX_COMPUTE_UNITS,
    max_wi_dim: u32 = CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
    max_wi_sz: Sizes = CL_DEVICE_MAX_WORK_ITEM_SIZES,
    max_wg_sz: usize = CL_DEVICE_MAX_WORK_GROUP_SIZE,
    pref_vec_char: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    pref_vec_short: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    pref_vec_int: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    pref_vec_long: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    pref_vec_float: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    pref_vec_double: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    max_freq: u32 = CL_DEVICE_MAX_CLOCK_FREQUENCY,
    addr_bits: u64 = CL_DEVICE_ADDRESS_BITS,
    global_mem_sz: u64 = CL_DEVICE_GLOBAL_MEM_SIZE,
    max_mem_alloc_sz: u64 = CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    local_mem_sz: u64 = CL_DEVICE_LOCAL_MEM_SIZE,
    img_sup: u32 = CL_DEVICE_IMAGE_SUPPORT,
    max_img_args_r: u32 = CL_DEVICE_MAX_READ_IMAGE_ARGS,
    max_img_args_w: u32 = CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    img2d_max_width: usize = CL_DEVICE_IMAGE2D_MAX_WIDTH,
    img2d_max_height: usize = CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    img3d_max_width: usize = CL_DEVICE_IMAGE3D_MAX_WIDTH,
    img3d_max_height: usize = CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    img3d_max_depth: usize = CL_DEVICE_IMAGE3D_MAX_DEPTH,
    max_samplers: u32 = CL_DEVICE_MAX_SAMPLERS,
    max_param_sz: usize = CL_DEVICE_MAX_PARAMETER_SIZE,
    mem_base_addr_align: u32 = CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    name: Text = CL_DEVICE_NAME,
    vendor: Text = CL_DEVICE_VENDOR,
    version: Text = CL_DEVICE_VERSION,
    drv_version: Text = CL_DRIVER_VERSION,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clgetdevinfo(cp: Cp<'_>, infos: *mut DeviceInfo) -> c_int {
    let (Some(cp), false) = (cp.0, infos.is_null()) else { return -1 };
    for (index, queue) in cp.context.queues().iter().enumerate() {
        // SAFETY: the caller gives room for every device.
        unsafe { infos.add(index).write(DeviceInfo::of(queue.device)) };
    }
    0
}

fn report(index: usize, info: &DeviceInfo) -> String {
    let mut report = format!("device {index}: \n");
    for (name, value) in info.lines() {
        let value = if name == "CL_DEVICE_TYPE" { kind_names(info.kind) } else { value };
        let _ = writeln!(report, "{name}={value}");
    }
    report
}

fn kind_names(kind: cl_device_type) -> String {
    let names = ["DEFAULT", "CPU", "GPU", "ACCELERATOR", "CUSTOM"].into_iter().enumerate();
    names
        .filter(|(bit, _)| kind >> bit & 1 != 0)
        .map(|(_, name)| name)
        .collect::<Vec<_>>()
        .join(" ")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfreport_devinfo(
    file: *mut libc::FILE,
    count: usize,
    infos: *const DeviceInfo,
) {
    // SAFETY: the header's contract.
    unsafe { __stdcl_report_devinfo(libc::fwrite, file, count, infos) };
}

type Fwrite = unsafe extern "C" fn(*const std::ffi::c_void, usize, usize, *mut libc::FILE) -> usize;

/// `clfreport_devinfo` on Windows, where the caller's `FILE` may be another C library's and so
/// the header passes its `fwrite` too.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_report_devinfo(
    write: Fwrite,
    file: *mut libc::FILE,
    count: usize,
    infos: *const DeviceInfo,
) {
    for index in (0..count).filter(|_| !file.is_null() && !infos.is_null()) {
        // SAFETY: the caller gives an open file and `count` entries.
        unsafe {
            let report = report(index, &*infos.add(index));
            write(report.as_ptr().cast(), 1, report.len(), file);
        }
    }
}
