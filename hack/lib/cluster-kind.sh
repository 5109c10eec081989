# shellcheck shell=bash
# hack/cluster's driver for kind.

# The prefix keeps these clusters apart from the user's own.
kind_name=lastop-${name:?}
kind_node=$kind_name-control-plane

# Prints the name of the first that answers.
container_engine() {
	local engine
	for engine in docker podman; do
		"$engine" info &>/dev/null && echo "$engine" && return
	done
}

have kind || die "kind is not on PATH"
# A cluster keeps its engine, since the other would take it for gone.
[[ ! -s ${state:?}/engine ]] || KIND_EXPERIMENTAL_PROVIDER=$(<"$state/engine")
# Left to itself, kind takes Docker wherever its client is installed, even with no engine behind it.
if [[ ! ${KIND_EXPERIMENTAL_PROVIDER:-} ]]; then
	KIND_EXPERIMENTAL_PROVIDER=$(container_engine) || die "neither Docker nor Podman answers"
fi
export KIND_EXPERIMENTAL_PROVIDER

engine() {
	"$KIND_EXPERIMENTAL_PROVIDER" "$@"
}

driver_running() {
	[[ $(engine inspect --format '{{.State.Running}}' "$kind_node" 2>/dev/null) == true ]]
}

driver_start() {
	echo "$KIND_EXPERIMENTAL_PROVIDER" >"$state/engine"
	link_kubernetes "$state/bin" kubectl
	# One at a time, since the first makes the network that all of them share.
	locked kind kind create cluster --name "$kind_name" --kubeconfig "$KUBECONFIG" \
		--config "${root:?}/hack/lib/cluster-kind.yaml" --image "${LASTOP_KIND_IMAGE:-}" >&2
	# The node can be ready before kube-proxy has started.
	await kube-proxy kubectl rollout status daemonset/kube-proxy --namespace kube-system --timeout 5s
	await_node
	# The same storage as the local driver's. A claim that got kind's default class could take no other.
	kubectl delete storageclass --all >/dev/null
	create_volumes /var/volumes engine exec "$kind_node"
}

driver_remove() {
	kind delete cluster --name "$kind_name" --kubeconfig "$KUBECONFIG" >&2
}

driver_import() {
	kind load image-archive --name "$kind_name" "$1" >&2
}

# The kubelet is paused meanwhile, or it would restart the API server at once. Removing the dead
# container spares the next one the kubelet's crash backoff.
driver_bounce_apiserver() {
	engine exec -i "$kind_node" sh -es "$1" >/dev/null <<-'EOF'
		systemctl stop kubelet
		trap 'systemctl start kubelet' EXIT
		container=$(crictl ps --quiet --name kube-apiserver)
		crictl stop --timeout 0 "$container"
		crictl rm "$container"
		sleep "$1"
	EOF
}
