#!/bin/sh
# Drops the arguments that rustc passes and zig does not take. xtask appends the command.
for argument do
    shift
    case $argument in
        # Rust's libc crate names these for FreeBSD, and nothing here calls them.
        -lkvm | -lmemstat | -lprocstat | -ldevstat) ;;
        -Wl,--fix-cortex-a53-843419 | --target=*) ;;
        *) set -- "$@" "$argument" ;;
    esac
done
