package gate

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
)

const availablePrefix = "available:"

// Contents is what a gate holds. It is zero if there is no gate.
type Contents struct {
	CampaignID int64
	Revision   campaign.Revision
	Capacity   int
	Issued     int
	// Available holds how many more claims each lane could accept.
	Available map[campaign.Lane]int
	// DurableID is the ID of a revision at which some issuer has committed, so that any synchronous standby has it.
	DurableID int64
}

// IsSoldOutSince reports whether the gate is newer than the snapshot c, and has nothing available in the lane.
func (g Contents) IsSoldOutSince(c *campaign.Campaign, lane campaign.Lane) bool {
	available, found := g.Available[lane]
	return found && available == 0 && g.CampaignID == c.ID && g.Revision.Seq > c.Revision.Seq
}

// Read returns the gate of each key, in one round trip. After an error, those that could not be read are zero.
func (g *Gate) Read(ctx context.Context, keys ...campaign.Key) ([]Contents, error) {
	gates := make([]Contents, len(keys))
	err := g.callRedis(ctx, func(ctx context.Context) error {
		pipe := getClient(g).Pipeline()
		for _, key := range keys {
			pipe.HGetAll(ctx, FormatKey(key))
		}
		commands, err := pipe.Exec(ctx)
		for i, command := range commands {
			gates[i] = parseContents(command.(*redis.MapStringStringCmd).Val())
		}
		// A key of another type counts as a missing gate, and Publish replaces it.
		if redis.HasErrorPrefix(err, "WRONGTYPE") {
			return nil
		}
		return err
	})
	if err != nil {
		return gates, fmt.Errorf("read %d gates: %w", len(keys), err)
	}
	return gates, nil
}

// ReadOne is Read for one campaign.
func (g *Gate) ReadOne(ctx context.Context, key campaign.Key) (Contents, error) {
	gates, err := g.Read(ctx, key)
	return gates[0], err
}

// parseContents reads a value that is not a number as 0, which matches no campaign and no revision.
func parseContents(fields map[string]string) Contents {
	parseField := func(name string) int64 {
		value, _ := strconv.ParseInt(fields[name], 10, 64)
		return value
	}
	contents := Contents{
		CampaignID: parseField("campaign-id"), Revision: campaign.Revision{Seq: parseField("revision"), ID: parseField("revision-id")},
		Capacity: int(parseField("capacity")), Issued: int(parseField("issued")), DurableID: parseField("durable"),
	}
	if contents.CampaignID == 0 {
		return Contents{}
	}
	contents.Available = map[campaign.Lane]int{}
	for name := range fields {
		if lane, found := strings.CutPrefix(name, availablePrefix); found {
			contents.Available[campaign.Lane(lane)] = int(parseField(name))
		}
	}
	return contents
}
