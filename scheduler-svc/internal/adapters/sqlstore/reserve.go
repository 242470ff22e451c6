package sqlstore

import "github.com/hotaru/hotaru/shared/database"

// Reserve returns the same store on that many connections of its own. It is closed with s, and not by itself.
func (s *Store) Reserve(connections int) (*Store, error) {
	db, err := s.db.Reserve(connections)
	if err != nil {
		return nil, err
	}
	s.reserved = append(s.reserved, db)
	reserved := &Store{dialect: s.on(db), db: db, Shards: s.Shards, Lanes: s.Lanes}
	reserved.batchers = newBatchers(reserved)
	return reserved, nil
}

func (p *postgres) on(db *database.DB) dialect {
	moved := *p
	moved.db = db
	return &moved
}

func (s *sqlite) on(db *database.DB) dialect {
	moved := *s
	moved.db = db
	return &moved
}
