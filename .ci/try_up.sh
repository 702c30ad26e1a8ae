#!/usr/bin/env bash
# Does what a newcomer does: runs ./dev up, pastes each command that it prints, and presses Ctrl-C.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

coproc env --default-signal=INT setpriv --pdeathsig TERM ./dev up --listen=127.0.0.1:0
up=$COPROC_PID
pasted=0
while IFS= read -r line && [[ $line != Ctrl-C* ]]; do
  echo "$line"
  if [[ $line == '  '* ]]; then
    timeout 60 bash -c "$line" </dev/null
    pasted=$((pasted + 1))
  fi
done <&"${COPROC[0]}"
((pasted > 0))

read -ra servers <<<"$(<"/proc/$up/task/$up/children")"
((${#servers[@]} == 2))
kill -INT "$up"
wait "$up"
for server in "${servers[@]}"; do [[ ! -e /proc/$server ]]; done
echo "./dev up: $pasted commands worked, and Ctrl-C stopped both servers"
