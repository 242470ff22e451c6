package console

import (
	"math"
	"time"

	"golang.org/x/text/number"

	"github.com/hotaru/hotaru/contracts/api"
)

// A chart is drawn in a box of barStep for each hour by chartHeight, and stretched to fit.
const (
	barStep     = 10
	chartHeight = 100
	// minBlockHeight keeps one failure among thousands of successes in sight.
	minBlockHeight = 2
	tickEvery      = 6
)

// chart has a bar for each hour.
type chart struct {
	Title, Summary, Top, Middle, Zone string
	Legend                            []option
	Bars                              []bar
	Ticks                             []string
	Estimated                         bool
}

type bar struct {
	X      int
	Title  string
	Blocks []block
}

type block struct {
	Class     string
	Y, Height float64
}

// hour is the figures of one bar, from the bottom up, in the order of the legend.
type hour struct {
	from      time.Time
	values    []int64
	text      string
	estimated bool
}

func (r *request) drawChart(c chart, hours []hour, scale func(int64) string) chart {
	var highest int64
	for _, h := range hours {
		highest = max(highest, sum(h.values))
	}
	top, zone := roundUp(highest), r.Zone("")
	c.Top, c.Middle, c.Zone = scale(top), scale(top/2), zone.String()
	for i, h := range hours {
		b, y := bar{X: i * barStep, Title: r.FormatTime(h.from, "") + "\n" + h.text}, float64(chartHeight)
		for n, value := range h.values {
			if value > 0 {
				height := math.Round(max(float64(value)*chartHeight/float64(top), minBlockHeight))
				y = max(y-height, 0)
				b.Blocks = append(b.Blocks, block{Class: c.Legend[n].Value, Y: y, Height: height})
			}
		}
		c.Bars = append(c.Bars, b)
		c.Estimated = c.Estimated || h.estimated
		if i%tickEvery == 0 {
			c.Ticks = append(c.Ticks, h.from.In(zone).Format("15:04"))
		}
	}
	return c
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

// roundUp returns a round number whose half is whole.
func roundUp(value int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10} {
			if step*power >= value {
				return step * power
			}
		}
	}
}

func (r *request) outcomesChart(past []api.PastHour) chart {
	hours := make([]hour, len(past))
	var all, failed int64
	for i, h := range past {
		hours[i] = hour{from: h.From, values: []int64{h.Succeeded, h.Skipped + h.Cancelled, h.Failed}, estimated: h.Estimated,
			text: r.T("%s succeeded, %s failed, %s cancelled, %s skipped",
				formatCount(h.Succeeded), formatCount(h.Failed), formatCount(h.Cancelled), formatCount(h.Skipped))}
		all += sum(hours[i].values)
		failed += h.Failed
	}
	return r.drawChart(chart{
		Title: r.T("Outcomes, last 24 hours"), Summary: r.T("%s ended, %s failed", formatCount(all), formatCount(failed)),
		Legend: []option{
			{"succeeded", r.locale().Word(api.Succeeded)},
			{"skipped", r.T("skipped or cancelled")},
			{"failed", r.locale().Word(api.Failed)},
		},
	}, hours, formatCount)
}

func (r *request) latenessChart(past []api.PastHour) chart {
	hours := make([]hour, len(past))
	var worst int64
	for i, h := range past {
		hours[i] = hour{from: h.From, values: []int64{h.LatenessP50Millis, h.LatenessP99Millis - h.LatenessP50Millis},
			estimated: h.Estimated,
			text:      "p50 " + r.Millis(h.LatenessP50Millis) + ", p99 " + r.Millis(h.LatenessP99Millis)}
		worst = max(worst, h.LatenessP99Millis)
	}
	return r.drawChart(chart{
		Title: r.T("Lateness, last 24 hours"), Summary: r.T("worst p99: %s", r.Millis(worst)),
		Legend: []option{{"median", "p50"}, {"tail", "p99"}},
	}, hours, r.Millis)
}

func (r *request) loadChart(coming []api.ComingHour) chart {
	hours := make([]hour, len(coming))
	var all int64
	for i, h := range coming {
		hours[i] = hour{from: h.From, values: []int64{h.Slots}, estimated: h.Estimated, text: r.slotCount(h.Slots)}
		all += h.Slots
	}
	return r.drawChart(chart{
		Title: r.T("Load, next 24 hours"), Summary: r.slotCount(all),
		Legend: []option{{"load", r.T("slots")}},
	}, hours, formatCount)
}

func (r *request) slotCount(count int64) string {
	return r.locale().Plural("%v slot", "%v slots", number.Decimal(count))
}
