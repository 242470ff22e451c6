package console

import (
	"net/url"
	"slices"
	"time"

	"golang.org/x/text/language"
)

const (
	preferencesCookie = "hotaru_preferences"
	// zoneCookie is set by a script, since only the browser knows its zone.
	zoneCookie = "hotaru_zone"
)

// preferences belong to the browser, not the user, so they also hold on the login page.
type preferences struct {
	// Language is en or zh, Theme auto, light or dark, and Zones job, viewer or utc.
	Language, Theme, Zones string
	viewerZone             *time.Location
}

var offeredLanguages = language.NewMatcher([]language.Tag{language.English, language.SimplifiedChinese})

func (v *visit) readPreferences() preferences {
	stored, _ := url.ParseQuery(v.cookie(preferencesCookie))
	p := preferences{
		Language: oneOf(stored.Get("language"), "", "en", "zh"), Theme: oneOf(stored.Get("theme"), "auto", "light", "dark"),
		Zones: oneOf(stored.Get("zones"), "job", "viewer", "utc"), viewerZone: time.UTC,
	}
	if p.Language == "" {
		_, index := language.MatchStrings(offeredLanguages, v.r.Header.Get("Accept-Language"))
		p.Language = []string{"en", "zh"}[index]
	}
	if zone, err := v.zoneData().Load(v.cookie(zoneCookie)); err == nil {
		p.viewerZone = zone
	}
	return p
}

// oneOf returns value if it is among the choices, and else the first of them.
func oneOf(value string, choices ...string) string {
	return choices[max(slices.Index(choices, value), 0)]
}

func (s *server) setPreferences(v *visit) error {
	chosen := url.Values{}
	for _, name := range []string{"language", "theme", "zones"} {
		chosen.Set(name, v.r.PostForm.Get(name))
	}
	v.setCookie(preferencesCookie, chosen.Encode(), 365*24*time.Hour)
	v.redirect(localPath(v.r.PostForm.Get("back")))
	return nil
}
