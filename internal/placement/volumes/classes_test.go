package volumes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestImpliedStorageClasses(t *testing.T) {
	const unnamed, fast = "", "storageClassName: fast"
	for name, c := range map[string]struct {
		claims        []string
		class, volume string
		want          []string // each with its provisioner
	}{
		"no PersistentVolumeClaim implies none":          {},
		"those that name no class share one default":     {claims: []string{unnamed, unnamed}, want: []string{"podfit-default " + provisioner}},
		"the input's own default serves them":            {claims: []string{unnamed}, class: "name: own, " + defaultAnnotation},
		"a class that is not the default does not":       {claims: []string{unnamed}, class: "name: own", want: []string{"podfit-default " + provisioner}},
		"the empty class implies none":                   {claims: []string{"storageClassName: ''"}},
		"a class that is only named is provisioned":      {claims: []string{fast, fast}, want: []string{"fast " + provisioner}},
		"a class that the input defines is not implied":  {claims: []string{fast}, class: "name: fast"},
		"a class with PersistentVolumes has those alone": {claims: []string{fast}, volume: fast, want: []string{"fast " + volume.NotSupportedProvisioner}},
	} {
		t.Run(name, func(t *testing.T) {
			var objects []client.Object
			if c.class != "" {
				objects = append(objects, fromYAML[storagev1.StorageClass](t, "metadata: {"+c.class+"}"))
			}
			if c.volume != "" {
				objects = append(objects, fromYAML[corev1.PersistentVolume](t, "spec: {"+c.volume+"}"))
			}
			var claims []corev1.PersistentVolumeClaimSpec
			for _, spec := range c.claims {
				claims = append(claims, *fromYAML[corev1.PersistentVolumeClaimSpec](t, spec))
			}
			var got []string
			for _, object := range ImpliedClasses(objects, claims) {
				class, isClass := object.(*storagev1.StorageClass)
				require.True(t, isClass)
				assert.True(t, waitsForConsumer(class), "an Immediate class would tie pods to a zone that the input never chose")
				assert.Equal(t, class.Name == defaultClassName, isDefault(class))
				got = append(got, class.Name+" "+class.Provisioner)
			}
			assert.Equal(t, c.want, got)
		})
	}
}
