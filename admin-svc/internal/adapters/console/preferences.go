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

func (r *request) readPreferences() preferences {
	stored, _ := url.ParseQuery(r.cookie(preferencesCookie))
	p := preferences{
		Language: oneOf(stored.Get("language"), "", "en", "zh"), Theme: oneOf(stored.Get("theme"), "auto", "light", "dark"),
		Zones: oneOf(stored.Get("zones"), "job", "viewer", "utc"), viewerZone: time.UTC,
	}
	if p.Language == "" {
		_, index := language.MatchStrings(offeredLanguages, r.http.Header.Get("Accept-Language"))
		p.Language = []string{"en", "zh"}[index]
	}
	if zone, err := r.zoneData().Load(r.cookie(zoneCookie)); err == nil {
		p.viewerZone = zone
	}
	return p
}

// oneOf returns value if it is among the choices, and else the first of them.
func oneOf(value string, choices ...string) string {
	return choices[max(slices.Index(choices, value), 0)]
}

func (s *server) setPreferences(r *request) error {
	chosen := url.Values{}
	for _, name := range []string{"language", "theme", "zones"} {
		chosen.Set(name, r.http.PostForm.Get(name))
	}
	r.setCookie(preferencesCookie, chosen.Encode(), 365*24*time.Hour)
	r.redirect(localPath(r.http.PostForm.Get("back")))
	return nil
}
