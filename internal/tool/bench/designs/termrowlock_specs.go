package designs

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
)

//go:embed termrowlock.sql
var termSchema string

// SortKeys returns the keys of specs in an order in which they can be applied: catalogs first, and then by name.
func SortKeys(specs map[campaign.Key]campaign.Spec) []campaign.Key {
	rank := func(key campaign.Key) int {
		if key.IsCatalog() {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(specs), func(a, b campaign.Key) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
}

// InstallTermRowLock creates the missing tables of TermRowLock, and adds or replaces the catalogs and sections in specs.
func InstallTermRowLock(ctx context.Context, urls store.URLs, specs map[campaign.Key]campaign.Spec) error {
	s, err := connectStores(ctx, urls, 1)
	if err != nil {
		return err
	}
	defer s.close()
	if _, err := s.db.Exec(ctx, termSchema); err != nil {
		return fmt.Errorf("create the schema of design term-row-lock: %w", err)
	}
	var batch pgx.Batch
	for _, key := range SortKeys(specs) {
		batch.Queue(`
			WITH saved AS (
				INSERT INTO specs (namespace, name, spec) VALUES ($1, $2, $3)
				ON CONFLICT (namespace, name) DO UPDATE SET spec = excluded.spec RETURNING id
			)
			INSERT INTO sections SELECT id, $4 FROM saved ON CONFLICT (id) DO UPDATE SET capacity = excluded.capacity`,
			key.Namespace, key.Name, specs[key], specs[key].Capacity)
	}
	if err := s.db.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("save %d specs: %w", len(specs), err)
	}
	return nil
}

// loadCatalogs returns each catalog with its Members.
func (s *stores) loadCatalogs(ctx context.Context) (map[campaign.Key]*campaign.Campaign, error) {
	catalogs, members := map[campaign.Key]*campaign.Campaign{}, map[campaign.Key][]*campaign.Campaign{}
	var (
		id   int64
		key  campaign.Key
		spec []byte
	)
	rows, _ := s.db.Query(ctx, "SELECT id, namespace, name, spec FROM specs ORDER BY id") // ForEachRow returns the error.
	_, err := pgx.ForEachRow(rows, []any{&id, &key.Namespace, &key.Name, &spec}, func() error {
		c := &campaign.Campaign{ID: id, Key: key}
		if err := json.Unmarshal(spec, &c.Spec); err != nil {
			return err
		}
		if key.IsCatalog() {
			catalogs[key] = c
		} else {
			members[c.CatalogKey()] = append(members[c.CatalogKey()], c)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load the catalogs: %w", err)
	}
	for key, catalog := range catalogs {
		catalog.Members = campaign.NewMembers(members[key])
	}
	return catalogs, nil
}
