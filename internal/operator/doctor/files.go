package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/store"
)

func (c *checker) checkAttachments(context.Context) []Finding {
	const (
		fetched = ", so files are fetched through the daemon, which is slower"
		fix     = "set SIGNAL_ATTACH_DIR to the attachments folder in signal-cli's data folder"
	)
	if c.AttachDir == "" {
		return warn("no folder is known"+fetched, fix)
	}
	root, err := os.OpenRoot(c.AttachDir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return warn("there is no folder "+c.AttachDir+fetched,
			"if signal-cli has not received a file yet, none is needed; otherwise "+fix)
	case errors.Is(err, fs.ErrPermission):
		return warn(c.AttachDir+" can't be read"+fetched, "run the bridge as signal-cli's user, or let it read that folder")
	case err != nil:
		return fail(err.Error(), fix)
	}
	defer root.Close()
	return pass(c.AttachDir)
}

func (c *checker) checkContacts(context.Context) []Finding {
	path := c.ContactsFile
	if path == "" {
		return pass("no file is set, and none is needed")
	}
	file, err := contacts.OpenFile(path)
	if err != nil {
		return fail(err.Error(), "correct the file, or name another in SIGNAL_CONTACTS_FILE")
	}
	var findings []Finding
	if keys := file.Unreadable(); len(keys) > 0 {
		findings = warn(fmt.Sprintf("%s: these entries are ignored: %q", path, keys),
			`write each as "<uuid>": "name" or "group:<id>": "name"`)
	}
	target, _ := filepath.EvalSymlinks(path) // empty for a file that is yet to be made
	if err := canCreateIn(filepath.Dir(cmp.Or(target, path))); err != nil {
		findings = append(findings, warn("the file can't be kept current: "+err.Error(), "let this user write to its folder")...)
	}
	return orPass(findings, fmt.Sprintf("%s has %d name(s)", path, len(file.Names())))
}

func (c *checker) checkState(context.Context) []Finding {
	const fix = "let this user write there, or name another folder in SIGNAL_STATE_DIR"
	if !c.Persist {
		return pass("SIGNAL_PERSIST is false, so messages end with the process")
	}
	info, err := os.Stat(c.StateDir)
	if err != nil || !info.IsDir() {
		if err := canCreateIn(c.StateDir); err != nil {
			return fail(err.Error(), fix)
		}
		return pass(c.StateDir + " will be made at the first start")
	}
	c.facts.DiskErr = cmp.Or(canWrite(c.StateDir), canAppend(filepath.Join(c.StateDir, store.FileName)), c.facts.DiskErr)
	if c.facts.DiskErr != nil {
		return c.problems(health.DiskFailing)
	}
	if err := store.Inspect(c.StateDir); err != nil {
		return fail(err.Error(), "to start afresh and keep this file, name another folder in SIGNAL_STATE_DIR")
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		return warn(fmt.Sprintf("%s has mode %04o, so it is open to other users", c.StateDir, mode),
			"give the bridge a folder of its own, with mode 0700")
	}
	return pass(c.StateDir)
}

// canCreateIn returns why files can't be made in a folder, which may itself have to be made first.
func canCreateIn(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
		return canCreateIn(filepath.Dir(dir))
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	}
	return canWrite(dir)
}

// canAppend returns why a file can't be written to, or made in a folder that exists.
func canAppend(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return canWrite(filepath.Dir(path))
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	}
	return canWrite(path)
}
