// Package document reads JSON that a person wrote. Where encoding/json would
// guess or stay silent, as with a misspelt or repeated key, it refuses, and
// names every such place.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Decode reads data into the struct that into points to. Every error is an
// Invalid fault, with paths such as "jobs[2].schedule.zone"; into may then be
// partly filled.
//
// Keys are those of the json tags, and case matters. A number or boolean where
// text is expected is taken as it was written. Null is the same as absent,
// except that it keeps its place in a list. Four more tags, which the OpenAPI
// document also shows, are honoured:
//
//	required:"true"     the key must be present
//	readOnly:"true"     the key's value is ignored
//	maxItems:"100"      a longer list is refused before it takes up memory
//	maxProperties:"64"  and so is a larger map
//
// The struct may hold text, booleans, signed integers, floats, time.Time,
// structs, pointers, slices and maps keyed by text. Decode panics on others.
func Decode(data []byte, into any) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if err := checkSyntax(data); err != nil {
		return err
	}
	d := decoder{scanner: scanner{data: data}}
	if found := d.peek(); found != object {
		return fault.New(fault.Invalid, "document-not-object", "the document must be an object, not %s", kindNames[found])
	}
	d.value(reflect.ValueOf(into).Elem(), unlimited)
	return d.faults.Err()
}

func checkSyntax(data []byte) error {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return fault.New(fault.Invalid, "document-empty", "the document is empty; it must be a JSON object")
	case !utf8.Valid(data):
		return fault.New(fault.Invalid, "document-not-utf8", "the document is not UTF-8 (%s)", position(data, validPrefix(data)))
	case json.Valid(data):
		return nil
	}
	// Only Unmarshal says where.
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	return fault.New(fault.Invalid, "document-not-json", "the document is not JSON: %v (%s)",
		syntax, position(data, int(syntax.Offset)-1))
}

func validPrefix(data []byte) (length int) {
	for {
		r, size := utf8.DecodeRune(data[length:])
		if r == utf8.RuneError && size <= 1 {
			return length
		}
		length += size
	}
}

func position(data []byte, offset int) text.Message {
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return text.New("document-position", "line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

// decoder's methods each consume one whole value, good or bad, so that reading
// goes on after a fault.
type decoder struct {
	scanner
	path   path
	faults fault.Fields
}

func (d *decoder) refuse(cause text.Message) { d.faults.AddMessage(d.path.String(), cause) }

// The values that a field may want, other than those of kindNames.
var (
	trueOrFalse = text.New("json-true-or-false", "true or false")
	wholeNumber = text.New("json-whole-number", "a whole number")
	rfc3339Time = text.New("json-time", "an RFC 3339 time, such as 2030-01-31T02:00:00+08:00")
)

func wrongValue(wanted text.Message, written string) text.Message {
	return text.New("document-wrong-value", "must be %s, not %s", wanted, written)
}

func outOfRange(literal string) text.Message {
	return text.New("document-number-out-of-range", "%.40s is out of range", literal)
}

// expect reports whether the next value is of the wanted kind, and otherwise
// refuses and skips it.
func (d *decoder) expect(want kind, description text.Message) bool {
	found := d.peek()
	if found != want {
		d.refuse(text.New("document-wrong-type", "must be %s, not %s", description, kindNames[found]))
		d.skip()
	}
	return found == want
}

// value decodes the next value. If that is a list or a map, it may have at most limit entries.
func (d *decoder) value(into reflect.Value, limit int) {
	if d.peek() == null {
		d.skip()
		return
	}
	switch into.Kind() {
	case reflect.String:
		d.text(into)
	case reflect.Bool:
		if d.expect(boolean, trueOrFalse) {
			into.SetBool(d.literal() == "true")
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		d.integer(into)
	case reflect.Float32, reflect.Float64:
		d.float(into)
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(into.Elem(), limit)
	case reflect.Slice:
		d.list(into, limit)
	case reflect.Map:
		d.entries(into, limit)
	case reflect.Struct:
		if instant, ok := into.Addr().Interface().(*time.Time); ok {
			d.time(instant)
		} else {
			d.fields(into)
		}
	default:
		panic("document: cannot read into " + into.Type().String())
	}
}

func (d *decoder) text(into reflect.Value) {
	if found := d.peek(); found == number || found == boolean {
		into.SetString(d.literal())
	} else if d.expect(quoted, kindNames[quoted]) {
		into.SetString(d.quoted())
	}
}

func (d *decoder) integer(into reflect.Value) {
	if !d.expect(number, wholeNumber) {
		return
	}
	literal := d.literal()
	switch n, err := strconv.ParseInt(literal, 10, into.Type().Bits()); {
	case errors.Is(err, strconv.ErrRange):
		d.refuse(outOfRange(literal))
	case err != nil:
		d.refuse(wrongValue(wholeNumber, fmt.Sprintf("%.40s", literal)))
	default:
		into.SetInt(n)
	}
}

func (d *decoder) float(into reflect.Value) {
	if !d.expect(number, kindNames[number]) {
		return
	}
	literal := d.literal()
	n, err := strconv.ParseFloat(literal, into.Type().Bits())
	if err != nil {
		d.refuse(outOfRange(literal))
		return
	}
	into.SetFloat(n)
}

func (d *decoder) time(into *time.Time) {
	if !d.expect(quoted, rfc3339Time) {
		return
	}
	if written := d.quoted(); into.UnmarshalText([]byte(written)) != nil {
		d.refuse(wrongValue(rfc3339Time, fmt.Sprintf("%.40q", written)))
	}
}

func (d *decoder) list(into reflect.Value, limit int) {
	if !d.expect(list, kindNames[list]) {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	length := 0
	for d.enter(); d.more(); length++ {
		if length >= limit || d.faults.Full() {
			d.skip()
			continue
		}
		if length == into.Cap() {
			into.Grow(max(1, length)) // Doubling: by itself Go would copy a long list of jobs some 25 times.
		}
		into.SetLen(length + 1)
		d.path.pushIndex(length)
		d.value(into.Index(length), unlimited)
		d.path.pop()
	}
	d.checkLength(length, limit)
}

func (d *decoder) checkLength(length, limit int) {
	if length > limit {
		d.refuse(text.New("document-too-many-items", "has %d items; the most is %d", length, limit))
	}
}

// members calls read with the key of each member of an object, once per key.
// The value is next, for read to consume.
func (d *decoder) members(limit int, read func(key string)) {
	seen, length := map[string]bool{}, 0
	for d.enter(); d.more(); length++ {
		if length >= limit || d.faults.Full() {
			d.skip() // The key, and then its value.
			d.skip()
			continue
		}
		key := d.quoted()
		d.path.pushKey(key)
		if seen[key] {
			d.refuse(text.New("document-key-repeated", "is given more than once"))
			d.skip()
		} else {
			seen[key] = true
			read(key)
		}
		d.path.pop()
	}
	d.checkLength(length, limit)
}

func (d *decoder) entries(into reflect.Value, limit int) {
	if !d.expect(object, kindNames[object]) {
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	d.members(limit, func(key string) {
		if d.peek() == null {
			d.skip()
			return
		}
		entry := reflect.New(into.Type().Elem()).Elem()
		d.value(entry, unlimited)
		into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), entry)
	})
}

func (d *decoder) fields(into reflect.Value) {
	if !d.expect(object, kindNames[object]) {
		return
	}
	shape := shapeOf(into.Type())
	given := map[string]bool{}
	d.members(unlimited, func(key string) {
		field, known := shape.fields[key]
		switch {
		case !known:
			d.refuse(shape.unknownKey(key))
			d.skip()
		case field.readOnly || d.peek() == null:
			d.skip()
		default:
			given[key] = true
			d.value(into.FieldByIndex(field.index), field.limit)
		}
	})
	for _, key := range shape.required {
		if !given[key] {
			d.path.pushKey(key)
			d.refuse(fault.Required())
			d.path.pop()
		}
	}
}
