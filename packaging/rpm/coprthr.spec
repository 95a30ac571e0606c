# With `--with own_rust`, the cargo on PATH builds it, where the system's is too old.
%bcond_with own_rust
# Binaries name their sources by relative paths, which rpm cannot gather.
%undefine _debugsource_packages
%global _lto_cflags %{nil}
# configure takes the oldest clang that it finds, and the SDK can use that one or any later.
%global usable_clang (%(any=; for n in @llvm_versions@; do
    if [ -n "$any" ]; then any="$any or /usr/bin/clang-$n"; elif [ -x /usr/bin/clang-$n ]; then any=/usr/bin/clang-$n; fi
done; echo "${any:-clang}"))

Name: coprthr
Version: @version@
Release: 1%{?dist}
Summary: @summary@
License: @licence@
Group: @group@
Source0: @folder@.tar.gz
ExclusiveArch: x86_64 aarch64 i686 armv7hl
BuildRequires: gcc gcc-gfortran make pkgconfig opencl-headers
BuildRequires: @clang@
%if %{without own_rust}
BuildRequires: cargo >= @rust@
BuildRequires: rust >= @rust@
%endif
Requires: coprthr-opencl-icd = %{version}-%{release}
Recommends: coprthr-compiler = %{version}-%{release}
Provides: @former_name@ = %{version}-%{release}
Obsoletes: @former_name@ < %{version}-%{release}

%description
@about@

%package opencl-icd
Summary: @icd_summary@
BuildArch: noarch
Requires: coprthr = %{version}-%{release}

%description opencl-icd
@about@

@icd_sentence@

@packages@
%prep
%setup -q -n @folder@

%build
%configure --enable-fortran --enable-debug-info
make

%install
make install DESTDIR=%{buildroot}
rm %{buildroot}%{_datadir}/coprthr/install-manifest.json
rm %{buildroot}%{_datadir}/doc/coprthr/LICENSE-*

%check
%{?set_build_flags}
make check

%post -p /sbin/ldconfig

%postun -p /sbin/ldconfig

%pre server
@pre@
%preun server
@preun@
%postun server
@postun@
%files
%{_libdir}/lib*.so.*
%{_libdir}/libcoprthr_opencl.so
%{_libdir}/libcoprthrcc.so
%license LICENSE-APACHE LICENSE-MIT THIRD-PARTY-LICENSES

%files opencl-icd
%config(noreplace) %{_sysconfdir}/ocl.conf
%config(noreplace) %{_sysconfdir}/OpenCL/vendors/coprthr.icd

%files devel
%{_includedir}/*
%{_libdir}/cmake/coprthr
%{_libdir}/pkgconfig/*.pc
%{_libdir}/libclelf.so
%{_libdir}/libclrpc.so
%{_libdir}/libcoprthr.so
%{_libdir}/libocl.so
%{_libdir}/libstdcl.so
%{_datadir}/coprthr
%doc %{_datadir}/doc/coprthr
%{_mandir}/man[357]/*

%files compiler
%{_bindir}/clcc1

%files tools
%{_bindir}/clcc
%{_bindir}/cldebug
%{_bindir}/cldoctor
%{_bindir}/clld
%{_bindir}/clnm
%{_bindir}/cltop
%{_bindir}/cltrace
%{_libdir}/coprthr
%{_datadir}/bash-completion/completions/*
%{_datadir}/fish/vendor_completions.d/*
%{_datadir}/zsh/site-functions/*
%{_mandir}/man1/clcc.1*
%{_mandir}/man1/cldebug.1*
%{_mandir}/man1/cldoctor.1*
%{_mandir}/man1/clld.1*
%{_mandir}/man1/clnm.1*
%{_mandir}/man1/cltop.1*
%{_mandir}/man1/cltrace.1*

%files server
%{_bindir}/clrpcd
%{_prefix}/lib/systemd/system/clrpcd.service
%{_mandir}/man1/clrpcd.1*

%changelog
* @date@ @maintainer@ - @version@-1
- Package version @version@ of the SDK.
