#!/bin/sh
# Lays out, in the current folder, what stands in for two Knights Corner cards: a sysfs tree, and an
# `ssh` that connects nowhere and runs the command as a local process.
set -e
for card in mic0 mic1; do
    mkdir -p "sys/class/mic/$card" "$card"
    (
        cd "sys/class/mic/$card"
        echo x100 >family
        printf online >state
        echo stand-in >sku
        echo 3d >active_cores
        echo 7c0000 >memsize
    )
done
cat >ssh <<'END'
#!/bin/sh
while [ $# -gt 2 ]; do shift; done
echo "Last login: a banner, which is no part of the protocol"
TMPDIR="$(dirname "$0")/$1" exec sh -c "$2"
END
chmod +x ssh
