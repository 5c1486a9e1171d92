package embedded

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/kubeapiserver"
)

const (
	registry  = "/registry"
	pipeBytes = 256 << 10
)

// store is etcd with no listener. The API server reaches it through a pipe in memory, which no other process can
// open and which needs no socket path.
type store struct {
	etcd   *embed.Etcd
	server *grpc.Server
	pipe   *bufconn.Listener
	log    *zap.Logger
}

func newStore(failure *failure) *store {
	log := etcdLogger(zap.WithFatalHook(failure), zap.WithPanicHook(failure))
	return &store{pipe: bufconn.Listen(pipeBytes), log: log}
}

func (s *store) start(ctx context.Context, dir string) error {
	wal.SegmentSizeBytes = 4 << 20 // etcd allocates two segments up front, of 64 MB by default

	config := embed.NewConfig()
	config.Dir = filepath.Join(dir, "etcd")
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.UnsafeNoFsync = true
	config.TickMs, config.ElectionMs = 2, 10
	config.MaxTxnOps = math.MaxInt32
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(s.log)

	var err error
	if s.etcd, err = embed.StartEtcd(config); err != nil {
		return fmt.Errorf("starting etcd in the temporary folder: %w", err)
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
	case <-ctx.Done():
		return fmt.Errorf("starting etcd: %w", context.Cause(ctx))
	}
	s.server = v3rpc.Server(s.etcd.Server, nil, nil)
	go func() { _ = s.server.Serve(s.pipe) }() // it returns once stop is called
	return nil
}

func (s *store) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return s.pipe.DialContext(ctx)
}

func (s *store) stop() {
	_ = s.pipe.Close() // closing a pipe cannot fail
	if s.server != nil {
		s.server.Stop()
	}
	if s.etcd != nil {
		s.etcd.Close()
	}
}

// versions returns the resource version of each object of these resources.
func (s *store) versions(ctx context.Context, resources []schema.GroupVersionResource) ([]string, error) {
	var reads []*pb.RequestOp
	for _, resource := range resources {
		prefix := registry + "/" + cmp.Or(kubeapiserver.SpecialDefaultResourcePrefixes[resource.GroupResource()],
			resource.Resource)
		reads = append(reads, &pb.RequestOp{Request: &pb.RequestOp_RequestRange{RequestRange: keysUnder(prefix)}})
	}
	answer, err := s.etcd.Server.Txn(ctx, &pb.TxnRequest{Success: reads})
	if err != nil {
		return nil, fmt.Errorf("listing etcd's keys: %w", err)
	}
	var versions []string
	for _, read := range answer.Responses {
		for _, entry := range read.GetResponseRange().Kvs {
			versions = append(versions, strconv.FormatInt(entry.ModRevision, 10))
		}
	}
	return versions, nil
}

func keysUnder(folder string) *pb.RangeRequest {
	// 0 follows / in ASCII
	return &pb.RangeRequest{Key: []byte(folder + "/"), RangeEnd: []byte(folder + "0"), KeysOnly: true}
}

// deleteAll deletes everything but what a new cluster holds. Going round the API server spares the finalizers and grace
// periods; its own informers see the deletions as they would any other.
func (s *store) deleteAll(ctx context.Context) error {
	all, err := s.etcd.Server.Range(ctx, keysUnder(registry))
	if err != nil {
		return fmt.Errorf("listing etcd's keys: %w", err)
	}
	var deletions []*pb.RequestOp
	for _, entry := range all.Kvs {
		if !builtIn(strings.TrimPrefix(string(entry.Key), registry+"/")) {
			deletions = append(deletions, &pb.RequestOp{
				Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: &pb.DeleteRangeRequest{Key: entry.Key}},
			})
		}
	}
	for batch := range slices.Chunk(deletions, 500) {
		if _, err := s.etcd.Server.Txn(ctx, &pb.TxnRequest{Success: batch}); err != nil {
			return fmt.Errorf("emptying etcd: %w", err)
		}
	}
	return nil
}

func builtIn(key string) bool {
	if name, found := strings.CutPrefix(key, "namespaces/"); found {
		return slices.Contains(systemNamespaces, name)
	}
	return slices.ContainsFunc([]string{
		"apiregistration.k8s.io/", "servicecidrs/", "ranges/", "priorityclasses/system-",
	},
		func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
