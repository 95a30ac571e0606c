# Stands in for Fedora's base system: its folders with their modes, and what the rpms require.
Name: filesystem
Version: 1
Release: 1
Summary: The base system
License: MIT
Provides: /bin/sh /sbin/ldconfig /usr/bin/clang-21 opencl-headers shadow-utils
Provides: %{libraries}

%description
A stand-in.

%install
cd %{buildroot}
mkdir -p etc usr/bin usr/include usr/lib/debug usr/lib64/pkgconfig usr/share/doc usr/share/licenses
mkdir -p usr/share/man/man1 usr/share/man/man3 usr/share/man/man5

%files
%defattr(0755,root,root)
%dir /etc
%dir /usr
%dir %attr(0555,root,root) /usr/bin
%dir %attr(0555,root,root) /usr/lib
%dir %attr(0555,root,root) /usr/lib64
/usr/include
/usr/lib/debug
/usr/lib64/pkgconfig
/usr/share
