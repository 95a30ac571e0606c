#!/bin/sh
# Runs the clang of unpacked Debian packages, whose libraries are not where the loader looks.
root=${0%/*}/..
for folder in "$root"/usr/lib/*-linux-*; do
    LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH
exec "$root/usr/lib/llvm-19/bin/clang" "$@"
