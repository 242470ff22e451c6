package kafkabus

import (
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// wire writes or reads one message in the format of Protocol Buffers, so that one
// list of a type's fields does for both. Fields must be listed by rising number.
// A zero value is left out, and a field that is not listed is passed over.
type wire struct {
	// data is what has been written, or what is left to read.
	data    []byte
	reading bool
	err     error
}

// find moves to the value of a field, and reports whether the message has it.
func (w *wire) find(number protowire.Number, kind protowire.Type) bool {
	for len(w.data) > 0 {
		found, foundKind, size := protowire.ConsumeTag(w.data)
		if found > number {
			return false
		}
		if found == number && foundKind == kind {
			return w.consume(size)
		}
		w.passOver()
	}
	return false
}

func (w *wire) passOver() {
	_, _, size := protowire.ConsumeField(w.data)
	w.consume(size)
}

func (w *wire) consume(size int) bool {
	if size < 0 {
		w.data, w.err = nil, protowire.ParseError(size)
		return false
	}
	w.data = w.data[size:]
	return true
}

// bytes returns the next field of that number, which shares the message's memory.
func (w *wire) bytes(number protowire.Number) ([]byte, bool) {
	if !w.find(number, protowire.BytesType) {
		return nil, false
	}
	value, size := protowire.ConsumeBytes(w.data)
	return value, w.consume(size)
}

func integer[T ~int | ~int64 | ~uint64](w *wire, number protowire.Number, value *T) {
	switch {
	case !w.reading && *value != 0:
		w.data = protowire.AppendVarint(protowire.AppendTag(w.data, number, protowire.VarintType), uint64(*value))
	case w.reading && w.find(number, protowire.VarintType):
		read, size := protowire.ConsumeVarint(w.data)
		*value = T(read)
		w.consume(size)
	}
}

func text[T ~string](w *wire, number protowire.Number, value *T) {
	if w.reading {
		read, _ := w.bytes(number)
		*value = T(read)
	} else if *value != "" {
		w.data = protowire.AppendString(protowire.AppendTag(w.data, number, protowire.BytesType), string(*value))
	}
}

func flag(w *wire, number protowire.Number, value *bool) {
	n := protowire.EncodeBool(*value)
	integer(w, number, &n)
	if w.reading {
		*value = n != 0
	}
}

// instant is in Unix microseconds, which is all that the database's clock has.
func instant(w *wire, number protowire.Number, value *time.Time) {
	var micros int64
	if !value.IsZero() {
		micros = value.UnixMicro()
	}
	integer(w, number, &micros)
	if w.reading && micros != 0 {
		*value = time.UnixMicro(micros).UTC()
	}
}

// texts is a list as a repeated field.
func texts(w *wire, number protowire.Number, value *[]string) {
	if !w.reading {
		for _, entry := range *value {
			w.data = protowire.AppendString(protowire.AppendTag(w.data, number, protowire.BytesType), entry)
		}
		return
	}
	for entry, more := w.bytes(number); more; entry, more = w.bytes(number) {
		*value = append(*value, string(entry))
	}
}

// pairs is a map as its keys and values in turn.
func pairs(w *wire, number protowire.Number, value *map[string]string) {
	if !w.reading {
		for key, entry := range *value {
			w.data = protowire.AppendString(protowire.AppendTag(w.data, number, protowire.BytesType), key)
			w.data = protowire.AppendString(protowire.AppendTag(w.data, number, protowire.BytesType), entry)
		}
		return
	}
	for key, more := w.bytes(number); more; key, more = w.bytes(number) {
		if *value == nil {
			*value = map[string]string{}
		}
		entry, _ := w.bytes(number)
		(*value)[string(key)] = string(entry)
	}
}

// rare is JSON, for a part that a burst does not have.
func rare[T any](w *wire, number protowire.Number, value **T) {
	if w.reading {
		if read, ok := w.bytes(number); ok {
			w.err = errors.Join(w.err, json.Unmarshal(read, value))
		}
	} else if *value != nil {
		encoded, err := json.Marshal(*value)
		w.data, w.err = protowire.AppendBytes(protowire.AppendTag(w.data, number, protowire.BytesType), encoded), errors.Join(w.err, err)
	}
}
