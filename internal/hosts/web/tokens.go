package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/server"
)

// revocationDelay is how soon a revoked token's connections end. The commits of a burst share one check.
const revocationDelay = 200 * time.Millisecond

var (
	errBadToken = errors.New("a valid bearer token is needed")
	errBusy     = fmt.Errorf("this token has %d requests under way already", maxRequests)
)

// CreateToken stores the hash of a new token, and returns the token.
func CreateToken(db *store.DB, name string, scope access.Scope) (string, error) {
	var random [32]byte
	rand.Read(random[:])
	secret := "smcpl_" + base64.RawURLEncoding.EncodeToString(random[:])
	added, err := db.AddToken(store.Token{Name: name, Hash: hash(secret), Channels: scope.Chats, ReadOnly: scope.ReadOnly})
	if err == nil && !added {
		err = fmt.Errorf("there is a token named %q already; revoke it, or choose another name", name)
	}
	return secret, err
}

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// An activeToken is a token in use, with everything that must end when it is revoked.
type activeToken struct {
	name     string
	scope    access.Scope
	lifetime context.Context
	revoke   context.CancelFunc
	endpoint *server.Endpoint
	requests int // guarded by the authenticator
}

// An authenticator checks tokens, and keeps those that have been used.
type authenticator struct {
	db    *store.DB
	fixed []store.Token // from the settings

	// running counts the requests under way, and the HTTP sessions.
	running sync.WaitGroup

	mu     sync.Mutex
	active map[string]*activeToken // by hash
}

func newAuthenticator(db *store.DB, secret string) *authenticator {
	a := &authenticator{db: db, active: map[string]*activeToken{}}
	if secret != "" {
		a.fixed = []store.Token{{Hash: hash(secret)}}
	}
	return a
}

func (a *authenticator) tokens() ([]store.Token, error) {
	created, err := a.db.Tokens()
	return append(created, a.fixed...), err
}

func find(tokens []store.Token, sum []byte) int {
	return slices.IndexFunc(tokens, func(t store.Token) bool { return subtle.ConstantTimeCompare(t.Hash, sum) == 1 })
}

// acquire counts a request under a token. The caller must release it.
func (a *authenticator) acquire(lifetime context.Context, secret string) (*activeToken, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	tokens, err := a.tokens()
	if err != nil || lifetime.Err() != nil {
		return nil, errors.New("tokens can't be checked right now")
	}
	i := find(tokens, hash(secret))
	if i < 0 {
		return nil, errBadToken
	}
	token := tokens[i]
	t := a.active[string(token.Hash)]
	if t == nil {
		t = &activeToken{name: token.Name, scope: access.Scope{Chats: token.Channels, ReadOnly: token.ReadOnly}}
		t.lifetime, t.revoke = context.WithCancel(lifetime)
		t.endpoint = server.NewEndpoint(t.lifetime, &a.running)
		a.active[string(token.Hash)] = t
	}
	if t.requests == maxRequests {
		return nil, errBusy
	}
	t.requests++
	a.running.Add(1)
	return t, nil
}

func (a *authenticator) release(t *activeToken) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t.requests--
	a.running.Done()
}

// watch ends the tokens that any process revokes, until ctx ends.
func (a *authenticator) watch(ctx context.Context) {
	defer a.dropRevoked() // which waits for any acquire under way
	for async.Sleep(ctx, revocationDelay) {
		changed := a.db.Changed()
		// In memory, the log is not told of what others do on the disk.
		if a.dropRevoked() && a.db.Fault() == nil {
			async.Wait(ctx, changed)
		}
	}
}

// dropRevoked reports whether the tokens could be read.
func (a *authenticator) dropRevoked() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	tokens, err := a.tokens()
	for sum, t := range a.active {
		if err == nil && find(tokens, []byte(sum)) < 0 {
			t.revoke()
			delete(a.active, sum)
		}
	}
	return err == nil
}
