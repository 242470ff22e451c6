package recording

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Full returns a T in which every field has a value of its own, so that one which
// is lost or taken for another shows.
func Full[T any]() (full T) {
	fill(reflect.ValueOf(&full).Elem(), new(0))
	return full
}

func fill(v reflect.Value, n *int) {
	*n++
	switch known := v.Addr().Interface().(type) {
	case *time.Time:
		*known = time.Date(2030, 1, 2, 12, 0, *n, 123456000, time.UTC)
		return
	case *[]api.Message:
		*known = []api.Message{{Text: fmt.Sprint("值", *n)}} // The type is recursive.
		return
	case *[]text.Message:
		*known = []text.Message{text.Plain(fmt.Sprint("值", *n))}
		return
	case *json.RawMessage:
		*known = fmt.Appendf(nil, `{"n":%d}`, *n)
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("值", *n))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int32:
		v.SetInt(int64(-*n))
	case reflect.Int64:
		v.SetInt(1<<60 + int64(*n))
	case reflect.Uint64:
		v.SetUint(1<<63 + uint64(*n))
	case reflect.Float64:
		v.SetFloat(float64(*n) + 0.5)
	case reflect.Map:
		key, entry := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, n)
		fill(entry, n)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, entry)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	default:
		panic("recording: cannot fill " + v.Type().String())
	}
}
