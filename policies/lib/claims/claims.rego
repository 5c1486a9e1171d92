# METADATA
# description: PersistentVolumeClaims, and what ties their volumes to a node or a zone.
package lib.claims

# METADATA
# description: The claims that a pod mounts by name, as {name, path}. A StatefulSet's claim template replaces a volume.
mounted(subject) := [{"name": volume.persistentVolumeClaim.claimName, "path": ["volumes", i]} |
	some i, volume in subject.spec.volumes
	not volume.name in {template.metadata.name | some template in subject.object.spec.volumeClaimTemplates}
]

# METADATA
# description: The access mode that keeps a claim's volume to one node or one pod. Undefined if none does.
single_mode(spec) := "ReadWriteOncePod" if {
	"ReadWriteOncePod" in spec.accessModes
} else := "ReadWriteOnce" if {
	{mode | some mode in spec.accessModes} == {"ReadWriteOnce"}
}

# METADATA
# description: |
#   Holds if a claim's volume is not attached to one node after another: it is a file share, or it is local and the
#   scheduler sends its pods to it. The storage is lib.inventory's.
# scope: document
never_attached(storage) if _is_share_or_local(storage.class.provisioner)

never_attached(storage) if {
	not storage.class
	_is_share_or_local(storage.spec.storageClassName)
}

never_attached(storage) if {
	some source in ["azureFile", "cephfs", "hostPath", "local", "nfs"]
	storage.volume.spec[source]
}

never_attached(storage) if _is_share_or_local(storage.volume.spec.csi.driver)

_is_share_or_local(name) if {
	is_share(name)
} else if {
	regex.match(`local|hostpath|no-provisioner|lvm`, name)
}

# METADATA
# description: Holds if a provisioner's or a class's name is that of a file share.
is_share(name) if regex.match(`nfs|\befs\b|smb|cephfs|azure-?file|filestore|\bfile\.csi`, name)
