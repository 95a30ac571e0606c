#!/bin/sh
# start.sh ROOT
# Runs cluster.sh in ROOT, in namespaces and control groups of its own.
set -eu
here=$(dirname "$0")
# shellcheck source=/dev/null
. "$here/../cgroup.sh"

install "$here/cluster.sh" "$1/root/cluster.sh"
for controller in cpuset freezer memory; do make_group "$controller"; done
isolated "$here/../container.sh" "$1" timeout 600 /root/cluster.sh
