package storage

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichNodesCanUseANewVolume(t *testing.T) {
	const once, many = corev1.ReadWriteOnce, corev1.ReadWriteMany
	for _, c := range []struct {
		provisioner string
		mode        corev1.PersistentVolumeAccessMode
		key         string
		oneNode     bool
	}{
		{"ebs.csi.aws.com", once, corev1.LabelTopologyZone, true},
		{"ebs.csi.aws.com", many, corev1.LabelTopologyZone, false},
		{"disk.example.com", corev1.ReadWriteOncePod, corev1.LabelTopologyZone, true},
		{"disk.example.com", many, "", false},
		{"disk.example.com", corev1.ReadOnlyMany, "", false},
		{"efs.csi.aws.com", once, "", false},
		{"nfs.csi.k8s.io", once, "", false},
		{"rook-ceph.rbd.csi.ceph.com", once, "", true},
		{"driver.longhorn.io", once, "", true},
		{"rancher.io/local-path", once, corev1.LabelHostname, false},
		{"openebs.io/local", once, corev1.LabelHostname, false},
		{"topolvm.io", once, corev1.LabelHostname, false},
	} {
		t.Run(c.provisioner+" "+string(c.mode), func(t *testing.T) {
			modes := []corev1.PersistentVolumeAccessMode{c.mode}
			claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{AccessModes: modes}}
			assert.Equal(t, c.key, TopologyKey(&storagev1.StorageClass{Provisioner: c.provisioner}, claim))
			assert.Equal(t, c.oneNode, AttachesToOneNode(&corev1.PersistentVolume{
				ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{ProvisionerKey: c.provisioner}},
				Spec:       corev1.PersistentVolumeSpec{AccessModes: modes},
			}))
		})
	}
}
