package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
)

// A question has one of its choices for an answer.
type question struct {
	text    string
	choices []string
	// given is the value of flag, which answers in the person's place.
	flag, given string
	// fallback, if set, is for an empty line or the end of the input.
	fallback string
}

// match takes a choice in any letter case and punctuation, or its first letter if no other has that.
func (q question) match(answer string) (string, bool) {
	key := channels.NameKey(answer)
	fitting := slices.DeleteFunc(slices.Clone(q.choices), func(choice string) bool {
		return key == "" || (channels.NameKey(choice) != key && choice[:1] != key)
	})
	if len(fitting) != 1 {
		return "", false
	}
	return fitting[0], true
}

// flagged returns the flag's answer, which is empty if none was given.
func (q question) flagged() (string, error) {
	choice, ok := q.match(q.given)
	if !ok && q.given != "" {
		return "", fmt.Errorf("--%s takes one of: %s", q.flag, strings.Join(q.choices, ", "))
	}
	return choice, nil
}

// Check returns what is wrong with the answers and the time, so that a typo shows before anything is done.
func (o Options) Check() error {
	if o.Wait <= 0 || o.Wait > time.Hour {
		return errors.New("--wait must be over 0, and at most 1h")
	}
	for _, q := range []question{o.overwriteQuestion(""), o.whoseQuestion(), o.useQuestion(candidates())} {
		if _, err := q.flagged(); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) overwriteQuestion(path string) question {
	return question{
		text: path + " exists. Replace its account, its owner and who is heard? The rest stays.",
		flag: "overwrite", given: o.Overwrite, choices: []string{"no", "yes"}, fallback: "no",
	}
}

func (o Options) whoseQuestion() question {
	return question{
		text: "Whose number is the account? Answer mine to talk in Note to Self, or assistant for a second number.",
		flag: "whose", given: o.Whose, choices: []string{"mine", "assistant"},
	}
}

func (o Options) useQuestion(offered []candidate) question {
	q := question{text: "These agents and hosts are installed. Which is to answer?", flag: "use", given: o.Use, fallback: "none"}
	for _, c := range offered {
		q.choices = append(q.choices, c.name)
	}
	q.choices = append(q.choices, q.fallback)
	return q
}

func (w *wizard) ask(ctx context.Context, q question) (string, error) {
	if q.given != "" || len(q.choices) == 1 {
		q.given = cmp.Or(q.given, q.choices[0])
		return q.flagged()
	}
	choices := strings.Join(q.choices, ", ")
	for {
		fmt.Fprintf(w.Out, "\n%s\n[%s] ", q.text, choices)
		read := make(chan bool, 1)
		go func() { read <- w.answers.Scan() }() // nothing interrupts a read from a terminal
		select {
		case <-ctx.Done():
			return "", errStopped
		case more := <-read:
			if choice, ok := q.match(cmp.Or(strings.TrimSpace(w.answers.Text()), q.fallback)); ok {
				return choice, nil
			}
			if !more {
				return "", fmt.Errorf("no answer came; give --%s with one of: %s", q.flag, choices)
			}
		}
	}
}
