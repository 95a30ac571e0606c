//! Every option of `configure`. After a change, `cargo xtask codegen` updates INSTALL.md.

use super::{Kind, Opt, State};

const PROGRAM: Kind = Kind::Text("PROG");
const FLAGS: Kind = Kind::Text("FLAGS");
const LEVEL: Kind = Kind::Number { most: 7 };

#[rustfmt::skip]
pub static TABLE: &[Opt] = &[
    folder("prefix", "root of the installed tree").default("/usr/local/browndeer"),
    folder("exec-prefix", "root of the programs and libraries; PREFIX unless given"),
    folder("bindir", "programs; EXEC-PREFIX/bin unless given"),
    folder("libdir", "libraries; EXEC-PREFIX/lib unless given"),
    folder("includedir", "headers; PREFIX/include unless given"),
    folder("datarootdir", "root of the next three; PREFIX/share unless given"),
    folder("datadir", "examples and other data; DATAROOTDIR unless given"),
    folder("mandir", "manual pages; DATAROOTDIR/man unless given"),
    folder("docdir", "documents and licences; DATAROOTDIR/doc/coprthr unless given"),
    folder("sysconfdir", "where ocl.conf goes; /etc, or PREFIX/etc in a user install"),
    option("host", Kind::Text("TRIPLE"), "the machine that the SDK will run on; this one unless given"),
    option("build", Kind::Text("TRIPLE"), "the machine that builds; it must be this one"),

    switch("enable-libcoprthr", "yes", "libcoprthr, the CPU device, and the coprthr OpenCL platform with its ICD file"),
    switch("enable-libcoprthrcc", "yes", "the kernel compiler clcc1, which libcoprthrcc runs; without it only precompiled kernels run"),
    switch("enable-libocl", "yes", "libocl, the OpenCL loader that everything then links"),
    switch("enable-clcc", "yes", "clcc, clld and clnm").needs(&["enable-libcoprthrcc"]),
    switch("enable-clgl", "yes", "clglmalloc and clglmsync in libstdcl"),
    switch("enable-clete", "yes", "the CLETE expression templates"),
    switch("enable-fortran", "no", "the stdcl Fortran module, compiled; its source is always installed"),
    switch("enable-libclrpc", "yes", "libclrpc and the clrpcd server").needs(&["enable-libocl"]),
    switch("enable-libocl-hook", "yes", "hooks around each call through libocl, and cltrace").needs(&["enable-libocl"]),
    switch("enable-epiphany", "no", "the Epiphany device, unless COPRTHR_EPIPHANY says otherwise").needs(&["enable-libcoprthr"]),
    switch("enable-emek-build", "no", "the EMEK kit, which COPRTHR 1.6.2 itself no longer builds for")
        .retired("use --profile parallella for a board with eSDK 5 or later, or --profile epiphany-sim on a PC"),
    switch("enable-old-esdk", "no", "an eSDK before version 5, which COPRTHR 1.6.2 itself no longer builds for")
        .retired("install an eSDK from 5 to 2016.11 on the board, and give only --enable-epiphany"),
    switch("enable-mic-cross-compile", "no", "Knights Corner cards as devices, and as a target of clcc").needs(&["enable-libcoprthrcc"]),
    switch("enable-user-install", "no", "write nothing outside the prefix"),
    switch("enable-static", "no", "static libraries as well as shared ones"),
    switch("enable-debug-libs", "no", "also lib<name>_d.so, with assertions and debug information"),
    switch("enable-debug-info", "no", "line tables in every binary; `dist` moves them into -dbgsym and debuginfo packages"),
    switch("enable-wfv", "yes", "the whole-function vectoriser"),
    switch("enable-wfv-split", "no", "make every varying memory access a gather or scatter, for diagnosis").needs(&["enable-wfv"]),
    switch("enable-libcoprthr-ncpu", "yes", "run work-groups on several cores"),
    switch("enable-profiling", "no", "STDCL's queues always record event times"),
    switch("enable-debug", "no", "show messages of every level"),
    switch("enable-silent", "no", "compile all run-time messages out"),
    switch("enable-option-checking", "yes", "an unknown option is an error, not a note"),
    switch("enable-android-cross-compile", "no", "clcc always has the Android targets").obsolete(),

    option("with-threads", Kind::Number { most: 4096 }, "worker threads of the CPU device; 0 is one for each core").default("0"),
    option("with-max-clmesg-level", LEVEL, "messages above this level are compiled out").default("7"),
    option("with-default-clmesg-level", LEVEL, "the level shown when COPRTHR_CLMESG_LEVEL is unset").default("4"),
    folder("with-llvm", "root of an LLVM, holding bin/clang and the libLLVM library"),
    folder("with-bundled-llvm", "a ready compiler for the tar file, wheel and MSI to carry, in place of the fetched one; --without-bundled-llvm carries none"),
    option("with-libcoprthr-cc", PROGRAM, "the clang that reads kernels"),
    option("with-opencl-platform", Kind::Text("LIST"), "STDCL's order of preference among amdapp, nvidia, coprthr and intel"),
    folder("with-opencl-include", "the folder that holds CL/cl.h"),
    folder("with-opencl-lib", "the folder that holds libOpenCL.so, which STDCL links when libocl is off"),
    folder("with-opencl-icd-path", "where coprthr.icd goes; SYSCONFDIR/OpenCL/vendors unless given"),
    option("with-fortran", PROGRAM, "the Fortran compiler; turns the module on, or off if empty"),
    option("with-glibc", Kind::Text("VERSION"), "link through zig, against this version of glibc"),
    folder("with-android-ndk", "root of the Android NDK, r25 or later"),
    option("with-android-platform", Kind::Text("NAME"), "the oldest Android to run on").default("android-24"),
    option("with-android-arch", Kind::Choice(&["arch-arm", "arch-arm64", "arch-x86", "arch-x86_64"]), "arch-arm, arch-arm64, arch-x86 or arch-x86_64, in place of an Android --host's CPU"),
    folder("with-esdk", "root of the Epiphany SDK on the board, unless EPIPHANY_HOME names one"),
    option("with-epiphany-link", Kind::Choice(&["board", "simulator"]), "what runs Epiphany kernels: board or simulator").default("board"),
    folder("with-lib-mic", "Intel's libraries for Knights Corner, which its kernels are linked with"),
    folder("with-lib", "libelf, libevent and libconfig are not used").obsolete(),
    folder("with-libelf", "libelf is not used").obsolete(),
    folder("with-libevent", "libevent is not used").obsolete(),
    folder("with-libconfig", "libconfig is not used").obsolete(),
    option("with-libcoprthr-cxx", PROGRAM, "no C++ compiler takes part in building kernels").obsolete(),
    option("with-libcoprthr-model", Kind::Choice(&["default", "template", "no-template"]), "there is one way to build kernels").obsolete(),

    option("CC", PROGRAM, "the C compiler, which also links"),
    option("CFLAGS", FLAGS, "flags for the C parts of the libraries, and for the examples"),
    option("CPPFLAGS", FLAGS, "preprocessor flags for the same"),
    option("LDFLAGS", FLAGS, "flags for linking the libraries, tools and examples"),
    option("CXX", PROGRAM, "the C++ compiler for the examples"),
    option("CXXFLAGS", FLAGS, "flags for the C++ examples"),
    option("FC", PROGRAM, "the Fortran compiler, unless --with-fortran names one"),
];

const fn option(name: &'static str, kind: Kind, help: &'static str) -> Opt {
    Opt { name, kind, default: "", help, state: State::Active, needs: &[] }
}

const fn folder(name: &'static str, help: &'static str) -> Opt {
    option(name, Kind::Folder, help)
}

const fn switch(name: &'static str, default: &'static str, help: &'static str) -> Opt {
    option(name, Kind::Switch, help).default(default)
}

impl Opt {
    const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    const fn retired(self, way_forward: &'static str) -> Self {
        Self { state: State::Retired(way_forward), ..self }
    }

    const fn obsolete(self) -> Self {
        Self { state: State::Obsolete, ..self }
    }
}
