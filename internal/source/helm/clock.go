package helm

import (
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var sprigFuncs = sync.OnceValue(sprig.TxtFuncMap)

// now is when the revision is rendered. Each comes a day, an hour, a minute and a second after the one before.
func (r *randomness) now() time.Time {
	const between = 25*time.Hour + time.Minute + time.Second
	return time.Date(2026, time.June, 15, 12, 30, 30, 0, time.UTC).Add(time.Duration(r.revision-1) * between)
}

// clockFuncs replace the template functions that read the clock.
func clockFuncs(now time.Time) template.FuncMap {
	// Sprig takes anything that is no time for the present.
	moment := func(date any) time.Time {
		switch date := date.(type) {
		case time.Time:
			return date
		case *time.Time:
			return *date
		case int:
			return time.Unix(int64(date), 0)
		case int32:
			return time.Unix(int64(date), 0)
		case int64:
			return time.Unix(date, 0)
		}
		return now
	}
	inZone := func(layout string, date any, zone string) string {
		return sprigFuncs()["dateInZone"].(func(string, any, string) string)(layout, moment(date), zone)
	}
	return template.FuncMap{
		"now":            func() time.Time { return now },
		"ago":            func(date any) string { return now.Sub(moment(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return inZone(layout, date, "Local") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "Local") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"durationRound": func(duration any) string {
			if since, isTime := duration.(time.Time); isTime {
				duration = int64(now.Sub(since))
			}
			return sprigFuncs()["durationRound"].(func(any) string)(duration)
		},
	}
}
