// Package lockrun runs a command under a lock, for `hotaru lock`. The command and its
// process group are stopped if the lock is lost.
package lockrun

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/contracts/lock/mongolock"
	"github.com/hotaru/hotaru/contracts/lock/pglock"
	"github.com/hotaru/hotaru/contracts/lock/redislock"
)

var errUnreadable = errors.New("the URL cannot be read; check its options, and percent-encode its password")

// Open returns the store at a URL, in a table, collection or key prefix that is ShedLock's
// default if it is empty. It does not connect yet, and its connections last as long as the process.
func Open(address, namespace string) (lock.Store, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	// Part of a password with a slash would be read, and quoted, as the database's name.
	if _, path, _ := strings.Cut(rest, "/"); strings.Contains(strings.Split(path, "?")[0], "@") {
		return nil, errUnreadable
	}
	switch scheme {
	case "postgres", "postgresql":
		settings, err := pgxpool.ParseConfig(address)
		if err != nil {
			return nil, withoutURL(err)
		}
		// Behind a pooler in transaction mode, a named statement would outlive this process and collide with the next one's.
		settings.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		pool, err := pgxpool.NewWithConfig(context.Background(), settings)
		if err != nil {
			return nil, withoutURL(err)
		}
		return autoCreateStore{pglock.New(pool, namespace)}, nil
	case "redis", "rediss":
		settings, err := redis.ParseURL(address)
		if err != nil {
			return nil, withoutURL(err)
		}
		logging.Disable() // It would print each failure that it also returns.
		settings.ContextTimeoutEnabled = true
		return redislock.New(redis.NewClient(settings), namespace), nil
	case "mongodb", "mongodb+srv":
		parsed, err := connstring.ParseAndValidate(address)
		if err != nil {
			return nil, withoutURL(err)
		}
		if parsed.Database == "" {
			return nil, errors.New("a MongoDB URL must name the database, as in mongodb://host/billing")
		}
		client, err := mongo.Connect(options.Client().ApplyURI(address))
		if err != nil {
			return nil, err
		}
		return mongolock.New(client.Database(parsed.Database), namespace), nil
	default:
		return nil, errors.New("the URL must start with postgres://, redis://, rediss://, mongodb:// or mongodb+srv://")
	}
}

// withoutURL keeps a password out of the error of a URL that cannot be parsed.
func withoutURL(err error) error {
	if errors.As(err, new(*url.Error)) || errors.As(err, new(url.EscapeError)) || strings.Contains(err.Error(), "://") {
		return errUnreadable
	}
	return err
}

// autoCreateStore creates the table only if it is missing, so a user who may not create tables can use an existing one.
type autoCreateStore struct{ *pglock.Store }

func (t autoCreateStore) Acquire(ctx context.Context, spec lock.Spec, owner string) (lock.Lease, error) {
	lease, err := t.Store.Acquire(ctx, spec, owner)
	if !errors.Is(err, pglock.ErrNoTable) {
		return lease, err
	}
	if failure := t.CreateTable(ctx); failure != nil {
		return lease, errors.Join(err, failure)
	}
	return t.Store.Acquire(ctx, spec, owner)
}
