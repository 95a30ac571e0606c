//! The fixes that name a system's own files, commands or packages.

pub use words::*;

#[cfg(windows)]
mod words {
    pub const GET_A_LOADER: &str =
        "install the SDK with its MSI, or a graphics driver: each brings it";
    pub const MAKE_FILE_READABLE: &str = "let Users read it, on the Security tab of its properties";
    pub const MAKE_FOLDER_READABLE: &str = MAKE_FILE_READABLE;
    pub const FIND_THE_DEVICE: &str =
        "if the machine has such a device, check in Device Manager that it is enabled and working";
    pub const ALLOW_CHILDREN: &str = "check that no policy or security program blocks it";
    pub const CONF_MANUAL: &str = "the manual's page on the loader";
    pub const GET_THE_COMPILER: &str = "repair the SDK in Installed apps";
}

#[cfg(not(windows))]
mod words {
    pub const GET_A_LOADER: &str = if cfg!(target_os = "android") {
        "only the device's maker can supply it"
    } else {
        "install ocl-icd (on Debian and Ubuntu, ocl-icd-libopencl1)"
    };
    pub const MAKE_FILE_READABLE: &str = "let everyone read it (chmod a+r)";
    pub const MAKE_FOLDER_READABLE: &str = "let everyone read it (chmod a+rx)";
    pub const FIND_THE_DEVICE: &str = "if the machine has such a device, check that its kernel \
        module is loaded and matches the driver, and that you may open its files in /dev (the \
        render or video group)";
    pub const ALLOW_CHILDREN: &str =
        "check the limits on processes and open files, and that /proc is mounted";
    pub const CONF_MANUAL: &str = "`man ocl.conf`";
    pub const GET_THE_COMPILER: &str = "install the SDK's compiler package";
}
