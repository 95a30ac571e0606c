#!/bin/sh
# boot.sh ROOT
# Boots systemd in ROOT, which runs check.sh and powers off.
set -eu
here=$(dirname "$0")
# shellcheck source=/dev/null
. "$here/../cgroup.sh"

install "$here/check.sh" "$1/root/check.sh"
cat >"$1/etc/systemd/system/check.service" <<END
[Unit]
Wants=multi-user.target
After=multi-user.target
SuccessAction=exit-force
FailureAction=exit-force
[Service]
Type=oneshot
TimeoutStartSec=600
ExecStart=/root/check.sh
StandardOutput=truncate:/root/check.log
END
make_group ""
trap 'cat "$1/root/check.log"; remove_groups' EXIT
isolated "$here/../container.sh" "$1" sh -ec \
    'mount -t cgroup2 cgroup2 /sys/fs/cgroup; exec /lib/systemd/systemd --unit=check.service'
