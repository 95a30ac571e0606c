#!/bin/sh
# Compiles kernels for each of the board's devices, into one object for its linker.
exec "$(dirname -- "$(readlink -f -- "$0")")/clcc" --coprthr-cc @targets@ "$@"
