package account

import (
	"context"
	"maps"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
)

const (
	// namesDelay lets the events of one change share a lookup or a write.
	namesDelay = 200 * time.Millisecond
	// The file is written whole, so the changes that follow a write share the next.
	contactsFileGap = 5 * time.Second
)

// MarkGroupsStale has [Manager.SyncNames] ask the daemon for the groups soon.
func (m *Manager) MarkGroupsStale() {
	select {
	case m.groupsStale <- struct{}{}:
	default:
	}
}

// SyncNames keeps the groups' names and the contacts file current, until ctx ends.
func (m *Manager) SyncNames(ctx context.Context) {
	async.RunAll(ctx, m.keepGroupNames, m.keepContactsFile)
}

func (m *Manager) keepGroupNames(ctx context.Context) {
	for async.Sleep(ctx, namesDelay) && async.Wait(ctx, m.groupsStale) {
		_, err := m.Current().FetchGroups(ctx)
		m.logger.LogIfError("looking up a group's name", err)
	}
}

func (m *Manager) keepContactsFile(ctx context.Context) {
	for m.options.ContactsFile != nil && async.Sleep(ctx, namesDelay) {
		changed := m.ChatsChanged()
		wrote, err := m.Current().writeContactsFile()
		failed := m.logger.LogIfError("updating SIGNAL_CONTACTS_FILE", err)
		if wrote || failed {
			async.Sleep(ctx, contactsFileGap-2*namesDelay)
		}
		if !failed {
			async.Wait(ctx, changed)
		}
	}
}

// Close writes the last names to the contacts file.
func (m *Manager) Close() {
	_, err := m.current.Load().writeContactsFile()
	m.logger.LogIfError("updating SIGNAL_CONTACTS_FILE", err)
}

// writeContactsFile writes only the names that changed here, so that edits to the file are kept.
func (a *Account) writeContactsFile() (wrote bool, err error) {
	file := a.manager.options.ContactsFile
	if file == nil {
		return false, nil
	}
	a.writingFile.Lock()
	defer a.writingFile.Unlock()
	update := map[channels.ID]string{}
	for _, id := range a.Dir.Chats() {
		// The file admits its groups, so one that only the settings name stays out of it.
		chat := a.Dir.Chat(id)
		if old, inFile := a.inFile[id]; (inFile || len(chat.Speakers) > 0) && chat.Name != "" && chat.Name != old {
			update[id] = chat.Name
		}
	}
	if len(update) == 0 {
		return false, nil
	}
	if err := file.Update(update); err != nil {
		return false, err
	}
	maps.Copy(a.inFile, update)
	return true, nil
}

// ForgetName drops a chat that the log has forgotten from the directory and the contacts file.
func (a *Account) ForgetName(chat channels.ID) error {
	a.Sync()
	if file := a.manager.options.ContactsFile; file != nil {
		return file.Remove(chat)
	}
	return nil
}
