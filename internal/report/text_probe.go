package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/podfit/podfit/internal/model/result"
)

// ProbeText writes the table of which values key steers which pod, one block for each workload.
func ProbeText(w io.Writer, probe result.Probe, opts TextOptions) error {
	p := &printer{color: opts.Color}
	p.probe(probe)
	return p.flush(w)
}

// steeredField is one cell of the probe's table.
type steeredField struct {
	Name string
	result.Steering
}

func steeredFields(pod result.ProbedPod) []steeredField {
	return []steeredField{
		{"nodeSelector", pod.NodeSelector}, {"tolerations", pod.Tolerations}, {"affinity", pod.Affinity},
		{"spread", pod.Spread},
	}
}

// Note names the switches that a key needs, or says what happens when several keys are set together, if the probe found
// out.
func (f steeredField) Note() string {
	if len(f.Requires) > 0 {
		return "with " + valuesFlag(f.Requires)
	}
	if len(f.Keys) < 2 || f.Precedence == "" {
		return ""
	}
	others := "the others"
	if len(f.Keys) == 2 {
		others = "the second"
	}
	return "the first " + strings.NewReplacer("merges", "merges with", "overridden", "is overridden by").Replace(
		f.Precedence) + " " + others
}

func (p *printer) probe(probe result.Probe) {
	p.gap = true
	p.line(0, span{bold, probe.Chart + ": the keys that steer " + count(len(probe.Pods), "workload")})
	for _, pod := range probe.Pods {
		p.gap = true
		p.line(0, span{bold, pod.Workload}, span{dim, pod.File})
		p.paragraph(2, normal, "turned on by  ", valuesFlag(pod.EnabledBy))
		for _, field := range steeredFields(pod) {
			keys := span{normal, strings.Join(field.Keys, ", ")}
			if len(field.Keys) == 0 {
				keys = span{yellow, "no key"}
			}
			note := field.Note()
			if note != "" {
				note = "(" + note + ")"
			}
			p.line(2, span{dim, fmt.Sprintf("%-12s", field.Name)}, keys, span{dim, note})
		}
	}
	p.gap = true
}
