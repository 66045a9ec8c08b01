package markdown_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/markdown"
)

func TestParsePhone(t *testing.T) {
	for _, tt := range []struct{ source, plain, styled string }{
		{"## Plan\ntext", "Plan\ntext", "BOLD:Plan"},
		{"# Learn C# *now* ##\r\na", "Learn C# now\r\na", "BOLD:Learn C# now ITALIC:now"},
		{"One\n===\na\n\nTwo\n---\nb", "One\na\n\nTwo\nb", "BOLD:One BOLD:Two"},
		{"a\n\n---\n\n* * *", "a\n\n──────────\n\n──────────", ""},
		{"- a\n  * **b**\n- c", "• a\n  ◦ b\n• c", "BOLD:b"},
		{"- a\n\t- b\n- c", "• a\n\t◦ b\n• c", ""},
		{"- a\n\t1. b\n\t1. c", "• a\n\t1. b\n\t2. c", ""},
		{"+ a\n\n\t1)\n", "• a\n\n\t1)\n", ""},
		{"- [ ] milk\n- [x] eggs\n\n1. [X] one", "☐ milk\n☑ eggs\n\n1. ☑ one", ""},
		{"1. a\n1. b\n1. c", "1. a\n2. b\n3. c", ""},
		{"> a\n>\n> > b\n> - c", "│ a\n│\n│ │ b\n│ • c", ""},
		{"> ```\n> a\n> ```", "│ a", "MONOSPACE:a"},
		{"See:\n| Day | Plan |\n|:--|--:|\n| Mon | **Swim** |\n| Tue | `a|b` \\| c |\nDone", "See:\nDay – Plan\n• Mon: Swim\n• Tue: a|b | c\nDone",
			"BOLD:Day – Plan BOLD:Swim MONOSPACE:a|b"},
		{"Who | When | Where\n--- | --- | ---\nAda | 9 | pool<br>B\nBo || gym", "Who: Ada\nWhen: 9\nWhere: pool\nB\n\nWho: Bo\nWhere: gym",
			"BOLD:Who: Ada BOLD:Who: Bo"},
		{"[a][1] and [b]\n\n[1]: https://x.example/1\n[b]: <https://x.example/2>", "a (https://x.example/1) and b (https://x.example/2)", ""},
		{"a<br>b<BR/>\nc\\\nd", "a\nb\nc\nd", ""},
		{"<a_b_@b.org>, <mailto:a@b.org> or <tel:+12025550111>", "a_b_@b.org, mailto:a@b.org or tel:+12025550111", ""},
		{"grep it\n\\$5 \\(a\\), /my\\_dir/", "grep it\n$5 (a), /my_dir/", ""},
		{"R&amp;D &#8212; 5&nbsp;m", "R&D — 5\u00a0m", ""},
		{"1\\. a\n\\# b \\[c\\] \\*d\\*", "1. a\n# b [c] *d*", ""},
		{"a\n\n    - code\n\nb", "a\n\n    - code\n\nb", "MONOSPACE:- code"},
		{"```\n# a\n| b |\n|---|\n&amp;\n```", "# a\n| b |\n|---|\n&amp;", "MONOSPACE:# a\n| b |\n|---|\n&amp;"},
	} {
		got := markdown.ParsePhone(tt.source)
		assert.Equal(t, tt.plain, got.Plain, tt.source)
		assert.Equal(t, tt.styled, describe(got), tt.source)
	}
}

func TestParsePhoneLosesNoCharacterThatMeansSomething(t *testing.T) {
	for _, source := range []string{
		"__init__", "2*3*4", "List<int> and <b>x</b>", "#hashtag and #1", "#", "-", "-5 degrees", "- old\n+ new", ">5 items", ">>> print(1)",
		"a | b", "a || b", "3. c\n7. d", "[Note]: soon", "[1]: https://x.example/unused", "AT&T; &#x202e; &notaname; https://x.example/?a&amp;b",
		`C:\Users\x\.git`, `\\server\share`, `\d+\.\d+ a\.b`, "make \\\n  all", `¯\_(ツ)_/¯`,
		`sed s/a\.b/\[x\]/`, `sed -E 's/\(a\) \*b/\1/'`, `s/a\*/\&/g`, `/\[x\]/i`, `a\.b\*\(c\)`, `grep '\[x\]' f`,
		`find . -name \*.go -exec rm {} \;`, "<user@host> <std::string> <",
	} {
		assert.Equal(t, markdown.Text{Plain: source}, markdown.ParsePhone(source))
	}
}

func TestHugeTableStaysAsTyped(t *testing.T) {
	source := "| " + strings.Repeat("x", 200) + " | b | c |\n|-|-|-|" + strings.Repeat("\n|1|2|3|", 2000)

	assert.Equal(t, source, markdown.ParsePhone(source).Plain)
}

func TestCutImages(t *testing.T) {
	var offered []string
	rest := markdown.CutImages("a ![one](/x.png) `![b](/code.png)` [c](/link) ![](https://x.example/d.png)", func(target string) bool {
		offered = append(offered, target)
		return strings.HasPrefix(target, "/")
	})

	assert.Equal(t, "a one `![b](/code.png)` [c](/link) ![](https://x.example/d.png)", rest)
	assert.Equal(t, []string{"/x.png", "https://x.example/d.png"}, offered)
}

func TestCutImagesReadsOnAfterAURLThatEndsInAnInvalidByte(t *testing.T) {
	cut := func(string) bool { return true }

	assert.Equal(t, "http://x\xff a", markdown.CutImages("http://x\xff ![a](b)", cut))
	assert.Equal(t, "a http://x\xff", markdown.CutImages("![a](b) http://x\xff", cut))
}

func TestCutImagesFollowsReferences(t *testing.T) {
	var offered []string
	rest := markdown.CutImages("![a][r] ![B] ![c][] [d][u]\n\n[r]: data:image/png;base64,AAAA\n[b]: </a b.png> 'title'\n"+
		"[c]: https://x.example/c.png\n[u]: https://x.example\n[Note]: soon", func(target string) bool {
		offered = append(offered, target)
		return !strings.HasPrefix(target, "https:")
	})

	assert.Equal(t, "a B ![c][] [d][u]\n[c]: https://x.example/c.png\n[u]: https://x.example\n[Note]: soon", rest)
	assert.Equal(t, []string{"data:image/png;base64,AAAA", "/a b.png", "https://x.example/c.png"}, offered)
}

func FuzzParsePhone(f *testing.F) {
	for _, seed := range []string{"# a #\n> - [x] b\n\n1. c\n---", "|a|b|c|\n|-|-|-|\n|`x`|<br>|\\||", "[a]\n\n[a]: http://b \"c\"", "\t-\ta\\\n&amp;",
		"![a]\n\n[a]: /b", "<a@b.c> s/\\[/\\*/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got := markdown.ParsePhone(source)
		assert.True(t, utf8.ValidString(got.Plain))
		assert.Equal(t, got.Clamp(), got)
		assert.LessOrEqual(t, len(markdown.CutImages(source, func(string) bool { return true })), len(source))
	})
}

func BenchmarkParsePhone(b *testing.B) {
	for name, source := range hardInputs() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown.ParsePhone(source)
			}
		})
	}
}

func TestParsePhoneLosesNoWordHoweverBlocksAreIndented(t *testing.T) {
	openings := []string{"", " ", "  ", "\t", " \t", "- ", "-\t", "+ ", "*\t", "1. ", "1)\t", "10.", "-", "> ", ">\t", ">", "# ", "#\t", "[ ] ", "[x]\t"}
	endings := []string{"\n", "\n", "\n\n", "\t\n", "\r\n", "\\\n", "\n---\n", "\n\t===\n", "\n```\n```\n", " | a\n-|-\n", "\n\t-\n"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var source strings.Builder
		var words []string
		for line := range 1 + random.IntN(5) {
			for range random.IntN(4) {
				source.WriteString(openings[random.IntN(len(openings))])
			}
			words = append(words, fmt.Sprint("word", line))
			source.WriteString(words[line] + endings[random.IntN(len(endings))])
		}
		got := markdown.ParsePhone(source.String()).Plain
		for _, word := range words {
			require.Contains(t, got, word, "%q", source.String())
		}
	}
}
