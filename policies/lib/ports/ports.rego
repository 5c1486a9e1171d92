# METADATA
# description: The ports of its node that a pod holds.
package lib.ports

# METADATA
# description: The host ports of a pod spec, as {port, protocol, ip, path}. Those of sidecars count.
of(spec) := {{
	"port": _host_port(spec, exposed),
	"protocol": object.get(exposed, "protocol", "TCP"),
	"ip": object.get(exposed, "hostIP", ""),
	"path": [field, i, "ports", j],
} |
	some field in ["containers", "initContainers"]
	some i, container in spec[field]
	_keeps_running(field, container)
	some j, exposed in container.ports
}

_keeps_running("containers", _)

_keeps_running("initContainers", container) if container.restartPolicy == "Always"

_host_port(spec, exposed) := exposed.hostPort if {
	exposed.hostPort > 0
} else := exposed.containerPort if {
	spec.hostNetwork == true
}

# METADATA
# description: Holds if the scheduler keeps two of the ports that `of` gives off one node.
clash(one, other) if {
	one.port == other.port
	one.protocol == other.protocol
	count({one.ip, other.ip} - {"", "0.0.0.0"}) < 2
}
