# shellcheck shell=sh
# Sourced by a script that needs control groups. It gets new ones below those that it is in, so
# that their limits still hold, and they are removed when it ends.

made_groups=

# The folder of this process's group, for a controller of version 1, or for version 2 if empty.
own_group() {
    if [ -n "$1" ]; then
        top=$(findmnt -n -f -t cgroup -O "$1" -o TARGET)
        echo "$top$(sed -n -E "s/^[0-9]+:([^:]*,)?$1(,[^:]*)?://p" /proc/self/cgroup)"
    else
        echo "$(findmnt -n -f -t cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)"
    fi
}

# Makes a group, and adds it to $made_groups.
make_group() {
    parent=$(own_group "$1")
    group=$parent/coprthr-test-$$
    mkdir "$group"
    made_groups="$made_groups $group"
    if [ "$1" = cpuset ]; then
        cat "$parent/cpuset.cpus" >"$group/cpuset.cpus"
        cat "$parent/cpuset.mems" >"$group/cpuset.mems"
    fi
}

remove_groups() {
    for group in $made_groups; do
        find "$group" -depth -type d -exec rmdir {} +
    done
}

# Runs a command as the first process of new namespaces, in the groups that were made.
isolated() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    sh -ec 'for group in $0; do echo $$ >"$group/cgroup.procs"; done
        exec unshare --fork --kill-child --pid --mount --net --uts --ipc --cgroup "$@"' \
        "$made_groups" "$@"
}

trap remove_groups EXIT
