//! The OpenCL driver. Each call is exported as `coprthr_clXxx`, for libcoprthr_opencl to pass on to.

use coprthr_opencl_calls::types::*;

coprthr_opencl_driver::define_driver!(crate::devices::platforms);

macro_rules! exports {
    ($($route:ident $version:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* @$($rest:tt)*) => {
        $(const _: () = {
            #[unsafe(export_name = concat!("coprthr_", stringify!($name)))]
            unsafe extern "C" fn exported($($argument: $type),*) -> $result {
                // SAFETY: the caller keeps OpenCL's contract.
                unsafe { DRIVER.dispatch.$name.expect("the table is full")($($argument),*) }
            }
        };)*
    };
}

coprthr_opencl_calls::every_call!(exports);
