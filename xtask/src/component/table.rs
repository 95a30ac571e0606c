//! Every component, with the switch that leaves it out.

use super::Item::{Driver, Files, Generated, OnlyOn, PkgConfig, Programs, Template};
use super::Package::{Compiler, Development, Runtime, Server, Tools};
use super::{Component, Feature, Item, Library};
use crate::layout::Dir;
use crate::target::System::{Android, FreeBsd, Linux};

/// Built with the other programs, these would turn on features of crates that the libraries use
/// too, and all that depends on those would be compiled twice.
pub static BUILT_ALONE: &[&str] = &["coprthr-cltop"];

#[rustfmt::skip]
pub static COMPONENTS: &[Component] = &[
    Component { name: "libcoprthr", switch: Some("enable-libcoprthr"), items: &[
        Item::Library(Library {
            name: "coprthr", krate: "coprthr-capi", folder: "sdk/coprthr",
            aliases: &["coprthr_opencl", "coprthrcc"], calls_opencl: false, archive: "coprthr",
        }),
        Driver("coprthr_opencl"),
        Files { from: "sdk/compiler/dialect", pattern: "coprthr.h", to: (Dir::Include, "coprthr/device"), package: Development },
        PkgConfig { name: "coprthr", description: "Streams and threads on co-processors", libs: "-lcoprthr", cflags: "-I${includedir}/coprthr" },
    ] },
    Component { name: "clcc1", switch: Some("enable-libcoprthrcc"), items: &[
        Programs { krate: "coprthr-compiler", names: &["clcc1"], package: Compiler },
    ] },
    // Its code is in every libcoprthr, where the switch chooses the link that is used unasked.
    Component { name: "epiphany", switch: Some("enable-epiphany"), items: &[
        Files { from: "sdk/devices/epiphany/device/include", pattern: "*.h", to: (Dir::Include, "coprthr"), package: Development },
    ] },
    // The switch reaches libcoprthr and clcc as a setting, and the agent's source is inside them.
    Component { name: "mic", switch: Some("enable-mic-cross-compile"), items: &[] },
    Component { name: "libocl", switch: Some("enable-libocl"), items: &[
        Item::Library(Library {
            name: "ocl", krate: "coprthr-ocl", folder: "sdk/ocl",
            aliases: &[], calls_opencl: false, archive: "stdcl",
        }),
        Template { from: "packaging/common/ocl.conf", to: (Dir::Config, "ocl.conf"), package: Runtime },
        PkgConfig { name: "ocl", description: "The OpenCL loader of the coprthr SDK", libs: "-locl", cflags: "" },
    ] },
    Component { name: "hooks", switch: Some("enable-libocl-hook"), items: &[
        Item::Feature(Feature { name: "coprthr-ocl/hooks", exports: &["ocl_hook_add", "ocl_hook_remove"], header: None }),
        Files { from: "sdk/ocl/hook", pattern: "*.h", to: (Dir::Include, ""), package: Development },
        Files { from: "sdk/ocl/hook", pattern: "*.3", to: (Dir::Man, ""), package: Development },
    ] },
    Component { name: "libclrpc", switch: Some("enable-libclrpc"), items: &[
        Item::Library(Library {
            name: "clrpc", krate: "coprthr-clrpc", folder: "sdk/clrpc/client",
            aliases: &[], calls_opencl: false, archive: "clrpc",
        }),
        PkgConfig { name: "clrpc", description: "OpenCL devices on other machines", libs: "-lclrpc", cflags: "" },
        Files { from: "sdk/clrpc/protocol/proto", pattern: "*.proto", to: (Dir::Data, "coprthr"), package: Development },
    ] },
    Component { name: "clrpcd", switch: Some("enable-libclrpc"), items: &[
        Programs { krate: "coprthr-clrpcd", names: &["clrpcd"], package: Server },
        Files { from: "sdk/clrpc/server/man", pattern: "*.1", to: (Dir::Man, ""), package: Server },
        Item::Service("clrpcd"),
    ] },
    Component { name: "libclelf", switch: None, items: &[
        Item::Library(Library {
            name: "clelf", krate: "coprthr-clelf", folder: "sdk/clelf",
            aliases: &[], calls_opencl: false, archive: "stdcl",
        }),
        PkgConfig { name: "clelf", description: "OpenCL kernels inside object files", libs: "-lclelf", cflags: "" },
    ] },
    Component { name: "libstdcl", switch: None, items: &[
        Item::Library(Library {
            name: "stdcl", krate: "stdcl-capi", folder: "sdk/stdcl/capi",
            aliases: &[], calls_opencl: true, archive: "stdcl",
        }),
        PkgConfig { name: "stdcl", description: "A simple C interface to OpenCL devices", libs: "-lstdcl @opencl_libs@", cflags: "" },
    ] },
    Component { name: "clgl", switch: Some("enable-clgl"), items: &[
        Item::Feature(Feature {
            name: "stdcl-capi/clgl", exports: &["clglmalloc", "clglmsync"], header: Some(("stdcl.h", "DISABLE_CLGL")),
        }),
    ] },
    Component { name: "containers", switch: None, items: &[
        Files { from: "sdk/stdcl/cxx/include", pattern: "*.h", to: (Dir::Include, ""), package: Development },
    ] },
    Component { name: "clete", switch: Some("enable-clete"), items: &[
        Files { from: "sdk/stdcl/cxx/CLETE", pattern: "*.h", to: (Dir::Include, "CLETE"), package: Development },
    ] },
    Component { name: "fortran", switch: Some("enable-fortran"), items: &[
        Generated { make: super::fortran::module, to: (Dir::Include, ""), package: Development },
        Files { from: "sdk/stdcl/fortran", pattern: "*.f90", to: (Dir::Include, ""), package: Development },
    ] },
    Component { name: "cmake", switch: None, items: &[
        Template { from: "sdk/stdcl/cmake/coprthr-config.cmake", to: (Dir::Lib, "cmake/coprthr/coprthr-config.cmake"), package: Development },
        Template { from: "sdk/stdcl/cmake/coprthr-config-version.cmake", to: (Dir::Lib, "cmake/coprthr/coprthr-config-version.cmake"), package: Development },
    ] },
    Component { name: "clcc", switch: Some("enable-clcc"), items: &[
        Programs { krate: "coprthr-tools", names: &["clcc", "clld", "clnm"], package: Tools },
        Files { from: "sdk/tools/man", pattern: "cl[cln]*.1", to: (Dir::Man, ""), package: Tools },
        Files { from: "sdk/tools/completions", pattern: "**/*cl[cln]*", to: (Dir::Data, ""), package: Tools },
    ] },
    Component { name: "cldebug", switch: None, items: &[
        Programs { krate: "coprthr-tools", names: &["cldebug"], package: Tools },
        Files { from: "sdk/tools/man", pattern: "cldebug.1", to: (Dir::Man, ""), package: Tools },
        Files { from: "sdk/tools/completions", pattern: "**/*cldebug*", to: (Dir::Data, ""), package: Tools },
    ] },
    Component { name: "cldoctor", switch: None, items: &[
        Programs { krate: "coprthr-doctor", names: &["cldoctor"], package: Tools },
        Files { from: "sdk/tools/doctor/man", pattern: "*.1", to: (Dir::Man, ""), package: Tools },
        Files { from: "sdk/tools/doctor/completions", pattern: "**/*", to: (Dir::Data, ""), package: Tools },
    ] },
    Component { name: "cltrace", switch: Some("enable-libocl-hook"), items: &[
        OnlyOn(&[Linux, FreeBsd, Android]),
        Programs { krate: "coprthr-cltrace", names: &["cltrace"], package: Tools },
        Item::Module(Library {
            name: "cltrace", krate: "coprthr-tracer", folder: "sdk/tools/trace/tracer",
            aliases: &[], calls_opencl: false, archive: "",
        }),
        Files { from: "sdk/tools/trace/man", pattern: "*.1", to: (Dir::Man, ""), package: Tools },
        Files { from: "sdk/tools/trace/completions", pattern: "**/*", to: (Dir::Data, ""), package: Tools },
    ] },
    Component { name: "cltop", switch: Some("enable-libocl"), items: &[
        OnlyOn(&[Linux]),
        Programs { krate: "coprthr-cltop", names: &["cltop"], package: Tools },
        Files { from: "sdk/tools/top/man", pattern: "*.1", to: (Dir::Man, ""), package: Tools },
        Files { from: "sdk/tools/top/completions", pattern: "**/*", to: (Dir::Data, ""), package: Tools },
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
