#!/bin/busybox sh
# The guest's first process, and the only script inside the image. It mounts the runner's files under /host, and lets
# the runner start one command on each serial port. The guest ends with the command on port 0.
set -e
/bin/busybox --install /bin
export PATH=/tools:/bin
mount -t proc proc /proc
if grep -q lockrace.probe /proc/cmdline; then
  echo 'lockrace: the trial boot worked'
  poweroff -f
fi
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
for module in /modules/*; do
  case $module in
  *-brd.ko) insmod "$module" rd_nr=1 rd_size=1048576 ;;
  *) insmod "$module" ;;
  esac
done
rm -r /modules

# What the guest writes stays in its own memory.
mkdir -p /layers/runner /layers/own /host
if [ -n "$lockrace_ports" ]; then # User-Mode Linux
  mount -t hostfs -o ro runner /layers/runner
else
  mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 runner /layers/runner
fi
mount -t tmpfs own /layers/own
mkdir /layers/own/upper /layers/own/work
mount -t overlay -o lowerdir=/layers/runner,upperdir=/layers/own/upper,workdir=/layers/own/work host /host

# serve PORT [OPTION OF READ...]. The runner waits for the port's first line,
# since a terminal would garble what came before it was made raw.
serve() {
  exec <>"/dev/$1" >&0
  if [ -t 0 ]; then stty raw -echo -iexten clocal; fi
  echo lockrace-port-open & # With the runner gone it would block for ever, whereas the read fails and ends the guest.
  shift
  read -r "$@" command
  eval "$command"
}
if [ -n "$lockrace_ports" ]; then
  first=ttyS0
  while [ $((lockrace_ports -= 1)) -gt 0 ]; do serve "ttyS$lockrace_ports" & done
else
  for port in /sys/class/virtio-ports/*; do
    read -r name <"$port/name"
    if [ "$name" = port0 ]; then first=${port##*/}; else serve "${port##*/}" & fi
  done
fi
# A runner that was killed as it started this guest may not be missed in any other way.
(serve "$first" -t 120) || true
poweroff -f
