# servers.sh FS VERSION: starts the network and, for NFS, the origin at 10.0.0.1. A re-export has a middle at 10.0.0.2.
set -e
. "${0%/*}/network.sh"

# serve NAME NUMBER VERSION, in namespaces of its own, which its daemons then keep alive.
serve() {
  join_network "$1" "$2"
  mount -t nfsd nfsd /proc/fs/nfsd
  mount -t rpc_pipefs pipefs /var/lib/nfs/rpc_pipefs
  if [ "$3" = 3 ]; then
    start_status_daemons
    versions='-N 4'
  else
    versions='-N 3'
  fi
  # Until this daemon listens, the server cannot know that no client has state to reclaim, and waits 90 s for one.
  # That holds up version 3 locks too.
  nfsdcld -F &
  until grep -qs '^inotify wd' "/proc/$!/fdinfo/"* && grep -q '^State:.S' "/proc/$!/status"; do
    kill -0 $!
    sleep 0.02
  done
  if [ "$1" = middle ]; then mount_from 1 "$3" rw /srv; else mount --bind /disk /srv; fi
  exportfs -i -o rw,async,no_root_squash,no_subtree_check,insecure,fsid=0 10.0.0.0/24:/srv
  rpc.mountd $versions
  rpc.nfsd $versions 8
  if [ "$3" = 3 ]; then echo Y >/proc/fs/lockd/nlm_end_grace; fi
}

exec </dev/null >/dev/console 2>&1
if [ "$1" = serve ]; then
  shift
  serve "$@"
  exit
fi

# With a delegation, a client that is cut off would block the others' calls for the server's whole 90 s lease.
echo 0 >/proc/sys/fs/leases-enable
/tools/ip link add lan up type bridge
if [ "$1" != guest-disk ]; then unshare -m -n -u sh "$0" serve origin 1 "$2"; fi
if [ "$1" = nfs-reexport ]; then unshare -m -n -u sh "$0" serve middle 2 "$2"; fi
