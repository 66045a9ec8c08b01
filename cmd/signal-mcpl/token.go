package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/web"
	"signal-mcpl/internal/operator/config"
)

func runToken(_ context.Context, line *commandLine) error {
	chats := channelsFlag(line, "limit a new token to these")
	readOnly := line.Bool("read-only", false, "let nothing out to Signal under a new token")
	asJSON := jsonFlag(line)
	args, err := line.parse(1, 2)
	if err != nil {
		return err
	}
	verb, name := strings.ToLower(args[0]), strings.ToLower(strings.TrimSpace(strings.Join(args[1:], "")))
	switch {
	case verb != "create" && (*readOnly || len(*chats) > 0):
		return usageError("--channels and --read-only are only for create; to change a token, revoke it and create another")
	case verb == "create" && isTokenName(name):
		return withStateFolder(func(db *store.DB) error {
			return createToken(db, name, access.Scope{Chats: *chats, ReadOnly: *readOnly}, *asJSON)
		})
	case verb == "create":
		return usageError("give the token a name of up to 40 letters, digits, dots, dashes and underscores")
	case verb == "list" && name == "":
		return withStateFolder(func(db *store.DB) error { return listTokens(db, *asJSON) })
	case verb == "revoke" && isTokenName(name): // a token is longer, and mustn't be repeated in an error
		return withStateFolder(func(db *store.DB) error { return revokeToken(db, name) })
	}
	return usageError("expected token create <name>, token list or token revoke <name>")
}

// withStateFolder needs no account, since tokens belong to the whole folder.
func withStateFolder(command func(*store.DB) error) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	if !settings.Persist {
		return errNotPersisted
	}
	db, err := store.Open(store.Options{Dir: settings.StateDir})
	if err != nil {
		return fmt.Errorf("SIGNAL_STATE_DIR: %w", err)
	}
	return errors.Join(command(db), db.Close())
}

func isTokenName(name string) bool {
	return name != "" && len(name) <= 40 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func createToken(db *store.DB, name string, scope access.Scope, asJSON bool) error {
	secret, err := web.CreateToken(db, name, scope)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(struct {
			Name  string `json:"name"`
			Token string `json:"token"`
		}{name, secret})
	}
	fmt.Fprintln(os.Stderr, "Only its hash is stored, so keep this token now:")
	fmt.Println(secret)
	return nil
}

func listTokens(db *store.DB, asJSON bool) error {
	tokens, err := db.Tokens()
	if err != nil {
		return err
	}
	return printList(append([]store.Token{}, tokens...), asJSON, "NAME\tACCESS\tCHANNELS\tCREATED", func(t store.Token) []string {
		access := "read and send"
		if t.ReadOnly {
			access = "read"
		}
		chats := strings.Trim(fmt.Sprint(t.Channels), "[]")
		return []string{t.Name, access, cmp.Or(chats, "all"), t.Created.Format(time.RFC3339)}
	})
}

func revokeToken(db *store.DB, name string) error {
	switch removed, err := db.RemoveToken(name); {
	case err != nil:
		return err
	case !removed:
		return fmt.Errorf("there is no token named %q; see `signal-mcpl token list`", name)
	}
	fmt.Printf("Revoked %s.\n", name)
	return nil
}
