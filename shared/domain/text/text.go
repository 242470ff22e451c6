// Package text is what Hotaru says to people. A message has its English, and a code and arguments
// by which a program can recognise it and the console can translate it.
//
// Its invariants:
//   - A code and its format are string literals at the call, so that the English catalogue can be generated from the source.
//   - A code has one format, and once released it keeps its meaning and the order of its arguments.
//   - What users or libraries wrote is an argument or Plain, and never a format.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/api"
)

const (
	// SentencesCode is the code of a message whose arguments are sentences, to be shown in order.
	SentencesCode = "sentences"
	// maxArgRunes bounds an argument that the English does not show whole. It may be anything that a caller has sent.
	maxArgRunes = 256
)

// Coded is a message without its English. It is stored, and sent between services.
type Coded struct {
	Code string    `json:"code,omitempty"`
	Args []Message `json:"args,omitempty"`
}

// Message is a sentence, or a part of one.
type Message struct {
	Text string `json:"text"`
	Coded
}

// New returns a message. An argument that is itself a Message, or an error that has one, keeps its code.
func New(code, format string, args ...any) Message {
	message := Message{Text: fmt.Sprintf(format, args...), Coded: Coded{Code: code}}
	for _, arg := range args {
		nested := Of(arg)
		if nested.Code == "" && utf8.RuneCountInString(nested.Text) > maxArgRunes && !strings.Contains(message.Text, nested.Text) {
			nested.Text = fmt.Sprintf("%.*s…", maxArgRunes, nested.Text)
		}
		message.Args = append(message.Args, nested)
	}
	return message
}

// Plain returns text that has no code, and so is never translated.
func Plain(text string) Message { return Message{Text: text} }

// Sentences returns whole sentences as one message.
func Sentences(sentences ...Message) Message {
	if len(sentences) == 1 {
		return sentences[0]
	}
	return Message{Text: strings.Join(English(sentences), " "), Coded: Coded{Code: SentencesCode, Args: sentences}}
}

// Of returns the message of a value. It is Plain unless the value itself has one: an error that wraps another has other words.
func Of(value any) Message {
	if coded, ok := value.(interface{ AsMessage() Message }); ok {
		return coded.AsMessage()
	}
	return Plain(fmt.Sprint(value))
}

// English returns the text of each message.
func English(messages []Message) (texts []string) {
	for _, message := range messages {
		texts = append(texts, message.Text)
	}
	return texts
}

// AsMessage lets a message be an argument.
func (m Message) AsMessage() Message { return m }

func (m Message) String() string { return m.Text }

// View returns the message as the API gives it.
func (m Message) View() api.Message { return api.Message{Text: m.Text, Coded: m.Coded.View()} }

// View returns the code and arguments as the API gives them.
func (c Coded) View() api.Coded { return api.Coded{Code: c.Code, Args: Views(c.Args)} }

// Views returns messages as the API gives them.
func Views(messages []Message) (views []api.Message) {
	for _, message := range messages {
		views = append(views, message.View())
	}
	return views
}

// FromView returns the message of a sentence that another service has given in the API's form.
func FromView(english string, coded api.Coded) Message {
	message := Message{Text: english, Coded: Coded{Code: coded.Code}}
	for _, arg := range coded.Args {
		message.Args = append(message.Args, FromView(arg.Text, arg.Coded))
	}
	return message
}

// Error is an error that a person is meant to read.
type Error struct{ Message }

// Errorf returns an error with a message.
func Errorf(code, format string, args ...any) error { return &Error{New(code, format, args...)} }

func (e *Error) Error() string { return e.Text }
