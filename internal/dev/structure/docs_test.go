package structure

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	repository = os.DirFS(root)

	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
	sourcePath  = regexp.MustCompile(`^[\w.]+/[\w./-]*$|^\w+\.go$`)
	link        = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// architectureTable returns the cells of the table under a heading, without its head.
func architectureTable(t *testing.T, heading string) (rows [][]string) {
	t.Helper()
	_, section, found := strings.Cut(readDoc(t, "docs/architecture.md"), "## "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "| ") {
			rows = append(rows, strings.Split(line, "|")[1:])
		}
	}
	require.Greater(t, len(rows), 1)
	return rows[1:]
}

func inBackticks(text string) (spans []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(text, -1) {
		spans = append(spans, match[1])
	}
	return spans
}

// A path may leave out "internal/". A bare file name is in the folder that its line named last.
func TestThePagesForContributorsNameRealFiles(t *testing.T) {
	for _, page := range []string{"CONTRIBUTING.md", "docs/architecture.md"} {
		for line := range strings.Lines(readDoc(t, page)) {
			folder := ""
			for _, name := range inBackticks(line) {
				if !sourcePath.MatchString(name) {
					continue
				}
				if !strings.Contains(name, "/") {
					name = path.Join(folder, name)
				}
				if folder = path.Clean(name); path.Ext(name) != "" {
					folder = path.Dir(name)
				}
				assert.True(t, exists(name) || exists("internal/"+name), "%s names %s", page, name)
			}
		}
	}
}

func exists(name string) bool {
	_, err := fs.Stat(repository, path.Clean(name))
	return err == nil
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	for _, page := range pages {
		assert.Contains(t, readDoc(t, "README.md"), "]("+page+")", "the README lists every page")
	}
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md") {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(readDoc(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			anchors := anchorsOf(readDoc(t, target))
			assert.True(t, match[2] == "" || slices.Contains(anchors, match[2]), "%s links to %s", page, match[0])
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
