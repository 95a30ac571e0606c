#!/bin/sh
# Compiles and links for the board: for its processor, its old glibc, and its copy of the SDK.
board=$(dirname -- "$(readlink -f -- "$0")")/../board
fetched=${COPRTHR_FETCH_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/coprthr-xtask}/zig/bin/zig
zig=${ZIG:-$(command -v "$fetched" || command -v zig)}
if [ -z "$zig" ]; then
    echo "${0##*/}: it needs zig; install it, as \`cargo xtask fetch\` does, or name yours in ZIG" >&2
    exit 127
fi
# zig would otherwise trap on undefined behaviour, which other compilers let pass.
set -- @flags@ -fno-sanitize=undefined -isystem "$board/include" -isystem "$board/include/coprthr" "$@"
case " $* " in
    *' -c '* | *' -E '* | *' -S '*) exec "$zig" @verb@ "$@" ;;
    *) exec "$zig" @verb@ -L "$board/lib" "$@" ;;
esac
