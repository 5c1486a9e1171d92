//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var stopSignals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}

func TestASignalAtStartUpLeavesNothing(t *testing.T) {
	for _, signal := range stopSignals {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t)
			p := w.podfit("test", "--allow-exec", w.endlessSuite()).start()
			w.await("the cluster's folder", func() bool { return len(w.leftovers()) > 0 })
			require.NoError(t, p.Process.Signal(signal))
			p.ends(3, "podfit: interrupted")
			assert.Empty(t, w.leftovers())
		})
	}
}

// endlessSuite has an operator that starts a child, writes both ids to a file, and then never makes a pod.
func (w *workspace) endlessSuite() string {
	operator, err := filepath.Abs("../../fixtures/operator")
	require.NoError(w.t, err)
	return w.write("endless.yaml", fmt.Sprintf(`version: 1
name: endless
source: %[1]s/stores/plain.yaml
operator: {crds: %[1]s/crd.yaml, command: [sh, -c, 'sleep 600 & echo $$ $! >ids.new; mv ids.new ids; wait']}
nodes: {general: {count: 1}}
cases: [{name: default}]
`, operator))
}

func (w *workspace) startEndlessCase() (p *process, operator, child int) {
	p = w.podfit("test", "--allow-exec", w.endlessSuite()).start()
	w.await("the operator's start", func() bool {
		ids, _ := os.ReadFile(filepath.Join(w.dir, "ids"))
		_, err := fmt.Sscan(string(ids), &operator, &child)
		return err == nil
	})
	return p, operator, child
}

func hasEnded(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestASignalMidCaseStopsTheOperatorsGroup(t *testing.T) {
	for _, signal := range stopSignals {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t)
			p, operator, child := w.startEndlessCase()
			require.NoError(t, p.Process.Signal(signal))
			p.ends(3, "podfit: interrupted")
			assert.Equal(t, "podfit: interrupted\n", p.stderr.String())
			assert.Empty(t, p.stdout.String(), "a part of a report would pass for the whole")
			assert.Empty(t, w.leftovers())
			w.await("the group's end", func() bool { return hasEnded(operator) && hasEnded(child) })
		})
	}
}

func TestTheNextRunClearsWhatAKilledOneLeft(t *testing.T) {
	w := newWorkspace(t)
	p, operator, child := w.startEndlessCase()
	require.NoError(t, p.Process.Kill())
	p.ends(-1, "")
	w.await("the group's end", func() bool { return hasEnded(operator) && hasEnded(child) })
	require.NotEmpty(t, w.leftovers())

	w.podfit("test").start().ends(0, "")
	assert.Empty(t, w.leftovers())
}

// inMountedTemp gives the process a temporary folder with these tmpfs options, and lists what it leaves there.
func (p *process) inMountedTemp(options string) *process {
	unshare, err := exec.LookPath("unshare")
	if err != nil || exec.CommandContext(p.t.Context(), unshare, "-rm", "true").Run() != nil {
		p.t.Skip("mounting a small folder needs unshare and user namespaces")
	}
	script := `mount -t tmpfs -o ` + options + ` tmpfs "$TMPDIR" || exit 9; "$@"; status=$?; ls -A "$TMPDIR"; exit $status`
	p.Path, p.Args = unshare, append([]string{unshare, "-rm", "sh", "-c", script, "sh"}, p.Args...)
	return p
}

func TestATemporaryFolderThatCannotBeWritten(t *testing.T) {
	for options, cause := range map[string]string{"ro": "read-only file system", "size=4k": "no space left", "size=1m": "no space left"} {
		t.Run(options, func(t *testing.T) {
			p := newWorkspace(t).podfit("test").inMountedTemp(options)
			p.start().ends(3, cause)
			assert.Empty(t, p.stdout.String(), "nothing is left in the folder")
		})
	}
}

func TestATemporaryFolderThatFillsDuringTheRun(t *testing.T) {
	const enoughForOneCase = "size=16m"
	w := newWorkspace(t)
	w.podfit("test").inMountedTemp(enoughForOneCase).start().ends(0, "")

	w.write("release.yaml", strings.Replace(smallRelease, "{name: web}", "{name: web, annotations: {bulk: "+strings.Repeat("x", 200<<10)+"}}", 1))
	suite := "version: 1\nsource: release.yaml\nnodes: {general: {count: 1}}\ncases:\n"
	for i := range 25 {
		suite += fmt.Sprintf("- name: c%d\n", i)
	}
	w.write("web.suite.yaml", suite)
	p := w.podfit("test").inMountedTemp(enoughForOneCase)
	p.start().ends(3, "no space left")
	assert.Regexp(t, `25 cases: .* errored\n$`, p.stdout.String(), "the report is written, and the folder left empty")
}

func TestAVeryLongTemporaryPath(t *testing.T) {
	w := newWorkspace(t)
	w.temp = filepath.Join(w.temp, strings.Repeat("a long name ", 20), strings.Repeat("x", 200))
	require.NoError(t, os.MkdirAll(w.temp, 0o700))
	w.podfit("test").start().ends(0, "")
	assert.Empty(t, w.leftovers())
}

func TestAClosedOutputPipe(t *testing.T) {
	w := newWorkspace(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	p := w.podfit("test")
	p.Stdout = writer
	p.start().ends(3, "broken pipe")
	require.NoError(t, writer.Close())
	assert.Empty(t, w.leftovers())
}

func TestFourRunsAtOnce(t *testing.T) {
	w := newWorkspace(t)
	var runs []*process
	for range 4 {
		runs = append(runs, w.podfit("test").start())
	}
	for _, p := range runs {
		p.ends(0, "")
		assert.Contains(t, p.stdout.String(), "1 passed")
	}
	assert.Empty(t, w.leftovers())
}

func TestTheUsersProxyAndKubeconfigAreLeftAlone(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	w := newWorkspace(t)
	text := fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: "+
		"{server: %q}}]}", server.URL)
	require.NoError(t, os.Mkdir(filepath.Join(w.dir, ".kube"), 0o700))
	kubeconfig := w.write(".kube/config", text)

	for _, args := range [][]string{{"test"}, {"check", "release.yaml"}} {
		p := w.podfit(args...)
		p.Env = append(p.Env, "HOME="+w.dir, "KUBECONFIG="+kubeconfig, "NO_PROXY=", "no_proxy=")
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy"} {
			p.Env = append(p.Env, name+"="+server.URL)
		}
		p.start().ends(0, "")
	}
	assert.Zero(t, requests.Load())
	after, err := os.ReadFile(kubeconfig)
	require.NoError(t, err)
	assert.Equal(t, text, string(after))
	beside, err := os.ReadDir(filepath.Dir(kubeconfig))
	require.NoError(t, err)
	assert.Len(t, beside, 1)
}

func TestAUserWithNoHome(t *testing.T) {
	w := newWorkspace(t)
	for _, dir := range []string{filepath.Dir(w.dir), w.dir, w.temp} {
		require.NoError(t, os.Chmod(dir, 0o777)) //nolint:gosec // They must be open to another user.
	}
	p := w.podfit("test")
	p.Env = []string{asPodfit + "=1", "TMPDIR=" + w.temp}
	if os.Geteuid() == 0 {
		// That user cannot enter the folder of the test binary, but can run it once it is open.
		binary, err := os.Open(p.Path)
		require.NoError(t, err)
		defer func() { assert.NoError(t, binary.Close()) }()
		p.Path, p.ExtraFiles = "/proc/self/fd/3", []*os.File{binary}
		p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	}
	p.start().ends(0, "")
	assert.Empty(t, w.leftovers())
}

func TestTestRefusesBadInput(t *testing.T) {
	w := newWorkspace(t)
	require.NoError(t, os.MkdirAll(filepath.Join(w.dir, "chart", "templates"), 0o700))
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}")
	w.write("chart/templates/a.yaml", "a: {{ .Values.x.y }}")
	suiteWith := func(name, source, fields string) string {
		return w.write(name, "version: 1\nname: s\nsource: "+source+"\nnodes: {a: {count: 1}}\ncases: [{name: c, "+fields+"}]\n")
	}
	for says, args := range map[string][]string{
		`key.yaml:5: unknown key "expcet"`:        {suiteWith("key.yaml", "release.yaml", "expcet: []")},
		`pool.yaml:5: unknown pool "b"`:           {suiteWith("pool.yaml", "release.yaml", `expect: [{pods: "*", onlyOn: [b]}]`)},
		"a.yaml:1: the chart does not render":     {suiteWith("render.yaml", "chart", "")},
		`unknown cluster "minikube"`:              {"--cluster", "minikube"},
		"need --cluster kind":                     {"--keep"},
		"--shard":                                 {"--shard", "3/2"},
		"--run nothing matches none of the cases": {"--run", "nothing"},
	} {
		w.podfit(append([]string{"test"}, args...)...).start().ends(2, says)
		assert.Empty(t, w.leftovers())
	}
}

func TestKindWithNoEnginePointsToTheEmbeddedCluster(t *testing.T) {
	w := newWorkspace(t)
	p := w.podfit("test", "--cluster", "kind")
	p.Env = append(p.Env, "PATH="+w.dir, "KIND_EXPERIMENTAL_PROVIDER=")
	p.start().ends(3, "The embedded cluster needs none")
	assert.Empty(t, w.leftovers())
}

func TestTooFewFileDescriptorsEndTheRun(t *testing.T) {
	w := newWorkspace(t)
	for _, limit := range []string{"12", "20", "64"} {
		log := w.shell("(ulimit -n " + limit + "; podfit test) 2>log && exit 1; test $? = 3")
		assert.Contains(t, log, "raise it with ulimit -n")
		assert.Empty(t, w.leftovers())
	}
	assert.Contains(t, w.shell("(ulimit -n 128; podfit test) >log"), "1 passed")
}
