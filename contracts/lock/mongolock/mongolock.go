// Package mongolock keeps locks in MongoDB 4.4 or later, in ShedLock's collection.
package mongolock

import (
	"cmp"
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/hotaru/hotaru/contracts/lock"
)

// now is the server's time, the same throughout one operation.
const now = "$$NOW"

// record is ShedLock's document. ShedLock leaves the further fields token and slot as they are.
type record struct {
	Name      string    `bson:"_id"`
	LockedBy  string    `bson:"lockedBy"`
	LockedAt  time.Time `bson:"lockedAt"`
	LockUntil time.Time `bson:"lockUntil"`
	Token     int64     `bson:"token"`
}

func (r record) holder() lock.Holder {
	return lock.Holder{Name: r.Name, Owner: r.LockedBy, Since: r.LockedAt, Until: r.LockUntil}
}

// Store implements lock.Store.
type Store struct{ locks *mongo.Collection }

// New returns the store in a collection, by default shedLock. It writes to a majority, whatever the client's settings are.
func New(db *mongo.Database, collection string) *Store {
	majority := options.Collection().
		SetWriteConcern(writeconcern.Majority()).SetReadConcern(readconcern.Majority()).SetReadPreference(readpref.Primary())
	return &Store{db.Collection(cmp.Or(collection, "shedLock"), majority)}
}

func op(name string, operands ...any) bson.M { return bson.M{name: operands} }

// Acquire implements lock.Store.
func (s *Store) Acquire(ctx context.Context, spec lock.Spec, owner string) (lock.Lease, error) {
	// A missing field is lower than any value, so a new document is free.
	free := []any{op("$lte", "$lockUntil", now)}
	taken := bson.M{
		"lockUntil": op("$add", now, spec.AtMost.Milliseconds()), "lockedAt": now, "lockedBy": bson.M{"$literal": owner},
		// The clock keeps it rising if the document is deleted.
		"token": op("$max", op("$add", "$token", 1), op("$multiply", bson.M{"$toLong": now}, 1000)),
	}
	if !spec.Slot.IsZero() {
		free = append(free, op("$lt", "$slot", spec.Slot))
		taken["slot"] = spec.Slot
	}
	// The filter of an upsert cannot read the server's clock, so the update decides.
	update := bson.A{bson.M{"$replaceWith": op("$cond", op("$and", free...), op("$mergeObjects", "$$ROOT", taken), "$$ROOT")}}
	var after record
	try := func() error {
		upsert := options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)
		return s.locks.FindOneAndUpdate(ctx, bson.M{"_id": spec.Name}, update, upsert).Decode(&after)
	}
	err := try()
	if mongo.IsDuplicateKeyError(err) {
		err = try() // Another has just made the document.
	}
	switch {
	case err != nil:
		return lock.Lease{}, err
	case after.LockedBy != owner:
		return lock.Lease{}, &lock.HeldError{Holder: after.holder()}
	default:
		return lock.Lease{Holder: after.holder(), Token: after.Token}, nil
	}
}

// Renew implements lock.Store.
func (s *Store) Renew(ctx context.Context, lease lock.Lease, length time.Duration) error {
	return s.endAt(ctx, lease, op("$add", now, length.Milliseconds()))
}

// Release implements lock.Store.
func (s *Store) Release(ctx context.Context, lease lock.Lease, atLeast time.Duration) error {
	return s.endAt(ctx, lease, op("$max", now, lease.Since.Add(atLeast)))
}

func (s *Store) endAt(ctx context.Context, lease lock.Lease, end bson.M) error {
	stillOwn := bson.M{"_id": lease.Name, "lockedBy": lease.Owner, "$expr": op("$gt", "$lockUntil", now)}
	result, err := s.locks.UpdateOne(ctx, stillOwn, bson.A{bson.M{"$set": bson.M{"lockUntil": end}}})
	if err == nil && result.MatchedCount == 0 {
		return lock.ErrLost
	}
	return err
}

// List implements lock.Store.
func (s *Store) List(ctx context.Context) (holders []lock.Holder, err error) {
	cursor, err := s.locks.Find(ctx, bson.M{}, options.Find().SetLimit(lock.MaxListed+1))
	if err != nil {
		return nil, err
	}
	var records []record
	err = cursor.All(ctx, &records)
	if len(records) > lock.MaxListed {
		records, err = records[:lock.MaxListed], lock.ErrTooMany
	}
	for _, r := range records {
		holders = append(holders, r.holder())
	}
	return holders, err
}

// Now implements lock.Store.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	var hello struct {
		LocalTime time.Time `bson:"localTime"`
	}
	err := s.locks.Database().RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&hello)
	return hello.LocalTime, err
}
