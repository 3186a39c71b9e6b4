# Sourced once, before any agent starts: the origin's disk, and what the agents need among the runner's files.
/tools/mke2fs -q -t ext4 -O ^has_journal -E nodiscard,lazy_itable_init=1 -b 4096 -N 200000 /dev/ram0 >&2
mkdir -p /disk /host/lockrace/disk /host/lockrace/nfs /host/lockrace/tools
mount -t ext4 -o noinit_itable /dev/ram0 /disk
mount --bind /disk /host/lockrace/disk
mount --bind /bin /host/lockrace/tools
mount --bind /dev /host/dev
mount --bind /sys /host/sys
mkdir /dev/shm
ln -s /proc/self/fd /dev/fd
# Each client mounts its own over these.
rm -f /host/etc/machine-id
touch /host/etc/machine-id /lan
mount --bind /proc/self/ns/net /lan
sed -i /inet6/d /etc/netconfig
echo 4194304 >/proc/sys/kernel/pid_max
echo 1 >/proc/sys/vm/panic_on_oom
