#!/bin/sh
# A cluster of two nodes, each with a network namespace, a name and control groups of its own,
# joined by a veth pair. It ends with this script's PID namespace.
set -eux
controllers="cpuset freezer memory"

if [ "${1-}" = node ]; then
    hostname "$2"
    mount -t tmpfs tmpfs /sys/fs/cgroup
    for controller in $controllers; do
        mkdir "/sys/fs/cgroup/$controller"
        mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
    done
    for private in /tmp /dev/shm /var/lib/slurm/slurmd; do mount -t tmpfs tmpfs "$private"; done
    exec slurmd -D >"/var/log/$2.log" 2>&1
fi

trap 'tail -n 20 /var/log/node?.log /var/log/controller.log /home/user/mpi/slurm-*.out' EXIT
printf '127.0.0.1 localhost\n10.213.0.1 node1\n10.213.0.2 node2\n' >/etc/hosts
hostname node1
ip netns add node2
ip link add eth0 type veth peer name eth0 netns node2
ip address add 10.213.0.1/24 dev eth0
ip link set eth0 up
ip -n node2 address add 10.213.0.2/24 dev eth0
ip -n node2 link set eth0 up
ip -n node2 link set lo up
for controller in $controllers; do
    top=/sys/fs/cgroup/$controller
    mkdir "$top"
    mount -t cgroup -o "$controller" cgroup "$top"
    [ "$controller" != cpuset ] || echo 1 >"$top/cgroup.clone_children"
    mkdir "$top/node1" "$top/node2"
done
install -d -o munge -g munge /run/munge
setpriv --reuid munge --regid munge --clear-groups munged

start_node() {
    for controller in $controllers; do echo 0 >"/sys/fs/cgroup/$controller/$1/cgroup.procs"; done
    name=$1
    shift
    exec "$@" unshare --uts --mount --cgroup "$0" node "$name"
}

# The arguments are the nodes' CPUs, and more lines of slurm.conf.
start_cluster() {
    cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=node1
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmdPidFile=/tmp/slurmd.pid
SlurmctldPidFile=/tmp/slurmctld.pid
ProctrackType=proctrack/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=512
NodeName=node[1-2] CPUs=$1 RealMemory=4096
PartitionName=all Nodes=ALL Default=YES
$2
END
    printf 'CgroupPlugin=cgroup/v1\nConstrainCores=%s\nConstrainRAMSpace=yes\n' "$3" >/etc/slurm/cgroup.conf
    slurmctld -D -c >/var/log/controller.log 2>&1 &
    daemons=$!
    start_node node1 &
    daemons="$daemons $!"
    start_node node2 nsenter --net=/run/netns/node2 &
    daemons="$daemons $!"
    until [ "$(sinfo --noheader --states idle --format %D)" = 2 ]; do sleep 1; done
}

as_user() {
    HOME=/home/user setpriv --init-groups --reuid user --regid user "$@"
}

run_example() {
    job=$(as_user sbatch --parsable --wait "$@" nbody.slurm)
    grep "on 4 ranks" "slurm-$job.out"
    grep "1000 of 1000 positions are right" "slurm-$job.out"
}

id user || useradd --create-home user
cd /home/user
as_user cp -r /usr/share/coprthr/examples/. .
as_user make mpi/nbody
cd mpi

# The script asks for 8 CPUs a node, which Slurm is told that there are.
start_cluster 8 "SlurmdParameters=config_overrides" no
run_example
echo "The script ran as it is."
# shellcheck disable=SC2086 # It is a list.
kill $daemons
wait

start_cluster "$(nproc)" "TaskPlugin=task/cgroup" yes
run_example --cpus-per-task=1
for cores in 1 2; do
    as_user srun --nodes=2 --cpus-per-task=$cores --mem=$((cores * 600))M --label clinfo --raw |
        sed -n -E "s/^([01]):.*CL_DEVICE_(MAX_COMPUTE_UNITS|GLOBAL_MEM_SIZE) +/given $cores, rank \1: \2=/p"
done
