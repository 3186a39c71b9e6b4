# What servers and clients share. Machine number N has the address 10.0.0.N, and its cable is the bridge's port cableN.
export PATH=/tools:/bin

# join_network NAME NUMBER: sets up the caller's new namespaces as a machine. Only /var/lib/nfs outlasts a reboot.
join_network() {
  hostname "$1"
  mkdir -p "/state/$1/rpc_pipefs" "/state/$1/sm" "/state/$1/sm.bak" "/state/$1/nfsdcld"
  touch "/state/$1/etab" "/state/$1/rmtab"
  mount --bind "/state/$1" /var/lib/nfs
  mount -t tmpfs run /run
  nsenter -n/lan /tools/ip link add "cable$2" up master lan type veth \
    peer name eth0 address "02:00:00:00:00:$(printf %02x "$2")" netns $$
  printf '%s\n' 'link set lo up' "address add 10.0.0.$2/24 dev eth0" 'link set eth0 up' | /tools/ip -batch -
}

# NFS 3 keeps locks in a protocol of their own, which needs these. As it starts, statd tells its peers of the reboot.
start_status_daemons() {
  rpcbind
  rpc.statd --no-notify
  sm-notify -f
}

# mount_from SERVER_NUMBER VERSION OPTIONS FOLDER
mount_from() {
  if [ "$2" = 3 ]; then path=/srv; else path=/; fi
  mount.nfs "10.0.0.$1:$path" "$4" -n -o "retry=0,vers=$2,$3"
}
