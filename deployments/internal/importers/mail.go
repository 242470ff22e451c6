package importers

import (
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"strings"
)

const (
	maxChannelsOfJob = 32
	maxChannels      = 200
	// noGroup has no jobs. A channel with no group at all would be told of every job.
	noGroup = "only-jobs-that-name-it"
)

// assignChannels gives a job one channel for each of its addresses.
func (d *Draft) assignChannels() {
	written := d.Mail
	d.Mail = nil
	for _, text := range written {
		parsed, err := mail.ParseAddress(text)
		if err != nil || len(text) > 254 || strings.ContainsAny(parsed.Address, `,\" `) {
			d.Note(Lost, "%.100q is not an e-mail address, so it is told nothing", text)
			continue
		}
		switch name := channelName(parsed.Address); {
		case slices.Contains(d.Alerts.Channels, name):
		case len(d.Mail) == maxChannelsOfJob:
			d.Note(Lost, "%s is told nothing: a job names at most %d channels", parsed.Address, maxChannelsOfJob)
		default:
			d.Mail = append(d.Mail, parsed.Address)
			d.Alerts.Channels = append(d.Alerts.Channels, name)
		}
	}
}

// channelName depends on the address alone, so that imports share their channels.
func channelName(address string) string {
	address = strings.ToLower(address)
	spelt := strings.Replace(address, "@", "-at-", 1)
	if slug := Slug(spelt, 50); slug != spelt || strings.Count(spelt, "-at-") > 1 {
		return "mail-" + slug + "-" + Digest(address)
	}
	return "mail-" + spelt
}

// channelCommands returns a command for each channel that the jobs name, less the flags for the mail server.
func (r Result) channelCommands() (commands []string) {
	addresses := map[string]string{}
	for _, d := range r.Jobs {
		for i, address := range d.Mail {
			addresses[d.Alerts.Channels[i]] = address
		}
	}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		commands = append(commands,
			fmt.Sprintf("hotaru alerts channels add %s --type email --group %s --to=%s", Quote(name), noGroup, Quote(addresses[name])))
	}
	return commands
}

// MailScript returns a script for sh that creates the channels which the jobs name.
func (r Result) MailScript() string {
	var script strings.Builder
	script.WriteString(`#!/bin/sh
# Creates the mail channels that the imported jobs name. It can be run again.
set -eu
usage="usage: sh $0 smtp://HOST SENDER [--username NAME], with the password in HOTARU_CHANNEL_SECRET"
server=${1:?$usage} sender=${2:?$usage}
shift 2
host=${server#*://}
hotaru alerts allow "${host%/}"
`)
	for _, command := range r.channelCommands() {
		script.WriteString(command + ` --address "$server" --from "$sender" "$@"` + "\n")
	}
	return script.String()
}

func (r *Result) noteChannels() {
	count := len(r.channelCommands())
	if count > 0 {
		r.Notes = append(r.Notes, Note{
			Kind: Remark, Text: "no mail is sent until the jobs' channels exist; --mail-script FILE writes a script that creates them all",
		})
	}
	if count > maxChannels {
		r.Notes = append(r.Notes, Note{
			Kind: Lost,
			Text: fmt.Sprintf("there are %d addresses, and Hotaru holds %d channels; merge some into mailing lists", count, maxChannels),
		})
	}
}
