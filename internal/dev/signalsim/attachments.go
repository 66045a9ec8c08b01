package signalsim

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// download stores an incoming file and describes it. As in signal-cli, a failure still leaves the entry.
func (b builder) download(file *Attachment) *wireAttachment {
	if file == nil {
		return nil
	}
	id := cmp.Or(file.ID, rand.Text()[:20]+extension(*file))
	switch {
	case file.Data == nil || filepath.Base(id) != id:
	case b.opts.AttachDir == "":
		b.files[id] = slices.Clone(file.Data)
	default:
		_ = os.MkdirAll(b.opts.AttachDir, 0o700)
		_ = os.WriteFile(filepath.Join(b.opts.AttachDir, id), file.Data, 0o600)
	}
	return &wireAttachment{
		ContentType: file.ContentType, Filename: orNull(file.Filename), ID: id,
		Size: orNull(cmp.Or(file.Size, len(file.Data))), Width: orNull(file.Width), Height: orNull(file.Height),
		Caption: orNull(file.Caption), Uploaded: b.timestamp - 1000,
	}
}

// extension comes from the sender's file name, uncleaned, or else from a short table.
func extension(file Attachment) string {
	if dot := strings.LastIndexByte(file.Filename, '.'); dot >= 0 {
		return file.Filename[dot:]
	}
	return map[string]string{
		"image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp",
		"image/heic": ".heic", "image/heif": ".heif", "audio/aac": ".aac", "video/mp4": ".mp4",
		"text/plain": ".txt", longTextType: ".txt", "text/x-vcard": ".vcf", "application/json": ".json",
		"application/vnd.android.package-archive": ".apk", "application/octet-stream": ".bin",
	}[file.ContentType]
}

func (c *call) getAttachment() json.RawMessage {
	id := c.params.text("id")
	if !c.params.has("id") {
		fail(codeUser, "Missing attachment id parameter")
	}
	name := regexp.MustCompile(`[^A-Za-z0-9_.-]`).ReplaceAllString(id, "_")
	data, found := c.files[name]
	if c.opts.AttachDir != "" {
		var err error
		data, err = os.ReadFile(filepath.Join(c.opts.AttachDir, name))
		found = err == nil
	}
	if !found {
		fail(codeUser, "Could not find attachment with ID: "+id)
	}
	return encode(map[string]string{"data": base64.StdEncoding.EncodeToString(data)})
}

// SetSticker gives the daemon a sticker's picture, for getSticker.
func (d *Daemon) SetSticker(sticker Sticker, data []byte) {
	d.update(func() { d.stickers[sticker] = slices.Clone(data) })
}

func (c *call) getSticker() json.RawMessage {
	c.params.require("packId", "stickerId")
	sticker := Sticker{PackID: strings.ToLower(c.params.text("packId")), ID: scalar[int](c.params, "stickerId")}
	data, found := c.stickers[sticker]
	if !found {
		fail(codeUser, fmt.Sprintf("Could not find sticker with ID: %d in pack %s", sticker.ID, sticker.PackID))
	}
	return encode(map[string]string{"data": base64.StdEncoding.EncodeToString(data)})
}

// FailUploads makes Signal's file server answer 500, or work again. A send with a file or long text then fails before
// anything goes out.
func (d *Daemon) FailUploads(failing bool) { d.update(func() { d.uploadsFail = failing }) }

func (c *call) requireUpload() {
	switch {
	case !c.online(c.self):
		fail(codeInternal, "Failed to send message: "+connectionFailure+" (PushNetworkException) (UnexpectedErrorException)")
	case c.uploadsFail:
		fail(codeInternal, "Failed to send message: [500] Response: Response{protocol=http/1.1, code=500, "+
			"message=Internal Server Error, url=https://cdn3.signal.org/attachments/"+rand.Text()+"} "+
			"(NonSuccessfulResponseCodeException) (UnexpectedErrorException)")
	}
}

// upload reads an outgoing attachment: a data URI, or failing that a path on the daemon's machine.
func (c *call) upload(source string) Attachment {
	if file, ok := parseDataURI(source); ok {
		c.requireUpload()
		return file
	}
	if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() && !c.inAccountData(source) {
		if data, err := os.ReadFile(source); err == nil {
			c.requireUpload()
			return Attachment{ContentType: "application/octet-stream", Filename: filepath.Base(source), Data: data}
		}
	}
	panic(&rpcError{Code: codeInternal, Message: fmt.Sprintf(
		"Failed to send message: %s: %[1]s (No such file or directory) (AttachmentInvalidException) (UnexpectedErrorException)",
		source)})
}

// inAccountData reports whether a path lies in the folder of keys, which stands beside the attachments.
func (c *call) inAccountData(path string) bool {
	inside, err := filepath.Rel(filepath.Join(c.opts.AttachDir, "..", "data"), path)
	return c.opts.AttachDir != "" && err == nil && filepath.IsLocal(inside)
}

// parseDataURI keeps signal-cli's faults: the first comma ends the header, and several parameters read as one.
func parseDataURI(uri string) (file Attachment, ok bool) {
	header, payload, _ := strings.Cut(uri, ",")
	parts := regexp.MustCompile(`(?i)^data:(.+?/.+?)?(;.+?=.+?)?(;base64)?$`).FindStringSubmatch(header)
	if parts == nil || payload == "" || strings.ContainsAny(payload, "\r\n") {
		return file, false
	}
	file.ContentType = cmp.Or(parts[1], "text/plain")
	var err error
	if equals := strings.LastIndexByte(parts[2], '='); equals >= 0 && parts[2][:equals] == ";filename" {
		if file.Filename, err = url.QueryUnescape(parts[2][equals+1:]); err != nil {
			return file, false
		}
	}
	if parts[3] != "" {
		file.Data, err = decodeBase64(payload)
	} else {
		payload, err = url.QueryUnescape(payload)
		file.Data = []byte(payload)
	}
	return file, err == nil
}

// decodeBase64 takes padding as optional, as Java does.
func decodeBase64(text string) ([]byte, error) {
	if strings.HasSuffix(text, "=") {
		return base64.StdEncoding.DecodeString(text)
	}
	return base64.RawStdEncoding.DecodeString(text)
}
