package catalogsync

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldManager = "firstcome-import"
	concurrency  = 16
)

// WriteCount is the number of campaigns that Apply writes.
func (p Plan) WriteCount() int { return len(p.Added) + len(p.Changed) }

// Apply carries out the plan, and stops at the first failure. It calls onWrite concurrently after each write.
// Updates are first validated by a server-side dry run, since a field that staff set, such as pools, can make one invalid.
func (p Plan) Apply(ctx context.Context, cluster client.Client, onWrite func()) error {
	cluster = client.WithFieldValidation(client.WithFieldOwner(cluster, fieldManager), "Strict")
	var writtenCount atomic.Int64
	err := runConcurrently(ctx, len(p.Changed), func(ctx context.Context, index int) error {
		return p.Changed[index].patchCampaign(ctx, client.NewDryRunClient(cluster))
	})
	if err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	err = runConcurrently(ctx, p.WriteCount(), func(ctx context.Context, index int) error {
		if index >= len(p.Added) {
			if err := p.Changed[index-len(p.Added)].patchCampaign(ctx, cluster); err != nil {
				return err
			}
		} else if err := cluster.Create(ctx, p.Added[index].DeepCopy()); err != nil {
			return fmt.Errorf("create %s: %w", p.Added[index].Name, err)
		}
		writtenCount.Add(1)
		onWrite()
		return nil
	})
	if err != nil {
		return fmt.Errorf("stopped after %d of %d campaigns, and importing again continues: %w", writtenCount.Load(), p.WriteCount(), err)
	}
	return nil
}

// patchCampaign sends only the changed fields, so that a concurrent edit of another field is kept.
func (u Update) patchCampaign(ctx context.Context, cluster client.Client) error {
	// The UID in the patch makes it fail on a new object of the same name.
	base := u.Current.DeepCopy()
	base.UID = ""
	if err := cluster.Patch(ctx, u.Desired.DeepCopy(), client.MergeFrom(base)); err != nil {
		return fmt.Errorf("update %s: %w", base.Name, err)
	}
	return nil
}

func runConcurrently(ctx context.Context, count int, run func(ctx context.Context, index int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for index := 0; index < count && groupCtx.Err() == nil; index++ {
		group.Go(func() error { return run(groupCtx, index) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
