package bridgetest

import (
	"signal-mcpl/internal/dev/signalsim"
)

// Rename gives a person another profile name. Nothing announces it until they write.
func (w *World) Rename(person signalsim.Person, name string) signalsim.Person {
	person.Name = name
	w.Signal.SetPerson(person)
	return person
}
