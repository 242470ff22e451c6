package remote

import (
	"context"
	"encoding/base64"
	"fmt"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Zones loads zones by the server's data, which may be newer or older than this program's.
// It asks the server once, and only for a zone that is a place.
type Zones struct {
	// Data returns the server's zone data, which it fetches at the first call.
	Data func() (*tzdb.Data, error)
}

func newZones(ctx context.Context, hotaru *client.Client) Zones {
	return Zones{sync.OnceValues(func() (*tzdb.Data, error) {
		reply, err := hotaru.ZoneArchive(ctx, tzdb.BuiltIn().Release)
		switch {
		case err != nil:
			return nil, err
		case reply.Archive == "":
			return tzdb.BuiltIn(), nil
		}
		archive, err := base64.StdEncoding.DecodeString(reply.Archive)
		if err != nil {
			return nil, fmt.Errorf("decode the server's zone data: %w", err)
		}
		return tzdb.Open(string(archive))
	})}
}

// Load implements schedule.Zones.
func (z Zones) Load(name string) (*time.Location, error) {
	if !tzdb.IsPlace(name) {
		return tzdb.BuiltIn().Load(name)
	}
	data, err := z.Data()
	if err != nil {
		return nil, err
	}
	return data.Load(name)
}

// ForDisplay returns the zone to show a job's times in. Since their offset is shown too, UTC will do if that cannot be had.
func (z Zones) ForDisplay(job spec.Job) *time.Location {
	if zone, err := z.Load(job.Schedule.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// BuiltInFirst loads zones from this program's data, and asks the server only for a name that it lacks.
type BuiltInFirst struct{ Server Zones }

// Load implements schedule.Zones.
func (z BuiltInFirst) Load(name string) (*time.Location, error) {
	zone, unknown := tzdb.BuiltIn().Load(name)
	if unknown == nil {
		return zone, nil
	}
	if zone, err := z.Server.Load(name); err == nil {
		return zone, nil
	}
	return nil, unknown
}
