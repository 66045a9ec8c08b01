package bridgetest

import (
	"os"
	"os/exec"
	"testing"
)

// NeedPrograms skips a test if one of the programs is missing, or fails it under REQUIRE_CONVERTERS.
func NeedPrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		switch _, err := exec.LookPath(program); {
		case err == nil:
		case os.Getenv("REQUIRE_CONVERTERS") != "":
			t.Fatal(err)
		default:
			t.Skip(err)
		}
	}
}
