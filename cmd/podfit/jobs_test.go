//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/model/result"
)

const matrixTemplate = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum/config: {{ .Values.log | toString | sha256sum | quote }}}}
    spec:
      nodeSelector: {pool: {{ .Values.pool }}}
      containers:
        - name: main
          image: app:{{ .Values.tag }}
          env: [{name: LOG, value: {{ .Values.log }}}]
          resources: {requests: {cpu: {{ .Values.cpu }}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {log: {{ .Values.log }}}
`

// withMatrix writes a chart, and a suite of random cases whose cells are partly alike.
func (w *workspace) withMatrix(random *rand.Rand) {
	require.NoError(w.t, os.MkdirAll(filepath.Join(w.dir, "chart", "templates"), 0o750))
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	w.write("chart/values.yaml", "{replicas: 2, pool: a, tag: v1, log: info, cpu: 1}")
	w.write("chart/templates/web.yaml", matrixTemplate)
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	suite := "version: 1\nsource: chart\nnodes: {a: {count: 2, labels: {pool: a}, capacity: {cpu: 2}}, b: {labels: {pool: b}}}\ncases:\n"
	for i := range 3 {
		suite += fmt.Sprintf("  - {name: case-%d, matrix: {%s, %s}, expect: [{pods: '*', %s}]}\n", i,
			pick("tag: [v1, v2]", "log: [info, debug]", "log: [info, 3]"), pick("pool: [a, b]", "cpu: [1, 3]", "replicas: [1, 5]"),
			pick("onlyOn: [a]", "maxPerNode: 1", "minReady: 2"))
	}
	w.write("matrix.yaml", suite)
}

func (w *workspace) report(args ...string) (report result.Report) {
	p := w.podfit(append([]string{"test", "matrix.yaml", "-o", "json"}, args...)...)
	_ = p.Run() // the report tells
	require.NoError(w.t, json.Unmarshal(p.stdout.Bytes(), &report), p.stderr.String())
	return report
}

func TestNeitherJobsNorLikeCellsChangeTheReport(t *testing.T) {
	for seed := range uint64(2) {
		w := newWorkspace(t)
		w.withMatrix(rand.New(rand.NewPCG(seed, 0)))
		whole := w.report("--jobs", "1")
		require.Len(t, whole.Cases, 12)
		assert.Equal(t, whole, w.report("--jobs", "3"))

		var alone []result.Case
		for shard := range 4 { // each has one cell of each case, so it shares nothing
			alone = append(alone, w.report("--jobs", "1", "--shard", fmt.Sprintf("%d/4", shard+1)).Cases...)
		}
		assert.ElementsMatch(t, whole.Cases, alone)
		assert.Empty(t, w.leftovers())
	}
}

const twinsTemplate = `{{- range $i, $name := .Values.names }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: {{ toJson $.Values.keys }}}
      containers: [{name: main, image: {{ index $.Values.images $i | quote }}}]
{{- end }}
{{- range .Values.args }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, args: [{{ . }}]}]}}}}
{{- end }}
`

func TestACellHasTheVerdictOfTheSameCaseWithNoMatrix(t *testing.T) {
	w := newWorkspace(t)
	require.NoError(t, os.MkdirAll(filepath.Join(w.dir, "chart", "templates"), 0o750))
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	w.write("chart/values.yaml", "{names: [web], images: [a], keys: []}")
	w.write("chart/templates/web.yaml", twinsTemplate)
	const twins = "names: [web, canary], keys: [pod-template-hash]"
	suite, want := "version: 1\nsource: chart\nnodes: {a: {count: 2}}\ncases:\n", map[string]result.Status{}
	for settings, status := range map[string]result.Status{
		`values: {images: ["a "]}`:                result.Failed,
		"values: {args: [a, b]}":                  result.Failed,
		"values: {" + twins + ", images: [a, a]}": result.Failed,
		"values: {" + twins + ", images: [a, b]}": result.Passed,
		"given: chart":                            result.Passed,
	} {
		suite += fmt.Sprintf("  - {name: %q, %s}\n  - {name: %q, %[2]s, matrix: {x: [1]}}\n", settings, settings, "cell "+settings)
		want[settings], want["cell "+settings] = status, status
	}
	w.write("matrix.yaml", suite)
	got := map[string]result.Status{}
	for _, c := range w.report("--jobs", "1").Cases {
		got[c.Name] = c.Status
	}
	assert.Equal(t, want, got)
}

func TestWorkersKeepASecretOutOfTheMatrix(t *testing.T) {
	w := newWorkspace(t)
	w.withMatrix(rand.New(rand.NewPCG(0, 0)))
	w.write("release.yaml", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: Secret, name: values}]
---
{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {values.yaml: "password: hunter-two"}}
`)
	w.write("matrix.yaml", "version: 1\nsource: [chart, release.yaml]\nnodes: {a: {labels: {pool: a}}}\n"+
		"cases: [{name: a, matrix: {word: [hunter-two, b], size: [1000000]}}]")
	inWorkers := w.report("--jobs", "2")
	require.Len(t, inWorkers.Cases, 2)
	assert.Equal(t, "***", inWorkers.Cases[0].Matrix["word"])
	assert.Equal(t, w.report("--jobs", "1"), inWorkers)
}

func TestAConfigOnStandardInputNeedsNoWorkers(t *testing.T) {
	w := newWorkspace(t)
	w.withMatrix(rand.New(rand.NewPCG(0, 0)))
	w.write("config.yaml", "version: 1")
	config, err := os.Open(filepath.Join(w.dir, "config.yaml"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, config.Close()) }()
	p := w.podfit("test", "matrix.yaml", "--run", "case-0", "--jobs", "2", "--config", "/proc/self/fd/0")
	p.Stdin = config
	_ = p.Run() // the report tells
	assert.Contains(t, p.stdout.String(), "4 cases")
}

// workers waits until some worker of a run has a cluster, and returns the ids of all.
func (w *workspace) workers(p *process) (ids []int) {
	w.await("a worker's cluster", func() bool { return len(w.leftovers()) > 0 })
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.Process.Pid))
	require.NoError(w.t, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			id, err := strconv.Atoi(field)
			require.NoError(w.t, err)
			ids = append(ids, id)
		}
	}
	return ids
}

func TestAWorkerThatDiesErrorsOnlyItsCase(t *testing.T) {
	for signal, cause := range map[syscall.Signal]string{syscall.SIGKILL: "signal: killed", syscall.SIGABRT: "exit status 2: SIGABRT: abort"} {
		w := newWorkspace(t)
		w.withMatrix(rand.New(rand.NewPCG(0, 0)))
		p := w.podfit("test", "matrix.yaml", "-o", "json", "--jobs", "2").start()
		require.NoError(t, syscall.Kill(w.workers(p)[0], signal))
		_ = p.Wait() // the report tells
		var report result.Report
		require.NoError(t, json.Unmarshal(p.stdout.Bytes(), &report), p.stderr.String())
		assert.Equal(t, 1, report.Summary.Errored)
		assert.Equal(t, 11, report.Summary.Passed+report.Summary.Failed, p.stdout.String())
		assert.Contains(t, p.stdout.String(), "its worker process ended ("+cause+")")
	}
}

func TestAnInterruptEndsTheWorkers(t *testing.T) {
	w := newWorkspace(t)
	w.withMatrix(rand.New(rand.NewPCG(0, 0)))
	p := w.podfit("test", "matrix.yaml", "--jobs", "2").start()
	ids := w.workers(p)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	p.ends(result.ExitEnvironment, "interrupted")
	assert.Empty(t, w.leftovers())
	assert.ErrorIs(t, syscall.Kill(ids[0], 0), syscall.ESRCH)
}

func TestJobsThatCannotBeHadAreBadInput(t *testing.T) {
	w := newWorkspace(t)
	w.podfit("test", "--jobs", "0").start().ends(result.ExitBadInput, "use 1 or more")
	w.podfit("test", "--jobs", "2", "--cluster", "kind").start().ends(result.ExitBadInput, "needs the embedded cluster")
}
