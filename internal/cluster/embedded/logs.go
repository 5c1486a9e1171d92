package embedded

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"sync"
	_ "unsafe" // for go:linkname

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/util/tail"
)

// Kubernetes logs, and exits, through process-wide state, so these are process-wide too.
var (
	controlPlaneLog = tail.New(1 << 20)
	liveClusters    sync.Map // from folder to *failure
)

// etcdClientLogger is the API server's, which writes a warning to stderr for each cancelled request and has no setter.
//
//go:linkname etcdClientLogger k8s.io/apiserver/pkg/storage/storagebackend/factory.etcd3ClientLogger
var etcdClientLogger *zap.Logger

// captureLogs keeps the control plane's log off the terminal, and makes its fatal errors clean up.
var captureLogs = sync.OnceValue(func() error {
	flags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(flags)
	for name, value := range map[string]string{"logtostderr": "false", "stderrthreshold": "FATAL"} {
		if err := flags.Set(name, value); err != nil {
			return fmt.Errorf("setting up the log: %w", err)
		}
	}
	if etcdClientLogger != nil { // nil if a later Kubernetes has renamed it
		etcdClientLogger = etcdLogger()
	}
	klog.SetOutput(io.Discard)
	klog.SetOutputBySeverity("INFO", controlPlaneLog) // which also gets every graver line
	klog.SetOutputBySeverity("ERROR", frameworkErrors{})
	klog.OsExit = onFatal
	return nil
})

// frameworkErrors lets through e2e-framework's report of a failed setup or finish step, which it makes only to klog.
type frameworkErrors struct{}

var frameworkError = regexp.MustCompile(`^E[\d :.]+ env\.go:\d+\] `)

func (frameworkErrors) Write(line []byte) (int, error) {
	if frameworkError.Match(line) {
		return os.Stderr.Write(line)
	}
	return len(line), nil
}

func etcdLogger(options ...zap.Option) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zap.NewProductionEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(controlPlaneLog), zap.ErrorLevel), options...)
}

// onFatal takes the place of klog's exit. A start-up hook has a goroutine to itself, which can be left waiting. Any
// other caller may be the test itself, so the process ends.
func onFatal(int) {
	if bytes.Contains(debug.Stack(), []byte("k8s.io/apiserver/pkg/server.runPostStartHook(")) {
		for _, value := range liveClusters.Range {
			if failure, ok := value.(*failure); ok {
				failure.set(errors.New("a start-up hook of kube-apiserver failed"))
			}
		}
		select {}
	}
	fmt.Fprintln(os.Stderr, "podfit: the embedded cluster stopped: Kubernetes reported a fatal error")
	for path := range liveClusters.Range {
		_ = os.RemoveAll(fmt.Sprint(path)) // the next run clears what stays
	}
	os.Exit(result.ExitEnvironment)
}
