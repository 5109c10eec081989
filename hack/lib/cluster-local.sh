# shellcheck shell=bash
# hack/cluster's driver for plain processes. This is the host's side; node/init is the inside.

# shellcheck source=hack/lib/control-plane.sh
source "${root:?}/hack/lib/control-plane.sh"

cgroup=lastop-${name:?}

# Prints the host's id of the node's first process, whose end is the end of all the others.
node_pid() {
	local pid
	[[ -s ${state:?}/pid ]] && pid=$(<"$state/pid") &&
		grep -qszxF "$state" "/proc/$pid/cmdline" && echo "$pid"
}

in_node() {
	as_root nsenter --target "$(node_pid)" --mount --net --pid --uts "$@"
}

driver_running() {
	node_pid >/dev/null
}

driver_start() {
	need_commands runc iptables ip=iproute2 socat openssl buildah
	need_packages containernetworking-plugins busybox-static
	local containerd
	containerd=$(need_server containerd)
	ln -s "${containerd%/*}"/{containerd,containerd-shim-runc-v2,ctr} "$state/bin"
	link_kubernetes "$state/bin" etcd "${kubernetes_programs[@]:?}"
	locked pause-image make_pause_image

	local port audit_log
	port=$(free_port)
	audit_log=$(make_audit_log)
	mkdir "$state"/{logs,pki}
	make_keys
	write_kubeconfig "$port" >"$KUBECONFIG"
	write_kubeconfig 6443 >"$state/pki/kubeconfig"

	as_root env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
		setsid --fork unshare --mount --pid --fork --kill-child \
		"$root/hack/lib/node/init" "$state" "$cgroup" "$port" "$audit_log" \
		</dev/null &>"$state/logs/init.log"
	local deadline=$((SECONDS + 20))
	until driver_running || ((SECONDS > deadline)); do sleep 0.1; done
	await containerd driver_import "${cache:?}/pause.tar"
	await_apiserver
	await kube-proxy in_node iptables --table nat --list KUBE-SERVICES --numeric
	await_node
	create_volumes /run/cluster/volumes in_node
}

driver_remove() {
	local pid directory
	if pid=$(node_pid); then
		as_root kill -KILL "$pid"
		# The first process of a PID namespace is the last to go.
		timeout 60 tail --pid "$pid" --sleep-interval 0.1 --follow /dev/null ||
			die "process $pid does not end"
	fi
	for directory in /sys/fs/cgroup/{,*/}"$cgroup"; do
		[[ ! -d $directory ]] || as_root find "$directory" -depth -type d -delete
	done
	as_root rm -rf --one-file-system "$state"
}

driver_import() {
	in_node /run/cluster/bin/ctr --namespace k8s.io images import - <"$1" >/dev/null
}

driver_bounce_apiserver() {
	in_node /run/control-plane/bounce-apiserver /run/cluster "$1"
}

# Every pod's sandbox runs this image, and the node can reach no registry.
make_pause_image() {
	[[ -f $cache/pause.tar ]] && return
	local container
	container=$(as_root buildah from scratch)
	as_root buildah copy --quiet "$container" /bin/busybox /sleep
	as_root buildah config --user 65535 --entrypoint '["/sleep", "inf"]' "$container"
	as_root buildah commit --quiet --rm "$container" \
		"docker-archive:$state/pause.tar:localhost/pause:local" >/dev/null
	mv "$state/pause.tar" "$cache/pause.tar"
}
