package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/unicode/norm"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/podfit/podfit/internal/model/kubeversion"
	"github.com/podfit/podfit/internal/model/mapping"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/yamldoc"
)

// Options say how documents are decoded.
type Options struct {
	// Namespace is given to namespaced objects that name none. Empty means "default".
	Namespace string
	// KubeVersion decides which API versions and fields there are. Empty means kubeversion.Default.
	KubeVersion string
	// Mappings are the user's own. The shipped ones always apply to the other kinds.
	Mappings []mapping.Mapping
}

// Decode turns documents into objects, in order, with the findings of the decoding rules. It passes over documents
// that are not Kubernetes objects. Where only some documents are bad, it returns the others' objects with the error.
func Decode(docs []yamldoc.Document, opts Options) ([]*Object, []result.Finding, error) {
	kubeVersion, err := kubeversion.Parse(opts.KubeVersion)
	if err != nil {
		return nil, nil, err
	}
	d := decoder{cmp.Or(opts.Namespace, metav1.NamespaceDefault), kubeVersion, mapping.WithBuiltin(opts.Mappings)}
	docs, listErr := itemsOf(docs)
	trees, outcomes := make([]parsed, len(docs)), make([]decoded, len(docs))
	inParallel(len(docs), func(i int) {
		var err error
		if trees[i], err = parse(docs[i]); err != nil {
			outcomes[i] = failed(err)
		}
	})
	dumped := dumpedFiles(docs, trees)
	inParallel(len(docs), func(i int) {
		if outcomes[i].errs == nil {
			outcomes[i] = d.document(&text{Document: docs[i], isDumped: dumped[docs[i].File]}, trees[i])
			trees[i] = parsed{}
		}
	})
	all := merge(outcomes)
	return all.objects, all.findings, errors.Join(append(all.errs, listErr)...)
}

func itemsOf(docs []yamldoc.Document) (all []yamldoc.Document, err error) {
	for _, doc := range docs {
		items, cutErr := doc.Items()
		all, err = append(all, items...), errors.Join(err, cutErr)
	}
	return all, err
}

type decoder struct {
	namespace   string
	kubeVersion *version.Version
	mappings    []mapping.Mapping
}

type decoded struct {
	objects  []*Object
	findings []result.Finding
	errs     []error
}

func failed(err error) decoded { return decoded{errs: []error{err}} }

func merge(outcomes []decoded) decoded {
	var all decoded
	for _, outcome := range outcomes {
		all.objects = append(all.objects, outcome.objects...)
		all.findings = append(all.findings, outcome.findings...)
		all.errs = append(all.errs, outcome.errs...)
	}
	return all
}

// inParallel keeps its goroutines, as each new one would have to grow its stack again.
func inParallel(count int, work func(i int)) {
	var group sync.WaitGroup
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), count) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
}

func (d decoder) document(t *text, p parsed) decoded {
	if t.isDumped {
		redact(p.tree, "")
		var err error
		if p.json, err = json.Marshal(p.tree); err != nil {
			return failed(err)
		}
	}
	return d.value(p, location{text: t})
}

// value decodes an object, a List, or a bare list of objects such as `jq .items` prints.
func (d decoder) value(p parsed, at location) decoded {
	if items, ok := p.tree.([]any); ok && at.prefix == "" {
		return d.list(items, p, at)
	}
	tree, _ := p.tree.(map[string]any)
	kindName, _ := tree["kind"].(string)
	if items, ok := tree["items"].([]any); ok && strings.HasSuffix(kindName, "List") {
		for _, member := range items {
			// The API server leaves these out of the items of a DeploymentList.
			if member, ok := member.(map[string]any); ok && kindName != "List" && member["kind"] == nil {
				member["kind"], member["apiVersion"] = strings.TrimSuffix(kindName, "List"), tree["apiVersion"]
			}
		}
		return d.list(items, p, location{at.text, child(at.prefix, "items")})
	}
	if err := checkKind(tree, at); err != nil || !isObject(tree) {
		return failed(err)
	}
	o := &Object{Unstructured: &unstructured.Unstructured{Object: tree}, File: at.text.File, source: at}
	findings := d.object(o, p)
	return decoded{objects: []*Object{o}, findings: findings}
}

func (d decoder) list(items []any, p parsed, at location) decoded {
	if at.text.kept == nil {
		at.text.keepOutline()
	}
	outcomes := make([]decoded, len(items))
	inParallel(len(items), func(i int) {
		data, err := json.Marshal(items[i])
		if err != nil {
			outcomes[i] = failed(err)
			return
		}
		outcomes[i] = d.value(parsed{items[i], data, p.repeatsKeys}, location{at.text, item(at.prefix, i)})
	})
	return merge(outcomes)
}

// isObject tells a Kubernetes object from other YAML. A workload that lacks only its apiVersion is one; a reference
// to a workload, such as a patch's target, is not.
func isObject(tree map[string]any) bool {
	kindName, _ := tree["kind"].(string)
	apiVersion, _ := tree["apiVersion"].(string)
	hasBody := tree["metadata"] != nil || tree["spec"] != nil
	if _, checked := checkedKinds[kindName]; checked {
		return hasBody || apiVersion != "" && tree["name"] == nil
	}
	return kindName != "" && apiVersion != ""
}

// checkKind keeps a workload whose kind is lost or misspelt from being passed over as something else.
func checkKind(tree map[string]any, at location) error {
	apiVersion, _ := tree["apiVersion"].(string)
	kindName, _ := tree["kind"].(string)
	if apiVersion == "" || tree["metadata"] == nil || tree["spec"] == nil || checkedKinds[kindName].strategy != nil {
		return nil
	}
	if kindName == "" {
		return at.badInput("", "the object has no kind")
	}
	gvk := schema.FromAPIVersionAndKind(apiVersion, kindName)
	if strings.Contains(gvk.Group, ".") || legacyscheme.Scheme.Recognizes(gvk) {
		return nil
	}
	if meant := nearest(norm.NFKC.String(kindName), sortedKeys(checkedKinds)); meant != "" {
		return at.badInput("kind", "%s has no kind %q; did you mean %q?", apiVersion, kindName, meant)
	}
	return nil
}
