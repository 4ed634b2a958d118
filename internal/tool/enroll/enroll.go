// Package enroll enrolls the students of a file in a catalog's campaigns, through the staff API.
package enroll

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/tool/apiclient"
)

// maxPendingChanges limits the changes that are in flight, or wait for an earlier one of their student.
const maxPendingChanges = 16 * apiclient.MaxConnections

// Config configures a run.
type Config struct {
	Client  apiclient.Client
	Catalog campaign.Key
	// Data is the content of the file, and Encoding is as in table.Parse.
	Data     []byte
	Encoding string
	// Reason, Override and Locked are those of every change.
	Reason   string
	Override []campaign.Reason
	Locked   *bool
	DryRun   bool
	// StartProgress, if set, is called once the file is valid. The function that it returns is called concurrently with the rows completed.
	StartProgress func(rowCount int) (addRows func(count int))
}

// Run validates the whole file, and then enrolls its rows. A refused row is not an error.
// The report is nil if no change was sent.
func Run(ctx context.Context, config Config) (*Report, error) {
	tableRows, columnIndexes, err := parseTable(config.Data, config.Encoding)
	if err != nil {
		return nil, err
	}
	members, err := config.Client.ListMembers(ctx, config.Catalog)
	if err != nil {
		return nil, fmt.Errorf("listing the campaigns of catalog %s/%s: %w", config.Catalog.Namespace, config.Catalog.ObjectName(), err)
	}
	file := &fileParser{members: map[string]*httpapi.Campaign{}, columnIndexes: columnIndexes, students: map[string]*student{}}
	for _, member := range members {
		file.members[member.Name] = member
	}
	for _, row := range tableRows {
		file.parseRow(row)
	}
	if len(file.errors) > 0 {
		return nil, fmt.Errorf("the file has invalid values, so nothing was changed:\n%w", errors.Join(file.errors...))
	}
	if err := markHeldRows(ctx, config, file.students); err != nil {
		return nil, fmt.Errorf("reading the catalog's claims: %w", err)
	}
	e := &enroller{Config: config, seats: newSeatCounter(file.members), connections: make(chan struct{}, apiclient.MaxConnections), addRows: func(int) {}}
	if config.StartProgress != nil {
		e.addRows = config.StartProgress(len(file.rows))
	}
	err = e.sendChanges(ctx, planChanges(file.students, file.members))
	report := newReport(file.rows, config.DryRun)
	if err != nil {
		return report, fmt.Errorf("stopped with %d rows not processed; it is safe to run again: %w", report.Counts[NotProcessed], err)
	}
	return report, nil
}

// markHeldRows sets wasHeld from the catalog's export.
func markHeldRows(ctx context.Context, config Config, students map[string]*student) error {
	body, _, err := config.Client.Export(ctx, config.Catalog, httpapi.JSONLines)
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var claim struct {
			Student, Campaign string
			State             campaign.ClaimState
		}
		if err := decoder.Decode(&claim); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if s := students[claim.Student]; s != nil && claim.State == campaign.Granted {
			for _, row := range s.rows {
				row.wasHeld = row.wasHeld || row.Campaign == claim.Campaign
			}
		}
	}
}

type enroller struct {
	Config
	seats *seatCounter
	// connections is a semaphore for the requests in flight.
	connections chan struct{}
	addRows     func(count int)
}

// sendChanges starts changes in order, and stops at the first error that is not a refusal.
func (e *enroller) sendChanges(ctx context.Context, changes []*change) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxPendingChanges)
	for _, c := range changes {
		if groupCtx.Err() != nil {
			break
		}
		fullName := e.seats.reserveSeats(c.newNames)
		group.Go(func() error {
			defer close(c.done)
			refusal, err := e.sendChange(groupCtx, c, fullName)
			e.seats.releaseSeats(c.newNames, err == nil && refusal == nil)
			if err == nil {
				c.recordResult(refusal)
				e.addRows(len(c.rows))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// sendChange sends c after the student's previous change. fullName, if set, is a campaign of c in which earlier rows left no seat.
func (e *enroller) sendChange(ctx context.Context, c *change, fullName string) (refusal *httpapi.Problem, err error) {
	if c.previous != nil {
		<-c.previous.done
		c.assumedNames = c.previous.assumedNames
	}
	request := &httpapi.StaffChangeRequest{
		Add: c.listRequestNames(), DryRun: e.DryRun, Reason: e.Reason, Groups: c.student.groups, Email: c.student.email, Override: e.Override, Locked: e.Locked,
	}
	e.connections <- struct{}{}
	err = e.Client.ChangeClaims(ctx, e.Catalog, c.student.id, request)
	<-e.connections
	// Only the refusal of a change names a campaign.
	if problem, isProblem := errors.AsType[*apiclient.ProblemError](err); isProblem && problem.Campaign != "" {
		return &problem.Problem, nil
	}
	if err != nil || !e.DryRun {
		return nil, err
	}
	if fullName != "" && !slices.Contains(e.Override, campaign.OverrideCapacity) {
		return &httpapi.Problem{Reason: string(campaign.SoldOut), Detail: "earlier rows would take every seat in " + fullName}, nil
	}
	c.assumedNames = append(c.assumedNames, c.newNames)
	return nil, nil
}

// recordResult sets the outcome of c's rows. A seat that was held is kept even if the change is refused.
func (c *change) recordResult(refusal *httpapi.Problem) {
	for _, row := range c.rows {
		switch {
		case row.wasHeld:
			row.Outcome = AlreadyEnrolled
		case refusal == nil:
			row.Outcome = Enrolled
		default:
			row.Outcome, row.Reason, row.ConflictsWith, row.Detail = Refused, campaign.Reason(refusal.Reason), refusal.ConflictsWith, refusal.Detail
		}
	}
}
