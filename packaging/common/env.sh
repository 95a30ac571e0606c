# shellcheck shell=sh
# Puts the coprthr SDK on this shell's search paths. Source it:  . path/to/env.sh
#
# bash and zsh tell a script where it is. Under another shell, set COPRTHR_PATH to the root of
# the tree first, unless it is still where it was installed.

# shellcheck disable=SC3028
coprthr_script=${BASH_SOURCE:-${ZSH_VERSION:+$0}}
if [ -n "$coprthr_script" ]; then
    coprthr_root=$(dirname -- "$coprthr_script")/@sh_rel_prefix@
elif [ -n "${COPRTHR_PATH:-}" ]; then
    coprthr_root=$COPRTHR_PATH
else
    coprthr_root=@sh_prefix@
fi

if coprthr_root=$(CDPATH='' cd -- "$coprthr_root" && pwd); then
    coprthr_lib=$coprthr_root/@sh_in_libdir@
    export COPRTHR_PATH="$coprthr_root"
    export PATH="$coprthr_root"/@sh_in_bindir@:"$PATH"
    export LD_LIBRARY_PATH="$coprthr_lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    export PKG_CONFIG_PATH="$coprthr_lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    export CMAKE_PREFIX_PATH="$coprthr_root${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
    export MANPATH="$coprthr_root"/@sh_in_mandir@:"${MANPATH:-}"
else
    echo 'env.sh: set COPRTHR_PATH to the root of the SDK, and source this file again' >&2
fi
unset coprthr_script coprthr_root coprthr_lib
