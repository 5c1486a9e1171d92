package deploy

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/component-helpers/storage/volume"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/model/manifest"
	"github.com/podfit/podfit/internal/placement/lifecycle"
	"github.com/podfit/podfit/internal/placement/settle"
)

// run takes the steps of one operation. Where the installer would stop at a hook that hangs, run gives the hook up and
// goes on, so that one run finds every fault. If stopsWhenUnready, it stops where `--wait` would time out.
func (s *Installation) run(ctx context.Context, steps []lifecycle.Step, stopsWhenUnready bool) error {
	if err := s.expireJobs(ctx); err != nil {
		return err
	}
	for i, step := range steps {
		items := s.itemsOf(step.Objects)
		var err error
		switch step.Action {
		case lifecycle.Apply:
			s.trackAccounts(step.Objects, true)
			err = s.applyAll(ctx, items)
		case lifecycle.Delete:
			s.trackAccounts(step.Objects, false)
			err = s.deleteAll(ctx, step.Objects)
		default:
			err = s.wait(ctx, step.Action, items)
		}
		if err != nil {
			return err
		}
		isUnready := func(item *Item) bool { return !item.isHook && (item.Refusal != "" || s.Unavailable(item) > 0) }
		if step.Action == lifecycle.Wait && stopsWhenUnready && slices.ContainsFunc(items, isUnready) {
			return nil
		}
		if step.Action == lifecycle.WaitHealthy {
			if cause, err := s.whyUnhealthy(items, s.placesPods(steps[i+1:])); err != nil {
				return err
			} else if cause != "" {
				s.neverApply(steps[i+1:], "Argo CD never gets to its wave, as "+cause)
				return nil
			}
		}
	}
	return nil
}

// itemsOf returns the release's items for some of its objects, in the order of applying.
func (s *Installation) itemsOf(objects []*manifest.Object) []*Item {
	wanted := map[*manifest.Object]bool{}
	for _, object := range objects {
		wanted[object] = true
	}
	return only(s.release, func(item *Item) bool { return wanted[item.Source] })
}

// wait lets the cluster settle, and gives up the hooks that hang.
func (s *Installation) wait(ctx context.Context, action lifecycle.Action, items []*Item) error {
	if action == lifecycle.Wait && !slices.ContainsFunc(items, func(item *Item) bool {
		return item.ownsPods || !item.isHook
	}) {
		return nil
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	s.stage++
	for _, item := range items {
		awaited := item.Kind == "Job" || item.Kind == "Pod" || action == lifecycle.WaitHealthy && item.Kind != "CronJob"
		if item.isHook && item.UID != "" && awaited {
			if err := s.abandonIfStuck(ctx, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// whyUnhealthy names an object that keeps Argo CD in a wave, or returns "".
func (s *Installation) whyUnhealthy(wave []*Item, podsFollow bool) (string, error) {
	for _, item := range wave {
		if item.UID == "" || item.Kind == "CronJob" {
			continue
		}
		if s.Unavailable(item) > 0 || len(s.unstartedPods(item)) > 0 ||
			len(s.missingReplicasOf(func(i *Item) bool { return i == item })) > 0 {
			return fmt.Sprintf("%s of an earlier wave does not become healthy", item), nil
		}
		switch class := s.classOfUnbound(item); {
		case class == nil || !podsFollow:
		case s.State.Root(class) != "":
			return fmt.Sprintf("%s of an earlier wave stays Pending until a pod uses it", item), nil
		default:
			return "", cluster.Unsupported(
				"%s is in an earlier wave than its pods, which Argo CD gets past only if its "+
					"StorageClass binds immediately; list that class under `given`", item)
		}
	}
	return "", nil
}

// classOfUnbound returns the StorageClass of an item that is a PersistentVolumeClaim with no volume yet, or nil.
func (s *Installation) classOfUnbound(item *Item) *storagev1.StorageClass {
	for _, claim := range settle.Under[*corev1.PersistentVolumeClaim](s.State, item.UID) {
		if claim.UID == item.UID && claim.Status.Phase != corev1.ClaimBound {
			name := client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}
			return settle.Named[*storagev1.StorageClass](s.State)[name]
		}
	}
	return nil
}

func (s *Installation) neverApply(steps []lifecycle.Step, reason string) {
	for _, step := range steps {
		for _, item := range s.itemsOf(step.Objects) {
			if step.Action == lifecycle.Apply && item.ownsPods {
				item.Refusal = reason
			}
		}
	}
}

// expireJobs deletes the finished Jobs that have a time to live. Operations are taken to be further apart than that.
func (s *Installation) expireJobs(ctx context.Context) error {
	var expired []*Item
	for _, job := range settle.Owned[*batchv1.Job](s.State) {
		item := s.roots[job.UID]
		if item == nil || !jobutil.IsJobFinished(job) {
			continue
		}
		if written, isJob := item.Source.Typed.(*batchv1.Job); isJob && written.Spec.TTLSecondsAfterFinished != nil {
			expired = append(expired, item)
		}
	}
	return s.remove(ctx, expired...)
}
