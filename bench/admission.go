//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"
)

const (
	perNamespace    = 10
	syncedReplicas  = 3
	reviewsPerRound = 100
)

// admission times the reviews of one Deployment by Gatekeeper's manager, in a small and a large cluster in turn.
func (b *bench) admission(ctx context.Context) ([]row, error) {
	err := need("gatekeeper", "etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")
	if err != nil {
		return nil, err
	}
	request, err := reviewRequest()
	if err != nil {
		return nil, err
	}
	var times [2][]float64
	var measured *manager
	if err := b.withGatekeeper(ctx, 1_000, func(large *manager) error {
		measured = large
		return b.withGatekeeper(ctx, 100, func(small *manager) error {
			for i := range 2 * b.rounds * reviewsPerRound {
				began := time.Now()
				answer, err := []*manager{large, small}[i%2].review(ctx, request)
				times[i%2] = append(times[i%2], time.Since(began).Seconds()*1000)
				if !strings.Contains(answer, "[sibling-lacks-toleration]") {
					return errors.Join(fmt.Errorf("the review did not read the siblings: %s", answer), err)
				}
			}
			return nil
		})
	}); err != nil {
		return nil, err
	}
	slices.Sort(times[0])
	return []row{
		{
			"a Gatekeeper review, 1,000 Deployments synced", "100 synced", median(times[0]), median(times[1]), "ms", 2,
			measured.megabytes,
		},
		{"  its 99th percentile", "the limit", times[0][len(times[0])*99/100-1], 100, "ms", 1, 0},
	}, nil
}

// withGatekeeper calls use with the manager of a new cluster, which has the default rules and the Deployments.
func (b *bench) withGatekeeper(ctx context.Context, deployments int, use func(*manager) error) (err error) {
	plane := &controlPlane{}
	if plane.dir, err = os.MkdirTemp(b.dir, ""); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
	defer func() {
		cancel()
		for _, process := range plane.processes {
			_ = process.Wait() // it reports the kill
		}
	}()
	if err := plane.start(ctx); err != nil {
		return err
	}
	if err := plane.installGatekeeper(ctx); err != nil {
		return err
	}
	if err := plane.withManager(ctx, func(*manager) error {
		_, err := command(passes, b.podfit, "gatekeeper", "sync", "--kubeconfig",
			filepath.Join(plane.dir, "kubeconfig"))(ctx)
		return err
	}); err != nil {
		return err
	}
	if err := plane.fill(ctx, deployments); err != nil {
		return err
	}
	// A manager that starts now is ready only once it has synced everything.
	return plane.withManager(ctx, use)
}

// fill adds Deployments, ten to a namespace, and waits until they have their pods and nothing changes.
func (p *controlPlane) fill(ctx context.Context, deployments int) error {
	for i := range deployments {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team", i/perNamespace)}}
		var workload appsv1.Deployment
		err := yaml.Unmarshal(fmt.Appendf(nil, deployment, fmt.Sprint("app", i), syncedReplicas, "Equal"), &workload)
		if err == nil && i%perNamespace == 0 {
			_, err = p.client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		}
		if err == nil {
			_, err = p.client.AppsV1().Deployments(namespace.Name).Create(ctx, &workload, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
	}
	var version string
	return wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		pods, err := p.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil || pods.RemainingItemCount == nil {
			return false, err
		}
		still := version == pods.ResourceVersion
		version = pods.ResourceVersion
		return still && int(*pods.RemainingItemCount)+1 >= deployments*syncedReplicas, nil
	})
}

// reviewRequest is for a Deployment that lacks its siblings' toleration, so each answer shows that they were read.
func reviewRequest() ([]byte, error) {
	object, err := yaml.YAMLToJSON([]byte(strings.NewReplacer(
		"key: team", "key: guest", "\nmetadata:\n", "\nmetadata:\n  namespace: team0\n").Replace(release(3))))
	if err != nil {
		return nil, err
	}
	return json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "bench", Operation: admissionv1.Create, Namespace: "team0", Name: "app",
			Kind:   metav1.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"},
			Object: runtime.RawExtension{Raw: object},
		},
	})
}
