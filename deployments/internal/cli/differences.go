package cli

import (
	"cmp"
	"encoding/json"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/document"
)

// differences compares two JSON values, either of which may be absent.
func differences(before, after json.RawMessage) []api.Difference {
	return document.Differences(document.Flatten(before), document.Flatten(after))
}

func showDifferences(out *output, differences []api.Difference) {
	for _, d := range differences {
		switch path := cmp.Or(d.Path, "value"); {
		case d.Before == "":
			out.line("    + %s: %s", path, d.After)
		case d.After == "":
			out.line("    - %s: %s", path, d.Before)
		default:
			out.line("    ~ %s: %s -> %s", path, d.Before, d.After)
		}
	}
}
