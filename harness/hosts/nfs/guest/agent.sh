# agent.sh NODE SKIP_PIDS AGENT RANK: runs a host's agent among the runner's files.
# This shell is the first process of the host's pid namespace, and stays to reap orphans.
set -e
mount -t proc proc /proc
mount -t proc proc /host/proc
# Hosts of different rank get pids that lie far apart. From one start they would coincide far more often than on real
# machines, and a lock that trusts another host's pid would pass by luck.
if [ -e /proc/sys/kernel/ns_last_pid ]; then
  echo $(($4 * 150000 + 300)) >/proc/sys/kernel/ns_last_pid
  set -- "$1" "$3"
elif [ "$4" = 0 ]; then
  set -- "$1" "$3"
else
  set -- "$1" --require "$2" "$3" $(($4 * 3000))
fi
/bin/chroot /host "$@"
exit
