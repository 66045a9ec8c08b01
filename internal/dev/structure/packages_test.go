package structure

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	root   = "../../.."
	module = "signal-mcpl/"
)

// A pkg is what go list says of a package. Its files and imports leave out its tests.
type pkg struct {
	ImportPath, Dir, Doc, Export string
	GoFiles, Imports             []string
}

var listing = sync.OnceValues(func() ([]byte, error) {
	// Listing the folders tells go test that its cached result depends on them.
	err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	list := exec.Command("go", "list", "-buildvcs=false", "-deps", "-export", "-json=ImportPath,Dir,Doc,Export,GoFiles,Imports", "./...")
	list.Dir, list.Stderr = root, os.Stderr
	return list.Output()
})

// A source is the module's packages, by their folder, and a way to their types.
type source struct {
	packages  map[string]pkg
	positions *token.FileSet
	importer  types.Importer
}

func load(t *testing.T) source {
	t.Helper()
	output, err := listing()
	require.NoError(t, err)
	s, exports := source{packages: map[string]pkg{}, positions: token.NewFileSet()}, map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p pkg
		require.NoError(t, decoder.Decode(&p))
		exports[p.ImportPath] = p.Export
		if folder, own := strings.CutPrefix(p.ImportPath, module); own {
			s.packages[folder] = p
		}
	}
	require.NotEmpty(t, s.packages)
	s.importer = importer.ForCompiler(s.positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return s
}

// uses returns what each name in a package's code refers to.
func (s source) uses(t *testing.T, p pkg) map[*ast.Ident]types.Object {
	t.Helper()
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(s.positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, err := (&types.Config{Importer: s.importer}).Check(p.ImportPath, s.positions, files, &info)
	require.NoError(t, err)
	return info.Uses
}
