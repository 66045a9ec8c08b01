package account

import (
	"context"
	"maps"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
)

const namesInterval = 200 * time.Millisecond

// MarkGroupsStale has [Manager.KeepNames] ask the daemon for the groups soon.
func (m *Manager) MarkGroupsStale() { m.groupsStale.Store(true) }

// KeepNames keeps the groups' names and the contacts file current, until ctx ends.
func (m *Manager) KeepNames(ctx context.Context) {
	var changed <-chan struct{}
	for async.Sleep(ctx, namesInterval) {
		if m.groupsStale.Swap(false) {
			_, err := m.Current().FetchGroups(ctx)
			m.logger.LogIfError("looking up a group's name", err)
		}
		if changed != nil && !async.IsClosed(changed) {
			continue
		}
		changed = m.ChatsChanged()
		if m.logger.LogIfError("updating SIGNAL_CONTACTS_FILE", m.Current().writeContactsFile()) {
			changed = nil
		}
	}
}

// Close writes the last names to the contacts file.
func (m *Manager) Close() {
	m.logger.LogIfError("updating SIGNAL_CONTACTS_FILE", m.current.Load().writeContactsFile())
}

// writeContactsFile writes only the names that changed here, so that edits to the file are kept.
func (a *Account) writeContactsFile() error {
	file := a.manager.options.ContactsFile
	if file == nil {
		return nil
	}
	a.writingFile.Lock()
	defer a.writingFile.Unlock()
	news := map[channels.ID]string{}
	for _, id := range a.Dir.Chats() {
		// The file admits its groups, so one that only the settings name stays out of it.
		chat := a.Dir.Chat(id)
		if old, inFile := a.inFile[id]; (inFile || len(chat.Speakers) > 0) && chat.Name != "" && chat.Name != old {
			news[id] = chat.Name
		}
	}
	if len(news) == 0 {
		return nil
	}
	if err := file.Update(news); err != nil {
		return err
	}
	maps.Copy(a.inFile, news)
	return nil
}

// ForgetName drops a chat that the log has forgotten from the directory and the contacts file.
func (a *Account) ForgetName(chat channels.ID) error {
	a.Sync()
	if file := a.manager.options.ContactsFile; file != nil {
		return file.Remove(chat)
	}
	return nil
}
