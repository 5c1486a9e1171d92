package deploy

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/manifest"
	"github.com/podfit/podfit/internal/result"
)

// Give applies what the cluster holds before the release.
func (s *Site) Give(ctx context.Context, objects []*manifest.Object) error {
	items, err := s.plan(objects)
	if err != nil || len(items) == 0 {
		return err
	}
	for _, item := range items {
		item.given, item.hook = true, nil
	}
	if err := s.layGroundwork(ctx, items); err != nil {
		return err
	}
	if err := s.applyAll(ctx, only(items, isResource)); err != nil {
		return err
	}
	for _, item := range items {
		if item.Refusal != "" {
			return result.BadInput(item.Source.File, 0, "the given %s cannot be applied: %s", item, item.Refusal)
		}
	}
	return s.Settle(ctx)
}

// Install applies a release as `helm install --wait` would, and then runs every other hook once. Where Helm would
// stop at a hook that hangs, Install gives the hook up and goes on, so that one run finds every fault.
func (s *Site) Install(ctx context.Context, objects []*manifest.Object) (err error) {
	if s.release, err = s.plan(objects); err != nil {
		return err
	}
	if err := s.layGroundwork(ctx, s.release); err != nil {
		return err
	}
	if err := s.runHooks(ctx, hooksAtInstall(s.release, preInstall)); err != nil {
		return err
	}
	if err := s.applyAll(ctx, only(s.release, isResource)); err != nil {
		return err
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	for _, event := range hookOrder[1:] {
		if err := s.runHooks(ctx, hooksAtInstall(s.release, event)); err != nil {
			return err
		}
	}
	return nil
}

// Refused returns the release's objects that Kubernetes would not have.
func (s *Site) Refused() []*Item {
	return only(s.release, func(item *Item) bool { return item.Refusal != "" })
}

func (s *Site) applyAll(ctx context.Context, items []*Item) error {
	for _, item := range items {
		if err := s.apply(ctx, item, nil); err != nil {
			return err
		}
	}
	return nil
}

func isResource(item *Item) bool { return !item.IsHook() && !item.isGroundwork() }

func only(items []*Item, keep func(*Item) bool) []*Item {
	return slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return !keep(item) })
}
