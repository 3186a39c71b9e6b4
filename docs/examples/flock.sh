#!/bin/sh
# flock(1) on a descriptor that the shell keeps open, speaking lockrace's line protocol.
#
#     npx lockrace --locks 'cmd:sh flock.sh'

echo 'lockrace 1 name=shell-flock'
while read -r verb _lease_ms _id path; do
  case $verb in
    try)
      exec 9>>"$path"
      reason=$(LC_ALL=C flock --nonblock --conflict-exit-code 100 9 2>&1)
      status=$?
      [ $status = 0 ] || exec 9>&-
      case $status:$reason in
        0:*) echo held ;;
        100:*) echo busy ;;
        *'No locks available' | *'not supported' | *'not implemented' | *'error 524') echo "unsupported $reason" ;;
        *) echo "error $reason" ;;
      esac
      ;;
    release)
      exec 9>&-
      echo released
      ;;
  esac
done
