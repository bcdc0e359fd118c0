#!/usr/bin/env bash
# Trains the GPT over TCP, with each rank in a network namespace of its own, and compares the digest
# with that of a run alone. It prints the bytes that each rank put on its wire.
#
#     tests/parallel/namespaces.sh build/twill RANKS [OPTION ...]
#
# It needs root, iproute2 and Open MPI. The host's own network is not touched: the launcher and the
# bridge are in one more namespace.
set -euo pipefail
twill=$(realpath "$1") ranks=$2
shift 2
training=("$twill" "$(dirname "$(realpath "$0")")/../../examples/gpt_parallel.tw" "$@")
hub=twill$$ network=10.77.0 folder=$(mktemp -d)

clean_up() {
  for space in "$hub" $(seq -f "$hub-%g" "$ranks"); do ip netns delete "$space" || true; done
  rm -rf "$folder"
}
trap clean_up EXIT

# bring_up NAMESPACE DEVICE HOST
bring_up() {
  ip -n "$1" address add "$network.$3/24" dev "$2"
  ip -n "$1" link set "$2" up
  ip -n "$1" link set lo up
}

ip netns add "$hub"
ip -n "$hub" link add name bridge0 type bridge
bring_up "$hub" bridge0 254
for host in $(seq "$ranks"); do
  ip netns add "$hub-$host"
  ip -n "$hub" link add "port$host" type veth peer name wire netns "$hub-$host"
  ip -n "$hub" link set "port$host" master bridge0 up
  bring_up "$hub-$host" wire "$host"
  echo "$network.$host slots=1" >>"$folder/hosts"
done

# This stands in for ssh. Each host has a name and a folder for temporary files of its own.
cat >"$folder/enter" <<END
#!/bin/sh
host=\${1##*.}
shift
mkdir "$folder/\$host"
exec ip netns exec "$hub-\$host" env TMPDIR="$folder/\$host" unshare --uts sh -c "hostname host\$host; \$*"
END
chmod +x "$folder/enter"

together=$(ip netns exec "$hub" timeout 120 mpirun.openmpi --allow-run-as-root --bind-to none \
  --hostfile "$folder/hosts" --mca plm_rsh_agent "$folder/enter" --mca plm_rsh_no_tree_spawn 1 \
  --mca pml ob1 --mca btl self,tcp -n "$ranks" "${training[@]}")
echo "$together"
for host in $(seq "$ranks"); do
  echo "rank $((host - 1)) sent $(ip netns exec "$hub-$host" cat /sys/class/net/wire/statistics/tx_bytes) bytes"
done
[ "$together" = "$("${training[@]}")" ] && echo "the same as alone"
