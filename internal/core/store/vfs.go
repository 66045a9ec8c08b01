package store

import (
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite overwrites a row that is erased, but not the copy that it left in a
// page's unused middle when it moved the row to another. Nothing says which
// pages have such copies, so none is let into the database file: a shim over the
// system's VFS clears that space in each page that a checkpoint writes.
// See https://sqlite.org/vfs.html#vfs_shims.

// wipingVFS registers the shim and returns its name.
var wipingVFS = sync.OnceValue(func() string {
	const name = "signal-mcpl"
	tls := libc.NewTLS()
	defer tls.Close()
	systemVFS = *cPointer[sqlite3.Tsqlite3_vfs](sqlite3.Xsqlite3_vfs_find(tls, 0))

	// SQLite keeps the address for good, so this is not Go's memory.
	address := sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(systemVFS))+int32(len(name))+1)
	vfs := cPointer[sqlite3.Tsqlite3_vfs](address)
	*vfs = systemVFS
	vfs.FzName = address + unsafe.Sizeof(systemVFS)
	copy(unsafe.Slice(cPointer[byte](vfs.FzName), len(name)+1), name+"\x00")
	vfs.FszOsFile += int32(unsafe.Sizeof(wipingFile{}))
	vfs.FxOpen = cFunction(openWiping)
	sqlite3.Xsqlite3_vfs_register(tls, address, 0)
	return name
})

var systemVFS sqlite3.Tsqlite3_vfs

// A wipingFile follows the system's own state of an open file.
type wipingFile struct {
	methods     sqlite3.Tsqlite3_io_methods
	systemWrite uintptr
}

func wipingPart(file uintptr) uintptr { return file + uintptr(systemVFS.FszOsFile) }

func openWiping(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32 {
	open := goFunction[func(*libc.TLS, uintptr, uintptr, uintptr, int32, uintptr) int32](systemVFS.FxOpen)
	code := open(tls, vfs, name, file, flags, outFlags)
	if code == sqlite3.SQLITE_OK && flags&sqlite3.SQLITE_OPEN_MAIN_DB != 0 {
		opened, ours := cPointer[sqlite3.Tsqlite3_file](file), cPointer[wipingFile](wipingPart(file))
		ours.methods = *cPointer[sqlite3.Tsqlite3_io_methods](opened.FpMethods)
		ours.systemWrite, ours.methods.FxWrite = ours.methods.FxWrite, cFunction(writeWiped)
		opened.FpMethods = wipingPart(file)
	}
	return code
}

// writeWiped always gets one whole page.
func writeWiped(tls *libc.TLS, file, page uintptr, size int32, offset int64) int32 {
	clear(unusedSpace(unsafe.Slice(cPointer[byte](page), size)))
	write := goFunction[func(*libc.TLS, uintptr, uintptr, int32, int64) int32](cPointer[wipingFile](wipingPart(file)).systemWrite)
	return write(tls, file, page, size, offset)
}

// The driver is C translated to Go, in which pointers and functions are integers.

func cPointer[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

func goFunction[F any](address uintptr) F { return *(*F)(unsafe.Pointer(&address)) }

// cFunction takes only a top-level function, which never moves and is never freed.
func cFunction[F any](function F) uintptr { return *(*uintptr)(unsafe.Pointer(&function)) }
