#!/bin/sh
# container.sh ROOT COMMAND...
# For the first process of new namespaces: runs the command in ROOT, as a container manager would.
# The machine's devices and the kernel's settings are out of its reach.
set -eu
root=$1
shift
mount --bind "$root" "$root"
cd "$root"
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
for folder in sys/fs/cgroup run dev; do mount -t tmpfs -o mode=755 tmpfs "$folder"; done
for device in null zero full random urandom tty; do
    touch "dev/$device"
    mount --bind "/dev/$device" "dev/$device"
done
mkdir dev/shm dev/pts
mount -t tmpfs tmpfs dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ip link set lo up
pivot_root . mnt
umount --lazy /mnt
# systemd passes credentials between mount namespaces of its own.
mount --make-rshared /
exec env -i container=test PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
    setpriv --bounding-set=-sys_module,-sys_time,-sys_rawio,-syslog,-mac_admin "$@"
