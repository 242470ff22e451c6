package sqlstore

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// User implements identity.UserFinder and identity.UserReader.
func (s *Store) User(ctx context.Context, name string) (identity.User, error) {
	return s.usersByName.find(ctx, name)
}

func (s *Store) readUser(ctx context.Context, name string) (identity.User, error) {
	return read(ctx, func(ctx context.Context) (identity.User, error) {
		found, err := selectUsers(ctx, s.db.Read, `name = $1`, comparableName(name))
		if err != nil || len(found) == 0 {
			return identity.User{}, cmp.Or(err, identity.UserNotFound(name))
		}
		return found[0], nil
	})
}

// TokenUser implements identity.UserFinder.
func (s *Store) TokenUser(ctx context.Context, hash string) (identity.User, error) {
	return s.usersByToken.find(ctx, hash)
}

func (s *Store) readTokenUser(ctx context.Context, hash string) (identity.User, error) {
	return read(ctx, func(ctx context.Context) (identity.User, error) {
		now, err := s.db.Now(ctx)
		if err != nil {
			return identity.User{}, err
		}
		found, err := selectUsers(ctx, s.db.Read, `name = (SELECT user_name FROM tokens WHERE hash = $1 AND expires_at > $2)`,
			hash, unixmicro.From(now))
		if err != nil || len(found) == 0 {
			return identity.User{}, cmp.Or[error](err, fault.New(fault.NotFound, "token-hash-not-found", "there is no such token"))
		}
		return found[0], nil
	})
}

// Users implements identity.UserReader.
func (s *Store) Users(ctx context.Context) ([]identity.User, error) {
	return read(ctx, func(ctx context.Context) ([]identity.User, error) { return selectUsers(ctx, s.db.Read, `true`) })
}

// selectUsers reads users and their bindings in one statement, and so from one moment.
func selectUsers(ctx context.Context, q database.Querier, where string, args ...any) ([]identity.User, error) {
	rows, err := database.Collect(ctx, q, func(rows *sql.Rows) (user identity.User, err error) {
		var binding identity.Binding
		err = rows.Scan(&user.Name, &user.PasswordHash, &user.SecurityStamp, &user.Disabled,
			database.ScanTime(&user.CreatedAt), &user.Version, &binding.Role, &binding.Group)
		if binding.Role != "" {
			user.Bindings = []identity.Binding{binding}
		}
		return user, err
	}, `SELECT name, password_hash, stamp, disabled, created_at, version, coalesce(role, ''), coalesce(job_group, '')
		FROM users LEFT JOIN bindings ON user_name = name WHERE `+where+` ORDER BY name`, args...)
	var found []identity.User
	for _, row := range rows {
		if last := len(found) - 1; last >= 0 && found[last].Name == row.Name {
			found[last].Bindings = append(found[last].Bindings, row.Bindings...)
		} else {
			found = append(found, row)
		}
	}
	return found, err
}

// Tokens implements identity.TokenReader.
func (s *Store) Tokens(ctx context.Context, user string) ([]identity.Token, error) {
	return read(ctx, func(ctx context.Context) ([]identity.Token, error) {
		return selectTokens(ctx, s.db.Read, comparableName(user))
	})
}

func selectTokens(ctx context.Context, q database.Querier, user string) ([]identity.Token, error) {
	return database.Collect(ctx, q, func(rows *sql.Rows) (token identity.Token, err error) {
		err = rows.Scan(&token.User, &token.Name, &token.Hash, database.ScanTime(&token.CreatedAt), database.ScanTime(&token.ExpiresAt))
		return token, err
	}, `SELECT user_name, name, hash, created_at, expires_at FROM tokens WHERE user_name = $1`, user)
}

// ChangeAccount implements identity.AccountChanger.
func (s *Store) ChangeAccount(ctx context.Context, name string, change func(*identity.Account) (api.AuditEntry, error)) error {
	name = comparableName(name)
	return s.writeSerialized(ctx, func(ctx context.Context, tx *sql.Tx) error {
		account, err := s.selectAccount(ctx, tx, name)
		if err != nil {
			return err
		}
		entry, err := change(&account)
		if err != nil {
			return err
		}
		// This takes the bindings and tokens along. No reader sees the gap.
		if _, err := tx.ExecContext(ctx, `DELETE FROM users WHERE name = $1`, name); err != nil {
			return err
		}
		if account.User != nil {
			if err := insertUser(ctx, tx, *account.User, account.Tokens); err != nil {
				return err
			}
		}
		return s.insertAudit(ctx, tx, entry)
	})
}

func (s *Store) selectAccount(ctx context.Context, tx *sql.Tx, name string) (account identity.Account, err error) {
	found, err := selectUsers(ctx, tx, `name = $1`, name)
	if err != nil {
		return account, err
	}
	if len(found) > 0 {
		account.User = &found[0]
	}
	account.Tokens, err = selectTokens(ctx, tx, name)
	if err != nil {
		return account, err
	}
	account.Now, err = s.db.NowIn(ctx, tx)
	if err != nil {
		return account, err
	}
	err = tx.QueryRowContext(ctx,
		`SELECT (SELECT count(*) FROM users WHERE name <> $1), count(*) FROM users JOIN bindings ON user_name = name
		WHERE name <> $1 AND NOT disabled AND role = $2 AND job_group = $3`,
		name, string(identity.Admin), identity.AllGroups).
		Scan(&account.OtherUsers, &account.OtherAdmins)
	return account, err
}

func insertUser(ctx context.Context, tx *sql.Tx, user identity.User, tokens []identity.Token) error {
	_, err := tx.ExecContext(ctx,
		`INSERT INTO users (name, password_hash, stamp, disabled, created_at, version) VALUES ($1, $2, $3, $4, $5, $6)`,
		user.Name, user.PasswordHash, user.SecurityStamp, user.Disabled, unixmicro.From(user.CreatedAt), user.Version)
	if err != nil {
		return err
	}
	for _, binding := range user.Bindings {
		_, err := tx.ExecContext(ctx, `INSERT INTO bindings (user_name, job_group, role) VALUES ($1, $2, $3)`,
			user.Name, binding.Group, string(binding.Role))
		if err != nil {
			return err
		}
	}
	for _, token := range tokens {
		_, err := tx.ExecContext(ctx, `INSERT INTO tokens (user_name, name, hash, created_at, expires_at) VALUES ($1, $2, $3, $4, $5)`,
			user.Name, token.Name, token.Hash, unixmicro.From(token.CreatedAt), unixmicro.From(token.ExpiresAt))
		if err != nil {
			return err
		}
	}
	return nil
}
