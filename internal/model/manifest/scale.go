package manifest

import (
	"cmp"
	"math"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/podfit/podfit/internal/model/mapping"
)

// Mapping is nil unless the object is a mapped resource that has pods.
func (o *Object) Mapping() *mapping.Mapping { return o.mapping }

// Shards is how many times over a mapped resource runs its replicas. It is 1 for any other object.
func (o *Object) Shards() int32 {
	if o.pods == nil || o.mapping.Shards == nil || o.pods.runsAs == mapping.DaemonSet {
		return 1
	}
	var count float64
	_ = Convert(o.at(o.mapping.Shards.Count), &count) // anything but a number means one shard, as in lib.mapped
	return int32(min(max(count, 1), math.MaxInt32))
}

// scalePath is the path of the count that an autoscaler sets.
func (o *Object) scalePath() string {
	switch m := o.mapping; {
	case m == nil:
		return "spec.replicas"
	case m.Shards != nil && m.Shards.Autoscaled:
		return m.Shards.Count
	default:
		return m.Replicas
	}
}

// WritesScale reports whether the object states the count that an autoscaler would set.
func (o *Object) WritesScale() bool { return o.at(o.scalePath()) != nil }

// Scale is the count of a mapped resource that an autoscaler would set.
func (o *Object) Scale() (count int32, scales bool) {
	if o.pods == nil || o.pods.runsAs == mapping.DaemonSet || o.scalePath() == "" {
		return 0, false
	}
	if o.scalePath() != o.mapping.Replicas {
		return o.Shards(), true
	}
	return o.pods.replicas, true
}

// WithScale returns a mapped resource as it is once an autoscaler has set its count.
func (o *Object) WithScale(count int32) *Object {
	return o.edited(func(tree map[string]any) {
		_ = unstructured.SetNestedField(tree, int64(count), mapping.Keys(o.scalePath())...) // fails only below a scalar
	})
}

// edited reads a mapped resource again after an edit. What the edit makes invalid shows in Invalid, not as findings.
func (o *Object) edited(edit func(tree map[string]any)) *Object {
	r := &review{Object: &Object{Unstructured: o.DeepCopy(), File: o.File, source: o.source}}
	edit(r.Object.Object)
	r.mapped(o.mapping)
	r.Invalid, r.Refusal = r.Invalid || o.Invalid, cmp.Or(o.Refusal, r.Refusal)
	return r.Object
}
