//! Every component, with the switch that leaves it out.

use super::Item::{Files, Generated, OnlyOn, PkgConfig, Template};
use super::Package::{Compiler, Development, Runtime, Server, Tools};
use super::{Component, Driver, Item, Library, Optional, Program};
use crate::layout::Dir;
use crate::target::System::{Android, FreeBsd, Linux, Windows};

const CLMCTL: &str = "sdk/libs/libstdcl/shims/clmctl.c";

#[rustfmt::skip]
pub static COMPONENTS: &[Component] = &[
    Component { name: "libcoprthr", switch: Some("enable-libcoprthr"), items: &[
        Item::Library(Library { name: "coprthr", aliases: &["coprthrcc"], shims: &[], calls_opencl: false, archive: "coprthr" }),
        Item::Driver(Driver { name: "coprthr_opencl", library: "coprthr" }),
        Files { from: "sdk/compiler/clcc1/dialect", pattern: "coprthr.h", to: (Dir::Include, "coprthr/device"), package: Development },
        PkgConfig { name: "coprthr", description: "Streams and threads on co-processors", libs: "-lcoprthr", cflags: "-I${includedir}/coprthr" },
    ] },
    Component { name: "clcc1", switch: Some("enable-libcoprthrcc"), items: &[
        Item::Program(Program { name: "clcc1", krate: "coprthr-clcc1", folder: "sdk/compiler/clcc1", package: Compiler }),
    ] },
    // Its code is in every libcoprthr, where the switch chooses the link that is used unasked.
    Component { name: "epiphany", switch: Some("enable-epiphany"), items: &[
        Files { from: "sdk/devices/epiphany/device/include", pattern: "*.h", to: (Dir::Include, "coprthr"), package: Development },
    ] },
    // The switch reaches libcoprthr and clcc as a setting, and the agent's source is inside them.
    Component { name: "mic", switch: Some("enable-mic-cross-compile"), items: &[] },
    Component { name: "libocl", switch: Some("enable-libocl"), items: &[
        Item::Library(Library { name: "ocl", aliases: &[], shims: &[], calls_opencl: false, archive: "stdcl" }),
        Template { from: "packaging/common/ocl.conf", to: (Dir::Config, "ocl.conf"), package: Runtime },
        PkgConfig { name: "ocl", description: "The OpenCL loader of the coprthr SDK", libs: "-locl", cflags: "" },
    ] },
    Component { name: "opencl-dll", switch: Some("enable-libocl"), items: &[
        OnlyOn(&[Windows]),
        Generated { make: super::opencl_dll::forwarder, to: (Dir::Lib, ""), package: Runtime },
    ] },
    Component { name: "hooks", switch: Some("enable-libocl-hook"), items: &[
        Item::Optional(Optional { exports: &["ocl_hook_add", "ocl_hook_remove"], header: None }),
        Files { from: "sdk/libs/libocl/hook", pattern: "*.h", to: (Dir::Include, ""), package: Development },
        Files { from: "sdk/libs/libocl/hook", pattern: "*.3", to: (Dir::Man, ""), package: Development },
    ] },
    Component { name: "libclrpc", switch: Some("enable-libclrpc"), items: &[
        Item::Library(Library { name: "clrpc", aliases: &[], shims: &[], calls_opencl: false, archive: "clrpc" }),
        PkgConfig { name: "clrpc", description: "OpenCL devices on other machines", libs: "-lclrpc", cflags: "" },
        Files { from: "sdk/clrpc/protocol/proto", pattern: "*.proto", to: (Dir::Data, "coprthr"), package: Development },
    ] },
    Component { name: "clrpcd", switch: Some("enable-libclrpc"), items: &[
        Item::Program(Program { name: "clrpcd", krate: "coprthr-clrpc-server", folder: "sdk/clrpc/server", package: Server }),
        Item::Service("clrpcd"),
    ] },
    Component { name: "libclelf", switch: None, items: &[
        Item::Library(Library { name: "clelf", aliases: &[], shims: &[], calls_opencl: false, archive: "stdcl" }),
        PkgConfig { name: "clelf", description: "OpenCL kernels inside object files", libs: "-lclelf", cflags: "" },
    ] },
    Component { name: "libstdcl", switch: None, items: &[
        Item::Library(Library { name: "stdcl", aliases: &[], shims: &[CLMCTL, "sdk/libs/libstdcl/shims/clmctl_va.c"], calls_opencl: true, archive: "stdcl" }),
        PkgConfig { name: "stdcl", description: "A simple C interface to OpenCL devices", libs: "-lstdcl @opencl_libs@", cflags: "" },
    ] },
    Component { name: "clgl", switch: Some("enable-clgl"), items: &[
        Item::Optional(Optional { exports: &["clglmalloc", "clglmsync"], header: Some(("stdcl.h", "DISABLE_CLGL")) }),
    ] },
    Component { name: "containers", switch: None, items: &[
        Files { from: "sdk/libs/libstdcl/cxx/include", pattern: "*.h", to: (Dir::Include, ""), package: Development },
    ] },
    Component { name: "clete", switch: Some("enable-clete"), items: &[
        Files { from: "sdk/libs/libstdcl/cxx/CLETE", pattern: "*.h", to: (Dir::Include, "CLETE"), package: Development },
    ] },
    Component { name: "fortran", switch: Some("enable-fortran"), items: &[
        Generated { make: super::fortran::module, to: (Dir::Include, ""), package: Development },
    ] },
    Component { name: "fortran-source", switch: None, items: &[
        Files { from: "sdk/libs/libstdcl/fortran", pattern: "*.f90", to: (Dir::Include, ""), package: Development },
    ] },
    Component { name: "cmake", switch: None, items: &[
        Template { from: "sdk/libs/libstdcl/cmake/coprthr-config.cmake", to: (Dir::Lib, "cmake/coprthr/coprthr-config.cmake"), package: Development },
        Template { from: "sdk/libs/libstdcl/cmake/coprthr-config-version.cmake", to: (Dir::Lib, "cmake/coprthr/coprthr-config-version.cmake"), package: Development },
    ] },
    Component { name: "clcc", switch: Some("enable-clcc"), items: &[
        Item::Program(Program { name: "clcc", krate: "coprthr-clcc", folder: "sdk/tools/clcc", package: Tools }),
        Item::Program(Program { name: "clld", krate: "coprthr-clld", folder: "sdk/tools/clld", package: Tools }),
        Item::Program(Program { name: "clnm", krate: "coprthr-clnm", folder: "sdk/tools/clnm", package: Tools }),
    ] },
    Component { name: "cldebug", switch: None, items: &[
        Item::Program(Program { name: "cldebug", krate: "coprthr-cldebug", folder: "sdk/tools/cldebug", package: Tools }),
    ] },
    Component { name: "cldoctor", switch: None, items: &[
        Item::Program(Program { name: "cldoctor", krate: "coprthr-cldoctor", folder: "sdk/tools/cldoctor", package: Tools }),
    ] },
    Component { name: "cltrace", switch: Some("enable-libocl-hook"), items: &[
        OnlyOn(&[Linux, FreeBsd, Android]),
        Item::Program(Program { name: "cltrace", krate: "coprthr-cltrace", folder: "sdk/tools/cltrace", package: Tools }),
        Item::Module(Library { name: "cltrace", aliases: &[], shims: &[CLMCTL], calls_opencl: false, archive: "" }),
    ] },
    Component { name: "cltop", switch: Some("enable-libocl"), items: &[
        OnlyOn(&[Linux]),
        Item::Program(Program { name: "cltop", krate: "coprthr-cltop", folder: "sdk/tools/cltop", package: Tools }),
    ] },
    Component { name: "examples", switch: None, items: &[
        Files { from: "sdk/examples", pattern: "**/*", to: (Dir::Data, "coprthr/examples"), package: Development },
    ] },
    Component { name: "documents", switch: None, items: &[
        Files { from: "", pattern: "LICENSE-*", to: (Dir::Doc, ""), package: Runtime },
        Files { from: "", pattern: "*.md", to: (Dir::Doc, ""), package: Development },
        Files { from: "docs", pattern: "**/*", to: (Dir::Doc, "docs"), package: Development },
    ] },
];
