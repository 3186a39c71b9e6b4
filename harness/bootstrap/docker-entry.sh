#!/bin/sh
# The container's entry point. lockrace never runs as root, and what it leaves in /results goes to that folder's owner.
set -eu
set -- node /opt/lockrace/dist/harness/main.js "$@"
export HOME=/tmp
[ "$(id -u)" = 0 ] || exec "$@"

uid=$(stat -c %u /results) gid=$(stat -c %g /results)
groups=--clear-groups
if [ -c /dev/kvm ]; then groups=--groups=$(stat -c %g /dev/kvm); fi
set -- "$groups" --inh-caps=-all --no-new-privs "$@"
[ "$uid" = 0 ] || exec setpriv --reuid="$uid" --regid="$gid" "$@"

# The folder is root's, as it is for a caller of rootless Docker. An unused id borrows it for the run.
borrower=64321
chown $borrower /results
trap 'chown -R -h --from=$borrower "0:$gid" /results' EXIT
setpriv --reuid=$borrower --regid="$gid" "$@" &
child=$!
for signal in INT TERM HUP; do trap "kill -$signal $child" $signal; done
# A signal ends `wait` early.
while status=0 && { wait $child || status=$?; } && kill -0 $child 2>/dev/null; do :; done
exit $status
