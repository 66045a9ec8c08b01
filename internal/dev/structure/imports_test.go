package structure

import (
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/short"
)

func TestAPackageImportsOnlyTheLayersAboveIt(t *testing.T) {
	packages := load(t).packages
	layers := map[string]int{}
	for layer, row := range architectureTable(t, "Layers") {
		for _, folder := range inBackticks(row[1]) {
			if _, found := packages[folder]; !found {
				folder = "internal/" + folder
			}
			assert.NotEmpty(t, packages[folder].Dir, "the layers name %s, which is no package", folder)
			assert.NotContains(t, layers, folder, "it is in two layers")
			layers[folder] = layer
		}
	}
	for folder, p := range packages {
		layer, listed := layers[folder]
		assert.True(t, listed, "add %s to the layers in docs/architecture.md", folder)
		for _, path := range p.Imports {
			if imported, own := strings.CutPrefix(path, module); own && listed && layers[imported] >= layer {
				t.Errorf("%s imports %s, which is not above it in docs/architecture.md", folder, imported)
			}
		}
	}
}

// A simulator that shared code with the bridge could share its mistakes.
func TestTheSimulatorsImportNothingOfTheModule(t *testing.T) {
	packages := load(t).packages
	for _, folder := range []string{"internal/dev/signalsim", "internal/dev/hostsim"} {
		assert.NotEmpty(t, packages[folder].Imports, folder)
		for _, path := range packages[folder].Imports {
			assert.NotContains(t, path, module, folder)
		}
	}
}

// The directory judges by the settings alone. Package access adds scopes and approvals.
func TestOnlyAccessAsksTheDirectoryForAVerdict(t *testing.T) {
	short.Skip(t)
	verdicts := []string{"Admits", "Hears", "Owner", "Trusts"}
	s, asked := load(t), map[string]bool{}
	for folder, p := range s.packages {
		if folder == "contacts" {
			continue
		}
		for name, object := range s.uses(t, p) {
			method, ok := object.(*types.Func)
			if !ok || !slices.Contains(verdicts, name.Name) || method.FullName() != "(*"+module+"contacts.Directory)."+name.Name {
				continue
			}
			asked[name.Name] = true
			if folder != "internal/core/access" {
				t.Errorf("%s: ask an access.View, not Directory.%s", s.positions.Position(name.Pos()), name.Name)
			}
		}
	}
	assert.Equal(t, verdicts, slices.Sorted(maps.Keys(asked)), "the methods that this test looks for")
}

func TestEveryPackageHasADocComment(t *testing.T) {
	for folder, p := range load(t).packages {
		assert.NotEmpty(t, p.Doc, folder)
	}
}
