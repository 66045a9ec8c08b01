package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"signal-mcpl/internal/dev/signalsim"
)

const (
	senderName      = "Sender"
	wordsPerMessage = 12
	vocabulary      = 20_000
)

var (
	// The most frequent words are real, and the long tail is made up.
	frequentWords = strings.Fields("the you and that have for not with this tomorrow meeting dinner thanks please")
	cjkSentences  = []string{"我们明天下午在图书馆见面吧", "今天的天气真不错", "明日の会議は東京で行います", "ありがとうございました"}
)

// traffic is the same sequence of direct messages for every bridge.
type traffic struct {
	words *rand.Zipf
	made  int
}

func newTraffic() *traffic {
	return &traffic{words: rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, vocabulary)}
}

// next takes the chats in turn. One message in ten ends in Chinese or Japanese.
func (t *traffic) next(chats int) signalsim.Message {
	t.made++
	words := make([]string, wordsPerMessage, wordsPerMessage+1)
	for i := range words {
		words[i] = word(int(t.words.Uint64()))
	}
	if t.made%10 == 0 {
		words = append(words, cjkSentences[t.made/10%len(cjkSentences)])
	}
	return signalsim.Text(sender(t.made%chats), strings.Join(words, " "))
}

func word(rank int) string {
	if rank < len(frequentWords) {
		return frequentWords[rank]
	}
	return strconv.FormatUint(uint64(rank)*2654435761%(1<<31), 36)
}

// sender scatters the UUIDs, as real ones are, since their order matters to an index.
func sender(n int) signalsim.Person {
	return signalsim.Person{
		UUID: fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(n+1)*2654435761, n),
		Name: senderName + " " + strconv.Itoa(n),
	}
}
