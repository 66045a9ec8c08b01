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
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/server"
)

// revocationCheck is how soon a revoked token's connections end.
const revocationCheck = 200 * time.Millisecond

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

// A pass is a token in use, with everything that must end when it is revoked.
type pass struct {
	name     string
	scope    access.Scope
	life     context.Context
	revoke   context.CancelFunc
	endpoint *server.Endpoint
	requests int // guarded by the keyring
}

// A keyring checks tokens, and keeps the passes of those that have been used.
type keyring struct {
	db    *store.DB
	fixed []store.Token // from the settings

	mu       sync.Mutex
	passes   map[string]*pass // by hash
	all      []*pass          // also the revoked
	requests sync.WaitGroup
}

func newKeyring(db *store.DB, secret string) *keyring {
	k := &keyring{db: db, passes: map[string]*pass{}}
	if secret != "" {
		k.fixed = []store.Token{{Hash: hash(secret)}}
	}
	return k
}

func (k *keyring) tokens() ([]store.Token, error) {
	created, err := k.db.Tokens()
	return append(created, k.fixed...), err
}

func find(tokens []store.Token, sum []byte) int {
	return slices.IndexFunc(tokens, func(t store.Token) bool { return subtle.ConstantTimeCompare(t.Hash, sum) == 1 })
}

// enter counts a request under a token. The caller must leave.
func (k *keyring) enter(life context.Context, secret string) (*pass, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	tokens, err := k.tokens()
	if err != nil || life.Err() != nil {
		return nil, errors.New("tokens can't be checked right now")
	}
	i := find(tokens, hash(secret))
	if i < 0 {
		return nil, errBadToken
	}
	token := tokens[i]
	p := k.passes[string(token.Hash)]
	if p == nil {
		p = &pass{name: token.Name, scope: access.Scope{Chats: token.Channels, ReadOnly: token.ReadOnly}}
		p.life, p.revoke = context.WithCancel(life)
		p.endpoint = server.NewEndpoint(p.life)
		k.passes[string(token.Hash)], k.all = p, append(k.all, p)
	}
	if p.requests == maxRequests {
		return nil, errBusy
	}
	p.requests++
	k.requests.Add(1)
	return p, nil
}

func (k *keyring) leave(p *pass) {
	k.mu.Lock()
	defer k.mu.Unlock()
	p.requests--
	k.requests.Done()
}

// watch ends the passes of tokens that any process revokes, until ctx ends.
func (k *keyring) watch(ctx context.Context) {
	for tick := time.Tick(revocationCheck); ctx.Err() == nil; {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		k.dropRevoked()
	}
}

func (k *keyring) dropRevoked() {
	k.mu.Lock()
	defer k.mu.Unlock()
	tokens, err := k.tokens()
	for sum, p := range k.passes {
		if err == nil && find(tokens, []byte(sum)) < 0 {
			p.revoke()
			delete(k.passes, sum)
		}
	}
}

// wait returns when everything under a pass has ended. Call it after watch.
func (k *keyring) wait() {
	k.requests.Wait()
	for _, p := range k.all {
		p.endpoint.Wait()
	}
}
