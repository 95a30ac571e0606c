#!/bin/sh
# The server's package, from install to removal, on a running systemd. /tmp does not survive the
# boot, so the debs are in /root.
set -eux
trap 'journalctl --no-pager --unit clrpcd' EXIT
export HOME=/root DEBIAN_FRONTEND=noninteractive

main_process() { systemctl show --value --property MainPID clrpcd; }
account() { stat -c %U "/proc/$(main_process)"; }
groups_of_server() { grep Groups: "/proc/$(main_process)/status"; }
listeners() { ss -Hltn sport = :2112; }
await_server() {
    for _ in $(seq 100); do
        [ -z "$(listeners)" ] || return 0
        sleep 0.3
    done
    return 1
}
run_remotely() {
    await_server
    (cd /usr/share/coprthr/examples/c && HOME=/etc/clrpcd COPRTHR_CLCC1=/absent /root/matvec)
}

! getent group render || groupdel render
dpkg --install /root/coprthr-server_*.deb
[ "$(systemctl is-enabled clrpcd)" = disabled ]
[ "$(systemctl is-active clrpcd)" = inactive ]
clrpcd --make-credentials /etc/clrpcd
echo 'clrpc = { enable = "yes"; credentials = "client.pem"; servers = ({ url = "127.0.0.1" }) }' \
    >/etc/clrpcd/ocl.conf
cc /usr/share/coprthr/examples/c/matvec.c -lstdcl -locl -o /root/matvec
systemctl enable --now clrpcd
run_remotely
[ "$(account)" = _clrpcd ]
[ -n "$(find /var/cache/clrpcd/ -type f)" ]
echo "It serves without a render group."

groupadd --system --gid 567 render
before=$(main_process)
dpkg --install /root/coprthr-server_*.deb
run_remotely
[ "$(main_process)" != "$before" ]
groups_of_server | grep -w 567
echo "An upgrade restarts it, in the render group."

systemctl stop clrpcd
userdel _clrpcd
systemctl start clrpcd
run_remotely
[ "$(stat -c %u "/proc/$(main_process)")" -gt 60000 ]
echo "Without its account it gets a made-up one."

# As a systemd before 232 reads the unit.
systemctl stop clrpcd
mkdir /run/systemd/system/clrpcd.service.d
printf '[Service]\nDynamicUser=no\nRestart=no\n' >/run/systemd/system/clrpcd.service.d/old.conf
systemctl daemon-reload
if systemctl start clrpcd; then exit 1; fi
[ "$(systemctl show --value --property ExecMainStatus clrpcd)" = 217 ]
echo "Without either it does not start."

rm -r /run/systemd/system/clrpcd.service.d
systemctl daemon-reload
systemctl start clrpcd
await_server
dpkg --remove coprthr-server
[ -z "$(listeners)" ]
dpkg --purge coprthr-server
[ -z "$(find /etc/systemd /var/cache -name '*clrpcd*')" ]
echo "Removal stops it."
