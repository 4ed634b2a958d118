// Package watch polls a campaign's status and prints it as a progress line.
package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
)

const (
	refreshInterval = time.Second
	// rateWindow spans several status updates, which come about every two seconds.
	rateWindow = 6 * time.Second
	barWidth   = 20
)

// Snapshot is a campaign's status at one time.
type Snapshot struct {
	Phase      string    `json:"phase"`
	Capacity   int       `json:"capacity"`
	Issued     int       `json:"issued"`
	Waitlisted int       `json:"waitlisted"`
	PerSecond  float64   `json:"perSecond"`
	OpensAt    time.Time `json:"opensAt,omitzero"`
	ClosesAt   time.Time `json:"closesAt,omitzero"`
	// Entered and DrawAt are set until the draw is held.
	Entered int       `json:"entered,omitempty"`
	DrawAt  time.Time `json:"drawAt,omitzero"`
	// NotReady is the reason of the Ready condition, if that is false.
	NotReady string `json:"notReady,omitempty"`
}

// Style is the output format of snapshots.
type Style int

// Redrawn is for a terminal. The others write a line for each change.
const (
	Redrawn Style = iota
	Lines
	JSON
)

type sample struct {
	at     time.Time
	issued int
}

// Run shows the campaign until it has closed or ctx ends.
func Run(ctx context.Context, cluster client.Reader, key campaign.Key, out io.Writer, style Style) error {
	var samples []sample
	var previous Snapshot
	if style == Redrawn {
		defer fmt.Fprintln(out)
	}
	for ticks := time.Tick(refreshInterval); ; {
		object := &v1alpha1.CouponCampaign{}
		if err := cluster.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, object); err != nil {
			return fmt.Errorf("get campaign %s: %w", key, err)
		}
		now, s := time.Now(), newSnapshot(object)
		for samples = append(samples, sample{now, s.Issued}); now.Sub(samples[0].at) > rateWindow; {
			samples = samples[1:]
		}
		if len(samples) > 1 {
			s.PerSecond = float64(max(0, s.Issued-samples[0].issued)) / now.Sub(samples[0].at).Seconds()
		}
		var err error
		switch {
		case style == Redrawn:
			// With wrapping off, a line too long for the terminal is cut, and does not leave a copy behind at each redraw.
			_, err = fmt.Fprint(out, "\r\x1b[K\x1b[?7l", s.FormatLine(now), "\x1b[?7h")
		case s == previous:
		case style == JSON:
			err = json.NewEncoder(out).Encode(s)
		default:
			_, err = fmt.Fprintln(out, s.FormatLine(now))
		}
		previous = s
		if err != nil || s.Phase == string(campaign.PhaseClosed) {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

func newSnapshot(object *v1alpha1.CouponCampaign) Snapshot {
	// The status has the effective times, and the operator writes only valid ones.
	opensAt, _ := v1alpha1.Time(ptr.Deref(object.Status.OpensAt, "")).Parse()
	closesAt, _ := v1alpha1.Time(ptr.Deref(object.Status.ClosesAt, "")).Parse()
	s := Snapshot{
		Phase: cmp.Or(object.Status.Phase, "NotReady"), Capacity: int(cmp.Or(object.Status.Capacity, object.Spec.Capacity)),
		Issued: int(object.Status.Issued), Waitlisted: int(object.Status.Waitlisted), OpensAt: opensAt, ClosesAt: closesAt,
	}
	if draw := object.Status.Draw; draw != nil && draw.Seed == "" && object.Spec.Draw != nil {
		s.Entered = int(draw.Entered)
		s.DrawAt, _ = object.Spec.Draw.At.Parse()
	}
	if ready := meta.FindStatusCondition(object.Status.Conditions, v1alpha1.Ready); ready != nil && ready.Status == metav1.ConditionFalse {
		s.NotReady = ready.Reason
	}
	return s
}

// FormatLine formats the snapshot as a progress bar with counts.
func (s Snapshot) FormatLine(now time.Time) string {
	filledWidth := min(barWidth, barWidth*s.Issued/max(1, s.Capacity))
	line := fmt.Sprintf("%s [%s%s] %d/%d  %.0f/s", s.Phase, strings.Repeat("█", filledWidth), strings.Repeat("░", barWidth-filledWidth), s.Issued, s.Capacity, s.PerSecond)
	if s.Waitlisted > 0 {
		line += fmt.Sprintf("  %d waiting", s.Waitlisted)
	}
	if !s.DrawAt.IsZero() {
		line += fmt.Sprintf("  %d entered", s.Entered)
	}
	switch {
	case s.NotReady != "":
		return line + "  not ready: " + s.NotReady
	case s.OpensAt.After(now):
		return line + "  opens in " + s.OpensAt.Sub(now).Round(time.Second).String()
	case s.DrawAt.After(now):
		return line + "  draw in " + s.DrawAt.Sub(now).Round(time.Second).String()
	case s.ClosesAt.After(now):
		return line + "  closes in " + s.ClosesAt.Sub(now).Round(time.Second).String()
	}
	return line
}
