package structure

import (
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

// Code outside the module can't name an internal type, so it could not use such a declaration.
func TestThePublicPackagesExposeNoInternalType(t *testing.T) {
	short.Skip(t)
	s := load(t)
	for _, folder := range []string{"attachments", "bridge", "channels", "contacts", "markdown"} {
		public, err := s.importer.Import(module + folder)
		require.NoError(t, err)
		require.NotEmpty(t, public.Scope().Names())
		for _, name := range public.Scope().Names() {
			if object := public.Scope().Lookup(name); object.Exported() {
				reached := typeSet{}
				reached.add(object.Type())
				for typ := range reached {
					if named, ok := typ.(*types.Named); ok && declaredUnder(named, module+"internal/") {
						t.Errorf("%s.%s exposes %s", folder, name, named)
					}
				}
			}
		}
	}
}

func declaredUnder(named *types.Named, prefix string) bool {
	return named.Obj().Pkg() != nil && strings.HasPrefix(named.Obj().Pkg().Path(), prefix)
}

type typeSet map[types.Type]bool

// add adds a type, and those that another package reaches through it.
func (s typeSet) add(typ types.Type) {
	if typ = types.Unalias(typ); s[typ] {
		return
	}
	s[typ] = true
	switch typ := typ.(type) {
	case *types.Named:
		for argument := range typ.TypeArgs().Types() {
			s.add(argument)
		}
		if declaredUnder(typ, module) && !declaredUnder(typ, module+"internal/") {
			s.add(typ.Underlying())
			for method := range typ.Methods() {
				if method.Exported() {
					s.add(method.Type())
				}
			}
		}
	case *types.Struct:
		for field := range typ.Fields() {
			if field.Exported() || field.Embedded() {
				s.add(field.Type())
			}
		}
	case *types.Interface:
		for method := range typ.Methods() {
			s.add(method.Type())
		}
	case *types.Signature:
		s.add(typ.Params())
		s.add(typ.Results())
	case *types.Tuple:
		for variable := range typ.Variables() {
			s.add(variable.Type())
		}
	case *types.Map:
		s.add(typ.Key())
		s.add(typ.Elem())
	case interface{ Elem() types.Type }:
		s.add(typ.Elem())
	}
}
