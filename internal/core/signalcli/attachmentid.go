package signalcli

import "strings"

// CanFetch reports whether [Client.Attachment] can find a file. The daemon stores it
// with the sender's extension, but replaces all other characters than these in a request.
func CanFetch(id string) bool {
	return strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-") == ""
}
