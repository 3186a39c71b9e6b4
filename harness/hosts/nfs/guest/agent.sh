# agent.sh FIRST_PID COMMAND...: runs a host's agent among the runner's files, with process ids from FIRST_PID.
# This shell is the first process of the host's pid namespace, and stays to reap orphans.
set -e
mount -t proc proc /proc
mount -t proc proc /host/proc
echo "$1" >/proc/sys/kernel/ns_last_pid
shift
. /environment
/bin/chroot /host "$@"
exit
