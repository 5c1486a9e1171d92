package pool

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

type encodedPool struct {
	Count      int               `yaml:"count"`
	Zones      []string          `yaml:"zones,flow,omitempty"`
	ZoneLabels []string          `yaml:"zoneLabels,omitempty"`
	Labels     map[string]string `yaml:"labels,omitempty"`
	Taints     []string          `yaml:"taints,omitempty"`
	Capacity   map[string]string `yaml:"capacity,omitempty"`
}

func encode(pools []Pool, left omissions) ([]byte, error) {
	byName := map[string]encodedPool{}
	for _, p := range pools {
		e := encodedPool{
			Count: p.Count, Zones: p.Zones, ZoneLabels: p.ZoneLabels, Labels: p.Labels, Capacity: map[string]string{},
		}
		for _, taint := range p.Taints {
			e.Taints = append(e.Taints, FormatTaint(taint))
		}
		for name, quantity := range p.Capacity {
			e.Capacity[string(name)] = quantity.String()
		}
		byName[p.Name] = e
	}
	out := bytes.NewBufferString("# Pools from `podfit nodes import`. Name this file as a suite's `nodes`, " +
		"or give it to `podfit check --nodes`.\n")
	listKeys(out, "Labels left out, as they identify a node, a cluster or an image", left.labels)
	listKeys(out, "Taints left out, as they are transient", left.taints)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(byName); err != nil {
		return nil, fmt.Errorf("writing pools: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("writing pools: %w", err)
	}
	return out.Bytes(), nil
}

func listKeys(out *bytes.Buffer, title string, keys sets.Set[string]) {
	if keys.Len() == 0 {
		return
	}
	out.WriteString("# " + title + ":\n")
	for _, key := range sets.List(keys) {
		if len(validation.IsQualifiedName(key)) > 0 {
			key = fmt.Sprintf("%+q", key) // It must not break out of the comment.
		}
		out.WriteString("#   " + key + "\n")
	}
}
