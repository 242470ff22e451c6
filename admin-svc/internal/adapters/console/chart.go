package console

import (
	"math"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// A chart is drawn in a box of barStep for each hour by chartHeight, and stretched to fit.
const (
	barStep     = 10
	chartHeight = 100
	// leastHeight keeps one failure among thousands of successes in sight.
	leastHeight = 2
	tickEvery   = 6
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

func (v *visit) draw(c chart, hours []hour, scale func(int64) string) chart {
	var highest int64
	for _, h := range hours {
		highest = max(highest, sum(h.values))
	}
	top, zone := roundUp(highest), v.Zone("")
	c.Top, c.Middle, c.Zone = scale(top), scale(top/2), zone.String()
	for i, h := range hours {
		b, y := bar{X: i * barStep, Title: v.Stamp(h.from, "") + "\n" + h.text}, float64(chartHeight)
		for n, value := range h.values {
			if value > 0 {
				height := math.Round(max(float64(value)*chartHeight/float64(top), leastHeight))
				y = max(y-height, 0)
				b.Blocks = append(b.Blocks, block{Class: c.Legend[n].Value, Y: y, Height: height})
			}
		}
		c.Bars, c.Estimated = append(c.Bars, b), c.Estimated || h.estimated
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

func (v *visit) outcomesChart(past []api.PastHour) chart {
	hours := make([]hour, len(past))
	var all, failed int64
	for i, h := range past {
		hours[i] = hour{from: h.From, values: []int64{h.Succeeded, h.Skipped + h.Cancelled, h.Failed}, estimated: h.Estimated,
			text: v.T("%s succeeded, %s failed, %s cancelled, %s skipped", grouped(h.Succeeded), grouped(h.Failed), grouped(h.Cancelled), grouped(h.Skipped))}
		all, failed = all+sum(hours[i].values), failed+h.Failed
	}
	return v.draw(chart{
		Title: v.T("Outcomes, last 24 hours"), Summary: v.T("%s ended, %s failed", grouped(all), grouped(failed)),
		Legend: []option{{"succeeded", v.tongue().word(api.Succeeded)}, {"skipped", v.T("skipped or cancelled")}, {"failed", v.tongue().word(api.Failed)}},
	}, hours, grouped)
}

func (v *visit) latenessChart(past []api.PastHour) chart {
	hours := make([]hour, len(past))
	var worst int64
	for i, h := range past {
		hours[i] = hour{from: h.From, values: []int64{h.LatenessP50Millis, h.LatenessP99Millis - h.LatenessP50Millis}, estimated: h.Estimated,
			text: "p50 " + v.Millis(h.LatenessP50Millis) + ", p99 " + v.Millis(h.LatenessP99Millis)}
		worst = max(worst, h.LatenessP99Millis)
	}
	return v.draw(chart{
		Title: v.T("Lateness, last 24 hours"), Summary: v.T("worst p99: %s", v.Millis(worst)), Legend: []option{{"median", "p50"}, {"tail", "p99"}},
	}, hours, v.Millis)
}

func (v *visit) loadChart(coming []api.ComingHour) chart {
	hours := make([]hour, len(coming))
	var all int64
	for i, h := range coming {
		hours[i] = hour{from: h.From, values: []int64{h.Slots}, estimated: h.Estimated, text: v.T("%s slot|%s slots", grouped(h.Slots))}
		all += h.Slots
	}
	return v.draw(chart{Title: v.T("Load, next 24 hours"), Summary: v.T("%s slot|%s slots", grouped(all)), Legend: []option{{"load", v.T("slots")}}}, hours, grouped)
}
