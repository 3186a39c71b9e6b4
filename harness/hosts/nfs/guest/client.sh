# client.sh ACTION NAME NUMBER ...: one client machine. Its agent runs this, so it is in the client's pid namespace.
set -e
. "${0%/*}/network.sh"
action=$1 name=$2 number=$3
shift 3
state=/state/$name
on_lan() { nsenter -n/lan "$@"; }

case $action in
boot) # SERVER_NUMBER VERSION OPTIONS MACHINE_ID BOOT_ID FOLDER. Prints the pid whose namespaces are the client.
  # With server 0 it uses the guest's disk directly.
  unshare -m -n -u sh "$0" booting "$name" "$number" "$@"
  cat "$state/pid"
  grep ' /lockrace/nfs ' "/proc/$(cat "$state/pid")/mounts"
  ;;
booting)
  join_network "$name" "$number"
  if [ "$2" = 3 ]; then start_status_daemons </dev/null >/dev/console 2>&1; fi
  if [ "$1" = 0 ]; then mount --bind /disk /host/lockrace/nfs; else mount_from "$1" "$2" "$3" /host/lockrace/nfs; fi
  echo "$4" >/run/machine-id
  echo "$5" >/run/boot-id
  mount --bind /run/machine-id /host/etc/machine-id
  mount --bind /run/boot-id /host/proc/sys/kernel/random/boot_id
  awk '$5 == "/host/lockrace/nfs" { print $3 }' /proc/self/mountinfo >"$state/device"
  # Whoever enters this mount namespace finds the runner's files at the root.
  cd /host
  mount --move . /
  mkfifo /run/up
  chroot . /lockrace/tools/sh -c 'cd "$1"; echo $$ >&3; exec 3>&- /lockrace/tools/sleep 999d' - "$6" \
    3>/run/up </dev/null >/dev/null 2>&1 &
  cat /run/up >"$state/pid"
  ;;
cut) # SERVER_NUMBER. Packets vanish, and no side is told.
  on_lan brctl delif lan "cable$number"
  nsenter -n -t "$(cat "$state/pid")" ping -q -c 1 -W 1 "10.0.0.$1" | grep -q ' 0 packets received'
  ;;
heal) # Returns once a call to the server is answered: the connection may be slow to try again.
  on_lan brctl addif lan "cable$number"
  until nsenter -m -t "$(cat "$state/pid")" /lockrace/tools/stat -f /lockrace/nfs >/dev/null 2>&1; do sleep 0.2; done
  ;;
halt) # The cable goes first, so that no dying process can tell the server to free its locks.
  on_lan /tools/ip link delete "cable$number"
  # Fails the calls that wait for the server, which would keep their processes from dying.
  nsenter -n -t "$(cat "$state/pid")" unshare -m \
    sh -c 'mount -t sysfs own /sys/fs && echo 1 >"/sys/fs/fs/nfs/$1/shutdown"' - "$(cat "$state/device")"
  own=$(readlink "/proc/$(cat "$state/pid")/ns/net")
  for process in /proc/[0-9]*; do
    if [ "$(readlink "$process/ns/net")" = "$own" ]; then kill -9 "${process#/proc/}" 2>/dev/null || true; fi
  done
  ;;
esac
