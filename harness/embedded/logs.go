package embedded

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"
	_ "unsafe" // for go:linkname

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/result"
	"github.com/podfit/podfit/internal/tail"
)

// Kubernetes logs, and exits, through process-wide state, so these are process-wide too.
var (
	controlPlaneLog = tail.New(1 << 20)
	liveFolders     sync.Map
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
	klog.OsExit = func(int) { die("Kubernetes reported a fatal error") }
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

func etcdLogger() *zap.Logger {
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(controlPlaneLog), zap.ErrorLevel)
	return zap.New(core, zap.WithFatalHook(etcdFailure{}), zap.WithPanicHook(etcdFailure{}))
}

type etcdFailure struct{}

func (etcdFailure) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	cause := "etcd: " + entry.Message
	for _, field := range fields {
		if err, isError := field.Interface.(error); isError {
			cause += ": " + err.Error()
		}
	}
	die(cause)
}

func die(cause string) {
	fmt.Fprintln(os.Stderr, "podfit: the embedded cluster stopped:", cause)
	for path := range liveFolders.Range {
		_ = os.RemoveAll(fmt.Sprint(path)) // the next run clears what stays
	}
	os.Exit(result.ExitEnvironment)
}
